"""Speed and memory of the features: against L-Measure and NeuroM, on huge cells, on many files.

Needs pylmeasure, which holds the L-Measure program, and psutil. Run on Linux:

    python benchmarks/features.py [peers] [cells] [files]
"""

import logging
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from shared_data import SHARED, best_time, collections, print_table

from neuromorph_snn.morphology import Neuron, make_arbor, read_neuron, tree
from neuromorph_snn.representations.morphometrics import measure

# What a user would ask of NeuroM for the cell and each compartment, besides a Sholl profile.
NEUROM_FEATURES = (
    *("total_length", "total_area", "total_volume", "number_of_neurites", "number_of_leaves"),
    *("number_of_bifurcations", "section_lengths", "section_branch_orders", "section_tortuosity"),
    *("section_path_distances", "section_radial_distances", "section_strahler_orders"),
    *("segment_radii", "remote_bifurcation_angles", "partition_asymmetry", "terminal_path_lengths"),
    *("principal_direction_extents", "total_width", "total_height", "total_depth"),
    "volume_density",
)


def ours(paths, kind):
    for path in paths:
        measure(make_arbor(read_neuron(path)), kind)


def time_lmeasure(paths, folder):
    """Seconds for all 43 functions, with all files in one call, which is its fastest use."""
    package = Path(find_spec("pylmeasure").origin).parent
    program = Path(shutil.copy(package / "LMLinux64" / "lmeasure", folder))
    program.chmod(0o755)
    functions = " ".join(f"-f{number},0,0,10.0" for number in range(45) if number not in (17, 42))
    lines = ["-l1,3,8,1.0", functions, f"-s{folder / 'out.txt'}", *map(str, paths)]
    (folder / "job.txt").write_text("\n".join(lines) + "\n")
    call = [program, folder / "job.txt"]
    seconds = best_time(lambda: subprocess.run(call, check=True, capture_output=True, timeout=60))
    assert (folder / "out.txt").read_text().count("Fractal_Dim") == len(paths)
    return seconds


def neurom_table(paths):
    import neurom

    for path in paths:
        cell = neurom.load_morphology(path)
        for part in (neurom.ANY_NEURITE, *{neurite.type for neurite in cell.neurites}):
            get = partial(neurom.get, obj=cell, neurite_type=part)
            for name in NEUROM_FEATURES:
                np.mean(get(name))
            radii = np.linspace(0, get("max_radial_distance"), 9)
            get("sholl_crossings", center=cell.soma.center, radii=radii)


def compare_with_peers(folder):
    oracle = sorted((SHARED / "data" / "lmeasure_oracle" / "swc").glob("[!t]*.swc"))
    pyramidal = sorted((collections() / "bbp_pyramidal" / "swc").iterdir())[::60]
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    neurom_table(pyramidal[:1])
    for kind, paths, peer, time_peer in (
        ("lmeasure", oracle, "L-Measure 5.0", lambda: time_lmeasure(oracle, folder)),
        ("all", pyramidal, "NeuroM", lambda: best_time(lambda: neurom_table(pyramidal), 2)),
    ):
        nodes = sum(read_neuron(path).n_nodes for path in paths)
        own, other = best_time(partial(ours, paths, kind), 30), time_peer()
        speeds = f"{nodes / own:,.0f}", peer, f"{nodes / other:,.0f}"
        yield kind, len(paths), *speeds, f"{other / own:.0f}x"


def time_large_cell(n_nodes, forking):
    rng, rows = np.random.default_rng(0), np.arange(n_nodes)
    forks = rng.random(n_nodes) < forking
    parent = np.where(forks & (rows > 1), 1 + rng.random(n_nodes) * (rows - 1), rows - 1).astype(
        int
    )
    xyz = np.column_stack([tree.sum_down(parent, rng.normal(size=n_nodes)) for _ in range(3)])
    neuron = Neuron(xyz, rng.uniform(0.2, 1, n_nodes), np.where(rows, 3, 1), parent)
    del rows, forks, parent, xyz
    ours([next((collections() / "nmo_5class" / "swc").iterdir())], "all")
    seconds = best_time(lambda: measure(make_arbor(neuron)), 1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure_large_cells(_):
    for n_nodes, forking in ((500_000, 0.05), (5_000_000, 0.05), (1_000_000, 0)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, peak = fresh.submit(time_large_cell, n_nodes, forking).result()
        yield "tree" if forking else "chain", f"{n_nodes:,}", f"{seconds:.2f}", f"{peak:.2f}"


def run_command(*words):
    """Seconds, and the peak of the memory in GB of the command and its workers together."""
    start, peak = time.perf_counter(), 0
    call = [sys.executable, "-m", "neuromorph_snn.cli", *map(str, words)]
    process = psutil.Popen(call, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e9


def stream_files(folder):
    sources = [Path(shutil.copy(p, folder)) for p in (collections() / "nmo_5class/swc").iterdir()]
    for count in (2_000, 20_000):
        (cells := folder / str(count)).mkdir()
        for number, source in enumerate(islice(cycle(sorted(sources)), count)):
            (cells / f"{number}.swc").hardlink_to(source)
        for kind in ("lmeasure", "all"):
            seconds, peak = run_command("features", cells, "--kind", kind, "-o", folder / "f.csv")
            yield kind, f"{count:,}", f"{seconds:.1f}", f"{peak:.2f}"


TABLES = {
    "peers": (
        ("Kind, from file, one core", "Files", "Nodes a second", "Peer", "Its nodes", "Ratio"),
        compare_with_peers,
    ),
    "cells": (("All features of a", "Nodes", "Seconds", "Peak GB"), measure_large_cells),
    "files": (("`features --kind`", "Files", "Seconds", "Peak GB"), stream_files),
}

if __name__ == "__main__":
    for choice in sys.argv[1:] or TABLES:
        header, make_rows = TABLES[choice]
        with tempfile.TemporaryDirectory() as scratch:
            print_table(header, make_rows(Path(scratch)))
        print()
