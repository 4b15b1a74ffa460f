"""The papers' experiments, by the SPCNNet paper's protocol: five 80/20 splits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph_snn.classifiers import describer_for
from neuromorph_snn.classifiers.splitting import make_folds
from neuromorph_snn.datasets import example_path, load_collection
from neuromorph_snn.datasets.neuromorpho import identify_fetched
from neuromorph_snn.errors import InputError
from neuromorph_snn.evaluation.folds import count_folds, list_some, split_by
from neuromorph_snn.evaluation.published import PUBLISHED, TITLES, find_table
from neuromorph_snn.evaluation.reproduction import Reproduction
from neuromorph_snn.evaluation.runner import run_splits
from neuromorph_snn.evaluation.variants import N_POINTS, make_variants

N_SPLITS = 5


def reproduce(
    experiment: str,
    path: str | Path | None = None,
    *,
    models: Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    dataset: str | None = None,
    grouped: bool = False,
    parts: str = "all",
    device: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    store: str | Path | None = None,
    **reading: Any,
) -> Reproduction:
    """Run one of the papers' experiments, and set the published figures beside the result.

    Parameters
    ----------
    experiment
        "methods", "ablation" or "parameters" of SPCNNet; "encoding" or "neurons" of SPT.
    path
        A labelled collection. None means the bundled cells, balanced to the smallest class.
    models
        The models of "methods"; by default those of the paper's table.
    params
        Settings in place of the paper's, each for the models that have it.
    dataset
        "celegans", "zebrafish" or "neumorph": decides the points in a cloud and the published
        figures. A folder fetched with one of those manifests is recognised without it.
    grouped
        Whether to keep each group of cells on one side of a split, which the paper does not.
    seed
        Seed of the balancing, the splits and the models.
    store
        A folder for finished fits, from which an interrupted experiment resumes.
    **reading
        For `load_collection`, such as ``labels`` and ``scale``.

    Examples
    --------
    >>> round(float(reproduce("methods", models=["lr"]).scores.published_accuracy["lr"]), 4)
    0.7923
    """
    if experiment not in PUBLISHED:
        raise InputError(f"There is no experiment {experiment!r}. Use {', '.join(PUBLISHED)}.")
    dataset = _settle_dataset(path, dataset)
    names = [models] if isinstance(models, str) else models
    variants = make_variants(
        experiment, dataset, names, params or {}, parts=parts, device=device, random_state=seed
    )
    describe = describer_for(list(variants.values()))
    cells = load_collection(path or example_path(), keep=describe, jobs=jobs, **reading)
    if path is None:
        cells = cells.subset(balance(cells.labels, seed))
    if grouped and cells.groups is None:
        raise InputError("Grouped splits need a group column in the label table.")
    labels, groups = np.asarray(cells.labels, str), cells.groups if grouped else None
    folds = make_splits(labels, groups, [cell.fingerprint for cell in cells.neurons], seed)

    # Sweeps cross at the paper's setting, which is fitted once for all rows that show it.
    settings = {row: repr((type(model), model.get_params())) for row, model in variants.items()}
    fitted_as = {key: row for row, key in settings.items()}
    results = run_splits(
        {row: variants[row] for row in fitted_as.values()},
        cells.neurons,
        labels,
        split_by(folds),
        groups=groups,
        store=store,
        jobs=jobs,
        train_accuracy=True,
    )
    notes = _compare_protocols(experiment, dataset, params) + _warn_of(labels, cells.groups, folds)
    rows = {row: results[fitted_as[key]] for row, key in settings.items()}
    result = Reproduction(experiment, dataset, grouped, labels, rows, notes)
    if len(result.failures) == len(rows):
        raise InputError("Every row failed: " + "; ".join(dict.fromkeys(result.failures.values())))
    return result


def balance(labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows of a random choice of as many cells of each class as the smallest one has."""
    classes, counts = np.unique(labels, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(labels))
    return np.sort(np.concatenate([order[labels[order] == c][: counts.min()] for c in classes]))


def make_splits(
    labels: np.ndarray, groups: np.ndarray | None, fingerprints: Sequence[Any], seed: int
) -> np.ndarray:
    """The split in which each cell is tested. Copies of one geometry are never parted."""
    if len(np.unique(labels)) < 2:
        raise InputError("An experiment needs cells of at least two classes.")
    folds = make_folds(labels, groups, fingerprints, N_SPLITS, seed)
    if (found := len(np.unique(folds))) < N_SPLITS:
        units = "distinct cells" if groups is None else "groups"
        raise InputError(f"{N_SPLITS} splits need as many {units}, and there are only {found}.")
    return folds


def _settle_dataset(path: str | Path | None, dataset: str | None) -> str | None:
    if dataset is not None and dataset not in N_POINTS:
        raise InputError(f"dataset must be one of {', '.join(N_POINTS)}, not {dataset!r}.")
    if path is None and dataset in (None, "celegans"):
        return "celegans"
    missing = dataset if path is None else None if Path(path).exists() else str(path).lower()
    if missing in N_POINTS:
        raise InputError(
            f"Download those cells first, with `neuromorph-snn fetch {missing} -o {missing}`, "
            "and give that folder as the path."
        )
    return dataset or identify_fetched(Path(str(path)))


def _compare_protocols(
    experiment: str, dataset: str | None, params: Mapping[str, Any] | None
) -> list[str]:
    source = find_table(experiment, dataset)[0]
    notes = ["The paper does not list its cells, so these are not exactly the same ones."]
    if source != dataset:
        notes = [
            f"The published figures are from other data ({TITLES[source]}): "
            "compare the order of the rows, not the values."
        ]
    if source == "modelnet40":
        notes.append(
            "SPT has its default size for neurons. A fraction is the share of the cloud in "
            "Q-SDE's queue; the paper's cloud has 1,024 points."
        )
    if params:
        changed = ", ".join(f"{key}={value}" for key, value in params.items())
        notes.append(f"Settings were changed: {changed}.")
    return notes


def _warn_of(labels: np.ndarray, groups: np.ndarray | None, folds: np.ndarray) -> list[str]:
    notes = []
    if groups is None:
        notes.append("No groups were given, so the scores may not hold for new animals or labs.")
    elif parted := int((count_folds(groups, folds) > 1).sum()):
        notes.append(
            f"As in the paper, the splits are random. They put cells of {parted} groups on both "
            "sides, which can flatter: --grouped gives the scores to expect on new groups."
        )
    if len(lonely := count_folds(labels, folds).loc[lambda count: count == 1]):
        names = list_some(list(lonely.index))
        notes.append(f"These classes are never both learned and tested: {names}.")
    return notes
