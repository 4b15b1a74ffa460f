"""The columns of a node table, and their validation."""

from typing import Any, NamedTuple, SupportsInt

import numpy as np
from numba import njit

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import limits, tree

UNTYPED, SOMA_TYPE, AXON_TYPE, BASAL_TYPE, APICAL_TYPE, FORK_TYPE, END_TYPE = range(7)


class NodeError(InputError):
    """A fault in one row of a node table, which a reader can restate by line."""

    def __init__(self, cause: str, row: SupportsInt = 0, name: str = "") -> None:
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


def count_of(count: int | np.integer, noun: str) -> str:
    """A number with its noun, as in ``1 node`` and ``1,200 nodes``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def validate(xyz: Any, radius: Any, type: Any, parent: Any, name: str) -> Nodes:
    """Check that the columns describe a forest, and put each parent before its children."""
    nodes = _as_columns(xyz, radius, type, parent, name or "The neuron")
    count = len(nodes.parent)
    if _is_in_order(nodes.xyz.ravel(), nodes.parent, limits.MAX_COORDINATE):
        return nodes
    if not -limits.MAX_COORDINATE < nodes.xyz.min() <= nodes.xyz.max() < limits.MAX_COORDINATE:
        row, axis = np.argwhere(~(np.abs(nodes.xyz) < limits.MAX_COORDINATE))[0]
        value = nodes.xyz[row, axis]
        fault = "too large for a coordinate" if np.isfinite(value) else "not a finite number"
        raise NodeError(f"{'xyz'[axis]} is {value:g}, which is {fault}", row, name)
    if nodes.parent.min() < -1 or nodes.parent.max() >= count:
        row = np.argmax((nodes.parent < -1) | (nodes.parent >= count))
        raise NodeError(f"parent {nodes.parent[row]} is neither a row index nor -1", row, name)
    order = tree.preorder(nodes.parent, np.arange(count))
    if len(order) < count:
        cause = "following the parents from this node leads back to it: a cycle, not a tree"
        raise NodeError(cause, _row_on_cycle(nodes.parent, order), name)
    return nodes.take(order)


@njit(cache=True, nogil=True)
def _is_in_order(coordinates: np.ndarray, parent: np.ndarray, limit: float) -> bool:
    fine = True
    for index in range(len(coordinates)):
        fine &= abs(coordinates[index]) < limit
    for row in range(len(parent)):
        fine &= (parent[row] >= -1) & (parent[row] < row)
    return fine


def _as_columns(xyz: Any, radius: Any, type: Any, parent: Any, name: str) -> Nodes:
    try:
        xyz, radius = plain_array(xyz, np.float64), plain_array(radius, np.float64)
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


def plain_array(values: Any, dtype: Any = None) -> np.ndarray:
    """A contiguous, writable array: any other kind would make each kernel compile again."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable else array.copy()


def _as_whole(column: Any) -> np.ndarray:
    values = np.asarray(column)
    if values.dtype.kind == "f" and not (np.isfinite(values) & (values == np.rint(values))).all():
        raise ValueError("not whole numbers")
    return plain_array(values, np.int64)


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
    parent = np.empty(len(ids), np.int64)
    if _link_consecutive(ids, parent_ids, parent):
        return parent
    order = np.argsort(ids, kind="stable")
    ascending = ids[order]
    if len(repeats := order[1:][ascending[1:] == ascending[:-1]]):
        row = repeats.min()
        raise NodeError(f"id {ids[row]} is already used by a different node", row)
    parent = order[np.minimum(np.searchsorted(ascending, parent_ids), len(ids) - 1)]
    found = ids[parent] == parent_ids
    if (missing := ~found & (parent_ids > 0)).any():
        row = missing.argmax()
        raise NodeError(f"parent {parent_ids[row]} of id {ids[row]} is not in the file", row)
    return np.where(found & (parent_ids != ids), parent, -1)


@njit(cache=True, nogil=True)
def _link_consecutive(ids: np.ndarray, parent_ids: np.ndarray, parent: np.ndarray) -> bool:
    """The usual case: ids count up by one, and each parent is -1 or an earlier row."""
    usual = len(ids) > 0 and ids[0] >= 0
    for row in range(len(ids)):
        is_root = parent_ids[row] == -1
        parent[row] = -1 if is_root else parent_ids[row] - ids[0]
        usual &= (ids[row] == ids[0] + row) & (is_root | (0 <= parent[row] < row))
    return usual
