"""Morphometrics as standardised tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.errors import InputError
from neuromorph_snn.representations.description import Description
from neuromorph_snn.representations.morphometrics import feature_names, to_log_scale


def locate_features(names: Sequence[str]) -> np.ndarray:
    """The positions of named columns in the "all" vector. Models store names, never positions."""
    index = {name: position for position, name in enumerate(feature_names("all"))}
    return np.array([index[name] for name in names], dtype=np.int64)


def stack_features(cells: Sequence[Description]) -> np.ndarray:
    """The "all" vectors of some cells as one array."""
    return np.stack([cell.features for cell in cells])


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and a spread about it that equals a normal column's deviation.

    Missing values are passed over. A column of nothing else has 0 for both.
    """
    known = ~np.isnan(values)
    centre = np.nanmedian(np.where(known.any(axis=0), values, 0), axis=0)
    distance = np.nansum(np.abs(values - centre), axis=0) / np.maximum(known.sum(axis=0), 1)
    return centre, distance * np.sqrt(np.pi / 2)


@stored
class Scaling:
    """Picks columns, centres and scales them, and puts the centre in place of a missing value.

    Attributes
    ----------
    names
        The columns: those that vary among the training cells, without repeats.
    logarithmic
        Whether sizes are taken on a logarithmic scale first.
    limit
        Standardised values are cut off here, so that no single one can outvote the others.
    """

    names: list[str]
    logarithmic: bool
    centre: np.ndarray
    spread: np.ndarray
    limit: float

    @classmethod
    def fit(
        cls, features: np.ndarray, columns: np.ndarray, logarithmic: bool = True, limit: float = 5
    ) -> Self:
        """Learn from the "all" vectors of training cells."""
        values = features[:, columns]
        values = to_log_scale(values, columns) if logarithmic else values
        centre, spread = centre_and_spread(values)
        varying = np.flatnonzero(spread > 1e-6)
        if not len(varying):
            raise InputError(
                "The training cells all have the same shape: there is nothing to learn."
            )
        # In a cell of one compartment, the measures of the cell repeat those of that part.
        distinct = {values[:, column].tobytes(): column for column in varying[::-1]}
        kept = np.sort(list(distinct.values()))
        names = np.array(feature_names("all"))[columns[kept]].tolist()
        return cls(names, logarithmic, centre[kept], spread[kept], limit)

    def subset(self, kept: np.ndarray) -> Self:
        """The same scaling for some of its columns."""
        names = [self.names[column] for column in kept]
        return type(self)(names, self.logarithmic, self.centre[kept], self.spread[kept], self.limit)

    @cached_property
    def columns(self) -> np.ndarray:
        """The positions of `names` in the "all" vector."""
        return locate_features(self.names)

    def deviations(self, features: np.ndarray) -> np.ndarray:
        """Standardise "all" vectors, without the cut-off."""
        values = features[..., self.columns]
        values = to_log_scale(values, self.columns) if self.logarithmic else values
        return np.nan_to_num((values - self.centre) / self.spread)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Standardise "all" vectors."""
        return self.deviations(features).clip(-self.limit, self.limit).astype(np.float32)
