"""Telling a collection in mixed units from one whose cells differ in size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuromorph_snn.datasets.labels import list_some
from neuromorph_snn.morphology import Neuron
from neuromorph_snn.morphology.nodes import count_of
from neuromorph_snn.morphology.units import LARGEST_SPAN, warn_of_units

# The cells of one real collection differ up to 50-fold in span, without gaps; units, 1000-fold.
_LEAST_GAP = 8
_LEAST_RATIO = 100
# A cell that is merely large is not this much thicker, or this much more coarsely traced.
_LEAST_GRAIN_RATIO = 50
_MOST_NAMED = 300


class Size(NamedTuple):
    """Three lengths of a cell, which a change of units multiplies alike."""

    span: float
    radius: float
    edge: float


def measure_size(neuron: Neuron) -> Size:
    """The span, the median radius (NaN if there is none) and the mean edge length."""
    radii = neuron.radius[neuron.radius > 0]
    radius = float(np.median(radii)) if len(radii) else np.nan
    return Size(neuron.span, radius, neuron.cable_length / neuron.n_nodes)


def describe_mixed_units(names: Sequence[str], sizes: Sequence[Size]) -> str | None:
    """A message that names the files in other units, if the units are evidently mixed."""
    table = np.array(sizes).reshape(-1, 3)
    rows = np.flatnonzero(table[:, 0] > 0)
    spans = np.sort(table[rows, 0])
    cuts = [LARGEST_SPAN, *spans[:-1][spans[1:] >= _LEAST_GAP * spans[:-1]]]
    for cut in cuts[::-1]:
        large, small = rows[table[rows, 0] > cut], rows[table[rows, 0] <= cut]
        if len(large) and len(small) and _differ_in_units(table[large], table[small]):
            return _describe(names, table[:, 0], large, small)
    return None


def _differ_in_units(large: np.ndarray, small: np.ndarray) -> bool:
    span, radius, edge = (_median(a) / _median(b) for a, b in zip(large.T, small.T, strict=True))
    if span < _LEAST_RATIO:
        return False
    if _median(large[:, 0]) > LARGEST_SPAN >= _median(small[:, 0]):
        return True
    return (edge if np.isnan(radius) else radius) >= _LEAST_GRAIN_RATIO


def _median(values: np.ndarray) -> float:
    known = values[values > 0]
    return float(np.median(known)) if len(known) else np.nan


def _describe(names: Sequence[str], span: np.ndarray, large: np.ndarray, small: np.ndarray) -> str:
    """Name the files whose size is implausible, and those that are a small minority."""
    sides = [(rows, float(np.median(span[rows]))) for rows in (large, small)]
    lines, undecided = ["The units are mixed."], not any(warn_of_units(size) for _, size in sides)
    for rows, size in sides:
        share = len(rows) / (len(large) + len(small))
        named = warn_of_units(size) or share <= (0.6 if undecided else 0.25)
        listed = f": {list_some([names[row] for row in rows], _MOST_NAMED)}" if named else ""
        across = f"{size:,.0f}" if size >= 10 else f"{size:.2g}"
        lines.append(f"  About {across} um across, {count_of(len(rows), 'file')}{listed}")
    lines.append(
        "Add a column 'scale' to the label table, with the micrometres in one unit of each file "
        "(0.001 for nanometres), or convert the files."
    )
    return "\n".join(lines)
