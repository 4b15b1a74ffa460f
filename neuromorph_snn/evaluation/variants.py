"""The rows of each experiment: a name, and the classifier that it stands for."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from sklearn.base import clone

from neuromorph_snn.classifiers import make_classifier
from neuromorph_snn.errors import InputError
from neuromorph_snn.evaluation import published
from neuromorph_snn.evaluation.comparing import make_models

#: The paper's size of cloud. It gives none for NeuMorph, whose cells are as large as zebrafish's.
N_POINTS = {"celegans": 20, "zebrafish": 250, "neumorph": 250}
_SAMPLED_LIKE_SPCNNET = ("pointnet", "pointnet2", "spiking-pointnet", "spcnnet")
_MODEL_OF = {"ablation": "spcnnet", "parameters": "spcnnet", "encoding": "spt", "neurons": "spt"}

Changes = dict[str, dict[str, Any]]


def make_variants(
    experiment: str,
    dataset: str | None,
    models: Sequence[str] | None,
    params: Mapping[str, Any],
    **shared: Any,
) -> dict[str, Any]:
    """An unfitted classifier for each row of `experiment`.

    `params` replace the settings that the rows have in common, never the one that a row varies.
    `shared` is given to every classifier.
    """
    rows = published.find_table(experiment, dataset)[1]
    if experiment == "methods":
        return _make_models(models or list(rows), dataset, params, shared)
    name = _MODEL_OF[experiment]
    if models and list(models) != [name]:
        raise InputError(f"{experiment} is an experiment on {name}. Only methods takes models.")
    base = _make_models([name], dataset, params, shared)[name]
    if experiment == "ablation":
        changes = _vary_modules()
    elif experiment == "parameters":
        changes = _vary_parameters(dataset)
    else:
        vary = _vary_encoding if experiment == "encoding" else _vary_neurons
        changes = vary(base.get_params()["n_points"])
    if fixed := [key for key in params if all(key in change for change in changes.values())]:
        raise InputError(f"{experiment} sets {' and '.join(fixed)} in every row: leave that out.")
    return {row: clone(base).set_params(**change) for row, change in changes.items()}


def _make_models(
    names: Sequence[str], dataset: str | None, params: Mapping[str, Any], shared: dict[str, Any]
) -> dict[str, Any]:
    """Models of the SPCNNet paper's tables have its settings, and all others their defaults."""
    make_models(names, params)  # Refuses a setting that none of them has.
    models = {}
    for name in names:
        preset = "paper" if name in published.PUBLISHED["methods"]["celegans"] else None
        size = {"n_points": N_POINTS[dataset]} if dataset and name in _SAMPLED_LIKE_SPCNNET else {}
        model = make_classifier(name, preset=preset, calibrate=False, **size, **shared)
        known = params.keys() & model.get_params().keys()
        models[name] = model.set_params(**{key: params[key] for key in known})
    return models


def _vary_modules() -> Changes:
    return {
        f"{sampling}+{neuron}": {"sampling": sampling, "neuron": neuron}
        for sampling in ("random", "fps")
        for neuron in ("relu", "lif")
    }


def _vary_parameters(dataset: str | None) -> Changes:
    sweeps = {
        "n_points": published.POINT_COUNTS[published.find_table("parameters", dataset)[0]],
        "time_steps": published.DURATIONS,
        "batch_size": published.BATCH_SIZES,
    }
    return {f"{key}={value}": {key: value} for key, values in sweeps.items() for value in values}


def _queue(share: str, n_points: int) -> dict[str, Any]:
    return {"encoding": "q-sde", "points_per_step": max(1, round(Fraction(share) * n_points))}


def _vary_encoding(n_points: int) -> Changes:
    changes: Changes = {f"T={steps}": {"time_steps": steps} for steps in (1, 2, 3, 4)}
    for steps in 2, 4:
        for encoding in "direct", "random-sde":
            changes[f"T={steps} {encoding}"] = {"time_steps": steps, "encoding": encoding}
        # Shorter queues than 1 / steps of the cloud could not show every point.
        for share in ("1", "3/4", "1/2", "1/4")[: 3 if steps == 2 else 4]:
            changes[f"T={steps} q-sde {share}"] = {"time_steps": steps} | _queue(share, n_points)
    return changes


def _vary_neurons(n_points: int) -> Changes:
    return {
        f"{neuron} q-sde {share}": {"neuron": neuron, "time_steps": 4} | _queue(share, n_points)
        for neuron in ("if", "lif", "eif", "plif", "hd-if")
        for share in published.QUEUES
    }
