"""Where the benchmarks find third-party data, and how they time and print."""

import os
import subprocess
import time
from functools import cache
from pathlib import Path

SHARED = Path(os.environ.get("NEUROMORPH_SHARED", Path(__file__).resolve().parents[2] / "shared"))

#: Defaults are chosen on the first four tasks. The others only confirm them.
TUNING = ["celegans_random", "celegans", "bbp_pyramidal", "rat_s1"]
CONFIRMING = ["allen_layer", "allen_cre", "fly_medulla", "eyewire_rgc"]


@cache
def collections() -> Path:
    """The folder that holds each collection as NAME/swc and NAME/labels.csv."""
    return Path(subprocess.check_output(["bash", SHARED / "data" / "unpack"], text=True).strip())


def load_task(task: str, **options):
    """The cells of a task, with its labels, groups and folds."""
    import csv

    from neuromorph_snn import load_collection

    tasks = SHARED / "data" / "tasks"
    rows = csv.DictReader((tasks / "index.csv").read_text().splitlines())
    folder = next(row["collection"] for row in rows if row["task"] == task)
    return load_collection(collections() / folder, tasks / f"{task}.csv", **options)


def task_splits(cells) -> list:
    """The training rows and test rows of each of a task's five folds."""
    return [((cells.folds != k).nonzero()[0], (cells.folds == k).nonzero()[0]) for k in range(5)]


def best_time(function, runs=3) -> float:
    """Seconds that the fastest of several calls takes."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(header, rows) -> None:
    """Print a Markdown table, a row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
