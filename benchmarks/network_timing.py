"""Timing a network's steps in a process of its own, so that its peak memory is its own too."""

import json
import resource
import subprocess
import sys

from shared_data import SHARED, best_time

YARDSTICK = SHARED / "peers" / "spcnnet_snntorch.py"
HEADER = ["Training step (s)", "Inference step (s)", "Peak memory (GB)"]


def in_process(script, *arguments) -> list[float]:
    """Run a script that prints one JSON line of figures, and return them."""
    output = subprocess.check_output([sys.executable, script, *map(str, arguments)], text=True)
    return list(json.loads(output.splitlines()[-1]).values())


def train_step(network, optimiser, clouds, labels) -> None:
    from torch.nn.functional import cross_entropy

    optimiser.zero_grad()
    cross_entropy(network(clouds), labels).backward()
    optimiser.step()


def print_figures(network, clouds, labels, runs=3) -> None:
    """Print what the yardstick prints, measured as it does, with `runs` training steps."""
    import torch

    optimiser = torch.optim.Adam(network.parameters())
    training = best_time(lambda: train_step(network, optimiser, clouds, labels), runs)
    network.eval()
    with torch.no_grad():
        inference = best_time(lambda: network(clouds), 2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(json.dumps({"train_s": training, "infer_s": inference, "peak_gb": peak}))


def figure_row(figures, yardstick=None) -> list[str]:
    """The three figures, each with the yardstick's as a multiple of it."""
    if yardstick is None:
        return [f"{figure:.3g}" for figure in figures]
    return [f"{own:.3g} ({peer / own:.1f}x)" for own, peer in zip(figures, yardstick, strict=True)]
