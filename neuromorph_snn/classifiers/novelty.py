"""Comparing a new cell with the training cells: is it like them, and like which?"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from neuromorph_snn.classifiers.scaling import Scaling, locate_features, stack_features
from neuromorph_snn.classifiers.splitting import at_most
from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.representations.description import Description
from neuromorph_snn.representations.morphometrics import columns_for, describe_feature

#: The share of cells like the training cells that their distance alone gets flagged.
FALSE_ALARMS = 0.035
#: A cell is novel if one of these lies more than `_RANGE_FACTOR` times outside the usual range.
#: Distances would miss an absent part, as its missing measures count as typical.
_SIZES = ["axon_length", "dendrite_length", "apical_length", "cell_length", "EucDistance"]
_RANGE_FACTOR = 4
_RIDGE = 0.01
_MOST_CELLS = 3000
_FEWEST_GROUPS = 10


def _whitening(table: np.ndarray) -> np.ndarray:
    """The Cholesky factor of the regularised scatter of at most `_MOST_CELLS` rows."""
    table = table.astype(np.float64)
    return np.linalg.cholesky(table.T @ table + _RIDGE * len(table) * np.eye(table.shape[1]))


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[at_most(_MOST_CELLS, rows)]


@stored
class Reference:
    """The training cells' morphometrics.

    Attributes
    ----------
    table, names, codes
        The standardised features, the name and the class of each training cell.
    medians
        The training cells' median of each column, as measured.
    threshold
        The squared Mahalanobis distance past which a cell is novel.
    usual
        For each of a few sizes, its 1st, 50th and 99th percentile.
    """

    scaling: Scaling
    table: np.ndarray
    names: list[str]
    codes: np.ndarray
    medians: np.ndarray
    threshold: float
    usual: dict[str, list[float]]

    @classmethod
    def fit(
        cls, cells: Sequence[Description], codes: np.ndarray, blocks: np.ndarray, frame: str
    ) -> Self:
        """Set the threshold by each cell's distance from the cells outside its block."""
        features = stack_features(cells)
        scaling = Scaling.fit(features, columns_for(frame, "robust"), limit=8)
        table = scaling(features)
        rows, blocks = _thinned(table), _thinned(blocks)
        if len(np.unique(blocks)) < _FEWEST_GROUPS:
            blocks = np.arange(len(rows))
        white = solve_triangular(_whitening(rows), rows.T, lower=True).T
        distances = []
        for block in np.unique(blocks):
            leverage = white[blocks == block] @ white[blocks == block].T
            distances.extend(np.diag(np.linalg.inv(np.eye(len(leverage)) - leverage)) - 1)
        rank = min(int(np.ceil((1 - FALSE_ALARMS) * (len(rows) + 1))), len(rows))
        # Too few cells do not reach that rank, and their spread runs low: allow for both.
        allowance = max(1, 1 / (FALSE_ALARMS * len(rows)))
        sizes = np.nanpercentile(features[:, locate_features(_SIZES)], [1, 50, 99], axis=0)
        return cls(
            scaling,
            table,
            [cell.name for cell in cells],
            codes,
            np.nanmedian(features[:, scaling.columns], axis=0),
            float(np.sort(distances)[rank - 1] * allowance),
            dict(zip(_SIZES, sizes.T.tolist(), strict=True)),
        )

    @cached_property
    def _factor(self) -> np.ndarray:
        return np.asfortranarray(_whitening(_thinned(self.table)))

    @cached_property
    def _size_columns(self) -> np.ndarray:
        return locate_features(list(self.usual))

    def find_oddity(self, cell: Description) -> str | None:
        """Name the measure that is furthest off, if the cell is unlike the training cells."""
        sizes = cell.features[self._size_columns]
        low, middle, high = np.array(list(self.usual.values())).T
        excess = np.maximum((low + 1) / (sizes + 1), (sizes + 1) / (high + 1))
        if excess.max() > _RANGE_FACTOR:
            worst = excess.argmax()
            return _tell(list(self.usual)[worst], sizes[worst], middle[worst])
        row = self.scaling(cell.features)
        white = solve_triangular(self._factor, row, lower=True, check_finite=False)
        if white @ white <= self.threshold:
            return None
        worst = np.abs(self.scaling.deviations(cell.features)).argmax()
        value = cell.features[self.scaling.columns[worst]]
        return _tell(self.scaling.names[worst], value, self.medians[worst])

    def find_similar(self, cell: Description, count: int = 3) -> tuple[str, ...]:
        """The names of the most similar training cells, the nearest first."""
        distances = np.abs(self.table - self.scaling(cell.features)).sum(axis=1)
        return tuple(self.names[row] for row in np.argsort(distances, kind="stable")[:count])


def _tell(name: str, value: float, median: float) -> str:
    value, median = (float(f"{number:.3g}") for number in (value, median))
    return (
        f"unlike the training cells: {name}, the {describe_feature(name)}, "
        f"is {value:,.12g} where their median is {median:,.12g}"
    )
