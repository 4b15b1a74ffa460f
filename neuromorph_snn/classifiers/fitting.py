"""Fitting a model's members, and weighing and calibrating them on held-out training cells."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from neuromorph_snn.classifiers.calibration import Calibration, Mixture
from neuromorph_snn.classifiers.method import Examples, Member, Method
from neuromorph_snn.classifiers.splitting import join_groups, make_folds
from neuromorph_snn.parallel import run_tasks

_FOLDS = 5
_CELLS_TO_CALIBRATE = 35


def find_blocks(codes: np.ndarray, groups: Any, fingerprints: Sequence[str]) -> np.ndarray:
    """Number the sets of cells that are held out together.

    Groups are used unless they are too few, or most classes are a single group: holding out such
    a group shows nothing about its class.
    """
    blocks = join_groups(len(codes), groups, fingerprints)
    spread = np.bincount(np.unique([codes, blocks], axis=1)[0])
    usable = blocks.max() + 1 >= _FOLDS and np.mean(spread[codes] > 1) > 0.5
    return blocks if usable else join_groups(len(codes), fingerprints)


def _hold_out(examples: Examples, blocks: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training rows and test rows. A cell is tested only if its class is in the training part."""
    codes = examples.codes
    folds = make_folds(codes, blocks, n_folds=_FOLDS, seed=examples.seed)
    splits = []
    for fold in np.unique(folds):
        train = np.flatnonzero(folds != fold)
        test = np.flatnonzero((folds == fold) & np.isin(codes, codes[train]))
        if len(test) and len(train) > len(np.unique(codes[train])) > 1:
            splits.append((train, test))
    return splits


def _run(methods: Sequence[Method], examples: Examples, splits: list, split: int | None) -> list:
    """The members fitted to all cells, or their scores for the cells that a split holds out."""
    with threadpool_limits(1, "blas"):  # more threads would round differently
        if split is None:
            return [method.fit(examples) for method in methods]
        train, test = splits[split]
        part, held_out = examples.subset(train), [examples.cells[row] for row in test]
        return [method.fit(part).scores(held_out, examples.device) for method in methods]


def fit_members(
    methods: Sequence[Method],
    examples: Examples,
    blocks: np.ndarray,
    calibrate: bool,
    jobs: int | None,
) -> tuple[list[Member], Mixture, Calibration]:
    """Fit each method to all cells and, side by side with that, to all but each fold."""
    splits = _hold_out(examples, blocks)
    if len(methods) == 1:
        # One fold of a small collection is too few cells to say what 90% means.
        least = min(3, -(-_FOLDS * _CELLS_TO_CALIBRATE // len(examples.codes)))
        splits = splits[: max(methods[0].calibration_folds, least) if calibrate else 0]
    tasks = [None, *range(len(splits))]
    results: dict[int | None, list] = {}
    work = partial(_run, methods, examples, splits)
    label = examples.label if len(methods) > 1 else None
    run_tasks(work, tasks, results.__setitem__, jobs, label)
    results |= {task: work(task) for task in tasks if task not in results}  # if a worker died

    codes = examples.codes[[row for _, test in splits for row in test]]
    nothing = np.empty((0, examples.n_classes))
    scores = [
        np.vstack([nothing, *(results[split][method] for split in range(len(splits)))])
        for method in range(len(methods))
    ]
    mixture = Mixture.fit(scores, codes)
    calibration = Calibration.fit(mixture(scores), codes) if calibrate else Calibration()
    return results[None], mixture, calibration
