"""How the cable lies along an axis: x, y, z, or one that the cell itself defines.

There are three sets of measures of rising detail. All levels are symmetric, so that turning the
axis round only reorders and negates values.
"""

import numpy as np

from neuromorph_snn.representations.morphometrics.cable import Pieces
from neuromorph_snn.representations.morphometrics.column import (
    Measure,
    Spread,
    percents,
    steps,
    values_of,
)
from neuromorph_snn.representations.morphometrics.distributions import (
    mean,
    profile,
    quantiles,
    span,
)
from neuromorph_snn.representations.morphometrics.geometry import (
    FLAT,
    Vector,
    compiled,
    dot,
    principal_axes,
    row_of,
)
from neuromorph_snn.representations.morphometrics.topology import Part

POSITIONS = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1])
_DISTANCES = np.array([0.5, 0.9])
_ASIDE = np.array([0.5, 0.9, 1.0])
_STRATA = np.array([0, 0.02, 0.1, 0.25, 0.375, 0.5, 0.625, 0.75, 0.9, 0.98, 1])
_CUTS = (10, 25, 75, 90)
_LAYERS = 6
_FINE_LAYERS = 9


def _layered(description: str, unit: str, spread: Spread, count: int = _LAYERS) -> Measure:
    where = " at {level}% of its extent along {axis}"
    return Measure(description + where, unit, spread, steps(count), reverses=True)


POSITION_MEASURES = {
    "position": Measure(
        "place along {axis}, from the centre, below which {level}% of {part} lies",
        "µm",
        "signed",
        percents(POSITIONS),
        reverses=True,
        negates=True,
    ),
    "distance": Measure(
        "distance along {axis} that holds {level}% of {part}", "µm", "size", percents(_DISTANCES)
    ),
    "growth": Measure("mean direction of {part} along {axis}", negates=True),
    "travel": Measure("fraction of its length that {part} travels along {axis}"),
}
LAYER_MEASURES = {
    "cable": _layered("cable of {part}", "µm", "size"),
    "width": _layered("sideways spread of {part}", "µm", "size"),
    "slope": _layered("steepness of {part}", "", "plain"),
    "aside": Measure(
        "distance from {axis} that holds {level}% of {part}", "µm", "size", percents(_ASIDE)
    ),
}
STRATA_MEASURES = {
    "extent": Measure(
        "extent along {axis} of the middle {level}% of {part}",
        "µm",
        "size",
        ("25", "50", "80", "100"),
    ),
    "from_median": Measure(
        "distance along {axis} between the median of {part} and its {level}% quantile",
        "µm",
        "size",
        ("0", "2", "10", "25", "75", "90", "98", "100"),
        reverses=True,
    ),
    "from_end": Measure(
        "distance along {axis} between two quantiles of {part}, from {level}%",
        "µm",
        "size",
        (*(f"0_to_{level}" for level in _CUTS), *(f"{level}_to_100" for level in _CUTS)),
        reverses=True,
    ),
    "density": _layered("fraction of {part}", "", "share", _FINE_LAYERS),
    "radius": _layered("relative radius of {part}", "", "ratio"),
}
Position = values_of(POSITION_MEASURES, "Position", __name__)
Layers = values_of(LAYER_MEASURES, "Layers", __name__)
Strata = values_of(STRATA_MEASURES, "Strata", __name__)


def find_axes(parts: dict[str, Part]) -> dict[str, Vector]:
    """The unit vectors along which profiles are taken.

    The thin axis is the cell's last principal axis. The main axis points from the centre to the
    apical dendrite, or else is the first principal axis. A principal axis points to the side on
    which the cable reaches farther, by its third moment.
    """
    cell = parts["cell"]
    own = principal_axes(cell.covariance)[1]
    along = own @ (cell.pieces.start + cell.pieces.end).T
    own[(along * along * along) @ cell.pieces.length < 0] *= -1
    if "apical" in parts:
        pieces = parts["apical"].pieces
        weight = pieces.length * (pieces.inner + pieces.outer)
        towards = weight @ (pieces.start + pieces.end)
        if (size := np.linalg.norm(towards)) > FLAT * weight @ pieces.outer:
            own[0] = towards / size
    vectors = (*np.eye(3), own[0], own[2])
    names = ("x", "y", "z", "main", "thin")
    return {name: (x, y, z) for name, (x, y, z) in zip(names, vectors, strict=True)}


