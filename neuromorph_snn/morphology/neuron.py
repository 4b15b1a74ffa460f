"""One reconstruction, as flat arrays."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuromorph_snn.morphology import display, geometry, libraries, swc, tree
from neuromorph_snn.morphology.canonical import canonicalise
from neuromorph_snn.morphology.nodes import Nodes, count_of, validate
from neuromorph_snn.morphology.units import warn_of_units


class Neuron:
    """A validated reconstruction with one row for each node.

    Rows may be given in any order. They are kept in depth-first order, so that a parent comes
    before its children and every subtree is contiguous. Roots and order follow from geometry.

    Parameters
    ----------
    xyz
        Positions (n, 3) in micrometres.
    radius
        Radii in micrometres. Zero, negative and missing ones become NaN: unmeasured.
    type
        SWC types: 1 soma, 2 axon, 3 basal dendrite, 4 apical dendrite.
    parent
        The row of each node's parent, and -1 at a root.
    name
        The name under which messages and results list the neuron.
    notes
        What has been repaired so far. The constructor adds what it repairs or sets aside.

    Attributes
    ----------
    n_measured
        The first `n_measured` rows are the cell. The rest are outlines, other cells and
        isolated points.

    Examples
    --------
    >>> Neuron([[0, 0, 0], [0, 3, 4]], radius=[2, 1], type=[1, 3], parent=[-1, 0]).cable_length
    5.0
    """

    def __init__(
        self,
        xyz: ArrayLike,
        radius: ArrayLike,
        type: ArrayLike,
        parent: ArrayLike,
        name: str = "",
        notes: Iterable[str] = (),
    ) -> None:
        nodes, self.n_measured, found = canonicalise(validate(xyz, radius, type, parent, name))
        self.xyz, self.radius, self.type, self.parent = nodes
        self.name = name
        self.notes = tuple(dict.fromkeys([*notes, *found]))

    @property
    def nodes(self) -> Nodes:
        """The four columns together."""
        return Nodes(self.xyz, self.radius, self.type, self.parent)

    @property
    def n_nodes(self) -> int:
        """The number of rows."""
        return len(self.parent)

    @property
    def n_roots(self) -> int:
        """The number of separate trees."""
        return int(np.count_nonzero(self.parent < 0))

    @property
    def cable_length(self) -> float:
        """The length of all edges in micrometres, including those that are not measured."""
        return float(tree.edge_lengths(self.xyz, self.parent).sum())

    @cached_property
    def span(self) -> float:
        """The distance in micrometres across the cell, from the node farthest from its root."""
        xyz = self.xyz[: self.n_measured]
        return float(geometry.distances(xyz, xyz[geometry.distances(xyz, xyz[0]).argmax()]).max())

    @property
    def remarks(self) -> tuple[str, ...]:
        """The notes, and a warning if the units seem not to be micrometres."""
        return self.notes + warn_of_units(self.span)

    def write_swc(self, path: str | Path) -> None:
        """Save as standard SWC, with 0 for an unmeasured radius."""
        swc.write_swc(self.nodes, path)

    def to_navis(self) -> Any:
        """This neuron as a ``navis.TreeNeuron``."""
        return libraries.to_navis(self.nodes, self.name)

    def to_neurom(self) -> Any:
        """This neuron as a NeuroM ``Morphology``, without the rows that are not measured."""
        return libraries.to_neurom(self.nodes.take(np.arange(self.n_measured)), self.name)

    def _summary(self) -> str:
        sizes = count_of(self.n_nodes, "node"), count_of(self.n_roots, "tree")
        return f"{', '.join(sizes)}, {self.cable_length:,.0f} um of cable"

    def __repr__(self) -> str:
        return f"<Neuron {self.name!r}: {self._summary()}>"

    def _repr_html_(self) -> str:
        drawing = display.draw_svg(self.nodes)
        return display.card(self.name or "Neuron", self._summary(), drawing, self.remarks)
