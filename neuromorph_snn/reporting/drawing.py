"""Flat drawings of neurons with scale bars, for pages and for matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from neuromorph_snn.morphology import SOMA
from neuromorph_snn.reporting.canvas import BLUE, GREY, INK, RED, Canvas, plain, prepare_axes
from neuromorph_snn.representations.description import Describer, Description

#: A drawing fills a square of this side, with y upwards, and its lines lie on whole numbers.
SIDE = 300
#: By compartment: soma, axon, basal or untyped dendrite, apical dendrite.
COMPARTMENT_COLOURS = (INK, BLUE, INK, RED)
#: Points of a cell in micrometres, shape (n, 3), and how much each decided, shape (n,).
Explanation = tuple[Any, Any]

_MARKS_SHOWN = 80
_COLUMNS = 6


@dataclass(frozen=True)
class Drawing:
    """One cell, flattened.

    Attributes
    ----------
    lines
        For each colour, the vertices of shape (n, 2) and whether a new line starts at each.
    bar, bar_text
        The scale bar's length in the drawing and in words.
    marks
        The x, y, radius and colour of the soma, and of each point that decided.
    """

    lines: dict[str, tuple[np.ndarray, np.ndarray]]
    bar: float
    bar_text: str
    marks: list[tuple[int, int, float, str]]

    @property
    def line_width(self) -> float:
        """Thinner for a denser cell."""
        return 1.4 if sum(len(starts) for _, starts in self.lines.values()) > 300 else 2.4

    def svg_path(self, colour: str) -> str:
        """The lines of one colour as SVG path data."""
        vertices, starts = self.lines[colour]
        steps = np.diff(vertices, axis=0, prepend=0).tolist()
        moves = (
            f"{'m' * start} {x} {y}" for start, (x, y) in zip(starts.tolist(), steps, strict=True)
        )
        return "".join(moves).replace("m ", "m").replace(" -", "-")


def choose_view(cells: Sequence[Any]) -> list[int]:
    """The horizontal and vertical axis for some descriptions: x and y, unless z shows far more."""
    extents = np.array([np.ptp(cell.sketch.segments, axis=(0, 1)) for cell in cells] or [[1, 1, 0]])
    x, y, z = np.median(extents / np.maximum(extents.max(1, keepdims=True), 1e-12), axis=0)
    if z < 1.5 * min(x, y):
        return [0, 1]
    return [2, 1] if x < y else [0, 2]


def draw_cell(cell: Any, view: list[int], explanation: Explanation | None = None) -> Drawing:
    """Fit a description's sketch, seen along the axis that `view` omits, into the square."""
    segments = np.asarray(cell.sketch.segments, float)[..., view]
    low, high = segments.min((0, 1)), segments.max((0, 1))
    span = (high - low).max() or 1.0

    def place(points: np.ndarray) -> np.ndarray:
        return np.rint(SIDE * ((points - (low + high) / 2) / span + 0.5)).astype(int)

    placed = place(segments)
    colours = np.array(COMPARTMENT_COLOURS if explanation is None else [GREY] * 4)
    colours = colours[cell.sketch.compartment]
    lines = {}
    for colour in dict.fromkeys([BLUE, INK, RED, GREY]):
        if len(own := placed[(colours == colour) & (placed[:, 0] != placed[:, 1]).any(1)]):
            breaks = np.append(True, (own[1:, 0] != own[:-1, 1]).any(1))
            kept = np.column_stack([breaks, np.ones_like(breaks)])
            lines[colour] = own[kept], np.tile([True, False], (len(own), 1))[kept]
    marks: list[Any] = []
    # The centre is the soma's if the cell has one, and otherwise lies off the cable.
    if (cell.sketch.compartment == SOMA).any() or not cell.sketch.segments.any(2).all():
        marks.append((*place(np.zeros(2)).tolist(), 5.0, INK if explanation is None else GREY))
    if explanation is not None:
        points, weights = place(np.asarray(explanation[0])[:, view]), np.asarray(explanation[1])
        for row in np.argsort(weights)[-_MARKS_SHOWN:]:
            if weights[row] > 0:
                share = weights[row] / weights.max()
                colour = to_hex(colormaps["YlOrRd"](0.3 + 0.7 * share))
                marks.append((*points[row].tolist(), round(2 + 5 * share, 1), colour))
    decade = 10 ** np.floor(np.log10(span / 3))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= span / 2.99)
    return Drawing(lines, round(SIDE * length / span, 1), f"{length:g} µm", marks)


def plot_neurons(
    cells: Sequence[Any],
    titles: Sequence[str] | None = None,
    explanations: Sequence[Explanation | None] | None = None,
    ax: Canvas = None,
) -> Axes:
    """Draw neurons in a grid, each with its scale bar.

    Axons are blue, apical dendrites red and other cable black.

    Parameters
    ----------
    cells
        Neurons, paths or descriptions.
    titles
        Text above each cell; by default its name.
    explanations
        For each cell the result of a network's ``explain``, drawn as dots on grey cable.
    """
    cells = [cell if isinstance(cell, Description) else Describer()(cell) for cell in cells]
    columns = max(1, min(len(cells), _COLUMNS))
    rows = max(1, -(-len(cells) // columns))
    ax = prepare_axes(ax, 1.7 * columns, 2.25 * rows)
    pitch, view = np.array([1.25, -1.65]) * SIDE, choose_view(cells)
    for number, cell in enumerate(cells):
        drawing = draw_cell(cell, view, explanations[number] if explanations else None)
        left, bottom = corner = pitch * divmod(number, columns)[::-1]
        for colour, (vertices, starts) in drawing.lines.items():
            path = Path(vertices + corner, np.where(starts, Path.MOVETO, Path.LINETO))
            width = 0.4 * drawing.line_width
            ax.add_artist(PathPatch(path, fill=False, color=colour, lw=width, in_layout=False))
        if drawing.marks:
            x, y, radii, colours = zip(*drawing.marks, strict=True)
            ax.scatter(left + x, bottom + y, np.square(radii) / 2, colours, lw=0, zorder=3)
        title = (titles[number] if titles else cell.name).split("\n")
        title = "\n".join(plain(line, 24) for line in title)
        style: dict[str, Any] = {"fontsize": 8, "in_layout": False}
        ax.text(left + SIDE / 2, bottom + SIDE + 12, title, ha="center", va="bottom", **style)
        ax.plot([left, left + drawing.bar], [bottom - 22] * 2, color=INK, solid_capstyle="butt")
        ax.text(left + drawing.bar + 10, bottom - 22, drawing.bar_text, va="center", **style)
    margin = 0.125 * SIDE
    ax.set_xlim(-margin, columns * pitch[0] - margin)
    ax.set_ylim(rows * pitch[1] + 1.42 * SIDE, 1.42 * SIDE)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax
