"""One rooting and one row order for each geometry, however its file was written."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from neuromorph_snn.morphology import geometry, tree
from neuromorph_snn.morphology.nodes import (
    END_TYPE,
    FORK_TYPE,
    SOMA_TYPE,
    UNTYPED,
    Nodes,
    count_of,
)
from neuromorph_snn.morphology.pieces import DETACHED, MAIN, Pieces, survey_pieces

# A detached piece starts at a tip, unless another of its nodes is this much nearer to the soma.
_TIP_PREFERENCE = 2.0


def canonicalise(nodes: Nodes) -> tuple[Nodes, int, list[str]]:
    """Repair, root and order validated nodes.

    Returns
    -------
    nodes
        A copy in depth-first order, with the trees that are not measured last.
    n_measured
        The number of rows before those trees.
    notes
        What was repaired or set aside.
    """
    nodes, notes = _mark_unmeasured(nodes)
    step = geometry.grid_step(nodes.xyz)
    length = geometry.snap(tree.edge_lengths(nodes.xyz, nodes.parent), step)
    children = tree.count_children(nodes.parent)
    degree = children + (nodes.parent >= 0)
    mistyped = _find_fork_and_end_labels(nodes.type, children, degree)
    if count := np.count_nonzero(mistyped):
        notes.append(f"{count_of(count, 'node')} typed 5 (fork) or 6 (end) took the branch's type")
        nodes = nodes._replace(type=np.where(mistyped, UNTYPED, nodes.type))
    pieces = survey_pieces(nodes, length, degree, step)
    notes += pieces.notes
    mistyped[pieces.stray] = True
    role = pieces.role[pieces.number]

    centroid = geometry.cable_centroid(nodes.xyz, nodes.parent, length * (role <= DETACHED))
    off_centre = geometry.snap(geometry.distances(nodes.xyz, centroid), step)
    roots = _choose_roots(nodes, pieces, length, degree, off_centre, step)
    if (nodes.parent[roots] >= 0).any():
        old_root = np.flatnonzero(nodes.parent < 0)[pieces.role == MAIN][0]
        if len(pieces.soma) and old_root not in pieces.soma:
            notes.append("re-rooted at the soma")
        parent = tree.reroot(nodes.parent, roots)
        rows = tree.preorder(parent, np.arange(len(parent)))
        nodes = nodes._replace(parent=parent).take(rows)
        role, mistyped, off_centre = role[rows], mistyped[rows], off_centre[rows]
        length = geometry.snap(tree.edge_lengths(nodes.xyz, nodes.parent), step)
    if mistyped.any():
        nodes = nodes._replace(type=_take_branch_type(nodes, mistyped))
    order = tree.preorder(nodes.parent, _rank_siblings(nodes, role, length, off_centre, step))
    return nodes.take(order), int(np.count_nonzero(role <= DETACHED)), notes


def _mark_unmeasured(nodes: Nodes) -> tuple[Nodes, list[str]]:
    measured = (nodes.radius > 0) & (nodes.radius < np.inf)
    missing = len(measured) - np.count_nonzero(measured)
    if not missing:
        return nodes, []
    which = count_of(missing, "node") if measured.any() else "every node"
    note = f"the radius of {which} is missing, zero or negative: taken as unmeasured"
    return nodes._replace(radius=np.where(measured, nodes.radius, np.nan)), [note]


def _find_fork_and_end_labels(
    type: np.ndarray, children: np.ndarray, degree: np.ndarray
) -> np.ndarray:
    """The nodes of types 5 and 6, if these mark forks and ends and are not neurite types."""
    forks, ends = type == FORK_TYPE, type == END_TYPE
    return (forks | ends) & ((children[forks] > 1).all() and (degree[ends] == 1).all())


def _take_branch_type(nodes: Nodes, mistyped: np.ndarray) -> np.ndarray:
    """Give mistyped nodes the type of the cable above them or, if there is none, below them."""
    source = tree.nearest_marked(nodes.parent, ~mistyped)
    usable = ~mistyped & (nodes.type != SOMA_TYPE)
    below = tree.max_up(nodes.parent, np.where(usable, nodes.type, UNTYPED)).astype(np.int64)
    return np.where(usable[source] | ~mistyped, nodes.type[source], below)


def _choose_roots(
    nodes: Nodes,
    pieces: Pieces,
    length: np.ndarray,
    degree: np.ndarray,
    off_centre: np.ndarray,
    step: float,
) -> np.ndarray:
    """The root of each tree.

    A tree with a soma starts at the soma node nearest to the soma's centre. Without any soma,
    the main tree starts at the fork that divides its cable most evenly. Every other tree starts
    at its tip nearest to the centre. Forks and tips stay in place when the cable is resampled.
    """
    number = pieces.number
    if len(pieces.role) == len(pieces.soma) == 1:
        return pieces.soma
    if len(pieces.soma):
        is_soma = nodes.type == SOMA_TYPE
        is_soma[pieces.stray] = False
        has_soma = np.bincount(number[is_soma], minlength=len(pieces.role)) > 0
        candidates = is_soma if has_soma.all() else is_soma | ~has_soma[number]
        centre = nodes.xyz[pieces.soma].mean(axis=0)
        score = geometry.snap(geometry.distances(nodes.xyz, centre), step)
        score[~is_soma & (degree > 1)] *= _TIP_PREFERENCE
    else:
        in_main = pieces.role[number] == MAIN
        candidates = (degree < 2) | (in_main & (degree > 2))
        score = np.where(in_main, _heaviest_branch(nodes.parent, number, length), off_centre)

    def keys() -> Iterator[np.ndarray]:
        yield from (score, off_centre)
        yield _heaviest_branch(nodes.parent, number, length)
        yield from (-degree, -np.nan_to_num(nodes.radius), nodes.type, *nodes.xyz.T)

    return geometry.pick_least(np.flatnonzero(candidates), number, keys())


def _heaviest_branch(parent: np.ndarray, number: np.ndarray, length: np.ndarray) -> np.ndarray:
    """For each node, the most cable that lies in one direction from it."""
    below = tree.sum_up(parent, length)
    heaviest = np.append(np.bincount(number, length)[number] - below + length, 0)
    np.maximum.at(heaviest, parent, below)
    return heaviest[:-1]


def _rank_siblings(
    nodes: Nodes, role: np.ndarray, length: np.ndarray, off_centre: np.ndarray, step: float
) -> np.ndarray:
    """All rows, with siblings by falling subtree length. Directions only settle exact ties."""
    parent = nodes.parent
    contested = np.bincount(parent + 1)[parent + 1] > 1
    rows = np.flatnonzero(contested)
    family = np.where(parent[rows] < 0, role[rows] - role.max() - 1, parent[rows])
    cable = tree.sum_up(parent, length)[rows]
    order = np.lexsort((-cable, family))
    rows, family, cable = rows[order], family[order], cable[order]
    as_previous = np.zeros(len(rows) + 1, bool)
    as_previous[1:-1] = (family[1:] == family[:-1]) & (cable[1:] == cable[:-1])
    if as_previous.any():
        tied = as_previous[1:] | as_previous[:-1]
        ties = rows[tied]
        radius = np.where(nodes.radius > 0, nodes.radius, 0)
        keys = (
            np.cumsum(~as_previous[:-1])[tied],
            -tree.sum_up(parent, off_centre)[ties],
            nodes.type[ties],
            -radius[ties],
            *nodes.xyz[ties].T,
            _subtree_digest(nodes, radius, step)[ties],
        )
        rows[tied] = ties[np.lexsort(keys[::-1])]
    return np.concatenate([rows, np.flatnonzero(~contested)])


def _subtree_digest(nodes: Nodes, radius: np.ndarray, step: float) -> np.ndarray:
    """A number that tells apart different subtrees which start at one place."""
    offset = nodes.xyz - nodes.xyz.take(nodes.parent, axis=0)
    offset[nodes.parent < 0] = 0
    bits = geometry.snap(offset, step).view(np.uint64)
    start = radius.view(np.uint64) ^ nodes.type.view(np.uint64)
    return _digest_up(nodes.parent, bits, start)


@njit(cache=True, nogil=True)
def _digest_up(parent: np.ndarray, bits: np.ndarray, digest: np.ndarray) -> np.ndarray:
    for node in range(len(parent) - 1, -1, -1):
        value = digest[node]
        for axis in range(3):
            value = (value ^ bits[node, axis]) * np.uint64(0x9E3779B97F4A7C15)
            value ^= value >> np.uint64(29)
        digest[node] = value
        if parent[node] >= 0:
            digest[parent[node]] += value
    return digest
