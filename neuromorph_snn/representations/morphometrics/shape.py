"""The overall form of a part, its convex hull, and how the parts lie to each other."""

import math

import numpy as np

from neuromorph_snn.representations.morphometrics.column import PART_WORDS, Column, Measure
from neuromorph_snn.representations.morphometrics.geometry import FLAT, principal_axes
from neuromorph_snn.representations.morphometrics.topology import Part

MEASURES = {
    "spread": Measure(
        "standard deviation of {part} along its principal axis {level}",
        "µm",
        "size",
        ("1", "2", "3"),
    ),
    "aspect": Measure(
        "spread of {part} along its principal axis {level} over the first", "", "share", ("2", "3")
    ),
    "offset": Measure("distance of the centroid of {part} from the centre", "µm", "size"),
    "polarity": Measure("offset of {part} from the centre over its spread", "", "ratio"),
    "alignment": Measure(
        "fraction of {part} that runs in its principal direction {level}", levels=("1", "2", "3")
    ),
    "drift": Measure("length of the mean direction in which {part} grows", "", "share"),
}
HULL_MEASURES = {
    "hull_volume": Measure("volume of the convex hull of {part}", "µm³", "size"),
    "hull_area": Measure("surface of the convex hull of {part}", "µm²", "size"),
    "hull_density": Measure("µm of {part} for 100 µm² of its hull's surface", "", "ratio"),
}
_PAIRS = (("axon", "dendrite"), ("axon", "basal"), ("axon", "apical"), ("basal", "apical"))
_PAIR_MEASURES = {
    "cosine": Measure("cosine of the angle at the centre between {} and {}"),
    "distance": Measure("distance between the centroids of {} and {}", "µm", "size"),
    "separation": Measure("distance between {} and {} over their spread", "", "ratio"),
    "spread_ratio": Measure("spread of {} over that of {}", "", "ratio"),
    "length_ratio": Measure("cable length of {} over that of {}", "", "ratio"),
}
PAIR_COLUMNS = tuple(
    Column(f"{a}_{b}_{key}", text.format(PART_WORDS[a], PART_WORDS[b]), unit, spread)
    for a, b in _PAIRS
    for key, (text, unit, spread, *_) in _PAIR_MEASURES.items()
)


def measure_shape(part: Part) -> tuple:
    """The values of `MEASURES`."""
    pieces, spread = part.pieces, principal_axes(part.covariance)[0]
    offset = np.nan if part.defines_centre else math.hypot(*part.centroid)
    total = pieces.length.sum()
    steps = pieces.end - pieces.start
    directions = steps.T / np.maximum(pieces.length, 1e-30)
    alignment = np.linalg.eigvalsh(directions @ steps / total)[::-1]
    drift = math.hypot(*directions @ pieces.length) / total
    return spread, spread[1:] / spread[0], offset, offset / math.hypot(*spread), alignment, drift


def measure_hull(part: Part) -> tuple:
    """The values of `HULL_MEASURES`. The hull of a flat part has two faces and no volume."""
    from scipy.spatial import ConvexHull, QhullError

    pieces, (spread, axes) = part.pieces, principal_axes(part.covariance)
    points = np.concatenate((pieces.end, part.roots))
    dimensions = np.count_nonzero(spread > FLAT * spread[0])
    if dimensions < 2:
        return 0.0, 0.0, np.nan
    try:
        hull = ConvexHull(points @ axes[:dimensions].T)
    except QhullError:
        return np.nan, np.nan, np.nan
    volume, area = (hull.volume, hull.area) if dimensions == 3 else (0.0, 2 * hull.volume)
    return volume, area, 100 * pieces.length.sum() / area


def measure_pairs(parts: dict[str, Part]) -> list[float]:
    """The values of `PAIR_COLUMNS`."""
    values = []
    for first, second in _PAIRS:
        if first not in parts or second not in parts:
            values += [np.nan] * len(_PAIR_MEASURES)
            continue
        a, b = parts[first], parts[second]
        offsets = math.hypot(*a.centroid) * math.hypot(*b.centroid)
        variances = a.covariance.trace(), b.covariance.trace()
        distance = math.dist(a.centroid, b.centroid)
        values += [
            a.centroid @ b.centroid / offsets if offsets > FLAT**2 * sum(variances) else np.nan,
            distance,
            distance / np.sqrt(sum(variances)),
            np.sqrt(variances[0] / variances[1]),
            a.pieces.length.sum() / b.pieces.length.sum(),
        ]
    return values
