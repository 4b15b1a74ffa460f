"""Builders of neurons for tests, and copies that must give the same results."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from neuromorph_snn.morphology import Neuron, tree

SWC_CASES = Path(__file__).parent / "data" / "swc_cases"


def from_rows(*rows, name="cell"):
    """A neuron from SWC rows (id, type, x, y, z, radius, parent id)."""
    table = np.array(rows, float)
    row_of = {node: row for row, node in enumerate(table[:, 0])}
    parent = [row_of.get(node, -1) for node in table[:, 6]]
    return Neuron(table[:, 2:5], table[:, 5], table[:, 1], parent, name)


def y_neuron():
    """A soma, a stem of 10 um along y, and two branches of 5 and 13 um."""
    return from_rows(
        (1, 1, 0, 0, 0, 4, -1),
        (2, 3, 0, 10, 0, 1, 1),
        (3, 3, -3, 14, 0, 0.5, 2),
        (4, 3, 5, 22, 0, 0.5, 2),
    )


def random_neuron(
    seed=0, n_nodes=60, *, soma=True, pieces=1, forking=0.15, step=5.0, lattice=False, name=None
):
    """A random tree with an axon and both dendrites. On a lattice, many lengths tie exactly."""
    rng = np.random.default_rng(seed)
    rows = np.arange(n_nodes)
    parent = np.where(rng.random(n_nodes) < forking, rng.random(n_nodes) * rows, rows - 1)
    parent = parent.astype(np.int64)
    parent[0] = -1
    stems = np.unique(1 + np.arange(3) * (n_nodes - 1) // 3)
    parent[stems] = 0
    steps = rng.integers(-1, 2, (n_nodes, 3)) if lattice else rng.normal(size=(n_nodes, 3))
    steps[1] = [0, 1, 0]
    xyz = np.column_stack([tree.sum_down(parent, axis) for axis in steps.T]) * step
    stem_type = np.full(n_nodes, 3)
    stem_type[stems] = [3, 2, 4][: len(stems)]
    types = stem_type[tree.nearest_marked(parent, parent == 0)]
    radius = rng.uniform(0.2, 1.5, n_nodes).round(3)
    if soma:
        types[0], radius[0] = 1, 6.0
    inner = np.intersect1d(rows[2:], parent)
    parent[rng.permutation(inner)[: pieces - 1]] = -1
    return Neuron(xyz.round(3), radius, types, parent, name or f"random{seed}")


def chain(n_nodes):
    """A soma and one unbranched, winding dendrite."""
    turn = np.arange(n_nodes) / 50
    xyz = np.column_stack([50 * np.cos(turn), 50 * np.sin(turn), turn / 10])
    types = np.r_[1, np.full(n_nodes - 1, 3)]
    return Neuron(xyz, np.ones(n_nodes), types, np.arange(n_nodes) - 1, "chain")


def neurons(min_nodes=4, max_nodes=80, soma=None, max_pieces=3, lattice=None):
    """A hypothesis strategy for neurons that have cable. None leaves a setting to chance."""
    return st.builds(
        random_neuron,
        st.integers(0, 2**31),
        st.integers(min_nodes, max_nodes),
        soma=st.booleans() if soma is None else st.just(soma),
        pieces=st.integers(1, max_pieces),
        forking=st.sampled_from([0.0, 0.15, 0.5]),
        lattice=st.booleans() if lattice is None else st.just(lattice),
    )


def shuffled(neuron, seed=0):
    """The neuron built again from its rows in a random order."""
    order = np.random.default_rng(seed).permutation(neuron.n_nodes)
    return Neuron(*neuron.nodes.take(order), neuron.name)


def rerooted(neuron, seed=0):
    """The neuron built again as if each tree had been traced from a random node."""
    order = np.random.default_rng(seed).permutation(neuron.n_nodes)
    roots = order[np.unique(tree.number_trees(neuron.parent)[order], return_index=True)[1]]
    return Neuron(*neuron.nodes._replace(parent=tree.reroot(neuron.parent, roots)), neuron.name)


def shifted(neuron, offset=(1234.567, -89.1, 0.3)):
    """A copy at another position."""
    return Neuron(*neuron.nodes._replace(xyz=neuron.xyz + offset), neuron.name)


def rotation(seed=0):
    """A random rotation matrix."""
    matrix, triangle = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))
    matrix = matrix * np.sign(np.diag(triangle))  # without this, some directions are likelier
    return matrix * np.linalg.det(matrix)


def transformed(neuron, matrix):
    """A copy that is turned, mirrored or stretched by a 3 x 3 matrix."""
    return Neuron(*neuron.nodes._replace(xyz=neuron.xyz @ np.transpose(matrix)), neuron.name)


def subdivided(neuron):
    """A copy with a further node in the middle of each edge of cable."""
    xyz, radius, types, parent = neuron.nodes
    cut = np.flatnonzero((parent >= 0) & (types != 1))
    above = parent.copy()
    above[cut] = neuron.n_nodes + np.arange(len(cut))
    return Neuron(
        np.concatenate([xyz, (xyz[cut] + xyz[parent[cut]]) / 2]),
        np.r_[radius, radius[cut]],
        np.r_[types, types[cut]],
        np.r_[above, parent[cut]],
        neuron.name,
    )


def renumbered_swc(neuron, seed=0):
    """The neuron as SWC text with random ids, and rows in a random order."""
    rng = np.random.default_rng(seed)
    ids = np.append(1 + rng.permutation(10 * neuron.n_nodes)[: neuron.n_nodes], -1)
    return "".join(
        "{} {} {!r} {!r} {!r} {} {}\n".format(
            ids[row],
            neuron.type[row],
            *neuron.xyz[row].tolist(),
            neuron.radius[row],
            ids[neuron.parent[row]],
        )
        for row in rng.permutation(neuron.n_nodes)
    )


def write_classes(folder, per_class=6, classes=("small", "large"), n_nodes=40):
    """Write one folder of SWC files for each class; each class is half as large again."""
    for index, label in enumerate(classes):
        for cell in range(per_class):
            neuron = random_neuron(1000 * index + cell, n_nodes, step=5 * 1.5**index)
            neuron.write_swc(Path(folder, label, f"{label}{cell}.swc"))
    return Path(folder)


def assert_same(first, second, atol=0.0):
    """Two neurons, or two arbors, have the same rows in the same order."""
    np.testing.assert_array_equal(first.parent, second.parent)
    np.testing.assert_array_equal(first.type, second.type)
    np.testing.assert_allclose(first.xyz, second.xyz, rtol=0, atol=atol)
    np.testing.assert_allclose(first.radius, second.radius, rtol=0, atol=atol)
