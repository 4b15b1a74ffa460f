"""The model file: a zip of JSON, arrays and scikit-learn state that loads without running code."""

import json
import zipfile
import zlib
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from neuromorph_snn import InputError, __version__
from neuromorph_snn.classifiers.estimator import FITTED, NeuronClassifier
from neuromorph_snn.classifiers.learners import dump_fitted, load_fitted
from neuromorph_snn.classifiers.stored import STORED_TYPES
from neuromorph_snn.output import atomic_path

FORMAT = "neuromorph-snn model"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 8 * 2**30

# These describe the machine and the files at hand, not the model.
_NOT_SAVED = ("n_jobs", "device", "verbose")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SafetensorError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _libraries() -> dict[str, str]:
    return {name: version(name) for name in ("scikit-learn", "skops")}


class _Encoder:
    """Turns a model's state into JSON, setting aside what needs a binary form."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.members: dict[str, bytes] = {}
        self._names: dict[int, str] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "UO":
                return {"labels": self(value.tolist())}
            name = self._names.setdefault(id(value), str(len(self._names)))
            self.arrays[name] = value
            return {"array": name}
        if isinstance(value, BaseEstimator):
            name = f"fitted-{len(self.members)}.skops"
            self.members[name] = dump_fitted(value)
            return {"fitted": name}
        if type(value) in STORED_TYPES.values():
            state = {field.name: self(getattr(value, field.name)) for field in fields(value)}
            return {type(value).__name__: state}
        if isinstance(value, dict):
            return {"dict": [[self(key), self(item)] for key, item in value.items()]}
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self(list(value))}
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"A model file cannot hold the setting {value!r}: use numbers or text.")


def save_model(model: NeuronClassifier, path: str | Path) -> None:
    """Write a fitted model to one file, which replaces an earlier one only once it is whole.

    The file holds weights, settings, class names, and the names and morphometrics of the
    training cells. It holds no tracings.
    """
    if not isinstance(model, NeuronClassifier):
        raise InputError("save_model takes a model from make_classifier, then a path.")
    check_is_fitted(model)
    encode = _Encoder()
    settings = model.get_params(deep=False)
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "libraries": _libraries(),
        "settings": encode({key: settings[key] for key in settings if key not in _NOT_SAVED}),
        "state": encode({name: getattr(model, name) for name in FITTED}),
    }
    arrays = {name: np.require(array, requirements="C") for name, array in encode.arrays.items()}
    with (
        atomic_path(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("model.json", json.dumps(manifest))
        archive.writestr("arrays.safetensors", safetensors.numpy.save(arrays))
        for name, content in encode.members.items():
            archive.writestr(name, content)


def _read(archive: zipfile.ZipFile) -> NeuronClassifier:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB.")
    manifest = json.loads(archive.read("model.json"))
    if manifest["format"] != FORMAT:
        raise ValueError("another format")
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"it has format version {manifest['version']}, from a newer neuromorph-snn "
            f"({manifest['written_by']}; this is {__version__}). Upgrade the package."
        )
    arrays = safetensors.numpy.load(archive.read("arrays.safetensors"))
    same_libraries = manifest["libraries"] == _libraries()

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return [decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        match kind:
            case "array":
                return arrays[content]
            case "labels":
                return np.array(content)
            case "tuple":
                return tuple(decode(content))
            case "dict":
                return dict(decode(content))
            case "fitted":  # a Learner without its fitted state fits itself again
                return load_fitted(archive.read(content)) if same_libraries else None
        return STORED_TYPES[kind](**{key: decode(item) for key, item in content.items()})

    model, state = NeuronClassifier(**decode(manifest["settings"])), decode(manifest["state"])
    model.__dict__.update({name: state[name] for name in FITTED})
    return model


def load_model(path: str | Path) -> NeuronClassifier:
    """Read a file that `save_model` or ``neuromorph-snn train`` wrote.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer release.
    """
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such model file.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except InputError as error:
        raise InputError(f"{path} cannot be opened: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is not a neuromorph-snn model file ({error}). "
            "Copy it again, or train again."
        ) from error
