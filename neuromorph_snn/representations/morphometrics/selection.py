"""Choosing, describing and re-expressing the columns of the "all" vector."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import Arbor
from neuromorph_snn.representations.morphometrics import lmeasure
from neuromorph_snn.representations.morphometrics.table import (
    COLUMNS,
    INDEX,
    count_columns,
    measure,
)

FRAMES = ("any", "oriented", "registered")
KINDS = ("lmeasure", "all", "robust")
_SPREADS = np.array([column.spread for column in COLUMNS])


def feature_names(kind: str = "all") -> list[str]:
    """The name of each value of ``measure(arbor, kind)``."""
    return [column.name for column in COLUMNS[: count_columns(kind)]]


def columns_for(frame: str, kind: str = "all") -> np.ndarray:
    """The indices, into the "all" vector, of the columns that suit a frame.

    Parameters
    ----------
    frame
        ``"any"`` keeps what neither turning nor mirroring a cell changes, ``"oriented"`` adds
        what uses the x, y and z axes, and ``"registered"`` adds the cell's position.
    kind
        ``"lmeasure"`` always gives 43: under ``"any"``, the extents follow the principal axes and
        Helix loses its sign. ``"robust"`` is ``"all"`` without what reflects the spacing of nodes.
    """
    for name, value, choices in (("frame", frame, FRAMES), ("kind", kind, KINDS)):
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    if kind == "lmeasure":
        stand_ins = lmeasure.STAND_INS if frame == "any" else {}
        chosen = [stand_ins.get(column.name, column) for column in lmeasure.COLUMNS]
    else:
        frames = FRAMES[: FRAMES.index(frame) + 1]
        chosen = [c for c in COLUMNS if c.frame in frames and (c.robust or kind == "all")]
    return np.array([INDEX[column.name] for column in chosen])


def describe_feature(name: str) -> str:
    """Say in plain words what a column holds, with its unit in brackets if it has one.

    Examples
    --------
    >>> describe_feature("axon_length")
    'cable length of the axon (µm)'
    """
    if name not in INDEX:
        raise InputError(f"There is no feature named {name!r}.")
    column = COLUMNS[INDEX[name]]
    words = column.description.replace("_to_", " to ")
    return f"{words} ({column.unit})" if column.unit else words


@cache
def _mirroring(axis: int) -> tuple[np.ndarray, np.ndarray]:
    if axis not in (0, 1, 2):
        raise InputError(f"axis must be 0, 1 or 2, for x, y or z, not {axis!r}.")
    source = [INDEX[(c.twin or c.name) if axis in c.flips else c.name] for c in COLUMNS]
    return np.array(source), np.array([c.sign if axis in c.flips else 1 for c in COLUMNS], np.int8)


def mirror(values: ArrayLike, axis: int) -> np.ndarray:
    """The "all" vectors (..., features) of the same cells with x (0), y (1) or z (2) negated."""
    source, sign = _mirroring(axis)
    return np.asarray(values)[..., source] * sign


def to_log_scale(
    values: ArrayLike, columns: Sequence[int] | np.ndarray | None = None
) -> np.ndarray:
    """Make each column roughly symmetric, for linear models and distances. NaN stays NaN.

    Sizes and ratios become logarithms, signed lengths signed logarithms and shares square roots.
    Nothing is fitted, and the order of a column's values is kept.

    Parameters
    ----------
    values
        An array (..., features) of "all" vectors, or of their `columns` if those are given.
    """
    spreads = _SPREADS if columns is None else _SPREADS[np.asarray(columns)]
    scaled = np.array(values, float)
    for spread, transform in (
        ("size", lambda x: np.log1p(np.maximum(x, 0))),
        ("ratio", lambda x: np.log(np.maximum(x, 0) + 0.05)),
        ("signed", lambda x: np.arcsinh(x / 50)),
        ("share", lambda x: np.sqrt(np.maximum(x, 0))),
    ):
        chosen = spreads == spread
        scaled[..., chosen] = transform(scaled[..., chosen])
    return scaled


def measure_columns(arbor: Arbor, columns: np.ndarray) -> np.ndarray:
    """These columns of the "all" vector, without measuring the rest if they are L-Measure's."""
    return measure(arbor, "lmeasure" if columns.max() < len(lmeasure.COLUMNS) else "all")[columns]
