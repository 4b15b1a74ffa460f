"""From a folder or archive and its labels to a Collection."""

import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph_snn import parallel
from neuromorph_snn.datasets.collection import Collection
from neuromorph_snn.datasets.labels import (
    Labelling,
    label_by_folder,
    label_by_table,
    list_some,
    merge_spellings,
    wrapping_folder,
)
from neuromorph_snn.datasets.mixed_units import Size, describe_mixed_units, measure_size
from neuromorph_snn.datasets.streaming import CountedFiles, Outcome, apply_to_file
from neuromorph_snn.datasets.tables import Row, read_table, tidy_text
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import Neuron, NeuronFile, Scale, formats, make_arbor
from neuromorph_snn.morphology.files import list_entries, no_neuron_files
from neuromorph_snn.morphology.nodes import count_of
from neuromorph_snn.morphology.units import parse_scale

logger = logging.getLogger(__name__)

_TABLE = re.compile(r"\.(csv|tsv|xlsx|xlsm|xls|ods)$", re.IGNORECASE)


def load_collection(
    path: str | os.PathLike,
    labels: Any = None,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    scale: Scale = 1,
    reader: str | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
    keep: Callable[[Neuron], Any] | None = None,
) -> Collection:
    """Read the labelled neurons of a folder or archive, in the order of their names.

    Parameters
    ----------
    labels
        A CSV, TSV or Excel file, or a DataFrame, with the columns ``file`` and ``label``, and
        optionally ``group``, ``fold`` and ``scale``. By default ``labels.csv`` in `path`, or
        else the names of its folders. With a table, only the cells that it labels are read.
    label_column, group_column
        Other columns to use as ``label`` and ``group``.
    scale
        Micrometres in one unit of each file for which the table gives no scale.
    reader
        ``"navis"`` or ``"neurom"`` to have that library read SWC.
    skip_bad
        Leave out bad and missing files and classes of one cell, and list them in ``excluded``.
    keep
        Applied to each neuron as it is read. Only its result is kept, which saves memory. An
        InputError from it makes the file a bad one.

    Raises
    ------
    InputError
        With a list of everything that stands in the way.

    Examples
    --------
    >>> from neuromorph_snn import example_path
    >>> load_collection(example_path())
    <Collection: 274 cells in 3 classes, 107 groups>
    """
    path, scale = Path(path).expanduser(), parse_scale(scale)
    formats.check_reader(reader)
    labelling = _label_files(path, labels, label_column, group_column)
    rows = labelling.rows
    files = (
        NeuronFile(name, source(), rows[name].scale or scale, reader)
        for name, source in list_entries(path)
        if name in rows
    )
    read = partial(apply_to_file, partial(_size_and_keep, keep))
    outcomes = sorted(
        parallel.imap(read, CountedFiles(files, len(rows)), jobs, "Reading"),
        key=lambda outcome: tidy_text(outcome.name).split("/"),
    )
    labelling.faults |= {outcome.name: outcome.error for outcome in outcomes if outcome.error}
    collection = _assemble([item for item in outcomes if not item.error], labelling, skip_bad)
    for note in collection.notes:
        logger.info("%s", note)
    for cause in collection.excluded.values():
        logger.warning("Left out %s", cause)
    if collection.repairs:
        name, notes = next(iter(collection.repairs.items()))
        logger.info(
            "Repairs or remarks for %s, such as %s: %s. `check` lists them all.",
            count_of(len(collection.repairs), "file"),
            name,
            "; ".join(notes),
        )
    return collection


def _size_and_keep(keep: Callable[[Neuron], Any] | None, neuron: Neuron) -> tuple[Size, Any]:
    if keep is None:
        make_arbor(neuron)  # Refuses a cell without cable now, not in the middle of training.
    return measure_size(neuron), neuron if keep is None else keep(neuron)


