"""SPT's time and memory against the SPCNNet yardstick, and Q-SDE against direct encoding.

usage: python benchmarks/spt_speed.py

In brackets is the yardstick's figure as a multiple of the row's.
"""

import sys

from network_timing import HEADER, YARDSTICK, figure_row, in_process, print_figures
from shared_data import print_table

SMALL = {
    "in_channels": 16,
    "n_points": 256,
    "points_per_step": 128,
    "time_steps": 2,
    "widths": (32, 64, 128),
    "attention_width": 32,
    "n_neighbours": 8,
    "real_offsets": True,
}
# For each size: the shape of a batch, and the settings that differ from the paper's.
SIZES = {"paper": ((4, 1024, 6), {}), "small": ((32, 256, 16), SMALL)}


def ours(size, encoding, path):
    import torch

    from neuromorph_snn.networks import SpikingPointTransformer

    shape, settings = SIZES[size]
    torch.manual_seed(0)
    network = SpikingPointTransformer(encoding=encoding, fast=path == "fast", **settings)
    clouds = torch.randn(shape)
    clouds[..., :3] /= clouds[..., :3].norm(dim=2, keepdim=True)
    print_figures(network, clouds, torch.randint(40, shape[:1]))


def rows():
    in_process(__file__, "small", "q-sde", "fast")  # compiling takes memory of its own
    yardstick = in_process(YARDSTICK, 32, 250, 100)
    yield "SPCNNet yardstick", "", "snnTorch", *figure_row(yardstick)
    for encoding in "q-sde", "direct":
        figures = in_process(__file__, "paper", encoding, "fast")
        yield "SPT, the paper's, batch 4", encoding, "fast", *figure_row(figures, yardstick)
    for encoding, path in ("q-sde", "fast"), ("direct", "fast"), ("q-sde", "portable"):
        figures = in_process(__file__, "small", encoding, path)
        yield "SPT, small, batch 32", encoding, path, *figure_row(figures)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        ours(*sys.argv[1:])
    else:
        print_table(["Network", "Encoding", "Path", *HEADER], rows())
