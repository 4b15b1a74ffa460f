"""What a comparison says about the cells themselves, beyond the scores."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from neuromorph_snn.classifiers.splitting import join_groups
from neuromorph_snn.evaluation.comparison import Comparison
from neuromorph_snn.representations.morphometrics import columns_for, feature_names

_CELLS_ON_MAP = 1500
_ALIKE = 0.85  # the rank correlation above which two features say the same
_DOUBT = 0.2  # a label with a higher probability than this is never questioned


def tabulate_features(comparison: Comparison) -> pd.DataFrame:
    """The features that vary among the cells, for the frame that most fits chose."""
    results = comparison.results[comparison.best]
    frames = Counter(result.details.get("frame") or "oriented" for result in results)
    columns = columns_for(frames.most_common(1)[0][0], "all")
    values = np.stack([cell.features[columns] for cell in comparison.cells.neurons])
    table = pd.DataFrame(values, columns=np.array(feature_names("all"))[columns])
    return table.loc[:, table.max() > table.min()]


def _standard_ranks(features: pd.DataFrame) -> np.ndarray:
    """Ranks with mean 0 and variance 1 in each column, and 0 where a value is missing."""
    ranks = features.rank()
    return ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()


def map_cells(comparison: Comparison) -> pd.DataFrame:
    """Place similar cells near each other, by t-SNE of their features.

    The labels play no part. A larger collection is sampled down to 1,500 cells.

    Returns
    -------
    pandas.DataFrame
        Columns ``x`` and ``y``, indexed by the cell's row.
    """
    ranks = _standard_ranks(tabulate_features(comparison))
    rows = np.sort(np.random.default_rng(0).permutation(len(ranks))[:_CELLS_ON_MAP])
    points = np.zeros((len(rows), 2))
    size = min(30, len(rows), ranks.shape[1])
    if size >= 2:
        with threadpool_limits(1):
            points = PCA(size, random_state=0).fit_transform(ranks[rows])
            if len(rows) > 30:
                perplexity = min(30, len(rows) // 6)
                layout = TSNE(perplexity=perplexity, max_iter=400, angle=0.7, random_state=0)
                points = layout.fit_transform(points)
    return pd.DataFrame(points[:, :2], index=rows, columns=["x", "y"])


def find_separating_features(comparison: Comparison, count: int = 3) -> pd.DataFrame:
    """For each class, the features that best tell it from the rest, without near repeats.

    Returns
    -------
    pandas.DataFrame
        Columns ``label``, ``feature``, ``higher`` (whether the class has the higher values),
        ``median``, ``median_of_rest`` and ``auc``: the chance that the feature puts one cell of
        the class and one other cell in that order. A missing value counts as a tie.
    """
    features = tabulate_features(comparison)
    values, standard = features.to_numpy(), _standard_ranks(features)
    ranks = rankdata(values, axis=0, nan_policy="omit")
    above_middle = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    rows = []
    for label in comparison.classes:
        inside = comparison.cells.labels == label
        lift = above_middle[inside].sum(0) / (inside.sum() * (~inside).sum())
        chosen: list[int] = []
        for column in np.argsort(-abs(lift), kind="stable"):
            if len(chosen) == count or lift[column] == 0:
                break
            if (abs(standard[:, column] @ standard[:, chosen]) < _ALIKE * len(values)).all():
                chosen.append(column)
                medians = (np.nanmedian(values[part, column]) for part in (inside, ~inside))
                auc = 0.5 + abs(lift[column])
                rows.append((label, features.columns[column], lift[column] > 0, *medians, auc))
    columns = ["label", "feature", "higher", "median", "median_of_rest", "auc"]
    return pd.DataFrame(rows, columns=columns)


def find_doubtful_labels(comparison: Comparison) -> pd.DataFrame:
    """Cells whose label looks wrong, the most doubtful first.

    One kind has the geometry of a cell with another label. The other is given to another
    class by most models, and by the best one at least as confidently as that class's own
    cells are on average (the rule of confident learning).

    Returns
    -------
    pandas.DataFrame
        Columns ``file``, ``label``, ``suggested`` and ``reason``, indexed by the cell's row.
    """
    cells, probabilities = comparison.cells, comparison.probabilities()
    found = {}
    copies = join_groups(len(cells), [cell.fingerprint for cell in cells.neurons])
    for geometry in np.flatnonzero(np.bincount(copies) > 1):
        rows = np.flatnonzero(copies == geometry)
        for row in rows:
            for other in rows[cells.labels[rows] != cells.labels[row]][:1]:
                found[row] = cells.labels[other], f"The same geometry as {cells.names[other]}"
    codes, guesses = np.searchsorted(comparison.classes, cells.labels), probabilities.argmax(1)
    of_label, confidence = probabilities[np.arange(len(codes)), codes], probabilities.max(1)
    usual = np.bincount(codes, of_label) / np.bincount(codes)
    suggested = comparison.classes[guesses]
    votes = np.sum([comparison.predicted(name) == suggested for name in comparison.results], 0)
    # Where the model cannot recognise the class at all, its doubt says nothing about one cell.
    recognised = np.bincount(codes, guesses == codes) >= 0.5 * np.bincount(codes)
    doubtful = (guesses != codes) & recognised[codes] & (of_label < _DOUBT)
    doubtful &= (confidence >= usual[guesses]) & (2 * votes > len(comparison.results))
    for row in sorted(np.flatnonzero(doubtful), key=lambda row: of_label[row] - confidence[row]):
        reason = (
            f"{comparison.best} gives it {confidence[row]:.0%} and the label {of_label[row]:.0%}; "
            f"{votes[row]} of {len(comparison.results)} models choose it"
        )
        found.setdefault(row, (suggested[row], reason))
    table = [(cells.names[row], cells.labels[row], *why) for row, why in found.items()]
    return pd.DataFrame(table, index=list(found), columns=["file", "label", "suggested", "reason"])


def tabulate_tracing(comparison: Comparison) -> pd.DataFrame:
    """For each class, its groups and the share of its cells that have an axon, and radii."""
    cells = comparison.cells
    traced = [(cell.has_axon, cell.has_radii) for cell in cells.neurons]
    table = pd.DataFrame(traced, columns=["axon", "radii"]).groupby(cells.labels).mean()
    table["groups"] = pd.Series(comparison.blocks).groupby(cells.labels).nunique()
    return table.rename_axis("label")
