"""Applying a function to every file of several paths, with memory that stays flat."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from neuromorph_snn import parallel
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import Neuron, NeuronFile, Scale, find_files, formats
from neuromorph_snn.morphology.files import holds_many, list_entries, no_neuron_files
from neuromorph_snn.morphology.units import parse_scale


class Outcome(NamedTuple):
    """What became of one file."""

    name: str
    status: str  #: ok, repaired or refused
    value: Any = None  #: the function's result, unless the file was refused
    notes: tuple[str, ...] = ()  #: repairs, what is not measured, and a warning about units
    error: str | None = None  #: why it was refused

    @property
    def message(self) -> str:
        """The reason for the refusal, or the notes as one text."""
        return self.error or "; ".join(self.notes)


@dataclass
class CountedFiles:
    """Files that are drawn one at a time, and whose number a progress bar can know."""

    files: Iterator[NeuronFile]
    count: int

    def __iter__(self) -> Iterator[NeuronFile]:
        return self.files

    def __len__(self) -> int:
        return self.count


def apply_to_file(function: Callable[[Neuron], Any], file: NeuronFile) -> Outcome:
    """Read a file and call `function`. An InputError from either makes the file a refused one."""
    try:
        neuron = file.read()
        value = function(neuron)
    except InputError as error:
        return Outcome(file.name, "refused", error=str(error))
    return Outcome(file.name, "repaired" if neuron.notes else "ok", value, neuron.remarks)


def map_files(
    function: Callable[[Neuron], Any],
    paths: Iterable[str | os.PathLike] | str | os.PathLike,
    *,
    scale: Scale = 1,
    reader: str | None = None,
    jobs: int | None = None,
    label: str | None = "Reading",
) -> Iterator[Outcome]:
    """Yield ``function(neuron)`` for each neuron file of `paths`, in order and in parallel.

    A bad file or a damaged archive gives an outcome that says why, and the rest go on. A name
    that occurs under several paths gets its path in front.

    Raises
    ------
    InputError
        At once, if a path does not exist or holds no neuron file.
    """
    scale = parse_scale(scale)
    formats.check_reader(reader)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    roots = list(dict.fromkeys(Path(path).expanduser() for path in given))
    count, uses = 0, Counter[str]()
    for root in roots:
        for name in _list_names(root):
            count += 1
            if len(roots) > 1:
                uses[name] += 1
    shared = {name for name, times in uses.items() if times > 1}
    files = (file for root in roots for file in _list_files(root, shared, scale, reader))
    return parallel.imap(partial(apply_to_file, function), CountedFiles(files, count), jobs, label)


def _list_names(root: Path) -> Iterator[str]:
    if not holds_many(root):
        yield root.name
        return
    found, others = False, []
    try:
        for name, _ in list_entries(root):
            if formats.format_of(name):
                found = True
                yield name
            elif not found:
                others.append(name)
    except InputError:
        yield root.name
        return
    if not found:
        raise no_neuron_files(root, others)


def _list_files(
    root: Path, shared: set[str], scale: Scale, reader: str | None
) -> Iterator[NeuronFile]:
    many = holds_many(root)
    try:
        for file in find_files(root, scale=scale, reader=reader):
            if file.name in shared:
                yield replace(file, name=(root / file.name if many else root).as_posix())
            else:
                yield file
    except InputError as error:
        yield NeuronFile(root.as_posix() if root.name in shared else root.name, error)
