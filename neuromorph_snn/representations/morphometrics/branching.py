"""The size, branching, thickness and reach of a part of the cell."""

import math

import numpy as np

from neuromorph_snn.representations.morphometrics.cable import Pieces
from neuromorph_snn.representations.morphometrics.column import Measure, percents, steps, values_of
from neuromorph_snn.representations.morphometrics.distributions import mean, profile, quantiles
from neuromorph_snn.representations.morphometrics.geometry import compiled
from neuromorph_snn.representations.morphometrics.topology import Part, Topology

_THREE = np.array([0.1, 0.5, 0.9])
_FOUR = np.array([0.1, 0.5, 0.9, 1.0])
_SIX = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_SHELLS = 9

MEASURES = {
    "length": Measure("cable length of {part}", "µm", "size"),
    "stems": Measure("number of trees of {part}", "", "size"),
    "tips": Measure("number of tips of {part}", "", "size"),
    "fork_density": Measure("forks in 100 µm of {part}", "", "ratio"),
    "order": Measure("mean branch order of {part}", "", "size"),
    "max_order": Measure("highest branch order of {part}", "", "size"),
    "strahler": Measure("Strahler order of {part}"),
    "degree": Measure("mean number of tips beyond a place on {part}", "", "size"),
    "largest_tree": Measure("fraction of {part} in its largest tree"),
    "stem_tips": Measure("mean number of tips of a tree of {part}", "", "size"),
    "stem_length": Measure("mean length of {part} before its first fork", "µm", "size"),
    "stem_start": Measure("mean distance from the centre at which {part} starts", "µm", "size"),
    "inner_length": Measure("mean length of a branch of {part} that forks", "µm", "size"),
    "terminal_length": Measure("mean length of a terminal branch of {part}", "µm", "size"),
    "terminal_share": Measure("fraction of {part} in terminal branches"),
    "asymmetry": Measure("mean imbalance of the tips beyond a fork of {part}"),
    "imbalance": Measure("mean imbalance of the cable beyond a fork of {part}"),
    "major_imbalance": Measure("mean imbalance of the cable beyond the large forks of {part}"),
    "angle": Measure("mean angle between sister branches of {part}", "°"),
    "major_angle": Measure("mean angle between long sister branches of {part}", "°"),
    "outwardness": Measure("distance from the centre that {part} gains for each µm of cable"),
    "detour": Measure("mean path distance of {part} over its straight distance", "", "ratio"),
    "surface": Measure("surface of {part}", "µm²", "size"),
    "volume": Measure("volume of {part}", "µm³", "size"),
    "radius": Measure("mean radius of {part}", "µm", "ratio"),
    "thickness": Measure(
        "radius that {level}% of {part} stays below", "µm", "ratio", percents(_THREE)
    ),
    "trunk_radius": Measure("mean radius of {part} on the way to a tip", "µm", "ratio"),
    "trunk_ratio": Measure("radius of {part} on the way to a tip over its mean", "", "ratio"),
    "far_ratio": Measure("radius of {part} far from the centre over its mean", "", "ratio"),
    "reach": Measure(
        "distance from the centre that holds {level}% of {part}", "µm", "size", percents(_SIX)
    ),
    "path": Measure("path distance that holds {level}% of {part}", "µm", "size", percents(_FOUR)),
    "tip_reach": Measure(
        "distance that holds {level}% of the tips of {part}", "µm", "size", percents(_THREE)
    ),
    "fork_reach": Measure(
        "distance that holds {level}% of the forks of {part}", "µm", "size", percents(_FOUR)
    ),
    "sholl": Measure(
        "Sholl crossings of {part} at {level}% of its reach", "", "size", steps(_SHELLS)
    ),
}
Branching = values_of(MEASURES, "Branching", __name__)


def measure_branching(part: Part) -> tuple:
    """The values of `MEASURES`."""
    return _measure(part.pieces, part.branches)


@compiled
def _measure(pieces: Pieces, branches: Topology) -> tuple:
    length, radius, inner, outer = pieces.length, pieces.radius, pieces.inner, pieces.outer
    terminal, side = branches.terminal, branches.side
    total = length.sum()
    tree_cable = branches.stem * branches.cable
    tip_paths = branches.length * branches.tips
    middle, gain = (inner + outer) / 2, outer - inner
    mean_radius, trunk_radius = mean(radius, length), mean(branches.radius, tip_paths)

    reach = quantiles(inner, outer, length, _SIX)
    shell = reach[-1] / (_SHELLS - 1)
    sholl = profile(inner, outer, np.abs(gain) / shell, 0.0, reach[-1], np.int64(_SHELLS))
    sholl[0] *= 2  # The first and last shells are half as thick.
    sholl[-1] *= 2
    return Branching(
        length=total,
        stems=branches.stem.sum(),
        tips=terminal.sum(),
        fork_density=100 * side.sum() / total,
        order=mean(branches.order, branches.length),
        max_order=branches.order.max(),
        strahler=branches.strahler.max(),
        degree=tip_paths.sum() / total,
        largest_tree=tree_cable.max() / total,
        stem_tips=mean(branches.tips, branches.stem),
        stem_length=mean(branches.length, tree_cable),
        stem_start=mean(branches.birth, tree_cable),
        inner_length=mean(branches.length, 1 - terminal),
        terminal_length=mean(branches.length, terminal),
        terminal_share=mean(terminal, branches.length),
        asymmetry=mean(branches.asymmetry, side),
        imbalance=mean(branches.imbalance, side),
        major_imbalance=mean(branches.imbalance, branches.cable),
        angle=mean(branches.angle, side),
        major_angle=mean(branches.angle, branches.length),
        outwardness=gain.sum() / total,
        detour=mean(pieces.path - length / 2, length) / mean(middle, length),
        surface=2 * math.pi * mean_radius * total,
        volume=math.pi * mean(radius * radius, length) * total,
        radius=mean_radius,
        thickness=quantiles(radius, radius, length, _THREE),
        trunk_radius=trunk_radius,
        trunk_ratio=trunk_radius / mean_radius,
        far_ratio=mean(radius, length * middle * middle) / mean_radius,
        reach=reach,
        path=quantiles(pieces.path - length, pieces.path, length, _FOUR),
        tip_reach=quantiles(branches.death, branches.death, terminal, _THREE),
        fork_reach=quantiles(branches.birth, branches.birth, side, _FOUR),
        sholl=sholl,
    )
