"""Layers on long spike trains that are held as bits, with each repeated pattern computed once.

Under a constant input, a point's neurons soon repeat their patterns of spikes. A layer fed by
spikes is a sum of weight rows, so it is worked out once for each distinct pattern of each point.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from neuromorph_snn.spiking.kernels.dynamics import Dynamics, charge, emit, pull_back
from neuromorph_snn.spiking.kernels.lanes import (
    LANES,
    MASK,
    as_lanes,
    fill,
    fma,
    inlined,
    kernel,
    lowest_bit,
    pack,
    registers,
    scratch,
    unpack,
    where,
)
from neuromorph_snn.spiking.kernels.launch import empty, zeros
from neuromorph_snn.spiking.kernels.matmul import multiply

_PANEL = 4  # vectors of a weight row summed at a time


class Trains(NamedTuple):
    """The spikes of one layer, for each point (the first axis)."""

    bits: ndarray  # (points, steps, words): the distinct patterns, 64 channels a word
    masks: ndarray  # the same memory, as one mask for each vector of channels
    distinct: ndarray  # (points,): how many patterns there are
    slots: ndarray  # (points, steps): which pattern each step shows


def silent_trains(points: int, steps: int, width: int) -> Trains:
    """Trains in which nothing fires."""
    bits = np.zeros((points, steps, -(-width // 64)), np.uint64)
    slots = np.zeros((points, steps), np.uint32)
    return Trains(bits, bits.view(MASK), np.ones(points, np.int64), slots)


def as_panels(weight: ndarray) -> ndarray:
    """Cut (inputs, outputs) into contiguous bands of outputs, each of which fits in cache."""
    band = _PANEL * LANES
    panels = zeros(-(-weight.shape[1] // band), len(weight), band)
    for panel, left in zip(panels, range(0, weight.shape[1], band), strict=True):
        panel[:, : weight.shape[1] - left] = weight[:, left : left + band]
    return panels


@inlined
def _sum_rows(trains: Trains, r: int, panels: Any, panel: int, table: Any, left: int) -> None:
    """For each pattern of point r, sum the panel's rows that it selects into `table`."""
    sums = registers(_PANEL)
    for slot in range(trains.distinct[r]):
        for c in range(_PANEL):
            sums[c] = fill(0)
        for w in range(trains.bits.shape[2]):
            word = trains.bits[r, slot, w]
            while word:
                row = np.uint64(64 * w) + lowest_bit(word)
                word &= word - np.uint64(1)
                for c in range(_PANEL):
                    sums[c] += panels[panel, row, c]
        for c in range(_PANEL):
            table[slot, left + c] = sums[c]


@kernel
def _apply(trains: Trains, r: int, panels: ndarray, table: ndarray) -> None:
    """The linear map of each pattern of point r."""
    for panel in range(len(panels)):
        _sum_rows(trains, r, as_lanes(panels), panel, as_lanes(table), panel * _PANEL)


@kernel
def _add_to_rows(trains: Trains, r: int, table: ndarray, matrix: ndarray) -> None:
    """Add each pattern's row of `table` to the rows of `matrix` that the pattern selects."""
    values, sums = as_lanes(table), as_lanes(matrix)
    for slot in range(trains.distinct[r]):
        for w in range(trains.bits.shape[2]):
            word = trains.bits[r, slot, w]
            while word:
                row = np.uint64(64 * w) + lowest_bit(word)
                word &= word - np.uint64(1)
                for c in range(sums.shape[1]):
                    sums[row, c] += values[slot, c]


@kernel
def _integrate(
    neuron: Dynamics, below: Trains, r: int, panels: ndarray, bias: ndarray, tables: ndarray
) -> None:
    """Leave the potentials of point r in ``tables[1]``. `bias` has one row, or one a point."""
    _apply(below, r, panels, tables[0])
    work, offset = as_lanes(tables), as_lanes(bias)
    for t in range(below.slots.shape[1]):
        for c in range(offset.shape[1]):
            current = work[0, below.slots[r, t], c] + offset[min(r, len(bias) - 1), c]
            work[1, t, c] = charge(neuron, work[1, t - 1, c] if t else fill(0), current)


def make_tables(steps: int, panels: ndarray) -> ndarray:
    """Room for three tables of one point."""
    return empty(3, steps, len(panels) * panels.shape[2])


