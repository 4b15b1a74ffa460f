"""Which measures are taken of which parts, and the vector that they make."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import SOMA, Arbor
from neuromorph_snn.representations.morphometrics import (
    axes,
    branching,
    lmeasure,
    persistence,
    shape,
)
from neuromorph_snn.representations.morphometrics.cable import make_cable
from neuromorph_snn.representations.morphometrics.column import (
    AXIS_WORDS,
    PART_WORDS,
    Column,
    Measure,
    make_columns,
)
from neuromorph_snn.representations.morphometrics.topology import find_parts


class _Block(NamedTuple):
    """Columns that one call gives: ``function(part)``, or ``function(pieces, axis)``."""

    function: Callable[..., tuple]
    measures: dict[str, Measure]
    part: str
    axis: str = ""


def _blocks() -> Iterator[_Block]:
    for part in PART_WORDS:
        yield _Block(branching.measure_branching, branching.MEASURES, part)
        yield _Block(shape.measure_shape, shape.MEASURES, part)
        if part in ("cell", "dendrite", "apical"):
            yield _Block(shape.measure_hull, shape.HULL_MEASURES, part)
            yield _Block(persistence.measure_persistence, persistence.MEASURES, part)
        for axis in AXIS_WORDS:
            if part == "cell" or (part, axis) in _POSITIONS:
                yield _Block(axes.measure_position, axes.POSITION_MEASURES, part, axis)
            if part == "cell" or (part != "basal" and axis == "main"):
                yield _Block(axes.measure_layers, axes.LAYER_MEASURES, part, axis)
            if part == "cell":
                yield _Block(axes.measure_strata, axes.STRATA_MEASURES, part, axis)


_POSITIONS = {
    *((part, axis) for part in ("axon", "basal", "apical") for axis in ("x", "y", "z", "main")),
    ("dendrite", "main"),
}
_BLOCKS = [(block, tuple(make_columns(*block[1:]))) for block in _blocks()]

_DIRECTION_COLUMNS = tuple(
    Column(
        f"main_axis_{letter}",
        f"{letter} component of the main axis",
        frame="oriented",
        flips=(number,),
        sign=-1,
    )
    for number, letter in enumerate("xyz")
)
_RELATIVE = (
    *lmeasure.COLUMNS,
    *lmeasure.STAND_INS.values(),
    *(column for _, columns in _BLOCKS for column in columns),
    *shape.PAIR_COLUMNS,
    *_DIRECTION_COLUMNS,
)


def _registered_columns() -> Iterator[tuple[Column, int]]:
    """Each registered column, and the column that holds it relative to the centre, or -1."""
    for number, letter in enumerate("xyz"):
        centre = Column(f"centre_{letter}", f"{letter} coordinate of the centre", "µm")
        yield centre._replace(frame="registered", flips=(number,), sign=-1), -1
    for index, column in enumerate(_RELATIVE):
        if column.flips and column.name.endswith(("_position_10", "_position_50", "_position_90")):
            absolute = column._replace(
                name=column.name.replace("position", "coordinate"),
                twin=column.twin.replace("position", "coordinate"),
                description=column.description.replace(", from the centre,", ""),
                spread="plain",
                frame="registered",
            )
            yield absolute, index


_REGISTERED = dict(_registered_columns())
_SOURCE = np.array(list(_REGISTERED.values()))
_SOURCE_AXIS = np.array([column.flips[0] for column in _REGISTERED])

#: Every column of the "all" vector.
COLUMNS = (*_RELATIVE, *_REGISTERED)
INDEX = {column.name: index for index, column in enumerate(COLUMNS)}
# These count what a part has, so they are 0 and not undefined if the cell lacks that part.
_TOTALS = [INDEX[f"{part}_{key}"] for part in PART_WORDS for key in ("length", "stems", "tips")]


def count_columns(kind: str) -> int:
    """The length of the vector that `measure` gives."""
    if kind not in ("all", "lmeasure"):
        raise InputError(f"kind must be lmeasure or all, not {kind!r}.")
    return len(COLUMNS if kind == "all" else lmeasure.COLUMNS)


def measure(arbor: Arbor, kind: str = "all") -> np.ndarray:
    """Measure one cell.

    Parameters
    ----------
    kind
        ``"lmeasure"`` for the 43 functions of L-Measure, or ``"all"`` for those and the rest.

    Returns
    -------
    numpy.ndarray
        One value for each of ``feature_names(kind)``; NaN where it is undefined.
    """
    count = count_columns(kind)
    values = lmeasure.measure_lmeasure(arbor)
    if count == len(values):
        return values
    stand_ins = lmeasure.measure_stand_ins(arbor, values)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.concatenate((values, stand_ins, *_measure_cable(arbor)), axis=None)
    values[np.isinf(values)] = np.nan
    values[_TOTALS] = np.nan_to_num(values[_TOTALS])
    registered = np.where(_SOURCE < 0, 0, values[_SOURCE]) + arbor.centre[_SOURCE_AXIS]
    return np.concatenate((values, registered))


def _measure_cable(arbor: Arbor) -> Iterator[Any]:
    """Yield numbers and arrays in the order of the columns that follow L-Measure's."""
    parts = find_parts(make_cable(arbor), has_soma=arbor.compartment[0] == SOMA)
    vectors = axes.find_axes(parts)
    known: dict[tuple, tuple] = {}
    for (function, _, name, axis), columns in _BLOCKS:
        if name not in parts:
            yield np.full(len(columns), np.nan)
            continue
        part = parts[name]
        if (key := (function, id(part), axis)) not in known:
            known[key] = function(part.pieces, vectors[axis]) if axis else function(part)
        yield from known[key]
    yield shape.measure_pairs(parts)
    yield vectors["main"]
