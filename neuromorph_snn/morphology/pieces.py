"""What each tree of a file is: the cell, a piece of it, another cell or an annotation."""

from typing import NamedTuple

import numpy as np

from neuromorph_snn.morphology import geometry, tree
from neuromorph_snn.morphology.nodes import APICAL_TYPE, SOMA_TYPE, UNTYPED, Nodes, count_of

#: The roles of a tree, in the order of their rows in a Neuron. The first two are measured.
MAIN, DETACHED, OTHER_CELL, OUTLINE, LONE_POINT = range(5)

# Soma nodes under this share of the largest soma's size are mislabelled cable.
_LEAST_SOMA_SHARE = 0.25
# Within this many soma sizes, other soma nodes are the same soma. Touching cells are at 2.
_SAME_SOMA = 1.5
# A neurite starts within this many soma sizes of the centre. Not round, so that no node ties.
_AT_SOMA = np.pi


class Pieces(NamedTuple):
    """The trees of one file."""

    number: np.ndarray  #: for each node, its tree
    role: np.ndarray  #: for each tree
    soma: np.ndarray  #: the rows of the measured cell's soma
    stray: np.ndarray  #: the rows that have the soma's type but are cable
    notes: list[str]


def survey_pieces(nodes: Nodes, length: np.ndarray, degree: np.ndarray, step: float) -> Pieces:
    """Find the soma, and give each tree its role.

    Parameters
    ----------
    length, degree
        For each node, the length of the edge to its parent and its number of edges.
    step
        The grid on which distances are compared.
    """
    number = tree.number_trees(nodes.parent)
    marked = (nodes.type == SOMA_TYPE).nonzero()[0]
    n_trees = np.count_nonzero(nodes.parent < 0)
    role = np.array([DETACHED]).repeat(n_trees)
    soma, stray = marked, marked[:0]
    if len(marked) == len(number) and np.count_nonzero(degree > 2) > 1:
        soma, stray = stray, soma
    elif len(marked) > 1 and np.count_nonzero(_starts_soma(nodes, marked)) > 1:
        soma, stray, elsewhere = _choose_soma(nodes, marked, number, length, step)
        role[elsewhere] = OTHER_CELL
    notes = [] if len(soma) else ["no soma: centred on the cable and rooted by geometry"]
    if len(stray):
        notes.append(f"{count_of(len(stray), 'node')} with the soma's type read as cable")
    if n_trees == 1:
        role[0] = MAIN
        return Pieces(number, role, soma, stray, notes)

    cable = np.bincount(number, length)
    role[_find_outlines(nodes, number, degree, soma)] = OUTLINE
    if len(soma) or cable[role == DETACHED].any():
        role[(cable == 0) & (role == DETACHED)] = LONE_POINT
    role[number[soma]] = DETACHED
    eligible = number[soma] if len(soma) else np.flatnonzero(role == DETACHED)
    longest = eligible[cable[eligible] == cable[eligible].max()]
    if len(longest) > 1:
        rows = np.flatnonzero(np.isin(number, longest))
        centroid = geometry.cable_centroid(nodes.xyz, nodes.parent, length)
        off_centre = geometry.snap(geometry.distances(nodes.xyz[rows], centroid), step)
        longest = number[rows[geometry.pick_least([off_centre, *nodes.xyz[rows].T])]]
    role[longest] = MAIN
    return Pieces(number, role, soma, stray, notes + _describe(role, cable))


def _starts_soma(nodes: Nodes, marked: np.ndarray) -> np.ndarray:
    above = nodes.parent[marked]
    return (above < 0) | (nodes.type[above] != SOMA_TYPE)


