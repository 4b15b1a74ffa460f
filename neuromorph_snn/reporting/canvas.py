"""What all figures share: axes, colours, safe text and compact SVG."""

import io
import re
import warnings
from collections.abc import Callable, Iterable

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

#: Where to draw: axes, an empty figure to fill, or None for a new figure of pyplot's.
Canvas = Axes | Figure | None

BLUE, RED, GREY, INK = "#1f6fb2", "#c8402f", "#98a1ab", "#1d2630"
#: Eight colours that stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#777777")

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_SVG_SETTINGS: dict = {"svg.fonttype": "none", "svg.hashsalt": "figure", "text.usetex": False}


def plain(text: object, width: int = 30) -> str:
    """Text that matplotlib shows as it is, cut in the middle if longer than `width`."""
    text = _NOT_IN_XML.sub("\ufffd", str(text))
    if len(text) > width:
        text = f"{text[: (width - 1) // 2]}…{text[-(width // 2) :]}"
    return text.replace("$", r"\$")


def measure_labels(labels: Iterable[object]) -> float:
    """Roughly the inches that the longest of some tick labels needs."""
    return 0.075 * max(len(plain(label)) for label in labels)


def prepare_axes(ax: Canvas, width: float, height: float) -> Axes:
    """The axes to draw on: those given, or new ones that fill a figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure()
    if isinstance(ax, Figure):
        ax.set_size_inches(width, height)
        ax.set_layout_engine("constrained")
        ax = ax.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=9)
    return ax


def render_svg(plot: Callable[..., Axes]) -> str:
    """Call ``plot(ax=...)`` away from pyplot, and return the figure as SVG."""
    figure, stream = Figure(), io.StringIO()
    with rc_context(_SVG_SETTINGS), warnings.catch_warnings():
        # The text stays text, so the browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        plot(ax=figure)
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})

    def shorten(path: re.Match) -> str:
        return " ".join(re.sub(r"(\.\d)\d+", r"\1", path[0]).split())

    return re.sub(r'<path d="[^"]*"', shorten, stream.getvalue())
