"""Reading SWC on one core, beside navis and NeuroM; and the largest neurons.

python benchmarks/reading.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import morphio
import navis
import neurom
import numpy as np
from shared_data import best_time, collections, print_table
from threadpoolctl import threadpool_limits

from neuromorph_snn import example_path, read_neuron

FILES_OF_EACH = 60
LARGE = """
import sys, time
from neuromorph_snn.morphology import make_arbor, read_neuron
make_arbor(read_neuron(sys.argv[2]))
start = time.perf_counter()
make_arbor(read_neuron(sys.argv[1]))
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
READERS = {
    "ours": read_neuron,
    "navis": navis.read_swc,
    "NeuroM": neurom.load_morphology,
}


def neurom_reads(file):
    try:
        neurom.load_morphology(file)
    except (morphio.MorphioError, neurom.exceptions.NeuroMError):
        return False
    return True


def time_collection(folder):
    """Millions of nodes a second for each reader, on files that all three accept."""
    files = sorted((folder / "swc").iterdir())
    files = list(filter(neurom_reads, files[:: len(files) // FILES_OF_EACH][:FILES_OF_EACH]))
    nodes = sum(read_neuron(file).n_nodes for file in files)
    if not files:
        return [folder.name, 0, *["-"] * 5]
    rates = [
        nodes / best_time(lambda read=read: [read(file) for file in files]) / 1e6
        for read in READERS.values()
    ]
    figures = [f"{rate:.2f}" for rate in rates]
    return [
        folder.name,
        len(files),
        nodes // len(files),
        *figures,
        f"{rates[0] / max(rates[1:]):.1f}x",
    ]


def write_large(path, count, shape):
    rng = np.random.default_rng(0)
    rows = np.arange(count)
    parent = {
        "tree": np.where(rng.random(count) < 0.02, rng.random(count) * rows, rows - 1),
        "chain": rows - 1,
        "star": np.zeros(count),
        "fragments": np.where(rows % 10 == 0, -1, rows - 1),
    }[shape].astype(int)
    parent[0] = -1
    xyz = rng.normal(size=(count, 3)).cumsum(axis=0)
    columns = [rows + 1, np.where(rows, 3, 1), *xyz.T, np.where(parent < 0, -1, parent + 1)]
    with path.open("w") as stream:
        lines = zip(*(column.tolist() for column in columns), strict=True)
        stream.writelines("%d %d %.3f %.3f %.3f 0.5 %d\n" % line for line in lines)  # noqa: UP031


def time_large(count, shape):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.swc")
        write_large(path, count, shape)
        command = [sys.executable, "-c", LARGE, path, example_path() / "swc" / "AVAL.swc"]
        seconds, kilobytes = map(float, subprocess.check_output(command).split())
    return [f"{shape}, {count:,} nodes", f"{seconds:.2f}", f"{kilobytes / 1024:.0f}"]


def main():
    threadpool_limits(1)
    morphio.set_maximum_warnings(0)
    navis.set_loggers("ERROR")
    print("Millions of nodes a second, on one core\n")
    folders = sorted(folder for folder in collections().iterdir() if folder.is_dir())
    header = ["Collection", "Files", "Nodes a file", *READERS, "Ours over the faster"]
    print_table(header, map(time_collection, folders))
    print()
    cases = [(5_000_000, "tree"), *((1_000_000, shape) for shape in ("chain", "star", "fragments"))]
    print_table(["File to Arbor", "Seconds", "Peak MB"], (time_large(*case) for case in cases))
    command = [sys.executable, "-m", "neuromorph_snn.cli", "check", example_path() / "swc/AVAL.swc"]
    seconds = best_time(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"\n`check` on one file: {seconds:.2f} s")


if __name__ == "__main__":
    main()