def _measure_somata(
    nodes: Nodes, rows: np.ndarray, cluster: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centre of each cluster of soma nodes, and its size: its reach or its largest radius."""
    xyz = nodes.xyz[rows]
    centre = np.column_stack([np.bincount(cluster, axis) / np.bincount(cluster) for axis in xyz.T])
    size = np.zeros(len(centre))
    reach = np.linalg.norm(xyz - centre[cluster], axis=1)
    np.maximum.at(size, cluster, np.fmax(reach, nodes.radius[rows]))
    return centre, size


def is_at_soma(nodes: Nodes, soma: np.ndarray) -> np.ndarray:
    """Which nodes are near enough to the soma, whose rows are given, for a neurite to start."""
    centre, size = _measure_somata(nodes, soma, np.zeros_like(soma))
    return geometry.distances(nodes.xyz, centre[0]) <= _AT_SOMA * size[0]


def _choose_soma(
    nodes: Nodes, marked: np.ndarray, number: np.ndarray, length: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Among several clusters of soma nodes, take the one with the most cable.

    Returns its rows, the rows of clusters that are no soma, and which trees are other cells'.
    """
    starts = np.zeros(len(number), bool)
    starts[marked] = _starts_soma(nodes, marked)
    tops, cluster = np.unique(
        tree.nearest_marked(nodes.parent, starts)[marked], return_inverse=True
    )
    centre, size = _measure_somata(nodes, marked, cluster)
    size, home = geometry.snap(size, step), number[tops]
    wired = np.bincount(number, nodes.type != SOMA_TYPE)[home] > 0
    real = size >= _LEAST_SOMA_SHARE * size[wired if wired.any() else slice(None)].max()
    owner = _nearest_tree(nodes.xyz, number, np.unique(home[real]))
    cable = np.bincount(owner[number], length, len(owner))
    keys = [~real, -cable[home], -size, *geometry.snap(centre - centre[0], step).T]
    (main,) = geometry.pick_least(keys)
    apart = geometry.snap(geometry.distances(centre, centre[main]), step)
    same = apart <= _SAME_SOMA * np.maximum(size, size[main])
    ours = np.isin(owner, home[same]) | np.isin(np.arange(len(owner)), home[same])
    return marked[same[cluster]], marked[(~same & ours[home])[cluster]], ~ours


def _nearest_tree(xyz: np.ndarray, number: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """For each tree, the one of `candidates` that it comes closest to."""
    owner = np.arange(number.max() + 1)
    if len(candidates) in (1, len(owner)):
        return owner if len(candidates) > 1 else np.full_like(owner, candidates[0])
    from scipy.spatial import KDTree

    fixed = np.isin(number, candidates)
    gap, nearest = KDTree(xyz[fixed]).query(xyz[~fixed])
    loose = number[~fixed]
    closest = geometry.pick_least([gap, *xyz[~fixed].T], loose)
    owner[loose[closest]] = number[fixed][nearest[closest]]
    return owner


def _find_outlines(
    nodes: Nodes, number: np.ndarray, degree: np.ndarray, soma: np.ndarray
) -> np.ndarray:
    """Which trees are unbranched lines, away from the soma, of a type that no neurite has."""
    standard = (nodes.type >= SOMA_TYPE) & (nodes.type <= APICAL_TYPE)
    if standard.all():
        return np.zeros(number.max() + 1, bool)
    neural = standard | (degree > 2) | ((nodes.type == UNTYPED) & (nodes.radius > 0))
    if len(soma):
        neural |= is_at_soma(nodes, soma)
    is_neural = np.bincount(number, neural) > 0
    neural_types = np.unique(nodes.type[is_neural[number]])
    return (np.bincount(number, np.isin(nodes.type, neural_types)) == 0) & is_neural.any()


def _describe(role: np.ndarray, cable: np.ndarray) -> list[str]:
    count = np.bincount(role, minlength=LONE_POINT + 1)
    share = np.bincount(role, cable, len(count)) / (cable.sum() or 1)
    texts = {
        DETACHED: ("detached piece", "kept {} ({:.1%} of the file's cable)"),
        OTHER_CELL: ("tree", "not measured: a second cell in {} ({:.1%} of the file's cable)"),
        OUTLINE: ("outline", "not measured: {} ({:.1%} of the file's cable)"),
        LONE_POINT: ("isolated point", "not measured: {}"),
    }
    return [
        text.format(count_of(count[kind], noun), share[kind])
        for kind, (noun, text) in texts.items()
        if count[kind]
    ]
