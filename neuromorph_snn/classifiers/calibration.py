"""Calibrated probabilities and prediction sets, from held-out training cells."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

from neuromorph_snn.classifiers.stored import stored

COVERAGE = 0.9
_PRIOR_CELLS = 10


def soft_targets(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """One-hot rows, softened by the rule of succession: n right answers do not prove certainty."""
    doubt = 1 / (len(codes) + 2)
    return np.where(np.eye(n_classes, dtype=bool)[codes], 1 - doubt, doubt / (n_classes - 1))


def fit_sharpness(scores: np.ndarray, codes: np.ndarray) -> float:
    """The factor on `scores` (cells, classes) whose softmax gives the least log loss."""
    targets = soft_targets(codes, scores.shape[1])

    def loss(log_factor: float) -> float:
        return -(targets * log_softmax(np.exp(log_factor) * scores, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 4), method="bounded").x))


@stored
class Mixture:
    """Joins the scores of several members, as a weighted mean of their calibrated probabilities."""

    sharpness: list[float]
    weights: list[float]

    @classmethod
    def fit(cls, scores: Sequence[np.ndarray], codes: np.ndarray) -> Self:
        """Learn from each member's scores for cells that it was not trained on.

        The weights are the likeliest ones, drawn towards equal shares: on a few hundred cells
        the members' ranking is mostly noise.
        """
        weights = np.full(len(scores), 1 / len(scores))
        if len(scores) == 1 or len(codes) == 0:
            return cls([1.0] * len(scores), weights.tolist())
        sharpness = [fit_sharpness(own, codes) for own in scores]
        probabilities = softmax(np.array(sharpness)[:, None, None] * scores, axis=2)
        of_truth = probabilities[:, np.arange(len(codes)), codes] + 1e-12
        for _ in range(100):  # expectation-maximisation
            credit = (weights[:, None] * of_truth / (weights @ of_truth)).sum(axis=1)
            weights = (credit + _PRIOR_CELLS) / (credit + _PRIOR_CELLS).sum()
        return cls(sharpness, weights.tolist())

    def __call__(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """Log probabilities (cells, classes)."""
        logs = log_softmax(np.array(self.sharpness)[:, None, None] * scores, axis=2)
        return logsumexp(logs, axis=0, b=np.array(self.weights)[:, None, None])


@stored
class Calibration:
    """Temperature scaling, and a conformal cut-off for the classes worth naming.

    Attributes
    ----------
    sharpness
        The inverse temperature. It never changes which class comes first.
    cutoff
        The least probability of a class in a prediction set; None if nothing was held out.
    """

    sharpness: float = 1.0
    cutoff: float | None = None

    @classmethod
    def fit(cls, scores: np.ndarray, codes: np.ndarray) -> Self:
        """Learn from the scores of cells that the scoring model was not trained on."""
        if len(codes) == 0:
            return cls(cutoff=0.0)
        sharpness = fit_sharpness(scores, codes)
        of_truth = np.sort(softmax(sharpness * scores, axis=1)[np.arange(len(codes)), codes])
        misses = int((1 - COVERAGE) * (len(codes) + 1) + 1e-9)
        return cls(sharpness, float(of_truth[misses - 1]) if misses else 0.0)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (cells, classes) into probabilities."""
        return softmax(self.sharpness * scores, axis=1)

    def class_set(self, probabilities: np.ndarray) -> np.ndarray:
        """The classes in one cell's set, likeliest first. The set is never empty."""
        order = np.argsort(-probabilities, kind="stable")
        ranked = probabilities[order]
        if self.cutoff is None:
            return order[np.cumsum(ranked) - ranked < COVERAGE]
        return order[: max(1, (ranked >= self.cutoff - 1e-12).sum())]
