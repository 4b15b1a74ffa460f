"""The lock file: which cells a fetch took, and the checksum of each."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from neuromorph_snn.datasets.neuromorpho.cell import Cell
from neuromorph_snn.errors import InputError

LOCK_NAME = "fetch.lock.json"
LOCK_FORMAT = "neuromorph-snn fetch"
#: Covers the lock file and the layout of the folder around it.
LOCK_VERSION = 1


@dataclass(frozen=True)
class Lock:
    """The outcome of a fetch, enough to repeat it without searching.

    Attributes
    ----------
    request
        The manifest's identity and the seed.
    cells
        The cells taken. One without a checksum has yet to be downloaded.
    skipped
        Why each cell that was passed over could not be used.
    labels_sha256
        Checksum of the label table as it was written, which tells whether it was edited.
    """

    request: dict[str, Any]
    cells: list[Cell]
    skipped: dict[str, str]
    labels_sha256: str | None = None

    def to_json(self) -> str:
        """The text of the file."""
        return json.dumps({"format": LOCK_FORMAT, "version": LOCK_VERSION} | asdict(self), indent=1)


def read_lock(path: Path) -> Lock:
    """Read and check a lock file."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != LOCK_FORMAT:
            raise ValueError("it is of another format")
        if document["version"] > LOCK_VERSION:
            raise InputError(f"{path} was written by a newer neuromorph-snn: upgrade to read it.")
        cells = [_read_cell(entry) for entry in document["cells"]]
        if len({cell.id for cell in cells}) < len(cells):
            raise ValueError("it lists a cell twice")
        return Lock(
            dict(document["request"]), cells, dict(document["skipped"]), document["labels_sha256"]
        )
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not a lock file ({error!r}). A manifest is a TOML file."
        ) from error


def _read_cell(entry: dict[str, Any]) -> Cell:
    metadata = {field: list(map(str, values)) for field, values in entry["metadata"].items()}
    return Cell(
        int(entry["id"]), str(entry["name"]), metadata, str(entry["label"]), entry["sha256"]
    )
