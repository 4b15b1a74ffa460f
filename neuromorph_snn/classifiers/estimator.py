"""The scikit-learn estimator behind every model name."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from neuromorph_snn.classifiers.fitting import find_blocks, fit_members
from neuromorph_snn.classifiers.inputs import describe_all, encode_labels, is_points, list_cells
from neuromorph_snn.classifiers.method import Examples, Method
from neuromorph_snn.classifiers.novelty import Reference
from neuromorph_snn.classifiers.pose import Pose, choose_frame, subsets
from neuromorph_snn.classifiers.registry import (
    find_methods,
    has_ability,
    is_published,
    list_settings,
)
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import PARTS, Scale
from neuromorph_snn.representations.description import Describer, Description
from neuromorph_snn.representations.morphometrics.selection import FRAMES

if TYPE_CHECKING:
    import pandas as pd

    from neuromorph_snn.spiking import Activity, Energy

logger = logging.getLogger(__name__)

#: What fitting leaves behind, and a model file holds.
FITTED = ("classes_", "frame_", "pose_", "members_", "mixture_", "calibration_", "reference_")
CELLS_IN_BATCH = 512
_FRAME_WORDS = {
    "oriented": "the training cells share an orientation, so it is used; position is not",
    "any": "the training cells share no orientation, so neither it nor position is used",
}


def _able(ability: str) -> Any:
    return available_if(lambda model: has_ability(model.name, ability))


class NeuronClassifier(ClassifierMixin, BaseEstimator):
    """Labels neurons. `make_classifier` is the convenient way to make one.

    Wherever cells are expected, each may be a path, a `Neuron`, or an object of navis or NeuroM.
    The point networks also take an array (cells, points, channels).

    Parameters
    ----------
    name
        One of `MODEL_NAMES`.
    preset
        "paper" for the published settings; None for those that measure best on neurons.
    settings
        Changes to them. `get_params` and `set_params` show each as a parameter of its own.
    parts
        "all", "dendrites" or "axon".
    frame
        "oriented" ignores position, "any" also orientation, and "registered" neither. None picks
        one of the first two from the training cells.
    scale
        Micrometres in one unit of the files that are given as paths.
    calibrate
        Whether to calibrate on held-out training cells, which takes further fits.
    n_jobs
        Cores to use; None means all. No result depends on it.
    device
        "auto", "cpu", or a GPU such as "cuda".
    verbose
        Whether to show progress bars on a terminal, and to log the choice of frame.
    """

    def __init__(
        self,
        name: str = "auto",
        *,
        preset: str | None = None,
        settings: dict[str, Any] | None = None,
        parts: str = "all",
        frame: str | None = None,
        scale: Scale = 1,
        calibrate: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        device: str = "auto",
        verbose: bool = True,
    ) -> None:
        self.name = name
        self.preset = preset
        self.settings = settings
        self.parts = parts
        self.frame = frame
        self.scale = scale
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters and, if `deep`, every setting of the named model."""
        own = super().get_params(deep=False)
        return list_settings(self._methods()) | own if deep else own

    def set_params(self, **params: Any) -> Self:
        """Change parameters, or settings of the named model."""
        for name in params.keys() & self.get_params(deep=False).keys():
            setattr(self, name, params.pop(name))
        settings = (self.settings or {}) | params
        find_methods(self.name, self.preset, settings)  # refuses what the model does not have
        self.settings = settings or None
        return self

    def _methods(self) -> list[Method]:
        return find_methods(self.name, self.preset, self.settings or {})

    def describer(self) -> Describer:
        """The function that makes of a neuron all that this model needs."""
        for name, choices in ("parts", PARTS), ("frame", (None, *FRAMES)):
            if (value := getattr(self, name)) not in choices:
                allowed = ", ".join(filter(None, choices))
                raise InputError(f"{name} must be one of {allowed}, not {value!r}.")
        users = getattr(self, "members_", None) or self._methods()
        return Describer(frozenset().union(*(user.clouds for user in users)), self.parts)

    def _describe(self, cells: Sequence[Any]) -> list[Description]:
        if any(map(is_points, cells)) and not has_ability(self.name, "points"):
            raise InputError(f"{self.name} needs neurons. Only point networks take bare points.")
        label = "Reading" if self.verbose else None
        return describe_all(cells, self.describer(), self.scale, self.n_jobs, label)

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from cells `X` and their labels `y`, or from a collection.

        With `groups`, such as each cell's animal, probabilities and class sets are calibrated
        for cells of new groups.
        """
        if y is None and hasattr(X, "labels"):
            y, groups = X.labels, X.groups
        for name in FITTED:
            self.__dict__.pop(name, None)
        given = list_cells(X)
        classes, codes = encode_labels(y, groups, len(given))
        cells = self._describe(given)
        if len(kinds := set(map(is_points, given))) > 1:
            raise InputError("Give either neurons or bare points, not both.")
        if (bare := kinds.pop()) and self.frame not in (None, "oriented"):
            raise InputError(f"The frame {self.frame} needs neurons, not bare points.")
        published = is_published(self.name, self.preset)
        frame = self.frame or "oriented"
        if not (self.frame or bare or published):
            frame = choose_frame(cells, codes)
            if self.verbose:
                logger.info("Frame %s: %s.", frame, _FRAME_WORDS[frame])
        pose = Pose.fit(cells, codes) if frame == "oriented" and not bare else None
        free_axes = pose.free_axes if pose and not published else []
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        label = "Training" if self.verbose else None
        examples = Examples(
            cells, codes, len(classes), frame, free_axes, int(seed), self.device, label
        )
        blocks = find_blocks(codes, groups, [cell.fingerprint for cell in cells])
        fitted = fit_members(self._methods(), examples, blocks, self.calibrate, self.n_jobs)
        self.reference_ = None if bare else Reference.fit(cells, codes, blocks, frame)
        self.members_, self.mixture_, self.calibration_ = fitted
        self.classes_, self.frame_, self.pose_ = classes, frame, pose
        return self

    @property
    def history_(self) -> list[dict[str, float]]:
        """A network's loss and accuracy on its training cells, for each epoch."""
        return self.members_[-1].history

    def training_labels(self) -> dict[str, Any]:
        """The class of each training cell, by the name that `assess` gives it."""
        if self.reference_ is None:
            return {}
        labels = self.classes_[self.reference_.codes].tolist()
        return dict(zip(self.reference_.names, labels, strict=True))

    def _batches(self, X: Any) -> Iterator[list[Description]]:
        check_is_fitted(self)
        given = list_cells(X)
        if not given:
            raise InputError("There are no cells.")
        if any(is_points(cell) != (self.reference_ is None) for cell in given):
            kind = "neurons" if self.reference_ else "arrays of points"
            raise InputError(f"This model was trained on {kind}, and takes nothing else.")
        for start in range(0, len(given), CELLS_IN_BATCH):
            yield self._describe(given[start : start + CELLS_IN_BATCH])

    def _probabilities(self, cells: Sequence[Description]) -> np.ndarray:
        """Average over the mirror images along which a cell has no clear right way round."""
        pose = None if is_published(self.name, self.preset) else self.pose_
        ways = [subsets(pose.judge(cell)[0] if pose else []) for cell in cells]
        images = [
            cell.mirrored(axes) for cell, own in zip(cells, ways, strict=True) for axes in own
        ]
        scores = self.mixture_([member.scores(images, self.device) for member in self.members_])
        by_cell = np.split(scores, np.cumsum(list(map(len, ways)))[:-1])
        return self.calibration_.probabilities(np.array([logsumexp(own, 0) for own in by_cell]))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities (cells, classes), with the classes in the order of ``classes_``."""
        return np.vstack([self._probabilities(cells) for cells in self._batches(X)])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each cell. `assess` also says whether to trust it."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def assess(self, X: Any) -> "pd.DataFrame":
        """Label cells, and say how far each label can be trusted.

        Returns
        -------
        pandas.DataFrame
            For each cell: ``predicted``; its probability, ``confidence``; ``class_set``, the
            classes that hold the truth 90% of the time; ``novel``, true if the cell is unlike
            the training cells, with the reason in ``message``; the ``similar`` training cells;
            and ``p_CLASS`` for each class.
        """
        import pandas as pd

        rows = [row for cells in self._batches(X) for row in self._assess(cells)]
        columns = ["predicted", "confidence", "class_set", "novel", "message", "similar"]
        return pd.DataFrame(rows, columns=columns + [f"p_{name}" for name in self.classes_])

    def _assess(self, cells: Sequence[Description]) -> Iterator[tuple]:
        probabilities = self._probabilities(cells)
        warnings = self._check_poses(cells, probabilities.argmax(axis=1))
        for cell, row, warning in zip(cells, probabilities, warnings, strict=True):
            oddity = self.reference_.find_oddity(cell) if self.reference_ else None
            message = "; ".join(filter(None, [oddity, warning]))
            classes = tuple(self.classes_[self.calibration_.class_set(row)].tolist())
            similar = self.reference_.find_similar(cell) if self.reference_ else ()
            yield classes[0], row.max(), classes, bool(message), message, similar, *row

    def _check_poses(self, cells: Sequence[Description], codes: np.ndarray) -> list[str | None]:
        """Warn of each cell that looks reversed, and would get another class if turned over."""
        warnings: list[str | None] = [None] * len(cells)
        reversed_ = [self.pose_.judge(cell)[1] if self.pose_ else [] for cell in cells]
        rows = [row for row, axes in enumerate(reversed_) if axes]
        turned = [cells[row].mirrored(reversed_[row]) for row in rows]
        for row, other in zip(rows, self._probabilities(turned) if rows else (), strict=True):
            if other.argmax() != codes[row]:
                along = " and ".join("xyz"[axis] for axis in reversed_[row])
                warnings[row] = (
                    f"seems to lie the other way round along {along} than the training cells; "
                    f"turned over, it would be {self.classes_[other.argmax()]}"
                )
        return warnings

    def embed(self, X: Any) -> np.ndarray:
        """A vector for each cell: a network's pooled activity, else the scaled morphometrics."""
        return np.vstack([self.members_[0].embed(cells, self.device) for cells in self._batches(X)])

    def _network(self, X: Any) -> tuple[Any, list[Description]]:
        cells = [cell for batch in self._batches(X) for cell in batch]
        return self.members_[0], cells

    @_able("explain")
    def explain(self, cell: Any) -> tuple[np.ndarray, np.ndarray]:
        """Points of one cell (n, 3), in micrometres from its centre, and each one's weight (n,).

        A weight, from 0 to 1, is how strongly the predicted class's score depends on that point.
        """
        network, (described,) = self._network([cell])
        return network.explain(described, int(self._probabilities([described]).argmax()))

    @_able("spikes")
    def energy(self, X: Any) -> "Energy":
        """Firing rates, operation counts and estimated energy of one pass, averaged over cells."""
        network, cells = self._network(X)
        return network.energy(cells)

    @_able("spikes")
    def activity(self, cell: Any) -> "Activity":
        """The spikes of each layer for one cell, with Q-SDE's queue and HD-IF's choices."""
        network, (described,) = self._network([cell])
        return network.activity(described)


def make_classifier(name: str = "auto", **params: Any) -> NeuronClassifier:
    """Make an unfitted model.

    Parameters
    ----------
    name
        One of `MODEL_NAMES`.
    **params
        Parameters of `NeuronClassifier`, such as ``preset`` and ``random_state``, and settings
        of the named model, such as ``epochs``.

    Examples
    --------
    >>> import neuromorph_snn as nms
    >>> cells = nms.load_example()
    >>> model = make_classifier("lr", C=3).fit(cells.neurons, cells.labels)
    >>> model.predict_proba(cells.neurons[:2]).shape
    (2, 3)
    """
    return NeuronClassifier(str(name).strip().lower()).set_params(**params)


def describer_for(models: Iterable[NeuronClassifier]) -> Describer:
    """One function that makes of a neuron all that several models need."""
    describers = [model.describer() for model in models]
    if len({describer.parts for describer in describers}) != 1:
        raise InputError("Models that share their cells must all use the same parts.")
    clouds = frozenset().union(*(describer.clouds for describer in describers))
    return Describer(clouds, describers[0].parts)
