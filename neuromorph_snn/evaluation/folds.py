"""The folds of a comparison, and what a reader must know about them."""

import numpy as np
import pandas as pd

from neuromorph_snn.classifiers.splitting import join_groups, make_folds
from neuromorph_snn.datasets.labels import list_some
from neuromorph_snn.errors import InputError


def count_folds(values: np.ndarray, folds: np.ndarray) -> pd.Series:
    """For each distinct value, the number of folds in which it occurs."""
    return pd.Series(folds).groupby(values).nunique()


def _name(counts: pd.Series) -> str:
    return list_some(list(map(str, counts.index)))


def assign_folds(
    labels: np.ndarray,
    groups: np.ndarray | None,
    fingerprints: list,
    given: np.ndarray | None,
    n_folds: int,
    seed: int,
) -> tuple[np.ndarray, list[str]]:
    """The fold of each cell, and cautions about the split.

    `given` folds are followed, except that copies of one geometry join the first copy's fold.
    Otherwise the folds are stratified and keep each group together.
    """
    notes = []
    if given is None:
        if n_folds < 2:
            raise InputError("A comparison needs at least 2 folds.")
        folds = make_folds(labels, groups, fingerprints, n_folds, seed) + 1
        if folds.max() < n_folds:
            notes.append(f"There are only {folds.max()} independent groups: each is one fold.")
    else:
        copies = join_groups(len(labels), fingerprints)
        folds = np.asarray(given)[np.unique(copies, return_index=True)[1][copies]]
        if moved := (folds != given).sum():
            notes.append(
                f"The fold column parts copies of one geometry, so {moved} of them moved to "
                "the fold of the first copy."
            )
    if len(np.unique(folds)) < 2:
        raise InputError(
            "All cells are in one group or one fold, so none is left to test on. "
            "Give the group or fold column at least two values, or remove it."
        )
    if groups is None:
        notes.append(
            "No groups were given, so cells of one animal or lab may be on both sides of a "
            "split. The scores may not hold for new animals: add a group column to find out."
        )
    elif len(parted := count_folds(groups, folds).loc[lambda count: count > 1]):
        notes.append(
            f"The fold column splits {len(parted)} of the groups ({_name(parted)}), "
            "so the scores may not hold for new groups. Remove it to keep them together."
        )
    if len(lonely := count_folds(labels, folds).loc[lambda count: count == 1]):
        notes.append(
            "A class that lies within one fold is absent from training when it is tested, "
            f"so its cells always count as wrong: {_name(lonely)}."
        )
    return folds, notes


def split_by(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training rows and test rows of each fold."""
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def thin_out(
    rows: np.ndarray, labels: np.ndarray, blocks: np.ndarray, share: float, seed: int
) -> np.ndarray:
    """A share of each class among `rows`, group by group, as a smaller study would have had."""
    turn = np.random.default_rng(seed).permutation(blocks.max() + 1)
    ordered = rows[np.argsort(turn[blocks[rows]], kind="stable")]
    by_class = pd.Series(ordered).groupby(labels[ordered])
    return np.sort(ordered[by_class.cumcount() < share * by_class.transform("size")])
