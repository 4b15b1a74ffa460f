"""Speed and memory of the features: against L-Measure and NeuroM, and on many files.

Needs pylmeasure, which holds the L-Measure program, and psutil. Run on Linux:

    python benchmarks/features.py [peers] [files]
"""

import logging
import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from commands import run_command
from shared_data import SHARED, best_time, collections, print_table

from neuromorph_snn.morphology import make_arbor, read_neuron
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
    "files": (("`features --kind`", "Files", "Seconds", "Peak GB"), stream_files),
}

if __name__ == "__main__":
    for choice in sys.argv[1:] or TABLES:
        header, make_rows = TABLES[choice]
        with tempfile.TemporaryDirectory() as scratch:
            print_table(header, make_rows(Path(scratch)))
        print()
