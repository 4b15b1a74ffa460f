"""SWC text in the forms that people have it, and what to say when it is broken."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import limits, swc_kernel
from neuromorph_snn.morphology.nodes import NodeError, Nodes, count_of, link_ids
from neuromorph_snn.morphology.swc_kernel import FIELDS
from neuromorph_snn.output import atomic_path

_SHORTEST_ROW = len("1,1,0,0,0,,1")
_MOST_TITLE_LINES = 20
_USUAL_SLOTS = np.arange(len(FIELDS))
_BLANK_OR_COMMENT = re.compile(rb'(?:[\s,;"]*+#[^\r\n]*+)*+(?:[ \t,;"]*+[\r\n])*+')
_LINE = re.compile(rb"[^\r\n]{0,2000}")
_ROW_START = re.compile(r'[\s"]*[+-]?\d[\d.,eE+-]*(?:[\s,;|"]+(?:[+.#-]?\d|$)|$)')
_OTHER_FORMATS = (
    (r"(?is)\s*<(!doctype|html|head|body)", "a web page, not SWC; download the file again"),
    (r"\s*<", "XML, not SWC; if it is NML, give it the suffix .nml"),
    (r"\s*(\(|;.*[A-Za-z])", "Neurolucida text, not SWC; give it the suffix .asc"),
    (r"\s*[{\[]", "JSON, not SWC"),
)
_COLUMN_NAMES = (
    "n|id|index|no|pointno|nodeid|node|sample|sampleid|samplenumber",
    "t|type|label|structure|structureidentifier|swctype",
    "x",
    "y",
    "z",
    "r|radius",
    "p|parent|parentid|pid|parentindex|parentsample",
)


class Parsed(NamedTuple):
    """The rows of an SWC file, the line that each was on, and what was repaired."""

    nodes: Nodes
    lines: np.ndarray
    notes: list[str]


def parse_swc(data: bytes, name: str) -> Parsed:
    """Read SWC text, or raise an InputError with the file, the line and the cause."""
    text = _as_plain_text(data, name)
    start, headings = _find_first_row(text, name)
    first_row = _line_at(text, start)
    separator = _choose_separator(first_row)
    slots = _assign_columns(headings[-1], first_row, separator) if headings else _USUAL_SLOTS
    capacity = min(len(text) // _SHORTEST_ROW + 1, limits.MAX_NODES)
    xyz, radius = np.empty((capacity, 3)), np.empty(capacity)
    whole = np.empty((4, capacity), np.int64)
    stop, count, line, column, at = swc_kernel.scan_rows(
        np.frombuffer(text, np.uint8),
        start,
        _line_number(text, start),
        ord(separator) if separator else -1,
        slots,
        xyz,
        radius,
        whole,
    )
    if stop != swc_kernel.FINISHED:
        cause = _explain(stop, slots, column, _line_at(text, at), separator)
        if stop == swc_kernel.TOO_FEW_FIELDS and count and not text[at:].strip():
            cause += "; the file seems to have been cut short"
        raise InputError(f"{name}, line {line}: {cause}.")
    try:
        return _link_rows(xyz[:count], radius[:count], whole[:, :count])
    except NodeError as error:
        raise InputError(f"{name}, line {error.row}: {error.cause}.") from None


def _as_plain_text(data: bytes, name: str) -> bytes:
    if data.startswith(b"\x00\x05\x16\x07"):
        raise InputError(f"{name}: a binary macOS sidecar, not SWC; use the file without '._'.")
    text = data.decode(json.detect_encoding(data), "replace")
    if "\0" in text:
        raise InputError(f"{name}: a binary file or a damaged one, not SWC text.")
    # Word processors put in minus signs and hard spaces; DOS programs end a file with Ctrl-Z.
    if not text.isascii():
        text = text.replace("\u2212", "-").replace("\u00a0", " ")
    return text.rstrip("\x1a").encode() + b"\n"


def _line_at(text: bytes, at: int) -> str:
    return _LINE.match(text, at)[0].decode(errors="replace")  # type: ignore[index]


def _line_number(text: bytes, at: int) -> int:
    returns = text.count(b"\r", 0, at)
    return 1 + text.count(b"\n", 0, at) + (returns and returns - text.count(b"\r\n", 0, at))


def _find_first_row(text: bytes, name: str) -> tuple[int, list[str]]:
    """Where the nodes start, and the lines of titles or column names before them."""
    at, first_heading = 0, 0
    headings: list[str] = []
    while len(headings) <= _MOST_TITLE_LINES:
        at = _BLANK_OR_COMMENT.match(text, at).end()  # type: ignore[union-attr]
        if at == len(text):
            break
        line = _line_at(text, at)
        if _ROW_START.match(line) or len(re.findall(r"(?<![\w.])-?\d+[.,]?\d*", line)) >= 6:
            return at, headings
        for pattern, cause in _OTHER_FORMATS:
            if not headings and re.match(pattern, line):
                raise InputError(f"{name}, line {_line_number(text, at)}: {cause}.")
        first_heading = first_heading if headings else at
        headings.append(line)
        at = _LINE.match(text, at).end()  # type: ignore[union-attr]
    if headings:
        raise InputError(
            f"{name}, line {_line_number(text, first_heading)}: {headings[0][:40]!r} is not an "
            f"SWC row, and no nodes follow; each needs {', '.join(FIELDS)}."
        )
    raise InputError(f"{name}: {'comments but no nodes' if text.strip() else 'the file is empty'}.")


def _choose_separator(row: str) -> str:
    """What divides the fields of this row, if anything but blanks does."""
    row = re.sub(r'"[^"]*"', "0", row.partition("#")[0]).strip()
    for separator in ";|":
        if row.count(separator) > 1:
            return separator
    words = row.split()
    if "," in row and (len(words) < 4 or any(word.endswith(",") for word in words[:6])):
        return ","
    # With a tab alone between all fields, two tabs in a row enclose an empty one.
    single_tabs = " " not in row and row.count("\t") >= len(FIELDS) - 1
    return "\t" if single_tabs and (len(words) < len(FIELDS) or "\t\t" not in row) else ""


def _assign_columns(header: str, row: str, separator: str) -> np.ndarray:
    """For each column, its field: by name if the header names all seven, else by position."""
    names = [re.sub(r"\(.*|[^a-z]", "", word) for word in header.lower().split(separator or None)]
    if 0 < len(names) == len(row.partition("#")[0].split(separator or None)) - 1:
        names.insert(0, "")  # R gives its row names no heading.
    slots = np.full(len(names), -1)
    for field, pattern in enumerate(_COLUMN_NAMES):
        columns = [index for index, word in enumerate(names) if re.fullmatch(pattern, word)]
        if not columns:
            return _USUAL_SLOTS
        slots[columns[0]] = field
    return slots[: np.flatnonzero(slots >= 0)[-1] + 1]


def _explain(stop: int, slots: np.ndarray, column: int, rest: str, separator: str) -> str:
    """Why the scan stopped at `column`, where the line goes on with `rest`."""
    if stop == swc_kernel.TOO_MANY_ROWS:
        return f"more than the limit of {limits.MAX_NODES:,} nodes"
    field = FIELDS[slots[column]]
    word = re.split(rf"[\s{separator}]", rest)[0][:40]
    if stop == swc_kernel.TOO_FEW_FIELDS and not re.fullmatch(r"#[A-Z/0]+[!?]?|#{3,}", word):
        return f"{count_of(column, 'field')} where {len(slots)} are needed ({', '.join(FIELDS)})"
    if stop == swc_kernel.NOT_WHOLE:
        return f"{field} is {word!r}, which is not a whole number below 2^63"
    if stop == swc_kernel.MIXED_MARKS:
        return (
            f"{field} is {word!r}, but earlier numbers have the other decimal mark; "
            "use points or commas throughout, and no thousands separators"
        )
    return f"{field} is {word!r}, which is not a finite number" if word else f"{field} is empty"


def _link_rows(xyz: np.ndarray, radius: np.ndarray, whole: np.ndarray) -> Parsed:
    """Link the rows by id. The `row` of a NodeError from here is a line number."""
    notes = []
    if np.count_nonzero(whole[0, 1:] <= whole[0, :-1]):
        _, first, inverse = np.unique(whole[0], return_index=True, return_inverse=True)
        if len(first) < len(inverse):
            original = first[inverse]
            differs = (xyz != xyz[original]).any(axis=1)
            differs |= (whole[:3] != whole[:3, original]).any(axis=0)
            differs |= np.nan_to_num(radius) != np.nan_to_num(radius[original])
            if differs.any():
                row = differs.argmax()
                cause = f"id {whole[0, row]} is already used on line {whole[3, original[row]]}"
                raise NodeError(f"{cause}, by a different node", whole[3, row])
            notes.append(f"dropped {count_of(len(inverse) - len(first), 'repeated row')}")
            first.sort()
            xyz, radius, whole = xyz[first], radius[first], whole[:, first]
    ids, types, parent_ids, lines = whole
    try:
        return Parsed(Nodes(xyz, radius, types, link_ids(ids, parent_ids)), lines, notes)
    except NodeError as error:
        raise NodeError(error.cause, lines[error.row]) from None


def write_swc(nodes: Nodes, path: str | Path) -> None:
    """Write standard SWC, with ids from 1 and with 0 for an unmeasured radius."""
    ids = np.arange(1, len(nodes.parent) + 1)
    parent_ids = np.where(nodes.parent < 0, -1, nodes.parent + 1)
    table = np.column_stack([ids, nodes.type, nodes.xyz, np.nan_to_num(nodes.radius), parent_ids])
    with atomic_path(path) as partial:
        np.savetxt(partial, table, "%d %d %.15g %.15g %.15g %.15g %d", header=" ".join(FIELDS))
