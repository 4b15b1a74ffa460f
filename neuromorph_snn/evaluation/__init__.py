"""Folds, scores and the comparison of models."""

from neuromorph_snn.evaluation.comparing import DEFAULT_MODELS, compare
from neuromorph_snn.evaluation.comparison import Comparison
from neuromorph_snn.evaluation.runner import FoldResult, run_splits
from neuromorph_snn.evaluation.scores import SCORE_NAMES, score_classes, score_predictions

__all__ = [
    "DEFAULT_MODELS",
    "SCORE_NAMES",
    "Comparison",
    "FoldResult",
    "compare",
    "run_splits",
    "score_classes",
    "score_predictions",
]
