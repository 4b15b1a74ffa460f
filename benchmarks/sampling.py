"""Farthest point sampling beside fpsample's exact methods, on one core."""

from functools import partial

import fpsample
import numpy as np
from shared_data import best_time, collections, print_table

from neuromorph_snn import read_neuron
from neuromorph_snn.representations.sampling import farthest_points

PEERS = {
    "plain": fpsample.fps_sampling,
    "kd-tree": fpsample.bucket_fps_kdtree_sampling,
    **{f"kd-line {h}": partial(fpsample.bucket_fps_kdline_sampling, h=h) for h in (3, 5, 7)},
}


def seconds(sample, clouds, count):
    return best_time(lambda: [sample(cloud, count) for cloud in clouds]) / len(clouds)


def rows():
    for name, count in [
        ("celegans", 20),
        ("nmo_5class", 250),
        ("bbp_pyramidal", 250),
        ("allen_v1", 1024),
    ]:
        files = sorted((collections() / name / "swc").iterdir())[::10]
        clouds = [xyz for file in files if len(xyz := read_neuron(file).xyz) > max(count, 128)]
        single = [cloud.astype(np.float32) for cloud in clouds]
        ours = seconds(farthest_points, clouds, count)
        peer, best = min((seconds(sample, single, count), key) for key, sample in PEERS.items())
        nodes = int(np.median([len(cloud) for cloud in clouds]))
        yield (
            name,
            nodes,
            count,
            f"{ours * 1e3:.3f}",
            f"{peer * 1e3:.3f} ({best})",
            f"{peer / ours:.1f}",
        )


if __name__ == "__main__":
    print_table(["Cells", "Median nodes", "Points", "Ours, ms", "fpsample, ms", "Ratio"], rows())
