"""What to fetch: a query and its classes, from a manifest file or from arguments."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from neuromorph_snn.errors import InputError

MANIFEST_VERSION = 1
#: The fields of a neuron's record that a manifest can select by.
FIELDS = (
    "cell_type",
    "brain_region",
    "species",
    "archive",
    "strain",
    "gender",
    "age_classification",
    "experiment_condition",
    "protocol",
    "stain",
    "domain",
    "attributes",
)

Conditions = dict[str, tuple[str, ...]]


def fold(text: str) -> str:
    """The form in which spellings that differ only in case and spacing are equal."""
    return " ".join(text.split()).casefold()


@dataclass(frozen=True)
class CellClass:
    """A label, the values that a cell needs to get it, and how many such cells to take."""

    label: str
    conditions: Conditions
    count: int | None = None


@dataclass(frozen=True)
class Manifest:
    """A data set to fetch.

    Attributes
    ----------
    query
        What every cell must match: one of the listed values in each field.
    classes
        If empty, each value found in the field `label_by` is a class of `count` cells.
    overlap
        What becomes of a cell that fits several classes: "exclude", or join the "first".
    notes
        Sentences about the data set, shown to whoever fetches it.
    """

    query: Conditions
    classes: tuple[CellClass, ...] = ()
    label_by: str = "cell_type"
    count: int | None = None
    overlap: str = "exclude"
    notes: tuple[str, ...] = ()

    def with_count(self, count: int) -> "Manifest":
        """The same classes, with `count` cells of each."""
        _check_count(count, "The number of cells for each class")
        classes = tuple(replace(kind, count=count) for kind in self.classes)
        return replace(self, classes=classes, count=count)

    def identity(self) -> dict[str, Any]:
        """All that decides which cells are fetched, in the form that the lock file stores."""

        def plain(conditions: Conditions) -> dict[str, list[str]]:
            return {name: sorted(set(map(fold, conditions[name]))) for name in sorted(conditions)}

        if not self.classes:
            return {"query": plain(self.query), "label_by": self.label_by, "count": self.count}
        classes = [
            {"label": fold(kind.label), "count": kind.count, **plain(kind.conditions)}
            for kind in self.classes
        ]
        return {"query": plain(self.query), "classes": classes, "overlap": self.overlap}


def shipped_manifests() -> dict[str, Path]:
    """The file of each manifest that comes with the package, by name."""
    here = Path(__file__).resolve()
    in_wheel, in_checkout = here.with_name("data_manifests"), here.parents[3] / "data_manifests"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(source: str | Path) -> Path:
    """The file that `source` is, or that it names among the shipped manifests."""
    shipped = shipped_manifests()
    path = Path(source) if Path(source).is_file() else shipped.get(fold(str(source)))
    if path is None:
        raise InputError(
            f"{source} is neither a file nor a shipped manifest ({', '.join(shipped)})."
        )
    return path


def manifest_from_query(values: Mapping[str, Any], label_by: str | None = None) -> Manifest:
    """Make a class of each value of `label_by`: by default, the first field with several."""
    query = _conditions({name: value for name, value in values.items() if value}, "the query")
    if not query:
        raise InputError("Name a manifest, or give a species, region, cell type or archive.")
    several = (name for name in FIELDS if len(query.get(name, ())) > 1)
    field = _field(label_by, "label_by") if label_by else next(several, "cell_type")
    classes = tuple(CellClass(value, {field: (value,)}) for value in query.pop(field, ()))
    return Manifest(query, tuple(sorted(classes, key=lambda kind: fold(kind.label))), field)


def read_manifest(path: Path) -> Manifest:
    """Read and check a TOML manifest."""
    try:
        return _parse(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except ValueError as error:
        raise InputError(f"{path} is not a TOML manifest in UTF-8: {error}.") from error


def _parse(document: dict[str, Any]) -> Manifest:
    table = _table(document, "the manifest")
    if table.pop("version", MANIFEST_VERSION) != MANIFEST_VERSION:
        raise InputError(f"only version {MANIFEST_VERSION} is known: upgrade neuromorph-snn.")
    notes = tuple(
        f"{key.capitalize()}: {' '.join(str(table.pop(key)).split())}"
        for key in ("description", "verified", "inferred")
        if key in table
    )
    overlap = fold(str(table.pop("overlap", "exclude")))
    if overlap not in ("exclude", "first"):
        raise InputError(f'overlap must be "exclude" or "first", not {overlap!r}.')
    query = _conditions(_table(table.pop("query", {}), "[query]"), "[query]")
    entries = table.pop("classes", None)
    if table:
        raise InputError(
            f"unknown key {next(iter(table))!r}. A manifest has version, description, verified, "
            "inferred, overlap, [query] and [[classes]]."
        )
    if not isinstance(entries, list) or not entries:
        raise InputError("give each class a [[classes]] table with a label and a condition.")
    classes = tuple(map(_parse_class, entries))
    if len({fold(kind.label) for kind in classes}) < len(classes):
        raise InputError("two classes have the same label. Join their values in one list.")
    return Manifest(query, classes, overlap=overlap, notes=notes)


def _parse_class(entry: Any) -> CellClass:
    table = _table(entry, "each of [[classes]]")
    label, count = table.pop("label", None), table.pop("count", None)
    if not isinstance(label, str) or not label.strip():
        raise InputError('each class needs a label in quotes, as in label = "mitral".')
    if count is not None:
        _check_count(count, f"the count of {label!r}")
    if not table:
        raise InputError(f'the class {label!r} needs a condition, as in cell_type = "mitral".')
    return CellClass(label.strip(), _conditions(table, f"the class {label!r}"), count)


def _check_count(count: Any, subject: str) -> None:
    if type(count) is not int or count < 1:
        raise InputError(f"{subject} must be a whole number of at least 1, not {count!r}.")


def _key(text: str) -> str:
    key = fold(text).replace(" ", "_").replace("-", "_")
    return "brain_region" if key == "region" else key


def _table(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{place} must be a table of keys and values.")
    table = {_key(key): item for key, item in value.items()}
    if len(table) < len(value):
        raise InputError(f"{place} has two spellings of one key.")
    return table


def _field(name: str, place: str) -> str:
    if _key(name) not in FIELDS:
        choices = get_close_matches(_key(name), FIELDS) or FIELDS
        raise InputError(f"{place} has the unknown field {name!r}. Use {' or '.join(choices)}.")
    return _key(name)


def _conditions(table: Mapping[str, Any], place: str) -> Conditions:
    conditions = {}
    for name, given in table.items():
        values = list(given) if isinstance(given, Iterable) and type(given) is not str else [given]
        if not values or not all(isinstance(value, str) and value.strip() for value in values):
            raise InputError(f"{name} in {place} must be a text or a list of texts.")
        distinct = {fold(value): value.strip() for value in values}
        conditions[_field(name, place)] = tuple(distinct.values())
    return conditions
