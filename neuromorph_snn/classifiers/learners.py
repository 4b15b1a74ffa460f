"""scikit-learn's learners on morphometrics."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from neuromorph_snn.classifiers.method import Examples, Method
from neuromorph_snn.classifiers.scaling import Scaling, stack_features
from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.errors import InputError
from neuromorph_snn.representations.description import CloudKey, Description
from neuromorph_snn.representations.morphometrics import mirror

#: For "kernel" this is the map that comes before a ridge classifier.
LEARNERS = {
    "lr": LogisticRegression,
    "svm": SVC,
    "knn": KNeighborsClassifier,
    "nb": GaussianNB,
    "dt": DecisionTreeClassifier,
    "forest": ExtraTreesClassifier,
    "lda": LinearDiscriminantAnalysis,
    "kernel": Nystroem,
}
_SET_BY_US = ("random_state", "n_jobs", "verbose", "warm_start")
_WEIGHTED_COLUMNS = 400
# A vote or a leaf gives probabilities of exactly 0, whose logarithm needs a floor.
_FLOOR = 0.01
_KERNEL_RIDGE = 0.03


@contextmanager
def _allowing_small_classes() -> Iterator[None]:
    """Many classes of few cells are what morphologists have, and no sign of a regression."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes|Only one sample")
        yield


def _make(kind: str, options: dict[str, Any], seed: int, n_cells: int) -> BaseEstimator:
    learner = LEARNERS[kind](**options)
    settings = learner.get_params()
    if "random_state" in settings:
        learner.set_params(random_state=seed)
    if size := {"knn": "n_neighbors", "kernel": "n_components"}.get(kind):
        learner.set_params(**{size: min(settings[size], n_cells)})
    return make_pipeline(learner, RidgeClassifier(_KERNEL_RIDGE)) if kind == "kernel" else learner


@stored
class Learner:
    """A fitted scikit-learn classifier, with all that is needed to fit it again.

    Attributes
    ----------
    weights
        A factor for each standardised column.
    table, codes
        What it was fitted to.
    fitted
        None to fit it now, as after an upgrade of scikit-learn.
    """

    kind: str
    options: dict[str, Any]
    seed: int
    n_classes: int
    scaling: Scaling
    weights: np.ndarray
    table: np.ndarray
    codes: np.ndarray
    fitted: Any = None

    def __post_init__(self) -> None:
        if self.fitted is not None:
            return
        try:
            learner = _make(self.kind, self.options, self.seed, len(self.codes))
            with _allowing_small_classes():
                self.fitted = learner.fit(self.table * self.weights, self.codes)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.kind} cannot be fitted: {error}") from error
        if self.kind == "lda":
            del self.fitted.covariance_  # megabytes that no prediction reads

    @property
    def clouds(self) -> frozenset[CloudKey]:
        return frozenset()

    @property
    def history(self) -> list[dict[str, float]]:
        return []

    def embed(self, cells: Sequence[Description], device: str) -> np.ndarray:
        return self.scaling(stack_features(cells)) * self.weights

    def scores(self, cells: Sequence[Description], device: str) -> np.ndarray:
        table = self.embed(cells, device)
        if hasattr(self.fitted, "decision_function"):
            known = self.fitted.decision_function(table)
            known = np.column_stack([-known, known]) / 2 if known.ndim == 1 else known
        elif self.kind == "nb":
            known = -np.log1p(-self.fitted.predict_log_proba(table))  # its logarithms reach 1e10
        else:
            known = np.log(self.fitted.predict_proba(table) + _FLOOR)
        scores = np.repeat(known.min(axis=1, keepdims=True), self.n_classes, axis=1)
        scores[:, self.fitted.classes_] = known
        return scores


def consult_forest(examples: Examples, kind: str) -> tuple[Scaling, np.ndarray, np.ndarray]:
    """Ask a small forest which morphometrics matter, and what it makes of each training cell.

    Returns
    -------
    The scaling of the most important columns; their importances, which sum to 1; and
    probabilities (cells, classes) from the trees that did not see each cell, sharpened.
    """
    if kind in examples.memo:
        return examples.memo[kind]
    features = stack_features(examples.cells)
    scaling = Scaling.fit(features, examples.columns(kind))
    trees = ExtraTreesClassifier(
        150, max_features=0.1, bootstrap=True, oob_score=True, random_state=examples.seed
    )
    with _allowing_small_classes():
        trees.fit(scaling(features), examples.codes)
    importance = trees.feature_importances_ + 1e-9
    best = np.argsort(-importance, kind="stable")[:_WEIGHTED_COLUMNS]
    opinion = np.zeros((len(features), examples.n_classes))
    opinion[:, trees.classes_] = trees.oob_decision_function_**2
    opinion /= opinion.sum(axis=1, keepdims=True)
    examples.memo[kind] = scaling.subset(best), importance[best] / importance[best].sum(), opinion
    return examples.memo[kind]


@dataclass(frozen=True, kw_only=True)
class LearnerMethod(Method):
    """One of `LEARNERS` on standardised morphometrics.

    Attributes
    ----------
    features
        "lmeasure", "all", or "robust" for all that do not reflect the spacing of nodes.
    log_scale
        Whether sizes enter as logarithms.
    weighted
        Whether columns are chosen and weighted by their importance in a forest.
    mirrored
        Whether to learn from mirror images too.
    """

    features: str = "lmeasure"
    log_scale: bool = True
    weighted: bool = False
    mirrored: bool = False

    @property
    def calibration_folds(self) -> int:
        return 2 if self.kind == "forest" else 5

    def default_options(self) -> dict[str, Any]:
        options = LEARNERS[self.kind]().get_params()
        return {name: options[name] for name in options if name not in _SET_BY_US}

    def fit(self, examples: Examples) -> Learner:
        features, codes = stack_features(examples.cells), examples.codes
        if self.mirrored and (axes := examples.free_axes):
            images = [mirror(row, axes[n % len(axes)]) for n, row in enumerate(features)]
            features, codes = np.vstack([features, images]), np.tile(codes, 2)
        if self.weighted:
            scaling, weights, _ = consult_forest(examples, self.features)
            # The kernel sums absolute differences, and the other learners their squares.
            weights = weights if self.kind == "kernel" else np.sqrt(weights)
        else:
            scaling = Scaling.fit(features, examples.columns(self.features), self.log_scale)
            weights = np.ones(len(scaling.names))
        arguments = self.kind, dict(self.options), examples.seed, examples.n_classes
        return Learner(*arguments, scaling, weights, scaling(features), codes)


def dump_fitted(fitted: BaseEstimator) -> bytes:
    """A fitted learner in the format of skops, which holds no code."""
    import skops.io

    return skops.io.dumps(fitted)


def load_fitted(content: bytes) -> BaseEstimator:
    """Undo `dump_fitted`. Any type but scikit-learn's and NumPy's own is refused."""
    import skops.io

    fitted = skops.io.loads(content, trusted=["sklearn.tree._tree.Tree"])
    for learner in getattr(fitted, "estimators_", [fitted]):
        # scikit-learn follows a tree's indices without checking them.
        if tree := getattr(learner, "tree_", None):
            forks = np.flatnonzero(tree.children_left != -1)
            children = np.stack([tree.children_left[forks], tree.children_right[forks]])
            linked = ((forks < children) & (children < tree.node_count)).all()
            if not (linked and np.isin(tree.feature[forks], range(learner.n_features_in_)).all()):
                raise ValueError("a decision tree is broken")
    return fitted
