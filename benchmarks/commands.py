"""Time and memory of the commands and of their Python calls, start-up included.

Usage: python benchmarks/commands.py start | jobs | models SIZE [MODEL...]
SIZE is bundled, shared or tenfold.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from shared_data import SHARED, best_time, collections, print_table

import neuromorph_snn as nms
from neuromorph_snn.classifiers.splitting import make_folds
from neuromorph_snn.morphology import tree


def run_command(*words, **environment):
    """Seconds, and the peak of the memory in GB of the command and its workers together."""
    start, peak = time.perf_counter(), 0
    call = [sys.executable, "-m", "neuromorph_snn.cli", *map(str, words)]
    process = psutil.Popen(
        call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.02 if time.perf_counter() - start < 2 else 0.2)
    assert process.returncode == 0, call
    return time.perf_counter() - start, peak / 1e9


def timed(*words, **environment):
    seconds, peak = run_command(*words, **environment)
    return f"{seconds:.2f}", f"{peak:.2f}"


def start_up(folder):
    cell, model, out = nms.example_path() / "swc" / "AVAL.swc", folder / "model", folder / "out.csv"
    empty = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    yield "`--help`", *timed("--help")
    yield "`demo`, first run", *timed("demo", "-o", folder / "first", **empty)
    yield "`demo`", *timed("demo", "-o", folder / "second", **empty)
    yield "`check`, one file, first run", *timed("check", cell, NUMBA_CACHE_DIR=str(folder / "k"))
    yield "`check`, one file", *timed("check", cell, **empty)
    yield "`train` (auto), bundled cells", *timed("train", nms.example_path(), "-o", model, **empty)
    yield "`predict` (auto), one cell", *timed("predict", model, cell, "-o", out, **empty)
    for count, forking in (5_000_000, 0.05), (1_000_000, 0):
        write_large_cell(folder / "large.swc", count, forking)
        name = f"`predict` (auto), a {'tree' if forking else 'chain'} of {count:,} nodes"
        yield name, *timed("predict", model, folder / "large.swc", "-o", out, **empty)


def write_large_cell(path, count, forking):
    rng, rows = np.random.default_rng(0), np.arange(count)
    forks = (rng.random(count) < forking) & (rows > 1)
    parent = np.where(forks, 1 + rng.random(count) * (rows - 1), rows - 1).astype(int)
    xyz = [tree.sum_down(parent, rng.normal(size=count)) for _ in range(3)]
    table = [rows + 1, np.where(rows, 3, 1), *xyz, rng.uniform(0.2, 1, count), parent + (rows > 0)]
    np.savetxt(path, np.column_stack(table), "%d %d %.3f %.3f %.3f %.3f %d")


def whole_jobs(folder):
    source, tasks, model = collections(), SHARED / "data" / "tasks", folder / "model"
    labels = pd.read_csv(source / "nmo_5class" / "labels.csv")
    held_out = make_folds(labels.label) == 0
    labels[~held_out].to_csv(folder / "train.csv", index=False)
    new = [source / "nmo_5class" / "swc" / name for name in labels.file[held_out]]
    for name in "spcnnet", "spt":
        words = "--labels", folder / "train.csv", "--model", name, "-o", model
        figures = timed("train", source / "nmo_5class", *words)
        run_command("predict", model, *new, "-o", folder / "out.csv")
        right = pd.read_csv(folder / "out.csv").predicted == labels.label[held_out].to_numpy()
        yield (
            f"`train --model {name}`, 4/5 of nmo_5class ({right.mean():.1%} of the rest right)",
            *figures,
        )
    bbp = source / "bbp_pyramidal", "--labels", tasks / "bbp_pyramidal.csv"
    yield "`train --model spt`, bbp_pyramidal", *timed("train", *bbp, "--model", "spt", "-o", model)
    allen = source / "allen_v1", "--labels", tasks / "allen_layer.csv"
    yield "`train` (auto), allen_layer", *timed("train", *allen, "-o", model)
    words = "--models", "lr,svm,knn,drnn,forest", "-o", folder / "report"
    yield f"`compare --models {words[1]}`, allen_layer", *timed("compare", *allen, *words)


def tenfold(folder):
    """Ten versions of each cell of nmo_5class, stretched a little so that none is a copy."""
    cells, rng = nms.load_collection(collections() / "nmo_5class"), np.random.default_rng(0)
    for number, (cell, label) in enumerate(
        10 * list(zip(cells.neurons, cells.labels, strict=True))
    ):
        (folder / label).mkdir(parents=True, exist_ok=True)
        changed = nms.Neuron(
            cell.xyz * rng.uniform(0.8, 1.2, 3), cell.radius, cell.type, cell.parent
        )
        changed.write_swc(folder / label / f"{number}.swc")
    return folder


def each_model(folder, size, *names):
    known = {"bundled": nms.example_path(), "shared": collections() / "nmo_5class"}
    path, out = known.get(size) or tenfold(folder / "cells"), folder / "out.csv"
    cells = nms.load_collection(path)

    def row(title, words, call):
        return title, *timed(*words), f"{best_time(call, 1):.2f}"

    yield row("`check`", ["check", path, "-o", out], lambda: nms.load_collection(path))
    table = nms.Morphometrics(kind="all").fit(cells.neurons[:2])
    words = ["features", path, "--kind", "all", "-o", out]
    yield row("`features --kind all`", words, lambda: table.transform(cells.neurons))
    for name in names or nms.MODEL_NAMES:
        model, file = nms.make_classifier(name, verbose=False), folder / name
        words = ["train", path, "--model", name, "-o", file]
        yield row(f"`train`, {name}", words, lambda model=model: model.fit(cells))
        words = ["predict", file, path, "-o", out]
        yield row(f"`predict`, {name}", words, lambda model=model: model.assess(cells))


if __name__ == "__main__":
    choice, *rest = sys.argv[1:] or ["start"]
    rows = {"start": start_up, "jobs": whole_jobs, "models": each_model}[choice]
    header = ["Command", "Seconds", "Peak GB"] + ["Python call, seconds"] * (choice == "models")
    with tempfile.TemporaryDirectory() as scratch:
        print_table(header, rows(Path(scratch), *rest))
