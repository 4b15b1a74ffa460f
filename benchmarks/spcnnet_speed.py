"""SPCNNet's time and memory at batch 32, against snnTorch and SpikingJelly.

usage: python benchmarks/spcnnet_speed.py [--all]

In brackets is the snnTorch yardstick's figure as a multiple of the row's. Only this package's cost
depends on the weights and the cells, so only it is also timed after training on real cells.
The SpikingJelly rows need ``pip install --no-deps spikingjelly loguru``. At 250 points and 100
steps it takes minutes and 16 GB, so that row comes only with --all.
"""

import runpy
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from network_timing import HEADER, YARDSTICK, figure_row, in_process, print_figures, train_step
from shared_data import collections, print_table

BATCH, CLASSES, TRAINING_STEPS = 32, 5, 60


def train(points, steps, path):
    """Train on every third cell of nmo_5class, and save the weights with one batch."""
    import numpy as np
    import torch

    from neuromorph_snn import load_collection
    from neuromorph_snn.morphology import make_arbor
    from neuromorph_snn.networks import SPCNNet
    from neuromorph_snn.representations.clouds import fps_cloud, unit_ball

    folder = collections() / "nmo_5class"
    cells = load_collection(folder / "swc", folder / "labels.csv")
    xyz = [fps_cloud(make_arbor(neuron), points) for neuron in cells.neurons[::3]]
    clouds = torch.tensor(unit_ball(np.array(xyz)), dtype=torch.float32)
    labels = torch.tensor(np.unique(cells.labels[::3], return_inverse=True)[1])
    torch.manual_seed(0)
    network = SPCNNet(CLASSES, 3, steps)
    optimiser = torch.optim.Adam(network.parameters())
    for _ in range(TRAINING_STEPS):
        batch = torch.randperm(len(labels))[:BATCH]
        train_step(network, optimiser, clouds[batch], labels[batch])
    torch.save((network.state_dict(), clouds[batch], labels[batch]), path)
    with torch.no_grad():
        accuracy = (network.eval()(clouds).argmax(1) == labels).float().mean()
    print(f'{{"accuracy": {accuracy}}}')


def random_batch(points):
    import torch

    torch.manual_seed(0)
    return 0.4 * torch.randn(BATCH, points, 3), torch.randint(CLASSES, (BATCH,))


def ours(points, steps, path=None):
    import torch

    from neuromorph_snn.networks import SPCNNet

    batch = random_batch(points)
    network = SPCNNet(CLASSES, 3, steps)
    if path:
        weights, *batch = torch.load(path)
        network.load_state_dict(weights)
    print_figures(network, *batch)


def jelly(points, steps):
    """The yardstick's layers, with SpikingJelly's neurons and all steps in one call."""
    from spikingjelly.activation_based import functional, neuron, surrogate

    class MultiStep(runpy.run_path(YARDSTICK)["SPCNNet"]):
        def forward(self, cloud):
            functional.reset_net(self)
            fire, over_time = self.lif, functional.seq_to_ann_forward
            current = self.points[0](self.align(cloud))
            x = fire[0](current.expand(steps, *current.shape))
            x = fire[1](over_time(x, self.points[1]))
            x = over_time(x, self.points[2]).max(3).values
            x = fire[2](over_time(x, self.head[0]))
            x = fire[3](over_time(x, self.head[1]))
            return self.scores(x).mean(0)

    network = MultiStep(CLASSES, steps)
    for i in range(len(network.lif)):
        network.lif[i] = neuron.LIFNode(
            tau=2.0,
            decay_input=False,
            v_threshold=0.5,
            surrogate_function=surrogate.ATan(),
            detach_reset=True,
            step_mode="m",
        )
    clouds, labels = random_batch(points)
    print_figures(network, clouds.mT.contiguous(), labels, runs=2)


def rows(weights):
    accuracy = in_process(__file__, "train", 250, 100, weights)[0]
    for size in (250, 100), (20, 100), (250, 4):
        yardstick = in_process(YARDSTICK, BATCH, *size)
        yield *size, "snnTorch", *figure_row(yardstick)
        paths = {"neuromorph-snn": ("ours", *size)}
        if size == (250, 100):
            paths[f"neuromorph-snn, trained to {accuracy:.0%}"] = "ours", *size, weights
        if find_spec("spikingjelly") and (size != (250, 100) or "--all" in sys.argv):
            paths["SpikingJelly, multi-step"] = "jelly", *size
        for name, arguments in paths.items():
            yield *size, name, *figure_row(in_process(__file__, *arguments), yardstick)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        job = {"train": train, "ours": ours, "jelly": jelly}[sys.argv[1]]
        job(int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(["Points", "Steps", "Path", *HEADER], rows(Path(scratch) / "trained.pt"))
