"""The result of comparing models: its tables, its verdict and its cautions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neuromorph_snn.datasets import Collection
from neuromorph_snn.evaluation import scores
from neuromorph_snn.evaluation.runner import FoldResult
from neuromorph_snn.morphology.display import card

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Probe:
    """What one quick model shows about the collection.

    Attributes
    ----------
    curve
        Columns ``training_cells`` and ``accuracy``, with the interval ``low`` to ``high``.
    grouped, random
        Accuracy with groups kept together, and with groups ignored; None without groups.
    """

    model: str
    curve: pd.DataFrame
    grouped: float | None = None
    random: float | None = None


@dataclass(repr=False, eq=False)
class Comparison:
    """Models tested on the same cells and folds. `compare` makes one.

    Attributes
    ----------
    cells
        The collection, with the `Description` of each cell in place of its neuron.
    folds
        The fold in which each cell was tested.
    blocks
        A number for each cell, shared by the cells of one group and by copies.
    results
        The result of each fold, for each model that finished.
    failures
        The error of each model that did not.
    notes
        Cautions about the folds.
    settings
        Each model's settings.
    options, versions
        What is needed to repeat the comparison.
    """

    cells: Collection
    folds: np.ndarray
    blocks: np.ndarray
    results: dict[str, list[FoldResult]]
    failures: dict[str, str]
    probe: Probe | None
    notes: list[str]
    settings: dict[str, dict[str, Any]]
    options: dict[str, Any]
    versions: dict[str, str]

    @cached_property
    def classes(self) -> np.ndarray:
        """The class names, in the order of the columns of `probabilities`."""
        return np.unique(np.asarray(self.cells.labels, str))

    @cached_property
    def largest_class_rate(self) -> float:
        """The accuracy of always naming the largest class."""
        return float(np.unique(self.cells.labels, return_counts=True)[1].max() / len(self.cells))

    @property
    def best(self) -> str:
        """The name of the most accurate model."""
        return str(self.scores.index[0])

    def probabilities(self, model: str | None = None) -> np.ndarray:
        """Each cell's class probabilities when it was held out; by default the best model's."""
        table = np.zeros((len(self.cells), len(self.classes)))
        for result in self.results[model or self.best]:
            table[result.test] = result.probabilities
        return table

    def predicted(self, model: str | None = None) -> np.ndarray:
        """Each cell's predicted class when it was held out; by default the best model's."""
        return self.classes[self.probabilities(model).argmax(1)]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row a model, the most accurate first, with scores as fractions.

        ``_low`` and ``_high`` bound a 95% interval. ``p_value`` tests the difference in
        accuracy from the first row, and ``seconds`` is the median time of a fold on one core.
        """
        truth = self.cells.labels
        rows = {}
        for name, results in self.results.items():
            predicted = self.predicted(name)
            row = rows[name] = scores.score_predictions(truth, predicted)
            for score, bounds in scores.estimate_intervals(truth, predicted, self.blocks).items():
                row[f"{score}_low"], row[f"{score}_high"] = bounds
            row["largest_class_rate"] = self.largest_class_rate
            row["seconds"] = float(np.median([result.seconds for result in results]))
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
        table = table.sort_values(["accuracy", "balanced_accuracy"], ascending=False, kind="stable")
        best, *others = (self.predicted(name) == truth for name in table.index)
        p_values = [scores.compare_paired(best, other, self.blocks) for other in others]
        table["p_value"] = [np.nan, *scores.adjust_holm(p_values)]
        return table

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each model and cell, with a column ``p_CLASS`` for each class."""
        tables = []
        for name in self.scores.index:
            probabilities = self.probabilities(name)
            columns = {
                "model": name,
                "file": self.cells.names,
                "label": self.cells.labels,
                "group": self.cells.groups,
                "fold": self.folds,
                "predicted": self.predicted(name),
                "confidence": probabilities.max(1),
            }
            names = (f"p_{label}" for label in self.classes)
            tables.append(pd.DataFrame(columns | dict(zip(names, probabilities.T, strict=True))))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def energy(self) -> pd.DataFrame:
        """One row a spiking model: its estimated cost for one cell, beside its twin's."""
        details = {name: self.results[name][0].details for name in self.scores.index}
        rows = {name: facts["energy"] for name, facts in details.items() if "energy" in facts}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    @property
    def verdict(self) -> str:
        """The result in one sentence."""
        top = self.scores.iloc[0]
        score = (
            f"{top.accuracy:.1%} of held-out cells right "
            f"(95% interval {top.accuracy_low:.0%} to {top.accuracy_high:.0%})"
        )
        floor = f"the {self.largest_class_rate:.1%} of always naming the largest class"
        if top.accuracy_low <= self.largest_class_rate:
            return f"No model is clearly more accurate than {floor}: {self.best} gets {score}."
        if len(self.scores) == 1:
            return f"{self.best} gets {score}, against {floor}."
        rivals = list(self.scores.index[self.scores.p_value >= SIGNIFICANCE])
        ending = "and is clearly ahead of the rest"
        if rivals:
            names = f"{', '.join(rivals[:-1])} or {rivals[-1]}" if rivals[1:] else rivals[0]
            ending = f"but is not clearly ahead of {names}"
        return f"{self.best} does best, with {score}, {ending}."

    @property
    def cautions(self) -> list[str]:
        """What to know before quoting the scores."""
        cautions = [f"{name} failed: {error}" for name, error in self.failures.items()]
        cautions += self.notes
        probe = self.probe
        if probe and probe.grouped is not None and probe.random is not None:
            points = 100 * (probe.random - probe.grouped)
            effect = (
                f"have flattered by {points:.1f} points" if points > 0 else "not have flattered"
            )
            cautions.append(
                f"A random split would {effect}: {probe.model} gets {probe.random:.1%} when "
                f"groups are ignored and {probe.grouped:.1%} when they are kept together."
            )
        if len(self.scores) > 1:
            cautions.append(
                f"The best of {len(self.scores)} models was chosen on the folds that score it, "
                "which flatters it a little."
            )
        return cautions

    def _overview(self) -> pd.DataFrame:
        table = self.scores
        shown = table[["accuracy", "balanced_accuracy", "f1"]].map("{:.1%}".format)
        bounds = zip(table.accuracy_low, table.accuracy_high, strict=True)
        shown.insert(1, "95% interval", [f"{low:.1%} to {high:.1%}" for low, high in bounds])
        shown["p_value"] = table.p_value.map("{:.3f}".format).replace(
            {"nan": "", "0.000": "<0.001"}
        )
        shown["seconds"] = table.seconds.map("{:.2f}".format)
        return shown.reset_index()

    def __repr__(self) -> str:
        table = self._overview().to_string(index=False)
        return "\n".join([table, "", self.verdict, *(f"- {text}" for text in self.cautions)])

    def _repr_html_(self) -> str:
        table = self._overview().to_html(index=False, border=0)
        return card("Comparison", self.verdict, table, self.cautions)
