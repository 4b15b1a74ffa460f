"""Where a part forks and how far its side branches get, relative to its own reach.

Each stem and each side branch is a bar of the persistence barcode: it runs from the distance of
its start from the centre (birth) to that of its subtree's farthest tip (death). A tuft shows as
bars that are born late and die at the full reach, oblique branches as bars that die early.
"""

import math
from itertools import combinations_with_replacement

import numpy as np

from neuromorph_snn.representations.morphometrics.cable import Pieces
from neuromorph_snn.representations.morphometrics.column import Measure, percents, steps, values_of
from neuromorph_snn.representations.morphometrics.distributions import mean, profile, quantiles
from neuromorph_snn.representations.morphometrics.geometry import compiled
from neuromorph_snn.representations.morphometrics.topology import Part, Topology

_RANKS = np.array([2, 3, 4, 8, 16])
_QUARTILES = np.array([0.25, 0.5, 0.75])
_DECILES = np.array([0.1, 0.5, 0.9])
_SHELLS = 6
_GRID = 5
# A bar's part in the tuft is its death over the reach to this power: half at nine tenths.
_TUFT_POWER = 6

_RANKED = tuple(map(str, _RANKS))
_SQUARES = tuple(f"{a}_to_{b}" for a, b in combinations_with_replacement(steps(_GRID), 2))
MEASURES = {
    "cable_within": Measure(
        "fraction of its reach that holds {level}% of {part}", levels=percents(_DECILES)
    ),
    "forks_within": Measure(
        "fraction of its reach that holds {level}% of the forks of {part}",
        levels=percents(_DECILES),
    ),
    "tips_within": Measure(
        "fraction of its reach that holds {level}% of the tips of {part}", levels=percents(_DECILES)
    ),
    "forks_at": Measure("forks of {part} near {level}% of its reach", "", "size", steps(_SHELLS)),
    "tips_at": Measure("tips of {part} near {level}% of its reach", "", "size", steps(_SHELLS)),
    "bar": Measure("length of persistence bar number {level} of {part}", "µm", "size", _RANKED),
    "bar_ratio": Measure(
        "persistence bar number {level} of {part} over the longest", "", "share", _RANKED
    ),
    "bar_mean": Measure("mean length of the persistence bars of {part}", "µm", "size"),
    "bar_entropy": Measure("entropy of the persistence bars of {part}"),
    "bars": Measure(
        "persistence bars of {part} from about {level}% of its reach, summed, over that reach",
        "",
        "ratio",
        _SQUARES,
    ),
    "major_births": Measure(
        "fraction of its reach within which {level}% of the long side branches of {part} start",
        levels=percents(_QUARTILES),
    ),
    "major_fork": Measure("fraction of its reach at which {part} gives off most cable"),
    "tuft_tips": Measure("side branches of {part} that get near its full reach", "", "size"),
    "tuft_length": Measure("summed persistence bars of the tuft of {part}", "µm", "size"),
    "tuft_start": Measure("fraction of its reach at which the tuft of {part} starts"),
}
Persistence = values_of(MEASURES, "Persistence", __name__)


def measure_persistence(part: Part) -> tuple:
    """The values of `MEASURES`."""
    return _measure(part.pieces, part.branches)


@compiled
def _longest(bars: np.ndarray) -> tuple[float, np.ndarray]:
    """The longest bar, and those of the ranks `_RANKS`, which are 0 if there are too few."""
    top, ranked = np.full(_RANKS[-1] + 1, 0.0), np.full(len(_RANKS), 0.0)
    for bar in bars:
        place = len(top) - 1
        while place > 0 and top[place - 1] < bar:
            top[place] = top[place - 1]
            place -= 1
        top[place] = bar
    for k in range(len(_RANKS)):
        ranked[k] = top[_RANKS[k] - 1]
    return top[0], ranked


@compiled
def _image(birth: np.ndarray, death: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The upper triangle of a persistence image; a bar that runs inwards counts as turned round."""
    image = np.full(len(_SQUARES), 0.0)
    for b in range(len(weight)):
        square = 0
        for row in range(_GRID):
            near_birth = max(1 - abs(min(birth[b], death[b]) * (_GRID - 1) - row), 0.0)
            for column in range(row, _GRID):
                near_death = max(1 - abs(max(birth[b], death[b]) * (_GRID - 1) - column), 0.0)
                image[square] += weight[b] * near_birth * near_death
                square += 1
    return image


@compiled
def _measure(pieces: Pieces, branches: Topology) -> tuple:
    side, terminal = branches.side, branches.terminal
    reach = max(pieces.inner.max(), pieces.outer.max())
    birth, death = branches.birth / reach, branches.death / reach
    bars = np.abs(branches.death - branches.birth) * (side + branches.stem)
    longest, ranked = _longest(bars)
    total, entropy = bars.sum(), 0.0
    for bar in bars:
        if bar > 0:
            entropy -= bar / total * math.log(bar / total)
    tuft = side * death**_TUFT_POWER
    return Persistence(
        cable_within=quantiles(pieces.inner, pieces.outer, pieces.length, _DECILES) / reach,
        forks_within=quantiles(birth, birth, side, _DECILES),
        tips_within=quantiles(death, death, terminal, _DECILES),
        forks_at=profile(birth, birth, side, 0.0, 1.0, np.int64(_SHELLS)),
        tips_at=profile(death, death, terminal, 0.0, 1.0, np.int64(_SHELLS)),
        bar=ranked,
        bar_ratio=ranked / longest,
        bar_mean=total / terminal.sum(),
        bar_entropy=entropy,
        bars=_image(birth, death, bars / reach),
        major_births=quantiles(birth, birth, side * bars * bars, _QUARTILES),
        major_fork=mean(birth, side * branches.cable * branches.cable),
        tuft_tips=tuft.sum(),
        tuft_length=(tuft * bars).sum(),
        tuft_start=mean(birth, tuft * bars),
    )
