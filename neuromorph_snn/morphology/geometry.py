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
    flat, x0, y0, z0 = xyz.reshape(-1), point[0], point[1], point[2]
    for row in range(len(xyz)):
        x, y, z = flat[3 * row] - x0, flat[3 * row + 1] - y0, flat[3 * row + 2] - z0
        result[row] = np.sqrt(x * x + y * y + z * z)
    return result


def cable_centroid(xyz: np.ndarray, parent: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The centre of mass of edges of these lengths; that of the nodes if all are 0."""
    centroid = np.empty(3)
    return centroid if _find_centroid(xyz, parent, length, centroid) else xyz.mean(axis=0)


@njit(cache=True, nogil=True)
def _find_centroid(
    xyz: np.ndarray, parent: np.ndarray, length: np.ndarray, centroid: np.ndarray
) -> bool:
    x = y = z = total = 0.0
    for row in range(len(xyz)):
        above, weight = np.uint64(max(parent[row], 0)), length[row]
        x += weight * (xyz[row, 0] + xyz[above, 0])
        y += weight * (xyz[row, 1] + xyz[above, 1])
        z += weight * (xyz[row, 2] + xyz[above, 2])
        total += 2 * weight
    if total > 0:
        centroid[0], centroid[1], centroid[2] = x / total, y / total, z / total
    return total > 0


def grid_step(xyz: np.ndarray) -> float:
    """A power of two that is about a hundred-millionth of the spread of these points."""
    return math.ldexp(1, math.frexp(_spread(xyz) * _EXTENT_FACTOR)[1] - _GRID_BITS)


@njit(cache=True, nogil=True)
def _spread(xyz: np.ndarray) -> float:
    """The root mean square distance from the mean."""
    sum_x = sum_y = sum_z = squares = 0.0
    for row in range(len(xyz)):
        x, y, z = xyz[row, 0] - xyz[0, 0], xyz[row, 1] - xyz[0, 1], xyz[row, 2] - xyz[0, 2]
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        squares += x * x + y * y + z * z
    of_mean = (sum_x * sum_x + sum_y * sum_y + sum_z * sum_z) / len(xyz)
    return np.sqrt(max(squares - of_mean, 0.0) / len(xyz))


def snap(values: np.ndarray, step: float) -> np.ndarray:
    """Round to multiples of `step`, in the same way on both sides of zero."""
    result = np.empty(values.shape)
    _snap(values.ravel(), step, result.ravel())
    return result


@njit(cache=True, nogil=True)
def _snap(values: np.ndarray, step: float, result: np.ndarray) -> None:
    inverse = 1 / step
    for index in range(len(values)):
        whole = np.floor(abs(values[index]) * inverse + _ROUNDING_OFFSET) * step
        result[index] = whole if values[index] >= 0 else 0.0 - whole


def pick_least(keys: Iterable[np.ndarray], group: np.ndarray | None = None) -> np.ndarray:
    """The position with the least keys: one for each group, in their order, or else one in all.

    A further key is drawn only while a tie remains.
    """
    remaining = iter(keys)
    key = next(remaining, None)
    left = np.arange(0 if key is None else len(key))
    wanted = 1 if group is None else np.count_nonzero(np.bincount(group))
    while key is not None:
        values = key[left]
        if group is None:
            left = left[values == values[values.argmin()]]
        else:
            least = np.full(group.max() + 1, np.inf)
            np.minimum.at(least, group[left], values.astype(np.float64))
            left = left[values == least[group[left]]]
        key = next(remaining, None) if len(left) > wanted else None
    return left[:1] if group is None else left[np.unique(group[left], return_index=True)[1]]
