"""Comparing models on one collection."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuromorph_snn.classifiers import describer_for, make_classifier
from neuromorph_snn.classifiers.splitting import at_most, join_groups, make_folds
from neuromorph_snn.datasets import Collection, load_collection
from neuromorph_snn.errors import InputError
from neuromorph_snn.evaluation.comparison import Comparison, Probe
from neuromorph_snn.evaluation.folds import assign_folds, count_folds, split_by, thin_out
from neuromorph_snn.evaluation.runner import FoldResult, list_versions, run_splits
from neuromorph_snn.evaluation.scores import estimate_intervals
from neuromorph_snn.parallel import imap

logger = logging.getLogger(__name__)

DEFAULT_MODELS = ("auto", "spcnnet", "forest", "lr", "svm", "knn", "drnn")
_PROBE = "a small forest"
_PROBE_SETTINGS = {"n_estimators": 50, "max_features": "sqrt", "calibrate": False}
_SHARES_OF_TRAINING = (0.125, 0.25, 0.5, 1.0)
_CELLS_FOR_ENERGY = 16
_CELLS_EXPLAINED = 6


def make_models(
    names: Iterable[str], params: Mapping[str, Any] | None = None, **shared: Any
) -> dict[str, Any]:
    """Make each named classifier, with `shared` and those of `params` that it has."""
    models = {name: make_classifier(name, **shared) for name in names}
    params = params or {}
    known = {setting for model in models.values() for setting in model.get_params()}
    if unknown := sorted(set(params) - known):
        raise InputError(
            f"None of the models has the setting {', '.join(unknown)}. "
            f"They have: {', '.join(sorted(known))}."
        )
    for model in models.values():
        model.set_params(**{key: params[key] for key in params.keys() & model.get_params().keys()})
    return models


def compare(
    cells: Collection | str | Path,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    preset: str | None = None,
    parts: str = "all",
    frame: str | None = None,
    device: str = "auto",
    n_folds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    store: str | Path | None = None,
    **reading: Any,
) -> Comparison:
    """Test several models on the same cells and folds.

    Parameters
    ----------
    cells
        A collection, or the path of one.
    models
        Model names; by default `DEFAULT_MODELS`. Or classifiers of your own making by name,
        which are used as they are.
    params
        Settings, each for the named models that have it.
    preset, parts, frame, device
        Given to every named model.
    n_folds
        Number of folds, unless the collection has its own.
    seed
        Seed of the folds and of the named models.
    jobs
        Cores to use; None means all. Results do not depend on it.
    store
        A folder for finished folds, from which an interrupted comparison resumes.
    **reading
        For `load_collection`, such as ``labels`` and ``scale``.

    Examples
    --------
    >>> import neuromorph_snn as nms
    >>> compare(nms.example_path(), ["lr", "forest"]).scores.shape[0]
    2
    """
    shared = {"preset": preset, "parts": parts, "frame": frame, "device": device}
    options = {"params": dict(params or {}), "n_folds": n_folds, "seed": seed} | shared | reading
    options["named"] = not isinstance(models, Mapping)
    if not isinstance(models, Mapping):
        names = [models] if isinstance(models, str) else models or DEFAULT_MODELS
        models = make_models(names, params, random_state=seed, **shared)
    elif not models or params or preset or frame or parts != "all":
        raise InputError("Give at least one classifier, and make each with its own settings.")
    first = next(iter(models.values()))
    probe = make_classifier(
        "forest", random_state=seed, parts=first.parts, frame=first.frame, **_PROBE_SETTINGS
    )
    describe = describer_for(list(models.values()))
    if isinstance(cells, Collection):
        if reading:
            raise InputError(f"The collection is already read: leave out {', '.join(reading)}.")
        cells = cells.subset(np.arange(len(cells)))
        cells.neurons = list(imap(describe, cells.neurons, jobs, "Measuring"))
    else:
        options["path"] = cells
        cells = load_collection(cells, keep=describe, jobs=jobs, **reading)
    labels, groups = cells.labels, cells.groups
    if len(np.unique(labels)) < 2:
        raise InputError("A comparison needs cells of at least two classes.")
    fingerprints = [cell.fingerprint for cell in cells.neurons]
    blocks = join_groups(len(cells), groups, fingerprints)
    folds, notes = assign_folds(labels, groups, fingerprints, cells.folds, n_folds, seed)
    running: dict[str, Any] = {"groups": groups, "store": store, "jobs": jobs}
    results = run_splits(
        models, cells.neurons, labels, split_by(folds), inspect=_inspect, **running
    )
    failures = {name: error for name in results if (error := _find_error(results[name]))}
    if len(failures) == len(results):
        causes = "".join(f"\n  {name}: {error}" for name, error in failures.items())
        raise InputError(f"Every model failed:{causes}")
    return Comparison(
        cells=cells,
        folds=folds,
        blocks=blocks,
        results={name: results[name] for name in results if name not in failures},
        failures=failures,
        probe=_run_probe(probe, cells, folds, blocks, seed, running),
        notes=notes,
        settings={name: model.get_params() for name, model in models.items()},
        options=options,
        versions=list_versions(),
    )


def _find_error(results: list[FoldResult]) -> str | None:
    return next((result.error for result in results if result.error is not None), None)


def _inspect(model: Any, cells: list, split: int) -> dict[str, Any]:
    """The frame of each fit; from the first also its energy and what decided some cells."""
    details = {"frame": model.frame_}
    if split > 0:
        return details
    if hasattr(model, "energy"):
        energy = model.energy(cells[at_most(_CELLS_FOR_ENERGY, cells)])
        totals = ("multiply_accumulates", "millijoules", "twin_millijoules", "dearer")
        if energy.firing_rates:
            details["energy"] = asdict(energy) | {name: getattr(energy, name) for name in totals}
    if hasattr(model, "explain"):
        table = pd.DataFrame(model.predict_proba(cells))
        confidence = table.max(axis=1).sort_values(ascending=False, kind="stable")
        turns = confidence.groupby(table.idxmax(axis=1)).cumcount().sort_values(kind="stable")
        chosen = turns.index[:_CELLS_EXPLAINED]
        details["explained"] = [(row, *model.explain(cells[row])) for row in chosen]
    return details


def _run_probe(
    model: Any, cells: Collection, folds: np.ndarray, blocks: np.ndarray, seed: int, running: dict
) -> Probe | None:
    """Measure the worth of more training cells, and the flattery of a random split."""
    labels, own = cells.labels, split_by(folds)
    trials: dict[Any, list] = {
        share: [
            (thin_out(train, labels, blocks, share, seed + number), test)
            for number, (train, test) in enumerate(own)
        ]
        for share in _SHARES_OF_TRAINING
    }
    fingerprints = [cell.fingerprint for cell in cells.neurons]
    if 0 < blocks.max() < join_groups(len(cells), fingerprints).max():
        trials["random"] = split_by(make_folds(labels, None, fingerprints, len(own), seed))
        if count_folds(blocks, folds).max() > 1:
            trials["grouped"] = split_by(make_folds(labels, blocks, None, len(own), seed))
    splits = [split for trial in trials.values() for split in trial]
    results = run_splits(
        {_PROBE: model}, cells.neurons, labels, splits, label="Probing", **running
    )[_PROBE]
    if error := _find_error(results):
        logger.warning("There is no learning curve, since %s failed: %s", _PROBE, error)
        return None
    rows, rest = {}, iter(results)
    for name, trial in trials.items():
        predicted = labels.copy()
        for _, result in zip(trial, rest, strict=False):
            predicted[result.test] = result.predicted
        size = np.mean([len(train) for train, _ in trial])
        interval = estimate_intervals(labels, predicted, blocks)["accuracy"]
        rows[name] = (size, float(np.mean(predicted == labels)), *interval)
    columns = ["training_cells", "accuracy", "low", "high"]
    curve = pd.DataFrame([rows[share] for share in _SHARES_OF_TRAINING], columns=columns)
    if "random" not in rows:
        return Probe(_PROBE, curve)
    return Probe(_PROBE, curve, rows.get("grouped", rows[1.0])[1], rows["random"][1])
