"""Accuracy and calibration of chosen models on the eight shared tasks, with their own folds.

Example: python benchmarks/accuracy.py --models auto,spcnnet,spt,forest
"""

import click
import numpy as np
import pandas as pd
from shared_data import CONFIRMING, TUNING, load_task, print_table, task_splits
from trust import Probe

from neuromorph_snn.classifiers import describer_for
from neuromorph_snn.cli import options
from neuromorph_snn.evaluation import run_splits
from neuromorph_snn.evaluation.comparing import make_models


def calibration_error(confidence, right, bins=10):
    """The mean gap between confidence and accuracy, over equally wide bins of confidence."""
    bin_of = np.minimum(confidence * bins, bins - 1).astype(int)
    return np.abs(np.bincount(bin_of, confidence - right)).sum() / len(right)


def score(results, labels):
    if error := next((fold.error for fold in results if fold.error), None):
        raise click.ClickException(error)
    truth = np.concatenate([labels[fold.test] for fold in results])
    right = np.concatenate([fold.predicted for fold in results]) == truth
    scores = {"accuracy": 100 * right.mean()}
    if results[0].details:
        confidence = np.concatenate([fold.probabilities.max(axis=1) for fold in results])
        sets = [classes for fold in results for classes in fold.details["sets"]]
        scores["calibration error"] = 100 * calibration_error(confidence, right)
        scores["coverage"] = 100 * np.mean([t in s for t, s in zip(truth, sets, strict=True)])
        scores["set size"] = np.mean(list(map(len, sets)))
        for name in results[0].details["shares"]:
            scores[name] = 100 * np.concatenate([f.details["shares"][name] for f in results]).mean()
    return scores | {"seconds a fold": np.mean([fold.seconds for fold in results])}


@click.command(help=__doc__)
@options.models
@options.params
@options.seed
@options.jobs
@click.option("--tasks", default=",".join(TUNING + CONFIRMING), help="Names joined by commas.")
@click.option("--trust", "calibrate", is_flag=True, help="Also score calibration and flags.")
@click.option("--store", help="A folder for finished folds, from which a run resumes.")
def main(models, params, seed, jobs, tasks, calibrate, store):
    models = make_models(models or ["forest"], params, random_state=seed, calibrate=calibrate)
    scores = {name: {} for name in models}
    for task in tasks.split(","):
        describe = describer_for(models.values())
        cells = load_task(task, keep=describe, jobs=jobs)
        results = run_splits(
            models,
            cells.neurons,
            cells.labels,
            task_splits(cells),
            groups=cells.groups,
            jobs=jobs,
            store=store,
            inspect=Probe(task, describe) if calibrate else None,
            label=task,
        )
        for name in models:
            scores[name][task] = score(results[name], cells.labels)
    for name in models:
        table = pd.DataFrame(scores[name]).T
        means = {"tuning": TUNING, "confirming": CONFIRMING, "all": TUNING + CONFIRMING}
        for title, members in means.items():
            if set(members) <= set(table.index):
                table.loc[f"Mean, {title}"] = table.loc[members].mean()
        print_table([name, *table.columns], table.round(2).itertuples())
        print()


if __name__ == "__main__":
    main()
