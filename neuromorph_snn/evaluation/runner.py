"""Fitting and testing models on given splits, side by side and resumably."""

import hashlib
import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count, parallel_config
from numpy.typing import ArrayLike
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from neuromorph_snn import InputError, __version__
from neuromorph_snn.output import atomic_path
from neuromorph_snn.parallel import run_tasks

logger = logging.getLogger(__name__)

#: The rows of the training cells and of the test cells.
Split = tuple[ArrayLike, ArrayLike]
#: Called as ``inspect(model, test_cells, split_number)``; returns what JSON can hold.
Inspect = Callable[[Any, list, int], dict[str, Any]]

_JOBS_ON_GPU = 4
_WITHOUT_EFFECT = {"n_jobs": 1, "verbose": False}
# libsvm and torch have one random generator in a process, and
# a Dask worker may have several threads.
_one_fit_at_a_time = threading.Lock()


@dataclass(frozen=True)
class FoldResult:
    """What one model did on one split.

    Attributes
    ----------
    test
        Rows of the test cells.
    probabilities
        Shape (test cells, classes), for the classes ``np.unique(labels)``. A class that
        the training part lacks has probability 0.
    predicted
        The most probable class of each test cell.
    seconds
        Time for fitting and predicting, on one core.
    history
        The model's ``history_``.
    details
        What `inspect` returned.
    error
        Why the model failed, in which case there are no predictions; else None.
    """

    test: np.ndarray
    probabilities: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    predicted: np.ndarray = field(default_factory=lambda: np.empty(0, str))
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    train_accuracy: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


def list_versions() -> dict[str, str]:
    """The versions of this package and of the libraries on which a score depends."""
    libraries = ("numpy", "scipy", "scikit-learn", "numba", "torch")
    return {"neuromorph-snn": __version__} | {name: version(name) for name in libraries}


def _limit_for_gpu(estimators: Iterable[Any]) -> int | None:
    """Each process that uses a GPU holds much of its memory, so only a few may run."""
    torch = sys.modules.get("torch")  # imported when a network's settings are listed
    wanted = any(getattr(model, "device", "cpu") != "cpu" for model in estimators)
    return (
        min(_JOBS_ON_GPU, cpu_count()) if wanted and torch and torch.cuda.is_available() else None
    )


@dataclass(frozen=True)
class _Experiment:
    """All that a worker needs to run the task (model's name, split's number)."""

    estimators: Mapping[str, Any]
    cells: Sequence[Any]
    labels: np.ndarray
    groups: np.ndarray | None
    splits: list[tuple[np.ndarray, np.ndarray]]
    train_accuracy: bool
    inspect: Inspect | None

    def __call__(self, task: tuple[str, int]) -> FoldResult:
        name, number = task
        try:
            model = clone(self.estimators[name])
            quiet = _WITHOUT_EFFECT.keys() & model.get_params().keys()
            model.set_params(**{key: _WITHOUT_EFFECT[key] for key in quiet})
            # Sums round differently on more threads, so every fit gets exactly one.
            with _one_fit_at_a_time, parallel_config(backend="sequential"), threadpool_limits(1):
                return self._fit_and_test(model, number)
        except Exception as error:  # whatever ends one model must not end the others
            logger.debug("%s failed on split %d", name, number, exc_info=True)
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return FoldResult(self.splits[number][1], error=f"{kind}{error}")

    def _fit_and_test(self, model: Any, number: int) -> FoldResult:
        train, test = self.splits[number]
        train_cells, test_cells = ([self.cells[row] for row in rows] for rows in (train, test))
        groups = None if self.groups is None else self.groups[train]
        classes = np.unique(self.labels)
        start = time.perf_counter()
        model.fit(train_cells, self.labels[train], groups=groups)
        probabilities = np.zeros((len(test), len(classes)))
        probabilities[:, np.searchsorted(classes, model.classes_)] = model.predict_proba(test_cells)
        seconds = time.perf_counter() - start
        if not np.isfinite(probabilities).all():
            raise InputError("Training diverged: its probabilities are not numbers.")
        train_accuracy = None
        if self.train_accuracy:
            train_accuracy = float(np.mean(model.predict(train_cells) == self.labels[train]))
        try:
            details = self.inspect(model, test_cells, number) if self.inspect else {}
        except Exception as error:  # the scores are worth keeping without it
            logger.warning("A fitted model could not be inspected: %s", error)
            details = {}
        # Through JSON, so that a fresh result equals a stored one.
        history, details = json.loads(_to_json([getattr(model, "history_", []), details]))
        predicted = classes[probabilities.argmax(1)]
        return FoldResult(test, probabilities, predicted, seconds, history, train_accuracy, details)

    def name_files(self) -> dict[tuple[str, int], str]:
        """A file name for each task, which changes with anything that its result depends on."""
        data = hashlib.sha256(_to_json([self.labels, self.groups, list_versions()]).encode())
        for cell in self.cells:
            data.update(_to_json([cell.name, cell.fingerprint, cell.centre]).encode())
            data.update(cell.features.tobytes())
        extras = [data.hexdigest(), self.train_accuracy, getattr(self.inspect, "__name__", None)]
        names = {}
        for name, model in self.estimators.items():
            settings = sorted((model.get_params() | _WITHOUT_EFFECT).items())
            for number, split in enumerate(self.splits):
                key = _to_json([extras, type(model).__name__, repr(settings), number, split])
                names[name, number] = f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        return names


