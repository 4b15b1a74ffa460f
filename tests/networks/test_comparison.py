"""The networks that SPCNNet is compared with."""

import copy
from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn import InputError
from neuromorph_snn.networks.cnn import ProjectionCNN, VoxelCNN
from neuromorph_snn.networks.pointnet import PointNet, SpikingPointNet
from neuromorph_snn.networks.pointnet2 import PointNet2, ball_indices, scale_levels
from neuromorph_snn.representations.images import project, rasterise

SMALL = {
    "pointnet": partial(PointNet, widths=(16, 32), head_widths=(32,)),
    "spiking-pointnet": partial(SpikingPointNet, widths=(16, 32), head_widths=(32,)),
    "pointnet2": partial(PointNet2, widths=((16,), (16, 16), (32,)), head_widths=(32,)),
    "cnn": partial(ProjectionCNN, size=8, widths=(8, 8)),
    "cnn, three views": partial(ProjectionCNN, size=8, widths=(8, 8), views=3),
    "cnn3d": partial(VoxelCNN, size=8, widths=(8, 8)),
}


@pytest.fixture(params=SMALL)
def make(request):
    torch.manual_seed(0)
    return SMALL[request.param]


def rods_and_balls(count, n_points=24):
    labels = torch.arange(count) % 2
    ball = torch.nn.functional.normalize(torch.randn(count, n_points, 3), dim=2)
    rod = (torch.rand(count, n_points, 1) * 2 - 1) * 0.57 + 0.02 * ball
    return torch.where(labels[:, None, None] == 1, rod, ball), labels


def test_it_learns_and_then_treats_each_cell_alone(make):
    network = make(2, 3)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(40):
        points, labels = rods_and_balls(16)
        loss = torch.nn.functional.cross_entropy(network(points), labels)
        optimiser.zero_grad()
        (loss + getattr(network, "penalty", 0)).backward()
        optimiser.step()
    network = copy.deepcopy(network).eval()
    points, labels = rods_and_balls(20)
    logits = network(points)
    assert (logits.argmax(1) == labels).float().mean() >= 0.9
    assert torch.equal(network(points), logits)
    torch.testing.assert_close(torch.cat([network(cell[None]) for cell in points]), logits)


@pytest.mark.parametrize("n_points", [1, 3, 20, 250])
def test_it_takes_any_number_of_points_and_further_channels(make, n_points):
    network, points = make(5, 7), torch.rand(2, n_points, 7)
    assert network(points).shape == (2, 5)
    assert network.eval().embed(points).shape[0] == 2
    assert network(points).isfinite().all()


@pytest.mark.parametrize("kind", [PointNet, SpikingPointNet])
def test_pointnet_has_the_published_number_of_parameters(kind):
    assert sum(weight.numel() for weight in kind(40).parameters()) == 3_461_193 + 257 * 40


def test_the_penalty_is_the_distance_from_a_rotation():
    network = SMALL["pointnet"](2, 3)
    last = network.align_features.head[-1]
    with torch.no_grad():
        last.weight.zero_()
        last.bias.copy_(torch.eye(16).flatten())  # The matrix is 2I, so A Aᵀ - I is 3I.
    network(torch.rand(4, 10, 3))
    assert network.penalty.item() == pytest.approx(0.001 * 3 * 4)
    assert network.penalty.requires_grad


def test_spiking_pointnet_trains_on_one_step_and_infers_on_four():
    network, points = SMALL["spiking-pointnet"](2, 3), torch.rand(2, 10, 3)
    assert [len(network.train(mode).pool(points)) for mode in (True, False)] == [1, 4]


def test_pointnet2_levels_are_the_published_ones_scaled_down():
    assert scale_levels(1024) == scale_levels(5000) == [(512, 32, 0.2), (128, 64, 0.4)]
    assert [level[:2] for level in scale_levels(20)] == [(10, 4), (4, 4)]


@given(st.integers(1, 3000))
def test_no_level_asks_for_more_points_than_it_gets(n_points):
    for centres, neighbours, _ in scale_levels(n_points):
        assert 1 <= min(centres, neighbours) <= max(centres, neighbours) <= n_points
        n_points = centres


def test_a_ball_is_padded_with_its_first_point():
    xyz = torch.tensor([[[x, 0.0, 0.0] for x in (0.0, 1.0, 1.1, 5.0, 0.9, 1.2)]])
    assert ball_indices(xyz, xyz[:, [2, 3]], 3, 0.25).tolist() == [[[1, 2, 4], [3, 3, 3]]]


def test_points_mark_their_voxels():
    xyz = torch.tensor([[[-1.0, -0.1, 0.1], [1.0, 0.6, -3.0], [1.0, 0.7, -1.0]]])
    assert rasterise(xyz, 4)[0].nonzero().tolist() == [[0, 1, 2], [3, 3, 0]]


@given(st.integers(0, 999), st.integers(1, 9))
def test_projections_are_the_shadows_of_the_voxels(seed, size):
    xyz = torch.randn(2, 30, 3, generator=torch.Generator().manual_seed(seed)) / 2
    shadows = torch.stack([rasterise(xyz, size).amax(axis) for axis in (1, 2, 3)], 1)
    assert torch.equal(project(xyz, size), shadows)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ProjectionCNN, {"views": 2}),
        (VoxelCNN, {"size": 4}),
        (PointNet, {"widths": (16,)}),
        (SpikingPointNet, {"time_steps": 0}),
        (PointNet2, {"widths": (16, 32, 64)}),
    ],
)
def test_bad_settings_are_named(kind, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        kind(**settings)
