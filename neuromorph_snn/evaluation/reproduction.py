"""The result of one of the papers' experiments: our scores beside the published ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from neuromorph_snn.evaluation.published import TITLES, Figure, find_table
from neuromorph_snn.evaluation.runner import FoldResult
from neuromorph_snn.evaluation.scores import SCORE_NAMES, score_predictions
from neuromorph_snn.output import atomic_path, write_csv


@dataclass(repr=False, eq=False)
class Reproduction:
    """One experiment on one collection. `reproduce` makes it, and printing it gives the table.

    Attributes
    ----------
    dataset
        Which of the SPCNNet paper's data sets the cells stand for, if any.
    results
        The result of each split, by row.
    notes
        What to know before quoting the scores.
    """

    experiment: str
    dataset: str | None
    grouped: bool
    labels: np.ndarray
    results: Mapping[str, Sequence[FoldResult]]
    notes: list[str]

    @cached_property
    def failures(self) -> dict[str, str]:
        """The error of each row that did not finish."""
        return {row: r.error for row, splits in self.results.items() for r in splits if r.error}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row a model or variant, with all scores as fractions.

        Each score is the mean over the splits, and ``_sd`` its sample standard deviation.
        ``published_on`` names the data of the ``published_`` columns.
        """
        source, figures = find_table(self.experiment, self.dataset)
        rows = {}
        for name, splits in self.results.items():
            row = rows[name] = self._summarise([] if name in self.failures else splits)
            figure = figures.get(name, Figure(math.nan))
            for key, value in figure._asdict().items():
                row[f"published_{key}"] = math.nan if value is None else value / 100
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
        return table.assign(
            published_on=[TITLES[source] if name in figures else "" for name in rows],
            experiment=self.experiment,
            splits="grouped" if self.grouped else "random",
            error=[self.failures.get(name, "") for name in rows],
        )

    def _summarise(self, splits: Sequence[FoldResult]) -> dict[str, float]:
        runs = pd.DataFrame(
            [
                score_predictions(self.labels[split.test], split.predicted)
                | {"train_accuracy": split.train_accuracy, "seconds": split.seconds}
                for split in splits
            ],
            columns=[*SCORE_NAMES, "train_accuracy", "seconds"],
            dtype=float,
        )
        return {
            f"{name}{suffix}": value
            for name, values in runs.items()
            for suffix, value in (("", values.mean()), ("_sd", values.std()))
        }

    def save(self, folder: str | Path) -> None:
        """Write ``scores.csv`` and, with the printed table, ``table.md``."""
        table = self.scores.reset_index()
        write_csv(Path(folder, "scores.csv"), list(table.columns), table.itertuples(index=False))
        with atomic_path(Path(folder, "table.md")) as partial:
            partial.write_text(f"{self}\n", encoding="utf-8")

    def __repr__(self) -> str:
        source = find_table(self.experiment, self.dataset)[0]
        other = "" if source == self.dataset else ": other data"
        header = ["Model", "Accuracy", f"Published ({TITLES[source]}{other})"]
        rows = [[*header, "Precision", "Recall", "F1", "Training"]]
        for name, row in self.scores.iterrows():
            ours = "failed" if row.error else _percent(row.accuracy, row.accuracy_sd)
            theirs = _percent(row.published_accuracy, row.published_accuracy_sd)
            rest = map(_percent, row[["precision", "recall", "f1", "train_accuracy"]])
            rows.append([str(name), ours, theirs, *rest])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
        title = (
            f"{self.experiment}: {len(self.labels)} cells in {len(set(self.labels))} classes, "
            f"five {'grouped' if self.grouped else 'random'} 80/20 splits. "
            "Percent after the last epoch, as mean ± standard deviation."
        )
        notes = self.notes + [f"{name} failed: {why}" for name, why in self.failures.items()]
        return "\n".join([title, "", *lines, "", *(f"- {note}" for note in notes)])

    def _repr_markdown_(self) -> str:
        return repr(self)


def _percent(value: float, sd: float = math.nan) -> str:
    return " ± ".join(f"{100 * number:.2f}" for number in (value, sd) if not math.isnan(number))
