"""Profiles and quantiles of a quantity that changes evenly along stretches of cable.

Stretch ``i`` runs from the value ``start[i]`` to ``end[i]`` and carries ``weight[i]``; a point is a
stretch with equal ends. Nothing is sorted, so time is linear, and every result is continuous in
its input and symmetric under a change of sign.
"""

import numpy as np

from neuromorph_snn.representations.morphometrics.geometry import compiled

_QUANTILE_BINS = 512
_SLACK = 1e-6


@compiled
def profile(
    start: np.ndarray, end: np.ndarray, weight: np.ndarray, low: float, high: float, bins: int
) -> np.ndarray:
    """The weight around each of `bins` even levels from `low` to `high`, both included.

    Compiled callers pass `bins` as ``np.int64``, or each constant would be compiled apart.
    A stretch is widened to one bin at least. Weight beyond the ends goes to the outer bins, and a
    stretch with a NaN is left out.
    """
    change = np.full(bins + 2, 0.0)
    per_unit = (bins - 1) / (high - low) if high > low else 0.0
    for i in range(len(weight)):
        if not weight[i] > 0 or np.isnan(start[i] + end[i]):
            continue
        a = min(max((start[i] - low) * per_unit, 0.0), bins - 1.0)
        b = min(max((end[i] - low) * per_unit, 0.0), bins - 1.0)
        width = max(abs(b - a), 1.0)
        density = weight[i] / width
        left = 0.5 * (a + b - width + 1.0)
        right = left + width
        j, k = int(left), int(right)
        change[j] += density * (j + 1 - left)
        change[j + 1] += density * (left - j)
        change[k] -= density * (k + 1 - right)
        change[k + 1] -= density * (right - k)
    level = 0.0
    for j in range(bins):
        level += change[j]
        change[j] = max(level, 0.0)
    return change[:bins]


@compiled
def span(start: np.ndarray, end: np.ndarray, weight: np.ndarray) -> tuple[float, float, float]:
    """The lowest and highest value of the stretches that have weight, and their total weight."""
    low, high, total = np.inf, -np.inf, 0.0
    for i in range(len(weight)):
        if weight[i] > 0 and not np.isnan(start[i] + end[i]):
            low = min(low, min(start[i], end[i]))
            high = max(high, max(start[i], end[i]))
            total += weight[i]
    return low, high, total


@compiled
def quantiles(
    start: np.ndarray, end: np.ndarray, weight: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """The values below which rising fractions `levels` of the weight lie; NaN without weight.

    They are right to 1/512 of the range, and exact at the levels 0 and 1.
    """
    low, high, total = span(start, end, weight)
    if not high > low:
        return np.full(len(levels), low if total > 0 else np.nan)
    mass = profile(start, end, weight, low, high, np.int64(_QUANTILE_BINS))
    width = (high - low) / (_QUANTILE_BINS - 1)
    found = np.full(len(levels), 0.0)
    # Coming from both sides puts a quantile that falls into a gap in the middle of that gap.
    for slack in (-_SLACK, _SLACK):
        j, below = 0, 0.0
        for k in range(len(levels)):
            wanted = (levels[k] + slack) * total
            while j < _QUANTILE_BINS - 1 and below + mass[j] < wanted:
                below += mass[j]
                j += 1
            value = low + (j - 0.5 + (wanted - below) / mass[j]) * width
            value = low if levels[k] == 0 else high if levels[k] == 1 else value
            found[k] += 0.5 * min(max(value, low), high)
    return found


@compiled
def mean(values: np.ndarray, weight: np.ndarray) -> float:
    """The weighted mean of the values that are not NaN."""
    total, weights = 0.0, 0.0
    for i in range(len(weight)):
        if not np.isnan(values[i]):
            total += weight[i] * values[i]
            weights += weight[i]
    return total / weights
