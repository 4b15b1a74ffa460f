"""The features as a scikit-learn transformer."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from neuromorph_snn.morphology import Scale, as_neuron, make_arbor
from neuromorph_snn.parallel import imap
from neuromorph_snn.representations.morphometrics.selection import (
    columns_for,
    feature_names,
    measure_columns,
)


class Morphometrics(TransformerMixin, BaseEstimator):
    """Turn neurons into a table with one row for each. It learns nothing, so `fit` is optional.

    Parameters
    ----------
    kind
        ``"lmeasure"`` for L-Measure's 43 functions, ``"all"`` for every feature, or ``"robust"``
        for all that do not reflect the spacing of nodes.
    parts
        ``"all"``, ``"dendrites"`` or ``"axon"``.
    scale
        Micrometres in one unit of the coordinates: one number, or three for voxels.
    frame
        ``"oriented"`` ignores a cell's position, ``"any"`` also its orientation, and
        ``"registered"`` neither.
    n_jobs
        Number of workers; None means one for each core.

    Examples
    --------
    >>> from neuromorph_snn import load_example
    >>> Morphometrics().fit_transform(load_example().neurons[:5]).shape
    (5, 43)
    """

    def __init__(
        self,
        kind: str = "lmeasure",
        parts: str = "all",
        scale: Scale = 1,
        frame: str = "oriented",
        n_jobs: int | None = None,
    ) -> None:
        self.kind = kind
        self.parts = parts
        self.scale = scale
        self.frame = frame
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check `kind` and `frame`."""
        columns_for(self.frame, self.kind)
        return self

    def transform(self, X: Iterable[Any]) -> pd.DataFrame:
        """Measure paths, Neurons, or navis or NeuroM objects.

        The rows carry the index of a pandas Series, else the neurons' names. An undefined value
        is NaN.
        """
        single = isinstance(X, str | os.PathLike) or not isinstance(X, Iterable)
        columns = columns_for(self.frame, self.kind)
        work = partial(_measure_one, scale=self.scale, parts=self.parts, columns=columns)
        rows = list(imap(work, [X] if single else X, self.n_jobs))
        return pd.DataFrame(
            np.reshape([values for _, values in rows], (len(rows), len(columns))),
            index=X.index if isinstance(X, pd.Series) else [name for name, _ in rows],
            columns=self.get_feature_names_out(),
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns."""
        return np.array(feature_names(), object)[columns_for(self.frame, self.kind)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        return tags


def _measure_one(
    source: Any, scale: Scale, parts: str, columns: np.ndarray
) -> tuple[str, np.ndarray]:
    neuron = as_neuron(source, scale=scale)
    return neuron.name, measure_columns(make_arbor(neuron, parts), columns)
