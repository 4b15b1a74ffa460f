"""Where the benchmarks find third-party data, and how they time and print."""

import os
import subprocess
import time
from functools import cache
from pathlib import Path

SHARED = Path(os.environ.get("NEUROMORPH_SHARED", Path(__file__).resolve().parents[2] / "shared"))


@cache
def collections() -> Path:
    """The folder that holds each collection as NAME/swc and NAME/labels.csv."""
    return Path(subprocess.check_output(["bash", SHARED / "data" / "unpack"], text=True).strip())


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
