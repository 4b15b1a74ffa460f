"""The cable redrawn in even pieces, so that measures do not reflect where a tracer put nodes."""

from typing import NamedTuple

import numpy as np

from neuromorph_snn.morphology import APICAL, AXON, BASAL, Arbor
from neuromorph_snn.representations.morphometrics.branches import Branches, find_branches
from neuromorph_snn.representations.morphometrics.geometry import (
    between,
    compiled,
    moments,
    norm,
    row_of,
)

# A piece is about this fraction of its compartment's radius of gyration.
_STEP = 1 / 12
# Longer pieces are used if a compartment would have more than this, besides one for each branch.
_MOST_PIECES = 20_000


class Pieces(NamedTuple):
    """Straight pieces of cable, branch after branch."""

    start: np.ndarray
    end: np.ndarray
    length: np.ndarray
    radius: np.ndarray
    #: The path distance of each piece's end.
    path: np.ndarray
    #: The straight distances of its start and end from the centre.
    inner: np.ndarray
    outer: np.ndarray


class Cable(NamedTuple):
    """The pieces, and the branches they form: those of the axon, then basal, then apical."""

    pieces: Pieces
    #: Branch ``i`` has the pieces from ``offsets[i]`` up to ``offsets[i + 1]``.
    offsets: np.ndarray
    #: The branch from which each starts; -1 unless that is one of the same compartment.
    parent: np.ndarray
    compartment: np.ndarray


def make_cable(arbor: Arbor) -> Cable:
    """Cut each branch into pieces of equal path length, and straighten them."""
    branches = find_branches(arbor, within_compartments=True)
    compartment = arbor.compartment[branches.first]
    order = np.argsort(compartment, kind="stable")
    lengths = np.add.reduceat(arbor.length, branches.first)[order]
    branches, compartment = Branches(*(rows[order] for rows in branches)), compartment[order]

    ending_at = np.full(len(arbor.parent), -1)
    ending_at[branches.last] = np.arange(len(order))
    continues = arbor.compartment[branches.start] == compartment
    parent = np.where(continues, ending_at[branches.start], -1)

    steps, above = np.ones(APICAL + 1), arbor.xyz.take(arbor.parent, axis=0)
    for code in (AXON, BASAL, APICAL):
        weight = arbor.length * (arbor.compartment == code)
        if total := weight.sum():
            gyration = np.sqrt(max(moments(above, arbor.xyz, weight).trace(), 0))
            steps[code] = max(_STEP * gyration, total / _MOST_PIECES)
    offsets = np.zeros(len(order) + 1, np.int64)
    np.cumsum((lengths / steps[compartment]).astype(np.int64) + 1, out=offsets[1:])

    count = offsets[-1]
    pieces = Pieces(*np.empty((2, count, 3)), *np.empty((5, count)))
    nodes = (arbor.xyz, arbor.radius, arbor.length, arbor.path_distance)
    _cut(*nodes, branches, lengths, parent, offsets, pieces)
    return Cable(pieces, offsets, parent, compartment)


@compiled
def _cut(
    xyz: np.ndarray,
    radius: np.ndarray,
    length: np.ndarray,
    path_distance: np.ndarray,
    branches: Branches,
    lengths: np.ndarray,
    parent: np.ndarray,
    offsets: np.ndarray,
    pieces: Pieces,
) -> None:
    starts, ends, chords, radii, paths, inner, outer = pieces
    for b in range(len(parent)):
        start, last = branches.start[b], branches.last[b]
        step = lengths[b] / (offsets[b + 1] - offsets[b])
        path = paths[offsets[parent[b] + 1] - 1] if parent[b] >= 0 else path_distance[start]
        above, row, used, here = start, branches.first[b], 0.0, row_of(xyz, start)
        for piece in range(offsets[b], offsets[b + 1]):
            wanted, measured, area = step, 0.0, 0.0
            while True:
                taken = min(wanted, length[row] - used)
                # A branch does not take on the thickness of what it grows from.
                thickness = radius[row] if above == start else (radius[row] + radius[above]) / 2
                if thickness > 0:
                    measured += taken
                    area += taken * thickness
                wanted -= taken
                used += taken
                if wanted <= 0 or row == last:
                    break
                above, row, used = row, row + 1, 0.0
            there = row_of(xyz, last)
            if piece + 1 < offsets[b + 1] and length[row] > 0:
                (x, y, z), edge = row_of(xyz, above), between(xyz, above, row)
                part = used / length[row]
                there = (x + part * edge[0], y + part * edge[1], z + part * edge[2])
            for j in range(3):
                starts[piece, j], ends[piece, j] = here[j], there[j]
            chords[piece] = norm((there[0] - here[0], there[1] - here[1], there[2] - here[2]))
            path += chords[piece]
            radii[piece], paths[piece] = area / measured, path
            inner[piece], outer[piece] = norm(here), norm(there)
            here = there
