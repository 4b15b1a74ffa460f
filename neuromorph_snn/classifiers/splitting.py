"""Stratified folds that never part a group, or two copies of one geometry."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Column = Sequence[Any] | np.ndarray


def at_most(count: int, items: Sized) -> slice:
    """A slice that takes no more than `count` of the items, at even steps."""
    return slice(None, None, -(-len(items) // count))


def join_groups(n_cells: int, *columns: Column | None) -> np.ndarray:
    """Number the sets of cells that are linked by an equal value in any of the columns."""
    cells, firsts = [np.arange(n_cells)], [np.arange(n_cells)]
    for column in columns:
        if column is not None:
            text = np.asarray(column).astype(str)
            _, first, codes = np.unique(text, return_index=True, return_inverse=True)
            cells.append(cells[0])
            firsts.append(first[codes])
    links = np.concatenate(cells), np.concatenate(firsts)
    graph = coo_array((np.ones(len(links[0])), links), shape=(n_cells, n_cells))
    return connected_components(graph, directed=False)[1]


def make_folds(
    labels: Column,
    groups: Column | None = None,
    fingerprints: Column | None = None,
    n_folds: int = 5,
    seed: int = 0,
) -> np.ndarray:
    """Give each cell a fold number from 0.

    Groups are dealt largest first, each to the fold that holds least of its classes. So a class
    with two groups or more is in every training part, however small it is, as far as the groups
    allow. With fewer groups than `n_folds` there is one fold for each.
    """
    codes = np.unique(np.asarray(labels), return_inverse=True)[1]
    blocks = join_groups(len(codes), groups, fingerprints)
    counts = np.zeros((blocks.max() + 1, codes.max() + 1))
    np.add.at(counts, (blocks, codes), 1)
    shares = counts / counts.sum(0)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.argsort(-counts.sum(1)[order], kind="stable")]
    held = np.zeros((min(n_folds, len(counts)), counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.int64)
    for block in order:
        crowding = ((held / counts.sum(0)) @ shares[block]).round(12)
        fold_of[block] = np.lexsort((held.sum(1), crowding))[0]
        held[fold_of[block]] += counts[block]
    return fold_of[blocks]
