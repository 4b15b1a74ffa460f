"""Distances and comparisons that rounding noise cannot change.

Moving or turning a cell changes the last bits of its distances. On a grid far coarser than that
noise, and far finer than any microscope, equal distances stay equal and sums are exact in any
order.
"""

import math
from collections.abc import Iterable

import numpy as np
from numba import njit

_GRID_BITS = 27
# Irrational, so that no round decimal or binary number lies where the outcome changes.
_ROUNDING_OFFSET = 1.5 / math.pi
_EXTENT_FACTOR = math.pi / 3


def distances(xyz: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The distance of each row of `xyz` (n, 3) from `point`."""
    return _distances(xyz, point, np.empty(len(xyz)))


@njit(cache=True, nogil=True)
def _distances(xyz: np.ndarray, point: np.ndarray, result: np.ndarray) -> np.ndarray:
    for row in range(len(xyz)):
        x, y, z = xyz[row, 0] - point[0], xyz[row, 1] - point[1], xyz[row, 2] - point[2]
        result[row] = np.sqrt(x * x + y * y + z * z)
    return result


def weighted_mean(xyz: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted mean of the rows of `xyz`, summed in row order on every machine."""
    return _weighted_sum(xyz, weight, np.zeros(3)) / weight.sum()


@njit(cache=True, nogil=True)
def _weighted_sum(xyz: np.ndarray, weight: np.ndarray, total: np.ndarray) -> np.ndarray:
    x = y = z = 0.0
    for row in range(len(xyz)):
        x += weight[row] * xyz[row, 0]
        y += weight[row] * xyz[row, 1]
        z += weight[row] * xyz[row, 2]
    total[0], total[1], total[2] = x, y, z
    return total


def cable_centroid(xyz: np.ndarray, parent: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The centre of mass of edges of these lengths; that of the nodes if all are 0."""
    weight = length + np.bincount(parent + 1, length, len(parent) + 1)[1:]
    return weighted_mean(xyz, weight if weight.any() else np.ones(len(xyz)))


def grid_step(xyz: np.ndarray) -> float:
    """A power of two that is about a hundred-millionth of the reach of these points."""
    reach = distances(xyz, weighted_mean(xyz, np.ones(len(xyz)))).max()
    return math.ldexp(1, math.frexp(reach * _EXTENT_FACTOR)[1] - 1 - _GRID_BITS)


def snap(values: np.ndarray, step: float) -> np.ndarray:
    """Round to multiples of `step`, in the same way on both sides of zero."""
    flat = np.array(values, dtype=np.float64, order="C").ravel()
    return _snap(flat, step).reshape(values.shape)


@njit(cache=True, nogil=True)
def _snap(values: np.ndarray, step: float) -> np.ndarray:
    for index in range(len(values)):
        whole = np.floor(abs(values[index]) / step + _ROUNDING_OFFSET) * step
        values[index] = whole if values[index] >= 0 else 0.0 - whole
    return values


def pick_least(rows: np.ndarray, group: np.ndarray, keys: Iterable[np.ndarray]) -> np.ndarray:
    """From `rows`, the one of each group that has the least keys, in the order of the groups.

    Parameters
    ----------
    group, keys
        Each is indexed by row. A key is drawn only while a tie remains.
    """
    wanted = np.count_nonzero(np.bincount(group[rows]))
    remaining = iter(keys)
    while len(rows) > wanted and (key := next(remaining, None)) is not None:
        groups, values = group[rows], key[rows].astype(np.float64)
        least = np.full(groups.max() + 1, np.inf)
        np.minimum.at(least, groups, values)
        rows = rows[values == least[groups]]
    return rows if len(rows) < 2 else rows[np.unique(group[rows], return_index=True)[1]]
