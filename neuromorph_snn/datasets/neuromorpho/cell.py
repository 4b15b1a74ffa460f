"""One neuron of NeuroMorpho.Org: its place in a class, its metadata and its file's checksum."""

from dataclasses import dataclass
from typing import Any

from neuromorph_snn.datasets.neuromorpho.manifest import FIELDS, Conditions, fold
from neuromorph_snn.datasets.neuromorpho.transport import ServiceError

#: What is kept of a record, beside its id and name.
METADATA = (
    *FIELDS,
    "physical_Integrity",
    "reconstruction_software",
    "reference_doi",
    "reference_pmid",
)


@dataclass(frozen=True)
class Cell:
    """A neuron's record.

    Attributes
    ----------
    metadata
        A list of texts for each field, empty where the record has none.
    sha256
        Checksum of the SWC file; None until that has been downloaded.
    """

    id: int
    name: str
    metadata: dict[str, list[str]]
    label: str = ""
    sha256: str | None = None

    @classmethod
    def from_record(cls, record: Any) -> "Cell":
        """Keep what is needed of a record as the service sends it."""
        try:
            metadata = {field: _texts(record.get(field)) for field in METADATA}
            cell = cls(int(record["neuron_id"]), str(record["neuron_name"]), metadata)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ServiceError(f"The service sent an unusable record: {record!r:.200}") from error
        return cell

    @property
    def accession(self) -> str:
        """The id as the site shows it."""
        return f"NMO_{self.id:05d}"

    @property
    def file(self) -> str:
        """The local file's name. It is made of digits alone, so no record can steer it."""
        return f"{self.accession}.swc"

    @property
    def archive(self) -> str:
        """The collection, usually one lab's, that the cell belongs to."""
        return "".join(self.metadata.get("archive", []))

    def matches(self, conditions: Conditions) -> bool:
        """Whether each field holds, whole and in any position, one of the values given."""
        return all(
            set(map(fold, self.metadata[field])) & set(map(fold, values))
            for field, values in conditions.items()
        )


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item not in (None, "")]
