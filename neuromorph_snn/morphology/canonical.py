"""One rooting and one row order for each geometry, however its file was written."""

from collections.abc import Iterator

import numpy as np

from neuromorph_snn.morphology import geometry, tree
from neuromorph_snn.morphology.nodes import (
    END_TYPE,
    FORK_TYPE,
    SOMA_TYPE,
    UNTYPED,
    Nodes,
    count_of,
)
from neuromorph_snn.morphology.ordering import order_rows
from neuromorph_snn.morphology.pieces import DETACHED, MAIN, Pieces, is_at_soma, survey_pieces

# A detached piece starts at a tip, unless it touches the soma at a node that is this much nearer.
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
    measured = role <= DETACHED

    centroid = geometry.cable_centroid(nodes.xyz, nodes.parent, length * measured)
    off_centre = geometry.snap(geometry.distances(nodes.xyz, centroid), step)
    roots = _choose_roots(nodes, pieces, length, degree, off_centre, step)
    if np.count_nonzero(nodes.parent[roots] >= 0):
        old_root = np.flatnonzero(nodes.parent < 0)[pieces.role == MAIN][0]
        if len(pieces.soma) and old_root not in pieces.soma:
            notes.append("re-rooted at the soma")
        parent = tree.reroot(nodes.parent, roots)
        rows = tree.preorder(parent, np.arange(len(parent)))
        nodes = nodes._replace(parent=parent).take(rows)
        role, mistyped, off_centre = role[rows], mistyped[rows], off_centre[rows]
        length = geometry.snap(tree.edge_lengths(nodes.xyz, nodes.parent), step)
    if count or len(pieces.stray):
        nodes = nodes._replace(type=_take_branch_type(nodes, mistyped))
    order = order_rows(nodes, role, length, off_centre, step)
    return nodes.take(order), int(np.count_nonzero(measured)), notes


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
    labelled = forks | ends
    if np.count_nonzero(labelled):
        labelled &= (children[forks] > 1).all() and (degree[ends] == 1).all()
    return labelled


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
    number, rows = pieces.number, pieces.soma
    several = len(pieces.role) > 1
    if len(rows) == 1 and not several:
        return rows
    if len(rows):
        centre = nodes.xyz[rows].sum(axis=0) / len(rows)
        handicap: np.ndarray | float = 1.0
        if several:
            is_soma = nodes.type == SOMA_TYPE
            is_soma[pieces.stray] = False
            has_soma = np.bincount(number[is_soma], minlength=len(pieces.role)) > 0
            may_start = (degree < 2) | is_at_soma(nodes, rows)
            rows = np.flatnonzero(is_soma | (may_start & ~has_soma[number]))
            handicap = np.where(is_soma[rows] | (degree[rows] < 2), 1, _TIP_PREFERENCE)
        score = geometry.snap(geometry.distances(nodes.xyz[rows], centre), step) * handicap
    else:
        rows = (degree != 2).nonzero()[0]
        score = _heaviest_branch(nodes.parent, number, length)[rows]
        if several:
            in_main = pieces.role[number[rows]] == MAIN
            score = np.where(in_main, score, np.where(degree[rows] < 2, off_centre[rows], np.inf))

    def keys() -> Iterator[np.ndarray]:
        yield score
        yield off_centre[rows]
        yield _heaviest_branch(nodes.parent, number, length)[rows]
        yield from (-degree[rows], -np.nan_to_num(nodes.radius[rows]), nodes.type[rows])
        yield from nodes.xyz[rows].T

    return rows[geometry.pick_least(keys(), number[rows] if several else None)]


def _heaviest_branch(parent: np.ndarray, number: np.ndarray, length: np.ndarray) -> np.ndarray:
    """For each node, the most cable that lies in one direction from it."""
    below = tree.sum_up(parent, length)
    heaviest = np.zeros(len(parent) + 1)
    np.maximum.at(heaviest, parent, below)
    return np.maximum(heaviest[:-1], below[parent < 0][number] - below + length)
