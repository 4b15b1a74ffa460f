"""What `accuracy.py --trust` asks of each fitted model besides its predictions."""

from functools import cache

import numpy as np
from shared_data import load_task

from neuromorph_snn import Neuron
from neuromorph_snn.morphology import tree

SPECIES = {
    "celegans": "worm",
    "allen_layer": "mouse",
    "bbp_pyramidal": "rat",
    "rat_s1": "rat",
    "fly_medulla": "fly",
    "eyewire_rgc": "mouse",
}
SAME_CELLS = {"celegans_random": "celegans", "allen_cre": "allen_layer"}
STRANGERS_IN_FOLD = 10  # from each collection


def upside_down(neuron):
    return Neuron(neuron.xyz * [-1, -1, 1], neuron.radius, neuron.type, neuron.parent)


def half_spacing(neuron):
    """A further node in the middle of every edge that does not touch the soma."""
    rows = np.flatnonzero(
        (neuron.parent >= 0) & (neuron.type != 1) & (neuron.type[neuron.parent] != 1)
    )
    above, parent = neuron.parent[rows], neuron.parent.copy()
    parent[rows] = len(parent) + np.arange(len(rows))
    xyz, radius = (
        np.concatenate([v, (v[rows] + v[above]) / 2]) for v in (neuron.xyz, neuron.radius)
    )
    return Neuron(xyz, radius, np.append(neuron.type, neuron.type[rows]), np.append(parent, above))


def double_spacing(neuron):
    """Without every second node, but with all roots, forks, tips and soma nodes."""
    depth = tree.sum_down(neuron.parent, np.ones(neuron.n_nodes))
    kept = (depth % 2 == 1) | (tree.count_children(neuron.parent) != 1) | (neuron.type == 1)
    parent = np.where(
        neuron.parent < 0, -1, tree.nearest_marked(neuron.parent, kept)[neuron.parent]
    )
    rows = np.flatnonzero(kept)
    return Neuron(
        neuron.xyz[rows], neuron.radius[rows], neuron.type[rows], tree.renumber(parent, rows)
    )


@cache
def sample(task, describe):
    neurons = load_task(task).neurons
    rows = np.random.default_rng(0).permutation(len(neurons))[: 5 * STRANGERS_IN_FOLD]
    return [describe(neurons[row]) for row in rows]


class Probe:
    """Changed copies of a task's cells, and cells of other species, to show to a fitted model."""

    def __init__(self, task, describe):
        changes = upside_down, half_spacing, double_spacing
        cells = load_task(task, keep=lambda neuron: [describe(f(neuron)) for f in changes])
        self.copies = dict(zip(cells.names, cells.neurons, strict=True))
        own = SPECIES[SAME_CELLS.get(task, task)]
        self.strangers = {
            other: sample(other, describe) for other in SPECIES if SPECIES[other] != own
        }
        self.__name__ = "trust"

    def __call__(self, model, cells, fold):
        table = model.assess(cells)
        turned, finer, coarser = zip(*(self.copies[cell.name] for cell in cells), strict=True)
        turned = model.assess(turned)
        shares = {
            "flagged": table.novel,
            "upside down: same or flagged": (turned.predicted == table.predicted) | turned.novel,
            "changed at half spacing": model.predict(finer) != table.predicted,
            "changed at double spacing": model.predict(coarser) != table.predicted,
        }
        strangers = {name: model.assess(own[fold::5]).novel for name, own in self.strangers.items()}
        shares["other species flagged"] = np.concatenate(list(strangers.values()))
        return {
            "sets": table.class_set.tolist(),
            "shares": {name: np.asarray(values) for name, values in shares.items()},
        }
