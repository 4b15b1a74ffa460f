"""The rows of a label table: finding its header, and checking each row."""

import re
import unicodedata
from itertools import islice
from typing import NamedTuple

from neuromorph_snn.datasets.sheets import DateText, Grid, read_grids
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import Scale
from neuromorph_snn.morphology.nodes import count_of
from neuromorph_snn.morphology.units import parse_scale
from neuromorph_snn.output import unprotect_text

_MOST_TITLE_ROWS = 50
# The first name is the documented one. Another is taken only if it is the only one present.
_HEADINGS = {
    "file": "file filename files filenames filepath path swc swcfile name neuron neuronname cell",
    "label": "label labels class celltype type",
    "group": "group groups",
    "fold": "fold folds",
    "scale": "scale",
}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(VALUE|REF|DIV/0|NUM|NULL|SPILL)!|NAME\?)")
_NO_NUMBER = ("", "na", "n/a", "nan")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))


class Row(NamedTuple):
    """One labelled cell. `group` and `fold` are empty, and `scale` None, where not given."""

    place: str
    file: str
    label: str
    group: str = ""
    fold: str = ""
    scale: Scale | None = None


def tidy_text(text: str) -> str:
    """Text in one Unicode form, without invisible characters or blanks at its ends."""
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def read_table(
    data: bytes, name: str, label_column: str | None = None, group_column: str | None = None
) -> tuple[list[Row], list[str]]:
    """The labelled rows of a CSV, TSV or spreadsheet file, and notes on how it was read."""
    headings = {field: names.split() for field, names in _HEADINGS.items()}
    for field, chosen in (("label", label_column), ("group", group_column)):
        if chosen is not None:
            headings[field] = [_heading_key(chosen)]
    tables: list[tuple[str, list[Row], list[str]]] = []
    likeliest: tuple[int, list[str]] = (0, [])
    for place, grid in read_grids(data, name):
        filled = (cells for _, cells in grid if any(map(str.strip, cells)))
        for header in islice(filled, _MOST_TITLE_ROWS):
            columns = _find_columns(header, headings, name)
            if "file" in columns and "label" in columns:
                if group_column is not None and "group" not in columns:
                    raise _no_column(name, [group_column], header)
                rows, notes = _read_rows(grid, place, header, columns)
                for field, column in columns.items():
                    if _heading_key(header[column]) != headings[field][0]:
                        notes.append(f"The column {header[column]!r} was taken as {field!r}.")
                tables.append((place, rows, notes))
                break
            score = 100 * len(columns) + min(sum(map(bool, header)), 2)
            likeliest = max(likeliest, (score, header), key=lambda pair: pair[0])
        if tables and place.endswith("line"):
            break
    if not tables:
        found = _find_columns(likeliest[1], headings, name)
        wanted = {"file": "file", "label": label_column or "label"}
        raise _no_column(name, [wanted[key] for key in wanted if key not in found], likeliest[1])
    return _only_table(tables, name)


def _only_table(
    tables: list[tuple[str, list[Row], list[str]]], name: str
) -> tuple[list[Row], list[str]]:
    filled = [table for table in tables if table[1]]
    if not filled:
        raise InputError(f"{name}: no row has both a file and a label.")
    if len(filled) > 1:
        sheets = " and ".join(place[len(name) + 2 : -len(", row")] for place, _, _ in filled)
        raise InputError(f"{name}: {sheets} each hold labels. Save the one to use by itself.")
    return filled[0][1:]


def _heading_key(heading: str) -> str:
    return re.sub(r"[\s_#:*\"'-]", "", tidy_text(heading)).casefold()


def _find_columns(header: list[str], headings: dict[str, list[str]], name: str) -> dict[str, int]:
    keys = [_heading_key(heading) for heading in header]
    columns = {}
    for field, names in headings.items():
        found = [column for column, key in enumerate(keys) if key == names[0]]
        if len(found) > 1 and len(set(keys) - {""}) > 1:
            raise InputError(
                f"{name}: {len(found)} columns are named {field!r}. Rename all but one."
            )
        found = found or [column for column, key in enumerate(keys) if key in names]
        if len(found) == 1:
            columns[field] = found[0]
    return columns


def _no_column(name: str, missing: list[str], header: list[str]) -> InputError:
    present = ", ".join(repr(heading[:40]) for heading in header[:30] if heading.strip())
    if not present:
        return InputError(f"{name}: the table is empty.")
    return InputError(
        f"{name}: no column is named {' or '.join(map(repr, missing))}; the header seems to be "
        f"{present}. A table needs a header row with 'file' and 'label'; --label-column and "
        "--group-column choose other columns."
    )


def _read_rows(
    grid: Grid, place: str, header: list[str], columns: dict[str, int]
) -> tuple[list[Row], list[str]]:
    rows, unlabelled = [], 0
    for number, cells in grid:
        where = f"{place} {number}"
        raw = {field: cells[at] if at < len(cells) else "" for field, at in columns.items()}
        values = {field: unprotect_text(tidy_text(text)) for field, text in raw.items()}
        if all(raw[field] == header[at] for field, at in columns.items()):
            continue
        if any("\n" in text for text in values.values()) and place.endswith("line"):
            raise InputError(f"{where}: a value runs over several lines; is a quote left open?")
        if not values["file"] or not values["label"]:
            unlabelled += bool(values["file"] or values["label"])
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{where}: {len(cells)} values under {len(header)} headings. Put quotes around "
                "a value that contains the separator."
            )
        rows.append(_make_row(where, values, isinstance(raw["label"], DateText)))
    note = f"Passed over {count_of(unlabelled, 'table row')} without a label or without a file."
    return rows, [note] if unlabelled else []


def _make_row(where: str, values: dict[str, str], label_is_date: bool) -> Row:
    if label_is_date:
        raise InputError(
            f"{where}: the label is the date {values['label']}. Spreadsheets turn labels such as "
            "2/3 into dates: format the column as text and type them again."
        )
    for field, text in values.items():
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise InputError(
                f"{where}: {field} is {text}, a spreadsheet's error. Mend or clear it."
            )
    text = values.pop("scale", "")
    if (text.count(",") != 2 or re.search(r"\d[;x ]+\d", text)) and not re.fullmatch(
        r"[1-9]\d*,\d{3}", text
    ):
        # Commas that neither divide three numbers nor could mark thousands are decimal marks.
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    try:
        scale = None if text.lower() in _NO_NUMBER else parse_scale(text)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return Row(where, scale=scale, **values)