@kernel
def simulate(
    start: int,
    stop: int,
    neuron: Dynamics,
    below: Trains,
    panels: ndarray,
    bias: ndarray,
    tables: ndarray,
    trains: Trains,
) -> None:
    """Fill `trains` with the spikes of a layer that `below` feeds."""
    work, bits = as_lanes(tables), trains.bits
    for r in range(start, stop):
        _integrate(neuron, below, r, panels, bias, tables)
        for t in range(bits.shape[1]):
            for c in range(bias.shape[1] // LANES):
                trains.masks[r, t, c] = pack(emit(neuron, work[1, t, c]))
        distinct = 0
        for t in range(bits.shape[1]):
            slot, w = 0, 0
            while slot < distinct and w < bits.shape[2]:
                slot, w = (slot, w + 1) if bits[r, slot, w] == bits[r, t, w] else (slot + 1, 0)
            if slot == distinct:
                for w in range(bits.shape[2]):
                    bits[r, slot, w] = bits[r, t, w]
                distinct += 1
            trains.slots[r, t] = slot
        trains.distinct[r] = distinct


@kernel
def count_pairs(start: int, stop: int, trains: Trains, pairs: ndarray) -> None:
    """Count, for each two channels, the steps at which both fire."""
    table = scratch(trains.slots.shape[1], len(pairs))
    counts = as_lanes(table)
    for r in range(start, stop):
        for slot in range(trains.distinct[r]):
            repeats = 0
            for t in range(len(table)):
                repeats += trains.slots[r, t] == slot
            for c in range(counts.shape[1]):
                counts[slot, c] = repeats * unpack(trains.masks[r, slot, c])
        _add_to_rows(trains, r, table, pairs)


@kernel
def maximise(
    start: int, stop: int, trains: Trains, panels: ndarray, best: ndarray, winner: ndarray
) -> None:
    """For each cell, step and output, the largest sum of any point, and the first such point."""
    points, steps = len(trains.bits) // len(best), best.shape[1]
    weights, highest, first = as_lanes(panels), as_lanes(best), as_lanes(winner)
    table = as_lanes(scratch(steps, _PANEL * LANES))
    race = as_lanes(scratch(steps, 2 * _PANEL * LANES))
    for cell in range(start, stop):
        for panel in range(len(panels)):
            for point in range(points):
                r = cell * points + point
                _sum_rows(trains, r, weights, panel, table, 0)
                for t in range(steps):
                    for c in range(_PANEL):
                        value = table[trains.slots[r, t], c]
                        wins = value > race[t, c] if point else fill(1)
                        race[t, c] = where(wins, value, race[t, c])
                        race[t, _PANEL + c] = where(wins, point, race[t, _PANEL + c])
            for t in range(steps):
                for c in range(min(_PANEL, highest.shape[2] - panel * _PANEL)):
                    highest[cell, t, panel * _PANEL + c] = race[t, c]
                    first[cell, t, panel * _PANEL + c] = race[t, _PANEL + c]


@kernel
def route_to_winners(
    start: int,
    trains: Trains,
    weight: ndarray,
    winner: ndarray,
    grad: ndarray,
    grad_spikes: ndarray,
    grad_weight: ndarray,
) -> None:
    """Pass `maximise`'s gradient back for one cell, whose first point is `start`."""
    weights, to_spikes, to_weights = as_lanes(weight), as_lanes(grad_spikes), as_lanes(grad_weight)
    for t in range(len(grad)):
        for j in range(len(weight)):
            point, share = int(winner[t, j]), grad[t, j]
            slot = trains.slots[start + point, t]
            for c in range(weights.shape[1]):
                spikes = unpack(trains.masks[start + point, slot, c])
                to_spikes[point, t, c] = fma(share, weights[j, c], to_spikes[point, t, c])
                to_weights[j, c] = fma(share, spikes, to_weights[j, c])


@kernel
def add_linear(
    start: int, trains: Trains, panels: ndarray, offset: ndarray, tables: ndarray, out: ndarray
) -> None:
    """Add a linear function of each step's spikes to `out` (points from `start`, steps, width)."""
    work, shift, sums = as_lanes(tables), as_lanes(offset), as_lanes(out)
    for point in range(len(out)):
        _apply(trains, start + point, panels, tables[0])
        for t in range(out.shape[1]):
            for c in range(sums.shape[2]):
                sums[point, t, c] += work[0, trains.slots[start + point, t], c] + shift[c]


@kernel
def simulate_back(
    start: int,
    neuron: Dynamics,
    below: Trains,
    panels: ndarray,
    bias: ndarray,
    weight: ndarray,
    tables: ndarray,
    grad: ndarray,
    grad_below: ndarray,
    grad_bias: ndarray,
    grad_weight: ndarray,
) -> None:
    """Pass the spikes' gradient (points from `start`, steps, width) back, overwriting it."""
    work, flow, to_bias = as_lanes(tables), as_lanes(grad), as_lanes(grad_bias)
    points, steps, columns = flow.shape
    for point in range(points):
        r = start + point
        _integrate(neuron, below, r, panels, bias, tables)
        for slot in range(below.distinct[r]):
            for c in range(columns):
                work[2, slot, c] = fill(0)
        for t in range(steps - 1, -1, -1):
            for c in range(columns):
                later = flow[point, t + 1, c] if t + 1 < steps else fill(0)
                flow[point, t, c] = pull_back(neuron, work[1, t, c], flow[point, t, c], later)
                work[2, below.slots[r, t], c] += flow[point, t, c]
        if weight.size:
            _add_to_rows(below, r, tables[2], grad_weight)
            multiply(grad[point], False, weight, grad_below[point], False)
        for slot in range(below.distinct[r]):
            for c in range(columns):
                to_bias[min(r, len(bias) - 1), c] += work[2, slot, c]
