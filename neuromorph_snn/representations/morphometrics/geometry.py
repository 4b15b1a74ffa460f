"""Vectors as tuples of three numbers, which compiled loops handle without allocating."""

import math
from typing import Any

import numpy as np
from numba import njit

Vector = tuple[float, float, float]

#: Compiles a loop. As in NumPy, a division by zero gives NaN or infinity and no error.
compiled: Any = njit(cache=True, nogil=True, error_model="numpy")

#: An extent below this fraction of the size of the cell is taken for rounding error.
FLAT = 1e-4


@compiled
def row_of(xyz: np.ndarray, row: int) -> Vector:
    return xyz[row, 0], xyz[row, 1], xyz[row, 2]


@compiled
def between(xyz: np.ndarray, start: int, end: int) -> Vector:
    """The vector from one row of `xyz` to another."""
    return xyz[end, 0] - xyz[start, 0], xyz[end, 1] - xyz[start, 1], xyz[end, 2] - xyz[start, 2]


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@compiled
def angle(a: Vector, b: Vector) -> float:
    """The angle between two vectors in degrees; NaN if one has no length."""
    sine, cosine = norm(cross(a, b)), dot(a, b)
    return math.degrees(math.atan2(sine, cosine)) if sine or cosine else np.nan


@compiled
def moments(start: np.ndarray, end: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The covariance (rows 0 to 2) and centroid (row 3) of straight lines; NaN without weight."""
    sums, total = np.full((4, 3), 0.0), 0.0
    for i in range(len(weight)):
        if weight[i] > 0:
            total += weight[i]
            for j in range(3):
                middle, step = (start[i, j] + end[i, j]) / 2, end[i, j] - start[i, j]
                sums[3, j] += weight[i] * middle
                for k in range(3):
                    along = step * (end[i, k] - start[i, k]) / 12
                    sums[j, k] += weight[i] * (middle * (start[i, k] + end[i, k]) / 2 + along)
    for j in range(3):
        sums[3, j] /= total
    for j in range(3):
        for k in range(3):
            sums[j, k] = sums[j, k] / total - sums[3, j] * sums[3, k]
    return sums


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviations along the principal axes, largest first, and those axes as rows."""
    variances, axes = np.linalg.eigh(covariance)
    return np.sqrt(np.maximum(variances[::-1], 0)), np.ascontiguousarray(axes.T[::-1])
