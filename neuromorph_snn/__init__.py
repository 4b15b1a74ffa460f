"""Classify neuron morphologies with spiking networks and morphometrics."""

from importlib import import_module
from typing import Any

from neuromorph_snn.errors import InputError as InputError

__version__ = "0.1.0"

# Each name is imported at its first use, so that reading a file does not wait for torch.
_HOMES = {
    "Neuron": "morphology",
    "read_neuron": "morphology",
    "Collection": "datasets",
    "load_collection": "datasets",
    "load_example": "datasets",
    "example_path": "datasets",
    "fetch": "datasets.neuromorpho",
    "Morphometrics": "representations.morphometrics",
    "MODEL_NAMES": "classifiers",
    "make_classifier": "classifiers",
    "save_model": "classifiers",
    "load_model": "classifiers",
    "compare": "evaluation",
    "reproduce": "evaluation.experiments",
    "write_report": "reporting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "InputError", "__version__"])
