"""Which cells of a comparison are worth a look."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from neuromorph_snn.errors import InputError
from neuromorph_snn.evaluation.comparison import Comparison
from neuromorph_snn.evaluation.insights import find_doubtful_labels
from neuromorph_snn.reporting.canvas import Canvas
from neuromorph_snn.reporting.drawing import Explanation, plot_neurons

KINDS = ("typical", "misclassified", "doubtful", "decisive")
_CELLS_SHOWN = 12
_CLASSES_SHOWN = 60


class Exhibit(NamedTuple):
    """A cell's description and what to say about it."""

    cell: Any
    title: str
    remark: str
    explanation: Explanation | None = None


def choose_exhibits(comparison: Comparison, kind: str, model: str | None = None) -> list[Exhibit]:
    """The cells of one of the galleries that `plot_gallery` describes."""
    cells, labels = comparison.cells.neurons, comparison.cells.labels
    predicted, probabilities = comparison.predicted(model), comparison.probabilities(model)
    codes = np.searchsorted(comparison.classes, labels)

    def show(row: int, explanation: Explanation | None = None) -> Exhibit:
        remark = f"{probabilities[row].max():.0%} sure"
        if predicted[row] != labels[row]:
            remark = f"called {predicted[row]}, {probabilities[row].max():.0%}"
        return Exhibit(cells[row], labels[row], remark, explanation)

    if kind == "typical":
        each = max(1, min(6, 18 // len(comparison.classes)))
        ranked = np.argsort(-probabilities[np.arange(len(codes)), codes], kind="stable")
        rows = _take_turns(ranked, comparison.blocks)
        chosen = [rows[codes[rows] == code][:each] for code in range(len(comparison.classes))]
        return [show(row) for row in np.concatenate(chosen)[:_CLASSES_SHOWN]]
    if kind == "misclassified":
        ranked = np.argsort(-probabilities.max(1), kind="stable")
        wrong = ranked[(predicted != labels)[ranked]]
        rows = _take_turns(_take_turns(wrong, comparison.blocks), codes)
        return [show(row) for row in rows[:_CELLS_SHOWN]]
    if kind == "doubtful":
        table = find_doubtful_labels(comparison).head(_CELLS_SHOWN)
        return [
            Exhibit(cells[row], labels[row], f"perhaps {to}")
            for row, to in zip(table.index, table.suggested, strict=True)
        ]
    if kind == "decisive":
        first = comparison.results[model or comparison.best][0]
        explained = sorted(
            first.details.get("explained", []), key=lambda x: codes[first.test[x[0]]]
        )
        return [show(first.test[row], (xyz, weights)) for row, xyz, weights in explained]
    raise InputError(f"There is no gallery {kind!r}: choose from {', '.join(KINDS)}.")


def _take_turns(rows: Any, kinds: np.ndarray) -> np.ndarray:
    """Reorder rows so that the first of every kind comes before the second of any."""
    rows = np.asarray(rows)
    return rows[np.argsort(pd.Series(rows).groupby(kinds[rows]).cumcount(), kind="stable")]


def plot_gallery(
    comparison: Comparison, kind: str = "typical", model: str | None = None, ax: Canvas = None
) -> Axes:
    """Draw some of the cells, with their labels and predictions.

    Parameters
    ----------
    kind
        ``typical``: those of each class that the model is surest of. ``misclassified``: its
        most confident errors. ``doubtful``: those whose label looks wrong. ``decisive``:
        the parts of some cells that decided, for a point network.
    model
        By default the best.
    """
    exhibits = choose_exhibits(comparison, kind, model)
    titles = [f"{shown.title}\n{shown.remark}\n{shown.cell.name}" for shown in exhibits]
    explanations = [shown.explanation for shown in exhibits]
    return plot_neurons([shown.cell for shown in exhibits], titles, explanations, ax)
