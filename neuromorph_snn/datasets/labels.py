"""Giving files their labels, from a table's rows or from the names of their folders."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from neuromorph_snn.datasets.tables import Row, tidy_text
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology.formats import strip_suffix
from neuromorph_snn.morphology.nodes import count_of


@dataclass
class Labelling:
    """The row of each labelled file, and by name the cause for each cell that cannot be used."""

    rows: dict[str, Row] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def list_some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def wrapping_folder(names: Sequence[str]) -> str:
    """The folders that all these files are in, with a final slash; empty if there is none."""
    folder = posixpath.commonpath([posixpath.dirname(name) for name in names])
    return f"{folder}/" if folder else ""


def label_by_folder(names: Sequence[str], path: str) -> Labelling:
    """Take as classes the first folders in which the files differ."""
    wrapper, result = wrapping_folder(names), Labelling()
    for name in names:
        folder, inside, _ = name.removeprefix(wrapper).partition("/")
        if inside:
            result.rows[name] = Row(name, name, tidy_text(folder))
        else:
            result.faults[name] = f"{name}: in no class folder. Move it into one."
    if not result.rows:
        raise InputError(
            f"{path}: no labels. Give a table with the columns 'file' and 'label' (--labels), "
            "save one there as labels.csv, or put each class in a folder of its own."
        )
    result.notes.append(
        f"The labels are the names of the folders in {posixpath.join(path, wrapper)}"
    )
    return result


def label_by_table(names: Sequence[str], rows: Sequence[Row]) -> Labelling:
    """Match each row to a relative path, or else to the one file that ends most like it."""
    index = defaultdict(list)
    for name in names:
        parts = _path_key(name)
        for start in range(len(parts)):
            index[parts[start:]].append(name)
    by_path = {tidy_text(name): name for name in names}
    result, claims = Labelling(), defaultdict(list)
    for row in rows:
        found, in_its_folder = _find_file(row.file, by_path, index)
        if len(found) == 1:
            claims[found[0]].append((in_its_folder, row))
        elif found:
            result.faults[row.file] = (
                f"{row.place}: {row.file} could be {list_some(found)}. Write the path of the one "
                "that is meant, or rename the files."
            )
        else:
            result.faults[row.file] = _missing(row)
    repeated = []
    for name, claimed in claims.items():
        best = max(in_its_folder for in_its_folder, _ in claimed)
        own = [row for in_its_folder, row in claimed if in_its_folder == best]
        result.faults |= {row.file: _missing(row) for fits, row in claimed if fits != best}
        if len({(*map(_spelling_key, (r.label, r.group, r.fold)), r.scale) for r in own}) > 1:
            places = "; ".join(f"{row.label!r} in {row.place}" for row in own[:5])
            result.faults[name] = (
                f"{name}: labelled twice, in rows that differ ({places}). Keep one."
            )
            continue
        result.rows[name] = own[0]
        repeated += [name] * (len(own) > 1)
    if repeated:
        result.notes.append(
            f"Labelled twice in the same way, and used once: {list_some(repeated)}. "
            "The repeated rows can be deleted."
        )
    if unused := [name for name in names if name not in claims]:
        result.notes.append(
            f"Not used, for want of a label: {count_of(len(unused), 'file')} ({list_some(unused)})."
        )
    return result


def _missing(row: Row) -> str:
    return f"{row.place}: no file is named {row.file}. Correct or delete the row."


def _plain_path(text: str) -> str:
    return posixpath.normpath(tidy_text(text).replace("\\", "/"))


def _path_key(text: str) -> tuple[str, ...]:
    """The parts of a path, without letter case, suffix or NeuroMorpho.Org's ``.CNG``."""
    return tuple(strip_suffix(_plain_path(text)).casefold().removesuffix(".cng").split("/"))


def _find_file(
    text: str, by_path: dict[str, str], index: dict[tuple[str, ...], list[str]]
) -> tuple[list[str], bool]:
    """The files that a row may mean, and whether they are in the folder that it names, if any."""
    path, parts = _plain_path(text), _path_key(text)
    if path in by_path:
        return [by_path[path]], True
    for start in range(len(parts)):
        if found := index.get(parts[start:]):
            break
    else:
        return [], False
    if len(found) > 1:
        found = [name for name in found[:100] if _path_key(name) == parts] or found
        base = posixpath.basename(path)
        for form in (str, strip_suffix):
            same = [name for name in found[:100] if form(posixpath.basename(name)) == base]
            found = same if len(same) == 1 and len(found) <= 100 else found
    return found, start == 0 or len(_path_key(found[0])) == len(parts) - start


def _spelling_key(text: str) -> str:
    return "".join(text.split()).casefold()


def merge_spellings(values: Sequence[str], kind: str) -> tuple[list[str], list[str]]:
    """Give values that differ only in case or spaces their commonest spelling, with notes."""
    spellings = defaultdict(list)
    for value, _ in sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        spellings[_spelling_key(value)].append(value)
    notes = [
        f"{' and '.join(map(repr, forms))} were taken as one {kind}, {forms[0]!r}."
        for forms in spellings.values()
        if len(forms) > 1
    ]
    return [spellings[_spelling_key(value)][0] for value in values], notes
