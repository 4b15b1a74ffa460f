"""Calibrated probabilities and prediction sets, from held-out training cells."""

from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from neuromorph_snn.classifiers.stored import stored

COVERAGE = 0.9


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
