"""The settings of a network model, and fitting one."""

import inspect
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from neuromorph_snn.classifiers.augmentation import AUGMENTATIONS
from neuromorph_snn.classifiers.feeds import CloudFeed, FeatureFeed, cloud_key
from neuromorph_snn.classifiers.learners import consult_forest
from neuromorph_snn.classifiers.method import Examples, Method
from neuromorph_snn.classifiers.scaling import Scaling, stack_features
from neuromorph_snn.classifiers.trained import TrainedNetwork
from neuromorph_snn.errors import InputError
from neuromorph_snn.representations.clouds import SAMPLINGS
from neuromorph_snn.representations.description import CloudKey

_SET_BY_US = ("n_classes", "in_channels", "n_points", "fast")
_EPOCHS = (15, 150)
_COMPONENTS = 128
_RANGES = {
    "epochs": (Integral, 1, 10**5),
    "updates": (Integral, 1, 10**8),
    "batch_size": (Integral, 2, 10**5),
    "threads": (Integral, 1, 1024),
    "votes": (Integral, 1, 10**4),
    "n_points": (Integral, 4, 2**16),
    "learning_rate": (Real, 0, 10),
    "weight_decay": (Real, 0, 10),
    "label_smoothing": (Real, 0, 1),
    "distillation": (Real, 0, 1),
}
_CHOICES: dict[str, Any] = {
    "schedule": ("constant", "cosine", "step"),
    "sampling": tuple(SAMPLINGS),
    "augmentation": tuple(AUGMENTATIONS),
}


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method):
    """A class of `neuromorph_snn.networks`, and how to train it.

    Attributes
    ----------
    epochs
        None takes as many as give `updates` steps, but 15 at least and 150 at most.
    schedule
        "constant"; "cosine", after a short warm-up; or "step", times 0.3 every 50 epochs.
    refresh_norms
        Whether to measure the statistics of batch normalisation again after training.
    threads
        More are faster for a large network, but make the weights depend on their number.
    """

    epochs: int | None = 100
    updates: int = 600
    batch_size: int = 32
    drop_last: bool = False
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    schedule: str = "constant"
    label_smoothing: float = 0.0
    refresh_norms: bool = False
    threads: int = 1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in _CHOICES and value not in _CHOICES[name]:
                choices = ", ".join(map(str, _CHOICES[name]))
                raise InputError(f"{name} must be one of {choices}, not {value!r}.")
            if name in _RANGES and (name, value) != ("epochs", None):
                kind, low, high = _RANGES[name]
                if not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
                    what = "a whole number" if kind is Integral else "a number"
                    raise InputError(
                        f"{name} must be {what} from {low} to {high:,}, not {value!r}."
                    )

    def _parameters(self) -> dict[str, Any]:
        from neuromorph_snn import networks

        signature = inspect.signature(getattr(networks, self.kind))
        return {name: parameter.default for name, parameter in signature.parameters.items()}

    def default_options(self) -> dict[str, Any]:
        return {name: value for name, value in self._parameters().items() if name not in _SET_BY_US}

    def count_epochs(self, steps_in_epoch: int) -> int:
        """The number of passes over the training cells."""
        return self.epochs or int(np.clip(round(self.updates / steps_in_epoch), *_EPOCHS))

    @abstractmethod
    def _prepare(self, examples: Examples) -> tuple[Any, np.ndarray, int | None]:
        """The feed, the target probabilities, and the cell channels of an `Informed` head."""

    def fit(self, examples: Examples) -> TrainedNetwork:
        from neuromorph_snn.classifiers import training

        device = training.find_device(examples.device)
        feed, targets, cell_channels = self._prepare(examples)
        targets = (1 - self.label_smoothing) * targets + self.label_smoothing / examples.n_classes
        draw = feed.drawing(examples, getattr(self, "augmentation", None))
        shape = feed.views(examples.cells[0]).shape
        sizes = {"n_classes": examples.n_classes, "in_channels": shape[-1] - (cell_channels or 0)}
        if "n_points" in self._parameters():
            sizes["n_points"] = shape[1]
        arguments = self.default_options() | dict(self.options) | sizes
        seed = examples.seed
        with training.repeatable(seed, self.threads, device):
            network = training.build_network(self.kind, arguments, cell_channels).to(device)
            history = training.train_network(network, draw, targets, self, seed, examples.label)
        weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        votes = getattr(self, "votes", 1)
        return TrainedNetwork(
            self.kind, arguments, cell_channels, weights, feed, seed, votes, history
        )


@dataclass(frozen=True, kw_only=True)
class FeatureNetworkMethod(NetworkMethod):
    """A network on the 43 L-Measure features."""

    log_scale: bool = True

    @property
    def calibration_folds(self) -> int:
        return 3

    def _prepare(self, examples: Examples) -> tuple[FeatureFeed, np.ndarray, None]:
        features, columns = stack_features(examples.cells), examples.columns("lmeasure")
        feed = FeatureFeed(Scaling.fit(features, columns, self.log_scale))
        return feed, np.eye(examples.n_classes)[examples.codes], None


@dataclass(frozen=True, kw_only=True)
class CloudNetworkMethod(NetworkMethod):
    """A network on point clouds.

    Attributes
    ----------
    sampling
        "fps", "random" or "cable" for positions in the unit ball; "compartments" for points that
        keep the cell's size and carry their context.
    morphometrics
        Whether the head also reads the leading components of the cell's morphometrics.
    distillation
        The share of each target that is a forest's out-of-bag opinion instead of the label.
    """

    sampling: str = "fps"
    n_points: int = 250
    augmentation: str | None = None
    morphometrics: bool = False
    distillation: float = 0.0
    votes: int = 1

    @property
    def calibration_folds(self) -> int:
        return 1

    @property
    def clouds(self) -> frozenset[CloudKey]:
        return frozenset({cloud_key(self.sampling, self.n_points)})

    def _prepare(self, examples: Examples) -> tuple[CloudFeed, np.ndarray, int | None]:
        targets = np.eye(examples.n_classes)[examples.codes]
        if not examples.cells[0].features.size:  # bare points
            return CloudFeed(self.sampling, self.n_points, "oriented", examples.seed), targets, None
        feed = CloudFeed.fit(self.sampling, self.n_points, examples)
        if self.morphometrics or self.distillation:
            scaling, weights, opinion = consult_forest(examples, "robust")
            targets += self.distillation * (opinion - targets)
        if self.morphometrics:
            if "head_widths" not in self._parameters():
                raise InputError(f"{self.kind} has no head that could read morphometrics.")
            table = scaling(stack_features(examples.cells)) * np.sqrt(weights)
            axes = np.linalg.svd(table, full_matrices=False)[2][:_COMPONENTS].T
            projection = np.sqrt(weights)[:, None] * axes / (table @ axes).std()
            feed.context = FeatureFeed(scaling, np.ascontiguousarray(projection, np.float32))
            return feed, targets, projection.shape[1]
        return feed, targets, 0 if self.sampling == "compartments" else None
