"""The order of siblings, from which the order of all rows follows."""

import numpy as np
from numba import njit

from neuromorph_snn.morphology import geometry, tree
from neuromorph_snn.morphology.nodes import Nodes

_GAP_RATIO = 2.25


def order_rows(
    nodes: Nodes, role: np.ndarray, length: np.ndarray, off_centre: np.ndarray, step: float
) -> np.ndarray:
    """The rows in depth-first order, with the trees by role and siblings by falling cable.

    Ties go to the subtree that lies farther out, then by type and radius, and only then by
    direction.

    Parameters
    ----------
    role, length, off_centre
        For each node, its tree's role, its edge's length and its distance from the centroid.
        The last two are multiples of `step`, so that their sums are exact.
    """
    cable, spread = tree.sum_up(nodes.parent, length), tree.sum_up(nodes.parent, off_centre)
    ranking, bounds = np.empty(len(role), np.int64), np.zeros(len(role) + 3, np.int64)
    _group_siblings(nodes.parent, ranking, bounds)
    keys = (role, cable, spread, nodes.type, nodes.radius, nodes.xyz)
    if _sort_siblings(ranking, bounds, *keys, nodes.type):
        _sort_siblings(ranking, bounds, *keys, _digest_subtrees(nodes, step))
    return tree.preorder(nodes.parent, ranking)


@njit(cache=True, nogil=True)
def _group_siblings(parent: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> None:
    """A counting sort. The children of p come to lie from bounds[p + 1] to bounds[p + 2]."""
    for node in range(len(parent)):
        bounds[parent[node] + 3] += 1
    for index in range(1, len(bounds)):
        bounds[index] += bounds[index - 1]
    for node in range(len(parent)):
        rows[bounds[parent[node] + 2]] = node
        bounds[parent[node] + 2] += 1


@njit(cache=True, nogil=True)
def _sort_siblings(
    rows: np.ndarray,
    bounds: np.ndarray,
    role: np.ndarray,
    cable: np.ndarray,
    spread: np.ndarray,
    type: np.ndarray,
    radius: np.ndarray,
    xyz: np.ndarray,
    last_key: np.ndarray,
) -> bool:
    """Shell's sort of each family, in place. Returns whether two siblings were equal."""
    tied = False
    for family in range(len(bounds) - 2):
        start, stop = bounds[family], bounds[family + 1]
        gap = stop - start
        while gap > 1:
            gap = max(int(gap / _GAP_RATIO), 1)
            for index in range(start + gap, stop):
                b = rows[index]
                while index - gap >= start:
                    a = rows[index - gap]
                    excess = float(role[a] - role[b]) or cable[b] - cable[a]
                    excess = excess or spread[b] - spread[a] or float(type[a] - type[b])
                    excess = excess or np.fmax(radius[b], 0.0) - np.fmax(radius[a], 0.0)
                    for axis in range(3):
                        excess = excess or xyz[a, axis] - xyz[b, axis]
                    excess = excess or float(last_key[a] - last_key[b])
                    if excess <= 0:
                        tied |= excess == 0
                        break
                    rows[index] = a
                    index -= gap
                rows[index] = b
    return tied


def _digest_subtrees(nodes: Nodes, step: float) -> np.ndarray:
    """A number that tells apart different subtrees which start at one place."""
    offset = nodes.xyz - nodes.xyz.take(nodes.parent, axis=0)
    offset[nodes.parent < 0] = 0
    digest = np.nan_to_num(nodes.radius).view(np.uint64) ^ nodes.type.view(np.uint64)
    for column in geometry.snap(offset, step).view(np.uint64).T:
        digest = (digest ^ column) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    # With 28 bits a node, the sums are exact.
    return tree.sum_up(nodes.parent, digest >> np.uint64(36)).astype(np.int64)
