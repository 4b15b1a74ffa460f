"""Whether the training cells share an orientation, and whether a new cell is the right way up."""

from collections.abc import Sequence
from itertools import combinations
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from neuromorph_snn.classifiers.scaling import Scaling, stack_features
from neuromorph_snn.classifiers.splitting import at_most
from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.representations.clouds import COMPARTMENT_CHANNELS
from neuromorph_snn.representations.description import POSE_CLOUD, Description
from neuromorph_snn.representations.morphometrics import columns_for, mirror

#: Uprightness is about 1 for a training cell and -1 for its mirror image. Nearer 0 it is unclear.
MARGIN = 0.2
_MOST_CELLS = 1500
_RIDGE = 0.03


def _agreement(vectors: np.ndarray, codes: np.ndarray) -> float:
    """The share of the vectors' energy that their class means explain; 0 if chance could do it.

    Only products of different cells are summed, so vectors of random sign or direction give 0
    on average, with a variance that the products themselves tell.
    """
    vectors = vectors.reshape(len(vectors), -1).astype(np.float64)
    shared = variance = 0.0
    for code in np.unique(codes):
        own = vectors[codes == code]
        squares, others = (own**2).sum(axis=1), max(len(own) - 1, 1)
        shared += ((own.sum(axis=0) ** 2).sum() - squares.sum()) / others
        variance += 2 * (((own.T @ own) ** 2).sum() - (squares**2).sum()) / others**2
    return shared / (vectors**2).sum() if shared > 1e-9 + 3 * abs(variance) ** 0.5 else 0.0


def _pose_clouds(cells: Sequence[Description]) -> np.ndarray:
    return np.stack([cell.clouds[POSE_CLOUD][:, : COMPARTMENT_CHANNELS.stop] for cell in cells])


def _leanings(clouds: np.ndarray) -> np.ndarray:
    """How far each compartment leans along each axis, by mean and by skew: (cells, 6, 3)."""
    xyz, member = clouds[..., :3].astype(np.float64), clouds[..., COMPARTMENT_CHANNELS]
    weights = (member / np.maximum(member.sum(axis=1, keepdims=True), 1)).transpose(0, 2, 1)
    squares = weights @ xyz**2 + 1e-12
    mean = weights @ xyz / np.sqrt(squares.sum(axis=2, keepdims=True))
    return np.hstack([mean, np.tanh(weights @ xyz**3 / squares**1.5)])


def choose_frame(cells: Sequence[Description], codes: np.ndarray) -> str:
    """The frame "oriented" if cells of a class stretch or lean in like directions, else "any"."""
    some = at_most(_MOST_CELLS, cells)
    clouds, codes = _pose_clouds(cells[some]), codes[some]
    stretch = clouds[..., :3].transpose(0, 2, 1) @ clouds[..., :3]
    stretch = stretch / np.einsum("nii->n", stretch)[:, None, None] - np.eye(3) / 3
    shared = max(_agreement(stretch, codes), _agreement(_leanings(clouds), codes))
    return "oriented" if shared > 0.1 else "any"


@stored
class Direction:
    """Tells training cells from their mirror images in one axis, by kernel ridge regression.

    The kernel multiplies the likeness of what mirroring keeps by the product of what it negates.
    So each kind of cell may lean its own way, and a mirror image gets exactly the opposite value.

    Attributes
    ----------
    decisive
        Whether the direction is all that sets some class apart, so that it must never be ignored.
    """

    axis: int
    odd_scaling: Scaling
    odd: np.ndarray
    weights: np.ndarray
    decisive: bool

    def odd_part(self, features: np.ndarray) -> np.ndarray:
        """The part of standardised features that mirroring negates."""
        odd = self.odd_scaling(features) - self.odd_scaling(mirror(features, self.axis))
        return odd / np.float32(2 * np.sqrt(odd.shape[-1]))


@stored
class Pose:
    """What is known about directions in the "oriented" frame.

    Attributes
    ----------
    directions
        The axes along which the training cells have a right way round.
    free_axes
        The others. A mirror image in these is as good a cell as the original.
    """

    even_scaling: Scaling
    even: np.ndarray
    directions: list[Direction]
    free_axes: list[int]

    @classmethod
    def fit(cls, cells: Sequence[Description], codes: np.ndarray) -> Self:
        """Judge each axis from the training cells."""
        some = at_most(_MOST_CELLS, cells)
        cells, codes = cells[some], codes[some]
        features, leanings = stack_features(cells), _leanings(_pose_clouds(cells))
        scaling = Scaling.fit(features, columns_for("any", "robust"))
        pose = cls(scaling, scaling(features), [], [])
        likeness = pose._likeness(features)
        for axis in range(3):
            leaning = leanings[..., axis]
            direction = None
            if _agreement(leaning, codes) > 0.05:
                direction = _fit_direction(axis, features, codes, leaning, likeness)
            if direction:
                pose.directions.append(direction)
            else:
                pose.free_axes.append(axis)
        return pose

    def _likeness(self, features: np.ndarray) -> np.ndarray:
        squares = cdist(self.even_scaling(features), self.even, "sqeuclidean")
        return np.exp(-0.5 * squares / self.even.shape[1])

    def judge(self, cell: Description) -> tuple[list[int], list[int]]:
        """The axes along which the cell's direction is unclear, and those where it is reversed."""
        unclear, reversed_ = list(self.free_axes), []
        likeness = self._likeness(cell.features[None])[0]
        for direction in self.directions:
            products = np.einsum("ij,j->i", direction.odd, direction.odd_part(cell.features))
            upright = (likeness * products * direction.weights).sum()
            if upright < -MARGIN:
                reversed_.append(direction.axis)
            elif upright <= MARGIN and not direction.decisive:
                unclear.append(direction.axis)
        return sorted(unclear), reversed_


def _fit_direction(
    axis: int, features: np.ndarray, codes: np.ndarray, leaning: np.ndarray, likeness: np.ndarray
) -> Direction | None:
    """None if a cell's direction can neither be recognised nor decides its class."""
    columns = columns_for("oriented", "robust")
    numbers = np.arange(1.0, features.shape[1] + 1)
    columns = columns[(mirror(numbers, axis) != numbers)[columns]]
    scaling = Scaling.fit(np.vstack([features, mirror(features, axis)]), columns)
    direction = Direction(axis, scaling, np.empty(0), np.empty(0), False)
    odd = direction.odd = direction.odd_part(features)
    inverse = np.linalg.inv(likeness * (odd @ odd.T) + _RIDGE * np.eye(len(odd)))
    direction.weights = inverse.sum(axis=1)
    left_out = 1 - direction.weights / np.diag(inverse)
    direction.decisive = any(
        _agreement(leaning[own], codes[own]) > 0.25 and np.median(left_out[own]) <= MARGIN
        for own in (codes == code for code in np.unique(codes))
    )
    return direction if direction.decisive or np.mean(left_out > 0) > 0.75 else None


def subsets(axes: Sequence[int]) -> list[tuple[int, ...]]:
    """Every way to mirror in some of these axes, the first being in none."""
    return [chosen for count in range(len(axes) + 1) for chosen in combinations(axes, count)]
