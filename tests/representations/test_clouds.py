import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import (
    chain,
    neurons,
    random_neuron,
    shifted,
    shuffled,
    subdivided,
    transformed,
    y_neuron,
)

from neuromorph_snn.morphology import make_arbor
from neuromorph_snn.representations import clouds
from neuromorph_snn.representations.description import POSE_CLOUD, Describer


@given(neurons(), st.sampled_from(list(clouds.SAMPLINGS)), st.integers(4, 200))
def test_clouds_ignore_row_order_and_position(neuron, sampling, count):
    sample = clouds.SAMPLINGS[sampling]
    cloud = sample(make_arbor(neuron), count)
    assert len(cloud) == count or (sampling == "random" and len(cloud) > count)
    np.testing.assert_array_equal(cloud, sample(make_arbor(shifted(shuffled(neuron))), count))


def test_a_small_cell_keeps_its_nodes_and_gains_points_on_its_cable():
    arbor = make_arbor(y_neuron())
    cloud = clouds.fps_cloud(arbor, 60)
    assert len(np.unique(cloud, axis=0)) == 60
    assert {tuple(node) for node in arbor.xyz} <= {tuple(point) for point in cloud}
    to_node = np.linalg.norm(cloud[:, None] - arbor.xyz, axis=2)
    detour = to_node[:, 1:] + to_node[:, arbor.parent[1:]] - arbor.length[1:]
    assert detour.min(axis=1) == pytest.approx(0, abs=1e-9)


def test_the_unit_ball():
    ball = clouds.unit_ball(np.array([[1.0, 1, 1], [5, 1, 1], [0, 1, 1]]))
    assert ball == pytest.approx(np.array([[-1 / 3, 0, 0], [1, 0, 0], [-2 / 3, 0, 0]]))


def test_channels_on_the_stem_of_a_y():
    cloud = dict(
        zip(clouds.CHANNELS, clouds.compartment_cloud(make_arbor(y_neuron()), 28).T, strict=True)
    )
    stem = {name: values[:10] for name, values in cloud.items()}
    assert np.diff(stem["y"]) == pytest.approx(1) and stem["path"] == pytest.approx(stem["y"])
    assert np.expm1(stem["log_subtree"]) == pytest.approx(28 - stem["y"])
    assert np.expm1(stem["log_reach"]) == pytest.approx(23 - stem["y"])
    assert np.expm1(stem["log_branch"]) == pytest.approx(10) and stem["dy"] == pytest.approx(1)
    assert np.expm1(cloud["log_tips"]) == pytest.approx([2] * 10 + [1] * 18)


@given(st.integers(0, 100))
def test_compartments_share_the_points_and_spacing_changes_no_channel(seed):
    neuron = random_neuron(seed)
    cloud = clouds.compartment_cloud(make_arbor(neuron), 90)
    shares = cloud[:, clouds.COMPARTMENT_CHANNELS].sum(axis=0)
    assert np.ptp(shares[shares > 0]) == 0
    finer = clouds.compartment_cloud(make_arbor(subdivided(neuron)), 90)
    geometry = np.array(clouds.CHANNELS) != "log_radius"
    assert finer[:, geometry] == pytest.approx(cloud[:, geometry], abs=1e-3)


@given(st.integers(0, 100), st.integers(0, 2))
def test_mirroring_a_description_is_describing_the_mirror_image(seed, axis):
    neuron, describe = random_neuron(seed), Describer()
    image = describe(transformed(neuron, np.diag(1 - 2 * np.eye(3)[axis])))
    mirrored = describe(neuron).mirrored([axis])
    assert mirrored.clouds[POSE_CLOUD] == pytest.approx(image.clouds[POSE_CLOUD], abs=1e-3)
    assert mirrored.fingerprint != image.fingerprint


@given(neurons())
def test_copies_share_a_fingerprint(neuron):
    assert Describer()(neuron).fingerprint == Describer()(shifted(shuffled(neuron))).fingerprint


@pytest.mark.parametrize("neuron", [chain(50_000), random_neuron(1, 20_000, forking=0.3)])
def test_a_sketch_stays_small(neuron):
    assert 400 <= len(Describer()(neuron).sketch.segments) <= 1100
