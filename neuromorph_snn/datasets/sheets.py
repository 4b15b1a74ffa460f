"""The cells of a CSV, TSV or spreadsheet file, as text."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from neuromorph_snn.errors import InputError

MAX_TABLE_BYTES = 2**29
MAX_SHEET_CELLS = 50_000_000

#: Rows of cells, each with its line or row number.
Grid = Iterator[tuple[int, list[str]]]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class DateText(str):
    """The text of a cell that a spreadsheet holds as a date."""


def read_grids(data: bytes, name: str) -> Iterator[tuple[str, Grid]]:
    """Each way to read a table, with its place for messages: a sheet, or a choice of separator."""
    _check_size(len(data), name)
    if data.startswith(_WORKBOOK_STARTS):
        yield from _read_sheets(data, name)
        return
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, language_threshold=1).best()
    if text is None:
        raise InputError(f"{name}: neither text nor a spreadsheet. Save it as CSV in UTF-8.")
    for separator in ",;\t| ":
        yield f"{name}, line", _split_text(str(text), separator, name)


def _check_size(size: int, name: str) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_TABLE_BYTES:,} bytes for a table.")


def _split_text(text: str, separator: str, name: str) -> Grid:
    stream = io.StringIO(text.rstrip("\x1a"), newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not CSV ({error}); is a quote open?") from error


def _read_sheets(data: bytes, name: str) -> Iterator[tuple[str, Grid]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            _check_workbook(data, name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        can_merge = b"opendocument" not in data[:100]
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=can_merge)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                # A cell that is merged downwards speaks for each of its rows.
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            grid = enumerate(([*map(_as_text, row)] for row in rows), 1)
            yield f"{name}, sheet {title!r}, row", grid
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name}: the spreadsheet is damaged or has a password ({error}). Save it as CSV."
        ) from error


def _check_workbook(data: bytes, name: str) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.infolist():
            with archive.open(member) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d{1,9})"', stream.read(4096))
            if corner:
                letters = enumerate(reversed(corner[1]))
                width = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name}: a sheet reaches to {(corner[1] + corner[2]).decode()}, past the "
                        f"limit of {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save as CSV."
                    )


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    return DateText(value) if isinstance(value, datetime.date) else str(value)
