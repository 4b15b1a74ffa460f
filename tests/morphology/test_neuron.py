import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
import trees
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import SWC_CASES, assert_same, from_rows, neurons, y_neuron

from neuromorph_snn import InputError, Neuron, read_neuron
from neuromorph_snn.morphology import APICAL, AXON, BASAL, SOMA, make_arbor, tree

seeds = st.integers(0, 999)


def case(name):
    return read_neuron(SWC_CASES / f"{name}.swc")


def with_rows(neuron, *rows):
    """The neuron and further SWC rows, whose ids start at 101."""
    table = np.column_stack(
        [np.arange(neuron.n_nodes), neuron.type, neuron.xyz, neuron.radius, neuron.parent]
    )
    return from_rows(*table, *rows)


def test_hand_worked_arbor():
    arbor = make_arbor(trees.shifted(y_neuron(), (1, 2, 3)))
    assert arbor.centre.tolist() == [1, 2, 3]
    assert arbor.xyz.tolist() == [[0, 0, 0], [0, 10, 0], [5, 22, 0], [-3, 14, 0]]
    assert arbor.length.tolist() == [0, 10, 13, 5]
    assert arbor.compartment.tolist() == [SOMA, BASAL, BASAL, BASAL]
    assert arbor.n_children.tolist() == [1, 2, 0, 0]
    assert arbor.path_distance.tolist() == [0, 10, 23, 15]
    assert arbor.branch_order.tolist() == [0, 0, 1, 1]
    assert arbor.subtree_length.tolist() == [28, 28, 13, 5]
    assert arbor.subtree_tips.tolist() == [2, 2, 1, 1]


@given(neurons())
def test_subtrees_are_contiguous(neuron):
    rows = np.arange(neuron.n_nodes)
    assert (neuron.parent < rows).all()
    size = tree.sum_up(neuron.parent, np.ones(neuron.n_nodes))
    np.testing.assert_array_equal(tree.max_up(neuron.parent, rows), rows + size - 1)


@settings(max_examples=150)
@given(neurons(), seeds)
def test_row_order_root_and_position_do_not_matter(neuron, seed):
    offset = np.random.default_rng(seed).normal(size=3) * 1e3
    copy = trees.shifted(trees.rerooted(trees.shuffled(neuron, seed), seed), offset)
    assert_same(make_arbor(copy), make_arbor(neuron))


@given(neurons(min_nodes=10, lattice=False), seeds, st.sampled_from([1, -1]))
def test_turning_and_mirroring_keep_the_order(neuron, seed, mirror):
    matrix = trees.rotation(seed) * mirror
    turned = trees.transformed(neuron, matrix)
    np.testing.assert_array_equal(turned.parent, neuron.parent)
    np.testing.assert_allclose(turned.xyz @ matrix, neuron.xyz, atol=1e-9)


@given(neurons(min_nodes=10, soma=False, lattice=False))
def test_roots_stay_when_the_cable_is_resampled(neuron):
    finer = trees.subdivided(neuron)
    np.testing.assert_array_equal(finer.xyz[finer.parent < 0], neuron.xyz[neuron.parent < 0])


@pytest.mark.parametrize("name", ["three_point_soma", "stacked_soma", "contour_soma", "two_somata"])
def test_any_node_of_the_soma_may_be_the_files_root(name):
    neuron = case(name)
    for seed in range(20):
        assert_same(trees.rerooted(neuron, seed), neuron)
    arbor = make_arbor(neuron)
    assert arbor.centre[:2] == pytest.approx([12.5, -7.25], abs=1e-3)
    assert not arbor.length[arbor.compartment == SOMA].any()


def test_without_a_soma_the_centre_is_the_centroid_of_the_cable():
    line = from_rows((1, 3, 0, 0, 0, 1, -1), (2, 3, 1, 0, 0, 1, 1), (3, 3, 10, 0, 0, 1, 2))
    assert make_arbor(line).centre.tolist() == [5, 0, 0]
    assert make_arbor(line).path_distance.min() == 5


@pytest.mark.parametrize(
    ("name", "note"), [("outline_annotation", "1 outline"), ("two_somata", "second cell")]
)
def test_outlines_and_second_cells_are_reported_and_not_measured(name, note):
    arbor = make_arbor(case(name))
    assert_same(arbor, make_arbor(case("clean")))
    assert note in " ".join(arbor.notes)


def test_detached_pieces_are_kept_and_start_near_the_soma():
    arbor = make_arbor(trees.rerooted(case("detached_neurites")))
    assert arbor.length.sum() == pytest.approx(468.499, abs=1e-3)
    assert arbor.path_distance.max() == pytest.approx(make_arbor(case("clean")).path_distance.max())
    assert "3 detached pieces" in arbor.notes[-1]


@pytest.mark.parametrize(("height", "root"), [(-6, [0, -6, 0]), (-30, [-80, -30, 0])])
def test_a_piece_starts_in_its_middle_only_at_the_soma(height, root):
    rows = [(101 + n, 3, x, height, 0, 1, 100 + n) for n, x in enumerate([90, 0, -80])]
    neuron = with_rows(y_neuron(), *rows)
    assert neuron.xyz[neuron.parent < 0][1].tolist() == root


