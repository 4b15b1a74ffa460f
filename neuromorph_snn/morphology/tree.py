"""Walks over a forest that is given as one parent index for each node, with -1 at roots.

All but `preorder` and `reroot` need each parent to come before its children, as in a Neuron or an
Arbor. All take linear time and none recurses.
"""

import numpy as np
from numba import njit


def count_children(parent: np.ndarray) -> np.ndarray:
    """The number of children of each node."""
    return _count_children(parent, np.zeros(len(parent), np.int64))


@njit(cache=True, nogil=True)
def _count_children(parent: np.ndarray, count: np.ndarray) -> np.ndarray:
    for node in range(len(parent)):
        if parent[node] >= 0:
            count[parent[node]] += 1
    return count


def sum_down(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each node, the sum of `values` over the path from its root, both ends included."""
    return _sum_down(parent, np.array(values, dtype=np.float64))


def sum_up(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each node, the sum of `values` over its subtree, itself included."""
    return _gather_up(parent, np.array(values, dtype=np.float64), False)


def max_up(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each node, the greatest of `values` in its subtree, itself included."""
    return _gather_up(parent, np.array(values, dtype=np.float64), True)


@njit(cache=True, nogil=True)
def _sum_down(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    for node in range(len(parent)):
        if parent[node] >= 0:
            values[node] += values[parent[node]]
    return values


@njit(cache=True, nogil=True)
def _gather_up(parent: np.ndarray, values: np.ndarray, greatest: bool) -> np.ndarray:
    for node in range(len(parent) - 1, -1, -1):
        above = parent[node]
        if above >= 0 and not greatest:
            values[above] += values[node]
        elif above >= 0 and values[node] > values[above]:
            values[above] = values[node]
    return values


def nearest_marked(parent: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each node, the first marked node on its way up, itself included; else its root."""
    return _nearest_marked(parent, marked, np.arange(len(parent)))


@njit(cache=True, nogil=True)
def _nearest_marked(parent: np.ndarray, marked: np.ndarray, found: np.ndarray) -> np.ndarray:
    for node in range(len(parent)):
        if parent[node] >= 0 and not marked[node]:
            found[node] = found[parent[node]]
    return found


def number_trees(parent: np.ndarray) -> np.ndarray:
    """For each node, the number of its tree, counting roots from 0 in row order."""
    is_root = parent < 0
    if np.count_nonzero(is_root) == 1:
        return np.zeros(len(parent), np.int64)
    return (np.cumsum(is_root) - 1)[nearest_marked(parent, is_root)]


def edge_lengths(xyz: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """The distance from each node to its parent; 0 at roots."""
    return _edge_lengths(xyz, parent, np.zeros(len(parent)))


@njit(cache=True, nogil=True)
def _edge_lengths(xyz: np.ndarray, parent: np.ndarray, length: np.ndarray) -> np.ndarray:
    for node in range(len(parent)):
        if parent[node] >= 0:
            square = 0.0
            for axis in range(3):
                step = xyz[node, axis] - xyz[parent[node], axis]
                square += step * step
            length[node] = np.sqrt(square)
    return length


def preorder(parent: np.ndarray, ranking: np.ndarray) -> np.ndarray:
    """The rows in depth-first order, with roots and siblings taken as `ranking` lists them.

    Rows that no root reaches, because they are on or below a cycle, are left out.
    """
    first_child, next_sibling = np.empty((2, len(parent) + 1), np.int64)
    order = np.empty(len(parent), np.int64)
    return order[: _preorder(parent, ranking, first_child, next_sibling, order)]


@njit(cache=True, nogil=True)
def _preorder(
    parent: np.ndarray,
    ranking: np.ndarray,
    first_child: np.ndarray,
    next_sibling: np.ndarray,
    order: np.ndarray,
) -> int:
    # The last entry of first_child, at index -1, starts the list of roots.
    for node in range(len(first_child)):
        first_child[node] = -1
    for rank in range(len(ranking) - 1, -1, -1):
        node = ranking[rank]
        next_sibling[node] = first_child[parent[node]]
        first_child[parent[node]] = node
    node, count = first_child[-1], 0
    while node >= 0:
        order[count] = node
        count += 1
        if first_child[node] >= 0:
            node = first_child[node]
        else:
            while parent[node] >= 0 and next_sibling[node] < 0:
                node = parent[node]
            node = next_sibling[node]
    return count


def reroot(parent: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The parents after each of `roots` has become the root of its tree."""
    return _reroot(parent.copy(), roots)


@njit(cache=True, nogil=True)
def _reroot(parent: np.ndarray, roots: np.ndarray) -> np.ndarray:
    for index in range(len(roots)):
        node, previous = roots[index], -1
        while node >= 0:
            above = parent[node]
            parent[node] = previous
            node, previous = above, node
    return parent


def renumber(parent: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The parents of `rows`, as indices into `rows`; -1 where the parent is not among them."""
    return _renumber(parent, rows, np.zeros(len(parent) + 1, np.int64), np.empty_like(rows))


@njit(cache=True, nogil=True)
def _renumber(
    parent: np.ndarray, rows: np.ndarray, number: np.ndarray, result: np.ndarray
) -> np.ndarray:
    for index in range(len(rows)):
        number[rows[index]] = index + 1
    for index in range(len(rows)):
        result[index] = number[parent[rows[index]]] - 1
    return result