@compiled
def _project(points: np.ndarray, axis: Vector) -> np.ndarray:
    along = np.full(len(points), 0.0)
    for i in range(len(points)):
        along[i] = dot(row_of(points, i), axis)
    return along


@compiled
def _ends(pieces: Pieces, start: np.ndarray, end: np.ndarray) -> tuple[float, float, float]:
    """Where the part begins and ends along an axis, and 1, or NaN if it has no such extent."""
    low, high, _ = span(start, end, pieces.length)
    return low, high, 1.0 if high - low > FLAT * pieces.outer.max() else np.nan


@compiled
def measure_position(pieces: Pieces, axis: Vector) -> tuple:
    """The values of `POSITION_MEASURES`."""
    start, end, length = _project(pieces.start, axis), _project(pieces.end, axis), pieces.length
    return Position(
        position=quantiles(start, end, length, POSITIONS),
        distance=quantiles(np.abs(start), np.abs(end), length, _DISTANCES),
        growth=(end - start).sum() / length.sum(),
        travel=np.abs(end - start).sum() / length.sum(),
    )


@compiled
def measure_layers(pieces: Pieces, axis: Vector) -> tuple:
    """The values of `LAYER_MEASURES`."""
    start, end, length = _project(pieces.start, axis), _project(pieces.end, axis), pieces.length
    low, high, defined = _ends(pieces, start, end)
    aside = np.full(len(length), 0.0)
    # For each layer, sums of: cable, travel along the axis, sideways distance squared, and place.
    sums = np.full((6, _LAYERS), 0.0)
    for i in range(len(length)):
        along = (start[i] + end[i]) / 2
        a, b = row_of(pieces.start, i), row_of(pieces.end, i)
        x = (a[0] + b[0]) / 2 - along * axis[0]
        y = (a[1] + b[1]) / 2 - along * axis[1]
        z = (a[2] + b[2]) / 2 - along * axis[2]
        square, w = x * x + y * y + z * z, length[i]
        aside[i] = np.sqrt(square)
        if defined == 1 and w > 0:
            place = (along - low) / (high - low) * (_LAYERS - 1)
            layer = min(int(place), _LAYERS - 2)
            for k, term in enumerate((w, abs(end[i] - start[i]), w * square, w * x, w * y, w * z)):
                sums[k, layer] += term * (layer + 1 - place)
                sums[k, layer + 1] += term * (place - layer)
    width, slope, least = np.full(_LAYERS, np.nan), np.full(_LAYERS, np.nan), 1e-6 * length.sum()
    for layer in range(_LAYERS):
        w = sums[0, layer]
        if w > least:
            middle = (sums[3, layer] / w, sums[4, layer] / w, sums[5, layer] / w)
            width[layer] = np.sqrt(max(sums[2, layer] / w - dot(middle, middle), 0.0))
            slope[layer] = sums[1, layer] / w
    return Layers(
        cable=sums[0] * defined,
        width=width,
        slope=slope,
        aside=quantiles(aside, aside, length, _ASIDE),
    )


@compiled
def measure_strata(pieces: Pieces, axis: Vector) -> tuple:
    """The values of `STRATA_MEASURES`."""
    start, end, length = _project(pieces.start, axis), _project(pieces.end, axis), pieces.length
    low, high, defined = _ends(pieces, start, end)
    _, q2, q10, q25, q37, q50, q62, q75, q90, q98, _ = quantiles(start, end, length, _STRATA)
    below = (q50 - low, q50 - q2, q50 - q10, q50 - q25)
    from_low = (q10 - low, q25 - low, q75 - low, q90 - low)

    layers, total = np.int64(_LAYERS), length.sum()
    relative = pieces.radius / mean(pieces.radius, length)
    radius = profile(start, end, length * relative, low, high, layers)
    measured = profile(start, end, length * (relative > 0), low, high, layers)
    for layer in range(layers):
        radius[layer] *= defined / measured[layer] if measured[layer] > 1e-6 * total else np.nan
    return Strata(
        extent=(q62 - q37, q75 - q25, q90 - q10, high - low),
        from_median=below + (q75 - q50, q90 - q50, q98 - q50, high - q50),  # noqa: RUF005
        from_end=from_low + (high - q10, high - q25, high - q75, high - q90),  # noqa: RUF005
        density=profile(start, end, length, low, high, np.int64(_FINE_LAYERS)) * (defined / total),
        radius=radius,
    )
