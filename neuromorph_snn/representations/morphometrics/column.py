"""What is known about each column of the feature table."""

from collections import namedtuple
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

Frame = Literal["any", "oriented", "registered"]
#: How the values lie: a count or length, a positive number near or below 1 (a ratio, a radius), a
#: length with a sign, a fraction of a whole, or none of these.
Spread = Literal["size", "ratio", "signed", "share", "plain"]

PART_WORDS = {
    "cell": "the cell",
    "axon": "the axon",
    "dendrite": "the dendritic arbor",
    "basal": "the basal arbor",
    "apical": "the apical dendrite",
}
AXIS_WORDS = {"x": "x", "y": "y", "z": "z", "main": "the main axis", "thin": "the thin axis"}


class Column(NamedTuple):
    """One feature.

    Attributes
    ----------
    frame
        The first of "any", "oriented" and "registered" in which the value means something.
    robust
        Whether the value barely changes with the spacing of the nodes.
    flips
        The axes in which mirroring the cell changes the value: it becomes that of the column
        `twin` (or its own), times `sign`.
    """

    name: str
    description: str
    unit: str = ""
    spread: Spread = "plain"
    frame: Frame = "any"
    robust: bool = True
    flips: tuple[int, ...] = ()
    twin: str = ""
    sign: int = 1


class Measure(NamedTuple):
    """Something measured alike for several parts of the cell, and maybe along several axes.

    Attributes
    ----------
    description
        A template with the fields ``part``, ``axis`` and ``level``.
    levels
        One label for each of its values, if it has several.
    reverses, negates
        What turning the axis round does to those values.
    """

    description: str
    unit: str = ""
    spread: Spread = "plain"
    levels: tuple[str, ...] = ()
    reverses: bool = False
    negates: bool = False


def values_of(measures: dict[str, Measure], name: str, module: str) -> Any:
    """A named tuple in which a compiled loop returns these measures: by name, and so in order."""
    return namedtuple(name, measures, module=module)


def percents(fractions: Iterable[float]) -> tuple[str, ...]:
    """Labels for levels that are fractions."""
    return tuple(f"{100 * fraction:.0f}" for fraction in fractions)


def steps(count: int) -> tuple[str, ...]:
    """Labels for `count` even levels from 0 to 100%."""
    return percents(level / (count - 1) for level in range(count))


def make_columns(measures: dict[str, Measure], part: str, axis: str = "") -> Iterator[Column]:
    """The columns of some measures, named PART_AXIS_MEASURE_LEVEL."""
    flips = tuple(number for number, letter in enumerate("xyz") if letter == axis)
    for key, measure in measures.items():
        levels = measure.levels or ("",)
        names = ["_".join(filter(None, (part, axis, key, level))) for level in levels]
        twins = names[::-1] if measure.reverses else names
        for name, twin, level in zip(names, twins, levels, strict=True):
            words = {"part": PART_WORDS[part], "axis": AXIS_WORDS.get(axis), "level": level}
            yield Column(
                name,
                measure.description.format(**words),
                measure.unit,
                measure.spread,
                "oriented" if flips else "any",
                flips=flips,
                twin=twin,
                sign=-1 if measure.negates else 1,
            )
