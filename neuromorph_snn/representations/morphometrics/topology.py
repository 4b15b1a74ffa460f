"""What each branch of the redrawn cable is like, and the parts of the cell that they form."""

from typing import NamedTuple

import numpy as np

from neuromorph_snn.morphology import APICAL, AXON, BASAL
from neuromorph_snn.representations.morphometrics.cable import Cable, Pieces
from neuromorph_snn.representations.morphometrics.geometry import (
    angle,
    between,
    compiled,
    moments,
    norm,
    row_of,
)

# The first and last compartment of each part.
_PARTS = {
    "cell": (AXON, APICAL),
    "axon": (AXON, AXON),
    "dendrite": (BASAL, APICAL),
    "basal": (BASAL, BASAL),
    "apical": (APICAL, APICAL),
}


class Topology(NamedTuple):
    """One value for each branch. Counts start anew in each compartment."""

    length: np.ndarray
    radius: np.ndarray
    #: The number of forks before it.
    order: np.ndarray
    #: The tips, the cable and the Strahler order of the subtree that starts with it.
    tips: np.ndarray
    cable: np.ndarray
    strahler: np.ndarray
    #: The straight distance from the centre of its start, and of its subtree's farthest tip.
    birth: np.ndarray
    death: np.ndarray
    #: 1 if it starts a tree, else 0.
    stem: np.ndarray
    #: 1 if it ends in a tip.
    terminal: np.ndarray
    #: 1 for a side branch: any daughter of a fork but the elder, whose subtree reaches farthest.
    side: np.ndarray
    #: For a side branch, its angle to the elder and their imbalance in cable and tips; else NaN.
    angle: np.ndarray
    imbalance: np.ndarray
    asymmetry: np.ndarray


class Part(NamedTuple):
    """The cable of the whole cell or of some of its compartments."""

    pieces: Pieces
    branches: Topology
    #: The points (n, 3) at which its trees start.
    roots: np.ndarray
    #: Of the pieces, weighted by length.
    covariance: np.ndarray
    centroid: np.ndarray
    #: Whether the centre is by definition that centroid: all the cable of a cell without a soma.
    defines_centre: bool


def find_parts(cable: Cable, has_soma: bool) -> dict[str, Part]:
    """The parts that have cable, by name. Parts with the same cable are the same object."""
    pieces, first, last = cable.pieces, cable.offsets[:-1], cable.offsets[1:] - 1
    topology = Topology(*np.zeros((len(Topology._fields), len(first))))
    np.add.reduceat(pieces.length, first, out=topology.length)
    topology.radius[:] = np.add.reduceat(pieces.radius, first) / np.diff(cable.offsets)
    _walk(np.concatenate((pieces.start[first], pieces.end[last])), cable.parent, topology)

    bounds = np.searchsorted(cable.compartment, np.arange(APICAL + 2)).tolist()
    ranges = {name: (bounds[low], bounds[high + 1]) for name, (low, high) in _PARTS.items()}
    parts = {}
    for low, high in set(ranges.values()):
        if topology.length[low:high].any():
            own = Pieces(*(values[cable.offsets[low] : cable.offsets[high]] for values in pieces))
            branches = Topology(*(values[low:high] for values in topology))
            spread = moments(own.start, own.end, own.length)
            roots = pieces.start[first[low:high][branches.stem > 0]]
            defines_centre = not has_soma and (low, high) == ranges["cell"]
            parts[low, high] = Part(own, branches, roots, spread[:3], spread[3], defines_centre)
    return {name: parts[rows] for name, rows in ranges.items() if rows in parts}


@compiled
def _walk(ends: np.ndarray, parent: np.ndarray, branches: Topology) -> None:
    """Fill in what depends on the tree. `ends` has the starts of all branches, then their ends."""
    n = len(parent)
    tips, cable, strahler, death = branches.tips, branches.cable, branches.strahler, branches.death
    elder, highest = np.full(n, -1), np.full(n, 0.0)
    for b in range(n - 1, -1, -1):
        branches.birth[b] = norm(row_of(ends, b))
        cable[b] += branches.length[b]
        if elder[b] < 0:
            branches.terminal[b] = tips[b] = strahler[b] = 1
            death[b] = norm(row_of(ends, n + b))
        p = parent[b]
        if p >= 0:
            tips[p] += tips[b]
            cable[p] += cable[b]
            strahler[p] = max(strahler[p], strahler[b] + (strahler[b] == highest[p]))
            highest[p] = max(highest[p], strahler[b])
            # Of daughters that reach equally far but for rounding, the first is the elder.
            if death[b] >= death[p] * (1 - 1e-6):
                death[p], elder[p] = death[b], b
    for b in range(n):
        p = parent[b]
        branches.angle[b] = branches.imbalance[b] = branches.asymmetry[b] = np.nan
        if p < 0:
            branches.stem[b] = 1
            continue
        branches.order[b] = branches.order[p] + (tips[p] > tips[b])
        e = elder[p]
        if e != b:
            branches.side[b] = 1
            branches.angle[b] = angle(between(ends, b, n + b), between(ends, e, n + e))
            branches.imbalance[b] = abs(cable[e] - cable[b]) / (cable[e] + cable[b])
            branches.asymmetry[b] = abs(tips[e] - tips[b]) / max(tips[e] + tips[b] - 2, 1.0)
