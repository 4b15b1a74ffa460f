"""Folds, scores and the comparison of models."""

from neuromorph_snn.evaluation.runner import FoldResult, run_splits
from neuromorph_snn.evaluation.scores import SCORE_NAMES, score_classes, score_predictions

__all__ = ["SCORE_NAMES", "FoldResult", "run_splits", "score_classes", "score_predictions"]
