"""The division of an arbor into branches and forks."""

from typing import NamedTuple

import numpy as np

from neuromorph_snn.morphology import SOMA, Arbor
from neuromorph_snn.representations.morphometrics.geometry import compiled


class Branches(NamedTuple):
    """Unbranched runs of rows, in preorder. Branch ``i`` leaves the row ``start[i]``, which is a
    soma point, root or fork, and holds the rows from ``first[i]`` to ``last[i]``."""

    start: np.ndarray
    first: np.ndarray
    last: np.ndarray


def find_branches(arbor: Arbor, *, within_compartments: bool = False) -> Branches:
    """Find the branches; if `within_compartments`, one also ends where its compartment does."""
    parent, compartment = arbor.parent, arbor.compartment
    cable = (compartment != SOMA) & (parent >= 0)
    continues = np.zeros(len(parent) + 1, bool)
    continues[1:-1] = cable[1:] & cable[:-1] & (arbor.n_children[:-1] == 1)
    if within_compartments:
        continues[1:-1] &= compartment[1:] == compartment[:-1]
    first = np.flatnonzero(cable & ~continues[:-1])
    return Branches(parent[first].astype(np.int64), first, np.flatnonzero(cable & ~continues[1:]))


class Forks(NamedTuple):
    """Two-way forks outside the soma. A point with more daughters has one fork for each daughter
    but the one with the most cable, which takes part in all; these forks follow each other."""

    row: np.ndarray
    #: (forks, 4): the first rows of the larger and the smaller daughter, then their last rows.
    daughters: np.ndarray
    #: The fork at which the branch that leads here started, or -1.
    previous: np.ndarray
    #: The row at which that branch started.
    origin: np.ndarray


def find_forks(arbor: Arbor, branches: Branches) -> Forks:
    """Pair the daughters at each fork. At a root, the largest stands in for the parent branch."""
    count = np.maximum(arbor.n_children - 1 - (arbor.parent < 0), 0) * (arbor.compartment != SOMA)
    row = np.repeat(np.arange(len(count)), count)
    cable = arbor.subtree_length[branches.first]
    return Forks(row, *_pair_daughters(row, *branches, cable, arbor.parent, arbor.length))


@compiled
def _pair_daughters(
    row: np.ndarray,
    start: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    cable: np.ndarray,
    parent: np.ndarray,
    length: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fork_at, largest = np.full(len(length), -1), np.full(len(row), -1)
    for f in range(len(row) - 1, -1, -1):
        fork_at[row[f]] = f
    trunk = np.full(len(row), -1)
    for b in range(len(first)):
        f, c = fork_at[start[b]], b
        if f < 0:
            continue
        if parent[row[f]] < 0 and (trunk[f] < 0 or cable[c] > cable[trunk[f]]):
            trunk[f], c = c, trunk[f]
        if c >= 0 and (largest[f] < 0 or cable[c] > cable[largest[f]]):
            largest[f] = c

    daughters, paired = np.full((len(row), 4), 0), np.full(len(row), 0)
    previous, origin = np.full(len(row), -1), row.copy()
    for b in range(len(first)):
        f = fork_at[start[b]]
        if f >= 0 and b != largest[f] and b != trunk[f]:
            for side, c in enumerate((largest[f], b)):
                repeats_fork = length[first[c]] == 0 and first[c] < last[c]
                daughters[f + paired[f], side] = first[c] + repeats_fork
                daughters[f + paired[f], side + 2] = last[c]
            paired[f] += 1
        g = fork_at[last[b]]
        while 0 <= g < len(row) and row[g] == last[b]:
            previous[g], origin[g] = f, start[b]
            g += 1
    return daughters, previous, origin
