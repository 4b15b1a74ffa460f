"""The columns of a node table, and their validation."""

from typing import Any, NamedTuple

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import limits, tree

UNTYPED, SOMA_TYPE, AXON_TYPE, BASAL_TYPE, APICAL_TYPE, FORK_TYPE, END_TYPE = range(7)


class NodeError(InputError):
    """A fault in one row of a node table, which a reader can restate by line."""

    def __init__(self, cause: str, row: int = 0, name: str = "") -> None:
        super().__init__(cause)
        self.cause, self.row, self.name = cause, int(row), name

    def __str__(self) -> str:
        return f"{self.name or 'The neuron'}, row {self.row}: {self.cause}."


class Nodes(NamedTuple):
    """One row for each node. `parent` is a row index, and -1 at a root."""

    xyz: np.ndarray
    radius: np.ndarray
    type: np.ndarray
    parent: np.ndarray

    def take(self, rows: np.ndarray) -> "Nodes":
        """These rows, in this order. A node whose parent is not among them becomes a root."""
        parent = tree.renumber(self.parent, rows)
        return Nodes(self.xyz.take(rows, axis=0), self.radius[rows], self.type[rows], parent)


def count_of(count: int, noun: str) -> str:
    """A number with its noun, as in ``1 node`` and ``1,200 nodes``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def validate(xyz: Any, radius: Any, type: Any, parent: Any, name: str) -> Nodes:
    """Check that the columns describe a forest, and put each parent before its children."""
    nodes = _as_columns(xyz, radius, type, parent, name or "The neuron")
    count = len(nodes.parent)
    if not -limits.MAX_COORDINATE < nodes.xyz.min() <= nodes.xyz.max() < limits.MAX_COORDINATE:
        row, axis = np.argwhere(~(np.abs(nodes.xyz) < limits.MAX_COORDINATE))[0]
        value = nodes.xyz[row, axis]
        fault = "too large for a coordinate" if np.isfinite(value) else "not a finite number"
        raise NodeError(f"{'xyz'[axis]} is {value:g}, which is {fault}", row, name)
    if nodes.parent.min() < -1 or nodes.parent.max() >= count:
        row = np.argmax((nodes.parent < -1) | (nodes.parent >= count))
        raise NodeError(f"parent {nodes.parent[row]} is neither a row index nor -1", row, name)
    rows = np.arange(count)
    if (nodes.parent < rows).all():
        return nodes
    order = tree.preorder(nodes.parent, rows)
    if len(order) < count:
        cause = "following the parents from this node leads back to it: a cycle, not a tree"
        raise NodeError(cause, _row_on_cycle(nodes.parent, order), name)
    return nodes.take(order)


def _as_columns(xyz: Any, radius: Any, type: Any, parent: Any, name: str) -> Nodes:
    try:
        xyz, radius = (np.require(column, np.float64, "CWE") for column in (xyz, radius))
        type, parent = _as_whole(type), _as_whole(parent)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name}: xyz and radius must be numbers, and type and parent whole numbers."
        ) from error
    count = parent.size
    if count == 0:
        raise InputError(f"{name}: there are no nodes.")
    if count > limits.MAX_NODES:
        raise InputError(f"{name}: more than the limit of {limits.MAX_NODES:,} nodes.")
    shapes = [column.shape for column in (xyz, radius, type, parent)]
    if shapes != [(count, 3), (count,), (count,), (count,)]:
        raise InputError(
            f"{name}: xyz must have the shape (n, 3), and radius, type and parent (n,); "
            f"they have {', '.join(map(str, shapes))}."
        )
    return Nodes(xyz, radius, type, parent)


def _as_whole(column: Any) -> np.ndarray:
    values = np.asarray(column)
    if values.dtype.kind == "f" and not (np.isfinite(values) & (values == np.rint(values))).all():
        raise ValueError("not whole numbers")
    return np.require(values, np.int64, "CWE")


def _row_on_cycle(parent: np.ndarray, reached: np.ndarray) -> int:
    unreached = np.ones(len(parent), bool)
    unreached[reached] = False
    # Repeated squaring of the parent map carries every unreached node onto its cycle.
    for _ in range(len(parent).bit_length()):
        parent = parent[parent]
    return int(parent[unreached].min())


def link_ids(ids: np.ndarray, parent_ids: np.ndarray) -> np.ndarray:
    """Turn the ids of parents into row indices.

    A root is its own parent, or has as parent a number below 1 that is no node's id.
    """
    rows = np.arange(len(ids))
    if len(ids) and np.array_equal(ids, rows + ids[0]):
        parent = parent_ids - ids[0]
        found = (parent >= 0) & (parent < len(ids))
    else:
        order = np.argsort(ids, kind="stable")
        ascending = ids[order]
        if len(repeats := order[1:][ascending[1:] == ascending[:-1]]):
            row = repeats.min()
            raise NodeError(f"id {ids[row]} is already used by a different node", row)
        parent = order[np.minimum(np.searchsorted(ascending, parent_ids), len(ids) - 1)]
        found = ids[parent] == parent_ids
    if (missing := ~found & (parent_ids > 0)).any():
        row = missing.argmax()
        raise NodeError(f"parent {parent_ids[row]} of id {ids[row]} is not in the file", int(row))
    return np.where(found & (parent != rows), parent, -1)
