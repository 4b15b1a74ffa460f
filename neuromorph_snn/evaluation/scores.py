"""Scores of predictions, and their uncertainty when cells come in groups."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import signal, stats

SCORE_NAMES = ("accuracy", "balanced_accuracy", "precision", "recall", "f1")
_UPPER = 0.975


def _count(
    truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and the right, true and predicted cells as (3, groups, classes) counts."""
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    true, said = codes.reshape(2, -1)
    group = np.zeros_like(true) if groups is None else np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((3, group.max() + 1, len(classes)))
    np.add.at(counts[0], (group, true), true == said)
    np.add.at(counts[1], (group, true), 1)
    np.add.at(counts[2], (group, said), 1)
    return classes, counts


def _score_each_class(counts: np.ndarray) -> np.ndarray:
    right, true, said = counts
    return right / np.maximum([said, true, (true + said) / 2], 0.5)


def _summarise(counts: np.ndarray) -> np.ndarray:
    right, true, _ = counts
    present = true > 0
    precision, recall, f1 = (_score_each_class(counts) * present).sum(-1) / present.sum(-1)
    return np.array([right.sum(-1) / true.sum(-1), recall, precision, recall, f1])


def score_predictions(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Accuracy, balanced accuracy, and macro precision, recall and F1, as fractions.

    The means are over the classes in `truth`, so macro recall is balanced accuracy.
    A class that is never predicted has precision 0.

    Examples
    --------
    >>> score_predictions(["a", "a", "a", "b"], ["a", "a", "a", "a"])["balanced_accuracy"]
    0.5
    """
    values = _summarise(_count(truth, predicted)[1])[:, 0]
    return dict(zip(SCORE_NAMES, values.tolist(), strict=True))


def score_classes(truth: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """The number of cells, precision, recall and F1, with one row a class."""
    classes, counts = _count(truth, predicted)
    precision, recall, f1 = _score_each_class(counts)[:, 0]
    table = {"cells": counts[1, 0].astype(int), "precision": precision, "recall": recall, "f1": f1}
    return pd.DataFrame(table, index=pd.Index(classes, name="label"))


def count_confusions(truth: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """The number of cells with each label (rows) that got each prediction (columns)."""
    classes = np.union1d(truth, predicted)
    table = pd.crosstab(pd.Series(truth, name="label"), pd.Series(predicted, name="predicted"))
    return table.reindex(index=classes, columns=classes, fill_value=0)


def estimate_intervals(
    truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike
) -> dict[str, tuple[float, float]]:
    """A 95% confidence interval for each score, where the cells of a group are not independent.

    Notes
    -----
    Leaving out one group at a time gives each score's variance, and so the number of
    independent cells that would be as informative. The result is the Clopper-Pearson
    interval for that number (the method of Korn and Graubard), which stays wide when
    groups are few or a score is near 1. It is exact for accuracy without groups and
    approximate for the macro scores.
    """
    counts = _count(truth, predicted, groups)[1]
    n_groups, n_cells = counts.shape[1], counts[1].sum()
    if n_groups < 2:
        return dict.fromkeys(SCORE_NAMES, (0.0, 1.0))
    total = counts.sum(1, keepdims=True)
    variances = (n_groups - 1) * _summarise(total - counts).var(1)
    shrink = (stats.t.ppf(_UPPER, n_cells - 1) / stats.t.ppf(_UPPER, n_groups - 1)) ** 2
    intervals = {}
    for name, value, variance in zip(SCORE_NAMES, _summarise(total)[:, 0], variances, strict=True):
        size = n_groups
        if variance > 1e-15:
            size = shrink * min(value * (1 - value) / variance * n_cells / (n_cells - 1), n_cells)
        right, wrong = size * value, size * (1 - value)
        intervals[name] = (
            float(stats.beta.ppf(1 - _UPPER, right, wrong + 1)) if right > 0 else 0.0,
            float(stats.beta.ppf(_UPPER, right + 1, wrong)) if wrong > 0 else 1.0,
        )
    return intervals


def compare_paired(right: ArrayLike, other_right: ArrayLike, groups: ArrayLike) -> float:
    """The two-sided p-value of the claim that two models are equally accurate.

    `right` and `other_right` say which cells each model got right. The test is exact: it
    considers every way of swapping the two models within whole groups. With one cell
    in each group it is McNemar's test.
    """
    gain = np.asarray(right, int) - np.asarray(other_right, int)
    gains = np.bincount(np.unique(groups, return_inverse=True)[1], gain).astype(int)
    chances = np.ones(1)  # of each sum of the gains that come out positive
    for size, count in zip(*np.unique(abs(gains[gains != 0]), return_counts=True), strict=True):
        step = np.zeros(size * count + 1)
        step[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = signal.convolve(chances, step)
    sums = 2 * np.arange(len(chances)) - abs(gains).sum()
    return float(np.clip(chances[abs(sums) >= abs(gains.sum())].sum(), 0, 1))


def adjust_holm(p_values: ArrayLike) -> np.ndarray:
    """Raise p-values by Holm's method, to allow for the number of tests."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)