def _to_json(value: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist())


def _load(path: Path) -> FoldResult | None:
    try:
        stored = json.loads(path.read_bytes())
        arrays = {name: np.array(stored[name]) for name in ("test", "probabilities", "predicted")}
        return FoldResult(**stored | arrays)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def run_splits(
    estimators: Mapping[str, Any],
    cells: Sequence[Any],
    labels: ArrayLike,
    splits: Sequence[Split],
    *,
    groups: ArrayLike | None = None,
    store: str | Path | None = None,
    jobs: int | None = None,
    train_accuracy: bool = False,
    inspect: Inspect | None = None,
    label: str | None = "Fitting",
) -> dict[str, list[FoldResult]]:
    """Fit a copy of each estimator to each split's training cells, and test it on the others.

    Parameters
    ----------
    estimators
        Unfitted classifiers by name.
    cells
        The `Description` of each cell.
    splits
        Pairs of training rows and test rows.
    groups
        The group of each cell, passed on to ``fit``.
    store
        A folder in which each result is kept as soon as it is known. A later call reuses it
        if cells, labels, groups, split, settings and versions are the same. Failures are
        tried again.
    jobs
        Fits at a time; None means one for each core, or up to four on a GPU.
        Results do not depend on it.
    train_accuracy
        Whether to score the training cells too.
    inspect
        A function that takes further facts from each fitted model.
    label
        Title of the progress bar; None shows no bar.

    Returns
    -------
    dict
        For each name, one result for each split.
    """
    experiment = _Experiment(
        estimators,
        cells,
        np.asarray(labels, str),
        None if groups is None else np.asarray(groups),
        [(np.asarray(train), np.asarray(test)) for train, test in splits],
        train_accuracy,
        inspect,
    )
    tasks = [(name, number) for name in estimators for number in range(len(splits))]
    paths = {}
    if store is not None:
        paths = {task: Path(store, name) for task, name in experiment.name_files().items()}
    results = {task: result for task, path in paths.items() if (result := _load(path))}
    if results and label:
        logger.info("%s: %d of %d fits are already done.", label, len(results), len(tasks))

    def keep(task: tuple[str, int], result: FoldResult) -> None:
        results[task] = result
        if paths and result.error is None:
            with atomic_path(paths[task]) as partial:
                partial.write_text(_to_json(asdict(result)))

    jobs = jobs or _limit_for_gpu(estimators.values())
    run_tasks(experiment, [task for task in tasks if task not in results], keep, jobs, label)
    died = "Its process died, perhaps for lack of memory. Run it again with fewer jobs."
    return {
        name: [
            results.get((name, number), FoldResult(test, error=died))
            for number, (_, test) in enumerate(experiment.splits)
        ]
        for name in estimators
    }
