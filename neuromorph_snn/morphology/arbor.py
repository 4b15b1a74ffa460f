"""The part of a neuron that gets measured, about its centre."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import geometry, tree
from neuromorph_snn.morphology.canonical import canonicalise
from neuromorph_snn.morphology.neuron import Neuron
from neuromorph_snn.morphology.nodes import APICAL_TYPE, AXON_TYPE, SOMA_TYPE, Nodes, plain_array

SOMA, AXON, BASAL, APICAL = range(4)
PARTS = ("all", "dendrites", "axon")


@dataclass(frozen=True, eq=False, repr=False)
class Arbor:
    """One cell in depth-first order, without outlines, other cells or unwanted parts.

    Attributes
    ----------
    xyz
        Positions (n, 3) in micrometres from `centre`, on a fine binary grid, so that a shifted
        copy of the neuron gives identical numbers.
    centre
        In the file's coordinates: the mean of the soma's nodes, else the cable's centroid.
    compartment
        SOMA, AXON, BASAL or APICAL for each node. Cable of any other type continues the
        compartment that it grows from, and is otherwise BASAL.
    """

    xyz: np.ndarray
    radius: np.ndarray
    type: np.ndarray
    parent: np.ndarray
    compartment: np.ndarray
    centre: np.ndarray
    name: str
    notes: tuple[str, ...]

    @cached_property
    def length(self) -> np.ndarray:
        """The length of the edge to the parent; 0 at roots and at soma nodes."""
        length = tree.edge_lengths(self.xyz, self.parent)
        length[self.compartment == SOMA] = 0
        return length

    @cached_property
    def n_children(self) -> np.ndarray:
        """The number of children of each node."""
        return tree.count_children(self.parent)

    @cached_property
    def path_distance(self) -> np.ndarray:
        """Distance along the cable from the soma. Other roots start at their straight distance."""
        steps = self.length.copy()
        roots = np.flatnonzero((self.parent < 0) & (self.compartment != SOMA))
        steps[roots] = np.linalg.norm(self.xyz[roots], axis=1)
        return tree.sum_down(self.parent, steps)

    @cached_property
    def branch_order(self) -> np.ndarray:
        """The number of forks above each node, not counting the soma."""
        is_fork = (self.n_children > 1) & (self.compartment != SOMA)
        return (tree.sum_down(self.parent, is_fork) - is_fork).astype(np.int64)

    @cached_property
    def subtree_length(self) -> np.ndarray:
        """The cable below each node, with the edge to its parent."""
        return tree.sum_up(self.parent, self.length)

    @cached_property
    def subtree_tips(self) -> np.ndarray:
        """The number of tips at or below each node. Soma nodes are not tips."""
        is_tip = (self.n_children == 0) & (self.compartment != SOMA)
        return tree.sum_up(self.parent, is_tip).astype(np.int64)


def make_arbor(neuron: Neuron, parts: str = "all") -> Arbor:
    """Centre a neuron and keep what is to be measured.

    Parameters
    ----------
    parts
        ``"all"``, ``"dendrites"`` or ``"axon"``. The soma is always kept, and the result is
        that of a file in which the other part was never traced.

    Raises
    ------
    InputError
        If no cable is left.
    """
    if parts not in PARTS:
        raise InputError(f"parts must be one of {', '.join(PARTS)}, not {parts!r}.")
    nodes = _first_rows(neuron.nodes, neuron.n_measured)
    compartment = _assign_compartments(nodes)
    if parts != "all":
        kept = (compartment == SOMA) | ((compartment == AXON) == (parts == "axon"))
        if not kept.any():
            raise _no_cable(neuron, parts)
        if not kept.all():
            nodes, compartment = _keep_rows(nodes, compartment, np.flatnonzero(kept))
    # Differences from a node are snapped first, so that the centre is summed from equal numbers.
    step = geometry.grid_step(nodes.xyz)
    xyz = geometry.snap(nodes.xyz - nodes.xyz[0], step)
    if compartment[0] == SOMA:
        offset = xyz[compartment == SOMA].mean(axis=0)
    else:
        offset = geometry.cable_centroid(xyz, nodes.parent, tree.edge_lengths(xyz, nodes.parent))
    offset = geometry.snap(offset, step)
    xyz -= offset
    centre = nodes.xyz[0] + offset
    arbor = Arbor(
        xyz,
        nodes.radius,
        nodes.type,
        nodes.parent,
        compartment,
        centre,
        neuron.name,
        neuron.remarks,
    )
    if not arbor.length.any():
        raise _no_cable(neuron, parts)
    return arbor


def _first_rows(nodes: Nodes, count: int) -> Nodes:
    return Nodes(*(plain_array(column[:count]) for column in nodes))


def _assign_compartments(nodes: Nodes) -> np.ndarray:
    typed = (nodes.type >= SOMA_TYPE) & (nodes.type <= APICAL_TYPE)
    if typed.all():
        return nodes.type - SOMA_TYPE
    inherited = nodes.type[tree.nearest_marked(nodes.parent, typed)]
    neurite = (inherited >= AXON_TYPE) & (inherited <= APICAL_TYPE)
    return np.where(typed | neurite, inherited - SOMA_TYPE, BASAL)


def _keep_rows(nodes: Nodes, compartment: np.ndarray, rows: np.ndarray) -> tuple[Nodes, np.ndarray]:
    """Root and order these rows afresh. Standard types stop any from passing for an outline."""
    standard = nodes._replace(type=compartment + SOMA_TYPE).take(rows)
    nodes = _first_rows(*canonicalise(standard)[:2])
    return nodes, _assign_compartments(nodes)


def _no_cable(neuron: Neuron, parts: str) -> InputError:
    cause = "no cable to measure, only a soma or single points"
    if parts != "all":
        cause = f"no cable to measure, as it has no {parts} and the other parts are left out"
    return InputError(f"{neuron.name or 'The neuron'}: {cause}.")