def test_a_piece_goes_with_the_nearer_cell():
    near_second = (101, 2, 220, 0, 0, 1, -1), (102, 2, 230, 0, 0, 1, 101)
    near_first = (103, 2, 20, 0, 0, 1, -1), (104, 2, 27, 0, 0, 1, 103)
    arbor = make_arbor(with_rows(case("two_somata"), *near_second, *near_first))
    assert arbor.length.sum() == pytest.approx(508.875 + 7, abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "cable", "n_soma"),
    [
        (
            [(101, 1, 50, 0, 0, 0.5, -1), (102, 2, 150, 0, 0, 0.5, 101)],
            128,
            1,
        ),  # root typed as soma
        ([(101, 1, 0, 0, 0, 4, -1), (102, 2, 0, -7, 0, 1, 101)], 35, 2),  # the soma repeated
        ([(101, 1, 5, 29, 0, 0.5, 2)], 35, 1),  # a tip typed as soma
        ([(101, 7, 0, -5, 0, 1, -1), (102, 7, 0, -12, 0, 1, 101)], 35, 1),  # a custom neurite
        ([(101, 0, 50, 0, 0, 1, -1), (102, 0, 57, 0, 0, 1, 101)], 35, 1),  # an untyped piece
        ([(101, 3, 900, 0, 0, 1, -1)], 28, 1),  # a stray point
    ],
)
def test_pieces_that_look_like_something_else(rows, cable, n_soma):
    arbor = make_arbor(with_rows(y_neuron(), *rows))
    assert arbor.length.sum() == cable
    assert np.count_nonzero(arbor.compartment == SOMA) == n_soma
    assert arbor.centre.tolist() == [0, 0, 0]
    assert arbor.xyz.max() < 900


def test_a_tree_typed_as_soma_throughout_is_cable():
    clean = case("clean")
    arbor = make_arbor(Neuron(clean.xyz, clean.radius, np.ones(40), clean.parent))
    assert arbor.length.sum() == pytest.approx(508.875, abs=1e-3)


def test_custom_types_continue_their_compartment():
    arbor = make_arbor(case("custom_types"))
    assert set(arbor.compartment[arbor.type == 7]) == {APICAL}
    assert set(make_arbor(case("all_type_zero")).compartment) == {BASAL}


@pytest.mark.parametrize(("name", "count"), [("zero", 40), ("negative", 13), ("na", 40)])
def test_unmeasured_radii_are_nan(name, count):
    assert np.isnan(case(f"radius_{name}").radius).sum() == count


@given(neurons(min_nodes=20, max_pieces=1, lattice=False))
def test_parts_equal_a_file_without_the_other_part(neuron):
    untraced = Neuron(*neuron.nodes.take(np.flatnonzero(neuron.type != 2)))
    assert_same(make_arbor(neuron, "dendrites"), make_arbor(untraced))


def test_an_axon_that_leaves_a_dendrite_is_kept():
    arbor = make_arbor(case("axon_from_dendrite"), "axon")
    assert np.bincount(arbor.compartment).tolist() == [1, 13]
    assert arbor.compartment.max() == AXON


def test_no_cable_is_explained():
    with pytest.raises(InputError, match=r"soma_only.swc: no cable"):
        make_arbor(case("soma_only"))
    with pytest.raises(InputError, match="no axon"):
        make_arbor(y_neuron(), "axon")
    with pytest.raises(InputError, match="parts must be"):
        make_arbor(y_neuron(), "apical")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parent": [1, 0, 1, 1]}, "cycle"),
        ({"parent": [-1, 0, 1, 4]}, "row 3: parent 4"),
        ({"parent": [-1, 0, 0.5, 1]}, "whole numbers"),
        ({"radius": [1, 1]}, "shape"),
        ({"xyz": np.full((4, 3), np.nan)}, "row 0: x is nan"),
        ({"parent": []}, "no nodes"),
    ],
)
def test_the_constructor_validates(change, message):
    with pytest.raises(InputError, match=message) as caught:
        Neuron(*y_neuron().nodes._replace(**change))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("shape", ["chain", "star", "fragments"])
def test_extreme_shapes(shape):
    rows = np.arange(200_000)
    parent = {"chain": rows - 1, "star": 0 * rows, "fragments": np.where(rows % 2, rows - 1, -1)}
    parent[shape][0] = -1
    xyz = np.random.default_rng(0).integers(0, 2000, (len(rows), 3))
    neuron = Neuron(xyz, np.ones(len(rows)), np.full(len(rows), 3), parent[shape])
    expected = tree.edge_lengths(xyz.astype(float), parent[shape]).sum()
    assert make_arbor(neuron).length.sum() == pytest.approx(expected)


def test_a_notebook_shows_a_drawing_and_text_stays_text():
    neuron = Neuron(*trees.random_neuron(n_nodes=9000).nodes, "<b>&", ["<i>"])
    page = ElementTree.fromstring(neuron._repr_html_())
    assert (page.findtext("p/b"), page.findtext("ul/li")) == ("<b>&", "<i>")
    assert sum(path.get("d").count("L") for path in page.iter("path")) == 3000
