"""Two further tests: TreeMoCo's split of the Allen cells, and a class that training never saw.

Usage: python benchmarks/held_out.py [treemoco|unseen]
"""

import sys

import numpy as np
import pandas as pd
from shared_data import CONFIRMING, TUNING, collections, load_task, print_table, task_splits

from neuromorph_snn import make_classifier
from neuromorph_snn.evaluation import run_splits


def treemoco():
    model = make_classifier("auto", parts="dendrites")
    cells = load_task("allen_layer", keep=model.describer())
    sides = pd.read_csv(collections() / "allen_v1" / "labels.csv", index_col="file").act4_split
    sides = sides[[name.removeprefix("swc/") for name in cells.names]].to_numpy()
    splits = [
        (np.flatnonzero(sides == "train"), np.flatnonzero(sides == "test")),
        *task_splits(cells),
    ]
    results = run_splits({"auto": model}, cells.neurons, cells.labels, splits, groups=cells.groups)
    right = [fold.predicted == cells.labels[fold.test] for fold in results["auto"]]
    rows = [("TreeMoCo's", right[0]), ("Five folds by donor", np.concatenate(right[1:]))]
    print_table(
        ["Split", "Test cells", "Accuracy"],
        ((name, len(hits), f"{100 * hits.mean():.1f}") for name, hits in rows),
    )


def unseen():
    """All models flag by the same distance, so the quickest stands for them."""

    def rows():
        for task in (TUNING + CONFIRMING)[1:]:
            model = make_classifier("lr", calibrate=False, verbose=False)
            cells, flagged = load_task(task, keep=model.describer()), []
            for label in np.unique(cells.labels):
                model.fit(cells.subset(cells.labels != label))
                flagged.append(model.assess(cells.subset(cells.labels == label)).novel.mean())
            yield task, f"{100 * np.mean(flagged):.0f}"

    print_table(["Task", "Flagged, mean over the classes"], rows())


if __name__ == "__main__":
    for name in sys.argv[1:] or ["treemoco", "unseen"]:
        {"treemoco": treemoco, "unseen": unseen}[name]()
