"""Labelled neurons."""

from collections import Counter
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuromorph_snn.morphology import Neuron, display
from neuromorph_snn.morphology.nodes import count_of

_MOST_CLASSES_DRAWN = 30


@dataclass(eq=False, repr=False)
class Collection:
    """Neurons with one label each.

    Attributes
    ----------
    neurons
        The neurons, or what `load_collection`'s `keep` made of them.
    labels, names
        Each cell's class, and its file relative to the collection's path.
    groups, folds
        Each cell's group (text) and fold (a whole number), or None if the table has none.
    notes
        What there is to know about the collection as a whole.
    repairs
        By name, what was repaired, set aside or suspect in a file.
    excluded
        By name, why a cell was left out.
    """

    neurons: list[Any]
    labels: np.ndarray
    names: list[str]
    groups: np.ndarray | None = None
    folds: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    repairs: dict[str, tuple[str, ...]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.neurons)

    def subset(self, indices: ArrayLike | slice) -> "Collection":
        """The cells at these positions, or those where a mask is true."""
        if not isinstance(indices, slice):
            indices = np.asarray(indices, None if np.size(indices) else int)
        rows = np.arange(len(self))[indices]
        names = [self.names[row] for row in rows]
        return replace(
            self,
            neurons=[self.neurons[row] for row in rows],
            labels=self.labels[rows],
            names=names,
            groups=None if self.groups is None else self.groups[rows],
            folds=None if self.folds is None else self.folds[rows],
            notes=list(self.notes),
            repairs={name: self.repairs[name] for name in names if name in self.repairs},
            excluded=dict(self.excluded),
        )

    def _summary(self) -> str:
        n_classes = len(set(self.labels))
        parts = [f"{count_of(len(self), 'cell')} in {n_classes} class{'es' * (n_classes != 1)}"]
        if self.groups is not None:
            parts.append(count_of(len(set(self.groups)), "group"))
        for kind, files in (("with notes", self.repairs), ("excluded", self.excluded)):
            if files:
                parts.append(f"{len(files):,} {kind}")
        return ", ".join(parts)

    def __repr__(self) -> str:
        return f"<Collection: {self._summary()}>"

    def _repr_html_(self) -> str:
        rows = ["<tr><th>Class</th><th>Cells</th><th>First cell</th><th></th></tr>"]
        for rank, (label, count) in enumerate(Counter(self.labels.tolist()).most_common()):
            first = int(np.argmax(self.labels == label))
            cell = self.neurons[first]
            drawn = isinstance(cell, Neuron) and rank < _MOST_CLASSES_DRAWN
            drawing = display.draw_svg(cell.nodes, side=110) if drawn else ""
            cells = (escape(str(label)), f"{count:,}", escape(self.names[first]), drawing)
            rows.append(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>")
        table = f"<table>{''.join(rows)}</table>"
        return display.card("Collection", self._summary(), table, self.notes)
