"""What a notebook shows for a neuron or a collection."""

import math
from collections.abc import Iterable
from html import escape

import numpy as np

from neuromorph_snn.morphology import tree
from neuromorph_snn.morphology.nodes import APICAL_TYPE, AXON_TYPE, SOMA_TYPE, Nodes

_MOST_EDGES = 4000
_COLOURS = {AXON_TYPE: "#0072b2", APICAL_TYPE: "#cc79a7", SOMA_TYPE: "#777777"}
_DENDRITE_COLOUR = "#d55e00"


def card(title: str, summary: str, body: str, notes: Iterable[str]) -> str:
    """A heading, `body` and a list of notes. Only `body` is taken as HTML."""
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return f"<div><p><b>{escape(title)}</b>: {escape(summary)}</p>{body}<ul>{items}</ul></div>"


def draw_svg(nodes: Nodes, side: int = 260) -> str:
    """The nodes seen along their thinnest axis, coloured by type, with a scale bar."""
    stride = math.ceil(len(nodes.parent) / _MOST_EDGES)
    shown = nodes.parent < 0
    shown[::stride] = True
    rows = np.flatnonzero(shown)
    above = tree.nearest_marked(nodes.parent, shown)[nodes.parent[rows]]
    above = np.where(nodes.parent[rows] < 0, rows, above)
    extent = np.ptp(nodes.xyz, axis=0)
    plane = np.delete(nodes.xyz, 2 - extent[::-1].argmin(), axis=1)
    width = float(extent.max()) or 1.0
    middle = (plane.min(axis=0) + plane.max(axis=0)) / 2
    pixels = (plane - middle) * [1, -1] * (side - 10) / width + side / 2
    paths: dict[str, list[str]] = {}
    for kind, start, end in zip(nodes.type[rows], pixels[above], pixels[rows], strict=True):
        line = "M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*start, *end)
        paths.setdefault(_COLOURS.get(kind, _DENDRITE_COLOUR), []).append(line)
    shapes = [f'<path stroke="{colour}" d="{"".join(lines)}"/>' for colour, lines in paths.items()]
    if nodes.type[0] == SOMA_TYPE:
        shapes.append('<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="#777777"/>'.format(*pixels[0]))
    bar = 10.0 ** math.floor(math.log10(width / 2))
    length = bar * (side - 10) / width
    shapes.append(
        f'<path stroke="currentColor" stroke-width="2" d="M5 {side + 8}h{length:.1f}"/>'
        f'<text x="{length + 10:.1f}" y="{side + 12}" font-size="11" fill="currentColor">'
        f"{bar:g} \u00b5m</text>"
    )
    return f'<svg width="{side}" height="{side + 16}" role="img">{"".join(shapes)}</svg>'
