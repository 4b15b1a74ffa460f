"""Figures of a comparison. Each draws on `ax`, or on a new figure, and returns the axes."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neuromorph_snn.errors import InputError
from neuromorph_snn.evaluation.comparison import Comparison
from neuromorph_snn.evaluation.insights import map_cells
from neuromorph_snn.evaluation.scores import count_confusions, score_classes
from neuromorph_snn.reporting.canvas import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    RED,
    Canvas,
    measure_labels,
    plain,
    prepare_axes,
)

_CLASSES_IN_ROWS = 8
_CLASSES_WITH_NUMBERS = 40
_CLASSES_WITH_NAMES = 80
_MARKERS = "os^DvP<X>*"


def plot_scores(comparison: Comparison, ax: Canvas = None) -> Axes:
    """Each model's accuracy with its 95% interval, beside the largest class's share."""
    table = comparison.scores
    ax = prepare_axes(ax, 9, 0.9 + 0.28 * len(table))
    rows = np.arange(len(table))
    colours = [BLUE] + [GREY] * (len(table) - 1)
    ax.hlines(rows, table.accuracy_low, table.accuracy_high, colours, linewidth=3)
    ax.scatter(table.accuracy, rows, s=36, color=INK, zorder=3)
    floor = comparison.largest_class_rate
    ax.axvline(floor, color=RED, linestyle=":")
    ax.text(floor, -0.8, "largest class", color=RED, fontsize=9, ha="center", va="bottom")
    ax.set_yticks(rows, map(plain, table.index))
    ax.set(xlim=(0, 1.005), ylim=(len(table) - 0.4, -0.7), xlabel="Accuracy on held-out cells")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _draw_grid(ax: Axes, shades: pd.DataFrame, numbers: np.ndarray) -> None:
    """Shade a table of fractions, and write those of `numbers` that are not missing on it."""
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    (n_rows, n_columns), longest = shades.shape, max(shades.shape)
    if longest <= _CLASSES_WITH_NAMES:
        slant: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_yticks(range(n_rows), map(plain, shades.index))
        ax.set_xticks(range(n_columns), map(plain, shades.columns), **slant)
        ax.hlines(np.arange(1, n_rows) - 0.5, -0.5, n_columns - 0.5, "white")
        ax.vlines(np.arange(1, n_columns) - 0.5, -0.5, n_rows - 0.5, "white")
    if longest <= _CLASSES_WITH_NUMBERS:
        values, size = shades.to_numpy(), 10 if longest < 12 else 8
        for row, column in np.argwhere(~np.isnan(numbers)):
            colour = "white" if values[row, column] > 0.55 else INK
            text = f"{numbers[row, column]:.0f}"
            style: dict = {"color": colour, "fontsize": size, "in_layout": False}
            ax.text(column, row, text, ha="center", va="center", **style)


def _grid_inches(n_classes: int) -> float:
    return min(1.2 + 0.22 * n_classes, 12)


def plot_confusion(comparison: Comparison, model: str | None = None, ax: Canvas = None) -> Axes:
    """Cells by label and prediction, shaded by share of the row; by default for the best model."""
    counts = count_confusions(comparison.cells.labels, comparison.predicted(model))
    side = _grid_inches(len(counts)) + measure_labels(counts.index) + 0.6
    ax = prepare_axes(ax, side, side)
    _draw_grid(ax, counts.div(counts.sum(axis=1), axis=0), counts.where(counts > 0).to_numpy())
    ax.set(xlabel="Predicted", ylabel="Label", aspect="equal")
    ax.set_title(plain(model or comparison.best), fontsize=11)
    return ax


def plot_class_scores(comparison: Comparison, ax: Canvas = None) -> Axes:
    """The F1 score of each model for each class, in percent."""
    labels, models = comparison.cells.labels, comparison.scores.index
    table = pd.DataFrame({m: score_classes(labels, comparison.predicted(m)).f1 for m in models})
    if len(table) > _CLASSES_IN_ROWS:
        table = table.T
        width, height = 0.4 + _grid_inches(table.shape[1]), 0.5 + 0.28 * len(table)
    else:
        width, height = 0.8 + 0.45 * len(models), 0.3 + _grid_inches(len(table))
    width, height = width + measure_labels(table.index), height + measure_labels(table.columns)
    ax = prepare_axes(ax, width, height)
    _draw_grid(ax, table, 100 * table.to_numpy())
    ax.set_title("F1 (%)", fontsize=11)
    return ax


def plot_losses(comparison: Comparison, ax: Canvas = None) -> Axes:
    """Each network's loss on its training cells by epoch, with one line a fold."""
    ax = prepare_axes(ax, 4.6, 3.2)
    lines, colours = {}, cycle(COLOURS)
    for name, results in comparison.results.items():
        histories = [pd.DataFrame(result.history) for result in results if result.history]
        colour = next(colours) if histories else None
        for history in histories:
            style: dict = {
                "color": colour,
                "linewidth": 1,
                "marker": "." if len(history) < 2 else "",
            }
            (lines[plain(name)],) = ax.plot(history.epoch, history.loss, alpha=0.7, **style)
    if lines:
        ax.legend(list(lines.values()), list(lines), frameon=False, fontsize=9)
    ax.set(xlabel="Epoch", ylabel="Loss on training cells", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return ax


def plot_learning_curve(comparison: Comparison, ax: Canvas = None) -> Axes:
    """A quick model's accuracy against the number of training cells, with its 95% interval."""
    if comparison.probe is None:
        raise InputError("This comparison has no learning curve.")
    curve = comparison.probe.curve
    ax = prepare_axes(ax, 4.6, 3.2)
    ax.fill_between(curve.training_cells, curve.low, curve.high, color=BLUE, alpha=0.15, lw=0)
    ax.plot(curve.training_cells, curve.accuracy, "o-", color=BLUE)
    ax.axhline(comparison.largest_class_rate, color=RED, linestyle=":", label="largest class")
    ax.legend(frameon=False, fontsize=9)
    ax.set(xlabel="Training cells", ylabel=f"Accuracy of {comparison.probe.model}")
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_map(comparison: Comparison, ax: Canvas = None) -> Axes:
    """The cells placed by the likeness of their features. Rings mark the best model's errors."""
    points = map_cells(comparison)
    labels = comparison.cells.labels[points.index]
    ax = prepare_axes(ax, 9, 4.4 if len(comparison.classes) < 10 else 5.6)
    size = 5 if len(points) < 600 else 3.5
    lines, names = [], []
    for number, label in enumerate(comparison.classes):
        turn, colour = divmod(number, len(COLOURS))
        marker, chosen = _MARKERS[turn % len(_MARKERS)], points[labels == label]
        lines += ax.plot(chosen.x, chosen.y, marker, color=COLOURS[colour], ms=size, mew=0)
        names.append(plain(label, 24))
    wrong = points[comparison.predicted()[points.index] != labels]
    lines += ax.plot(wrong.x, wrong.y, "o", color=INK, ms=size + 3.5, mfc="none", mew=0.5)
    names.append("misclassified")
    if len(names) <= _CLASSES_WITH_NAMES:
        place: dict = {
            "loc": "center left",
            "bbox_to_anchor": (1, 0.5),
            "ncols": 1 + len(names) // 28,
        }
        ax.legend(lines, names, frameon=False, fontsize=9, labelspacing=0.35, **place)
    ax.set_axis_off()
    return ax