def _label_files(
    path: Path, labels: Any, label_column: str | None, group_column: str | None
) -> Labelling:
    names, others, tables = [], [], {}
    for name, source in list_entries(path):
        if formats.format_of(name) or (path.is_file() and name == path.name):
            names.append(name)
            continue
        others.append(name)
        if labels is None and _TABLE.sub("", posixpath.basename(name)).casefold() == "labels":
            tables[name] = NeuronFile(name, source())
    if not names:
        raise no_neuron_files(path, others)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}: holds {list_some(twice)} twice. Pack it again with one of each.")
    table = _default_table(names, tables) if labels is None else _given_table(labels, path)
    if table is not None:
        rows, notes = read_table(table.read_bytes(), table.name, label_column, group_column)
        labelling = label_by_table(names, rows)
        labelling.notes[:0] = notes
        return labelling
    if label_column or group_column:
        raise InputError(f"{path}: a column was named, but there is no table. Give --labels.")
    unused = list_some([name for name in others if _TABLE.search(name)])
    advice = f"To take the labels from a table ({unused}), give it with --labels." if unused else ""
    try:
        labelling = label_by_folder(names, str(path))
    except InputError as error:
        raise InputError(f"{error} {advice}".strip()) from None
    labelling.notes += [advice] if advice else []
    return labelling


def _default_table(names: Sequence[str], tables: dict[str, NeuronFile]) -> NeuronFile | None:
    """The outermost table named ``labels`` that has all the neurons below it."""
    wrapper = wrapping_folder(names)
    folders = {name: name.removesuffix(posixpath.basename(name)) for name in tables}
    above = [name for name in tables if wrapper.startswith(folders[name])]
    outermost = [name for name in above if folders[name] == min(map(folders.__getitem__, above))]
    outermost = [name for name in outermost if name.lower().endswith(".csv")] or outermost
    if len(outermost) > 1:
        raise InputError(
            f"Both {' and '.join(outermost)} may hold the labels: choose with --labels."
        )
    return tables[outermost[0]] if outermost else None


def _given_table(labels: Any, path: Path) -> NeuronFile:
    if hasattr(labels, "to_csv"):
        named_index = any(labels.index.names)
        return NeuronFile("The table", labels.to_csv(index=named_index).encode())
    if not isinstance(labels, str | os.PathLike):
        raise InputError(f"labels must be a file or a DataFrame, not {type(labels).__name__}.")
    given = Path(labels).expanduser()
    return NeuronFile(str(labels), path / given if not given.exists() and path.is_dir() else given)


def _assemble(outcomes: list[Outcome], labelling: Labelling, skip_bad: bool) -> Collection:
    rows = [labelling.rows[outcome.name] for outcome in outcomes]
    names = [outcome.name for outcome in outcomes]
    labels, label_notes = merge_spellings([row.label for row in rows], "class")
    groups, group_notes = merge_spellings([row.group for row in rows], "group")
    faults, counts = labelling.faults, Counter(labels)
    for name, label in zip(names, labels, strict=True):
        if counts[label] == 1:
            faults[name] = (
                f"{name}: the only usable cell of class {label!r}, which cannot be both learned "
                "and tested. Correct the label, add cells, or merge it into another class."
            )
    usable = np.array([counts[label] > 1 for label in labels], bool)
    mixed = describe_mixed_units(names, [outcome.value[0] for outcome in outcomes])
    problems = [mixed] if mixed else []
    if faults and not (skip_bad and usable.any()):
        listed = "".join(f"\n  {cause}" for cause in faults.values())
        advice = "\nMend them, or leave them out with --skip-bad (skip_bad=True)." * bool(
            usable.any()
        )
        problems.insert(0, f"{count_of(len(faults), 'cell')} cannot be used:{listed}{advice}")
    if problems:
        raise InputError("\n".join(problems))
    own_groups = [group or f"({name})" for group, name in zip(groups, names, strict=True)]
    collection = Collection(
        neurons=[outcome.value[1] for outcome in outcomes],
        labels=np.array(labels, str),
        names=names,
        groups=np.array(own_groups, str) if any(groups) else None,
        folds=_number_folds(rows),
        notes=labelling.notes + label_notes + group_notes,
        repairs={outcome.name: outcome.notes for outcome in outcomes if outcome.notes},
        excluded=faults,
    )
    return collection.subset(usable)


def _number_folds(rows: Sequence[Row]) -> np.ndarray | None:
    """Whole numbers stay as they are. Other names of folds are numbered in their order."""
    if not any(row.fold for row in rows):
        return None
    for row in rows:
        if not row.fold:
            raise InputError(f"{row.place}: no fold. Give each cell one, or remove the column.")
    numbers = [re.fullmatch(r"(-?\d{1,15})([.,]0*)?", row.fold) for row in rows]
    if all(numbers):
        return np.array([int(number[1]) for number in numbers if number])
    return np.unique(merge_spellings([row.fold for row in rows], "fold")[0], return_inverse=True)[1]
