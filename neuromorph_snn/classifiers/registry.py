"""The table of model names."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from neuromorph_snn.classifiers.learners import LearnerMethod
from neuromorph_snn.classifiers.method import Method
from neuromorph_snn.classifiers.neural import CloudNetworkMethod, FeatureNetworkMethod
from neuromorph_snn.errors import InputError


class Entry(NamedTuple):
    """A model as it measures best on neurons, as published, and what it can do besides."""

    methods: Sequence[Method]
    paper: Method | None = None
    abilities: tuple[str, ...] = ()


def _baseline(kind: str, paper: Mapping[str, Any] | None = None, **better: Any) -> Entry:
    method = LearnerMethod(kind=kind).but(**paper or {})
    return Entry([method.but(**better)], method.but(log_scale=False))


def _dense(wiring: str) -> Entry:
    paper = FeatureNetworkMethod(kind="DenseNetwork", log_scale=False).but(wiring=wiring)
    return Entry([paper.but(**_TRAINING, updates=300, log_scale=True, dropout=0.3)], paper)


def _points(kind: str, abilities: tuple[str, ...], paper: dict, **better: Any) -> Entry:
    published = CloudNetworkMethod(kind=kind).but(**paper)
    return Entry([published.but(**better)], published, ("points", *abilities))


_TRAINING: dict[str, Any] = {
    "epochs": None,
    "schedule": "cosine",
    "learning_rate": 8e-3,
    "weight_decay": 0.1,
    "label_smoothing": 0.1,
    "refresh_norms": True,
}
_ON_NEURONS: dict[str, Any] = _TRAINING | {
    "sampling": "compartments",
    "n_points": 64,
    "batch_size": 32,
    "augmentation": "neuron",
    "morphometrics": True,
    "distillation": 0.3,
    "head_widths": (256,),
    "dropout": 0.3,
}
_SPCNNET = _ON_NEURONS | {"time_steps": 2, "widths": (64, 128), "pool": "rate", "tnet_widths": None}
_SPT = _ON_NEURONS | {
    "updates": 300,
    "time_steps": 2,
    "points_per_step": 48,
    "widths": (32, 64),
    "stage_points": (16,),
    "attention_width": 32,
    "n_neighbours": 8,
    "real_offsets": True,
}
_SPT_PAPER: dict[str, Any] = {
    "n_points": 1024,
    "epochs": 200,
    "batch_size": 4,
    "drop_last": True,
    "weight_decay": 1e-4,
    "schedule": "step",
    "augmentation": "paper",
}
_POINTNET = _ON_NEURONS | {"updates": 400, "widths": (64, 128, 256)}
_IMAGES: dict[str, Any] = {"sampling": "cable", "n_points": 2048}
_ON_IMAGES = _TRAINING | {"updates": 400, "learning_rate": 2e-3, "augmentation": "neuron"}
_SPIKING = ("explain", "spikes")

_FOREST = LearnerMethod(kind="forest", features="all", mirrored=True).but(
    n_estimators=300, max_features=0.1
)
_WEIGHTED: dict[str, Any] = {"features": "robust", "weighted": True, "mirrored": True}
_AUTO = [
    LearnerMethod(kind="kernel", **_WEIGHTED).but(kernel="laplacian", gamma=1.0, n_components=1500),
    LearnerMethod(kind="lda", **_WEIGHTED).but(solver="lsqr", shrinkage=0.5),
    _FOREST.but(features="robust"),
    CloudNetworkMethod(kind="SPCNNet").but(**_SPCNNET, updates=400),
]

MODELS = {
    "auto": Entry(_AUTO),
    "spcnnet": _points("SPCNNet", _SPIKING, {}, **_SPCNNET),
    "spt": _points("SpikingPointTransformer", _SPIKING, _SPT_PAPER, **_SPT),
    "forest": Entry([_FOREST]),
    "lr": _baseline("lr", {"max_iter": 2000}, C=0.2),
    "svm": _baseline("svm", C=5.0),
    "knn": _baseline("knn", n_neighbors=9, weights="distance", p=1),
    "nb": _baseline("nb", var_smoothing=0.03),
    "dt": _baseline("dt", {"criterion": "entropy"}, min_samples_leaf=3),
    "drnn": _dense("residual"),
    "dfnn": _dense("plain"),
    "lccdnn": _dense("local"),
    "fccdnn": _dense("full"),
    "pointnet": _points("PointNet", ("explain",), {}, **_POINTNET),
    "pointnet2": _points("PointNet2", ("explain",), {}, **_ON_NEURONS, updates=400),
    "spiking-pointnet": _points("SpikingPointNet", _SPIKING, {}, **_POINTNET),
    "point-transformer": _points(
        "SpikingPointTransformer", ("explain",), _SPT_PAPER | {"spiking": False}, **_SPT
    ),
    "cnn": _points("ProjectionCNN", (), _IMAGES, **_ON_IMAGES, views=3),
    "cnn3d": _points("VoxelCNN", (), _IMAGES, **_ON_IMAGES),
}
MODEL_NAMES = tuple(MODELS)


def _suggest(word: str, known: Sequence[str]) -> str:
    close = get_close_matches(word, known, 1)
    return f" Did you mean {close[0]}?" if close else ""


def has_ability(name: str, ability: str) -> bool:
    """Whether a model takes bare "points", can "explain" a prediction, or has "spikes"."""
    return name in MODELS and ability in MODELS[name].abilities


def is_published(name: str, preset: str | None) -> bool:
    """Whether the preset selects a published model. It does nothing to auto and forest."""
    return bool(preset) and name in MODELS and MODELS[name].paper is not None


def list_settings(methods: Sequence[Method]) -> dict[str, Any]:
    """A model's settings and their values. A mixture has none: it is what measured best."""
    return methods[0].settings() if len(methods) == 1 else {}


def find_methods(name: str, preset: str | None, settings: Mapping[str, Any]) -> list[Method]:
    """The methods behind a model's name."""
    if name not in MODELS:
        raise InputError(
            f"There is no model named {name!r}.{_suggest(name, MODEL_NAMES)} "
            f"The models are {', '.join(MODEL_NAMES)}."
        )
    if preset not in (None, "paper"):
        raise InputError(f"The only preset is paper, not {preset!r}.")
    entry = MODELS[name]
    methods = [entry.paper] if preset and entry.paper else list(entry.methods)
    if not settings:
        return methods
    known = sorted(list_settings(methods))
    if unknown := sorted(set(settings) - set(known)):
        hint = f"Its settings are {', '.join(known)}." if known else "Choose another model."
        raise InputError(f"{name} has no setting {unknown[0]}.{_suggest(unknown[0], known)} {hint}")
    return [methods[0].but(**settings)]
