import pytest
import torch
from network_checks import assert_paths_agree, unsettle

from neuromorph_snn import InputError
from neuromorph_snn.networks import SpikingPointTransformer, spt_blocks


def small(**settings):
    torch.manual_seed(0)
    sizes = {"widths": (16, 32, 32), "attention_width": 32, "n_neighbours": 4, "head_widths": (32,)}
    return unsettle(SpikingPointTransformer(3, 5, 40, 25, **{"time_steps": 3} | sizes | settings))


def test_the_papers_parameter_count():
    def count(steps):
        return sum(p.numel() for p in SpikingPointTransformer(40, 6, 1024, 512, steps).parameters())

    assert (count(4), count(3)) == (9_651_425, 9_651_425 - 3_968)


@pytest.mark.parametrize(
    ("n_points", "expected"),
    [(1024, (256, 64, 16, 4)), (64, (32, 16, 8, 4)), (8, (6, 5, 4, 4)), (2, (2, 2, 2, 2))],
)
def test_small_clouds_keep_points_for_every_stage(n_points, expected):
    network = SpikingPointTransformer(3, 3, n_points, widths=[16] * 5, attention_width=16)
    assert network.stage_points == expected
    assert network(torch.randn(2, min(n_points, 64), 3)).isfinite().all()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("path", ["fast", "portable"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"real_offsets": True, "time_steps": 2},
        {"spiking": False},
        {"encoding": "direct", "neuron": "eif"},
        {"encoding": "random-sde", "neuron": "plif"},
        {"neuron": "if", "widths": (10, 20), "attention_width": 12},
    ],
    ids=str,
)
def test_logits_and_gradients_match_the_plain_layers(settings, path, training):
    network = small(**settings).train(training)
    assert_paths_agree(network, torch.randn(3, 40, 5), paths=(path, "plain"))


@pytest.mark.parametrize("real_offsets", [True, False])
def test_gradients_reach_the_points(real_offsets):
    network = small(real_offsets=real_offsets).eval()
    assert_paths_agree(network, torch.randn(2, 40, 5, requires_grad=True))


@pytest.mark.parametrize("real_offsets", [True, False])
def test_tiles_change_nothing(real_offsets, monkeypatch):
    network, clouds = small(real_offsets=real_offsets).eval(), torch.randn(2, 40, 5)
    whole = network.embed(clouds)
    monkeypatch.setattr(spt_blocks, "_TILE", 6000)
    assert torch.equal(network.embed(clouds), whole)


def test_the_seed_gives_the_votes():
    network, clouds = small().eval(), torch.randn(2, 40, 5)
    assert torch.equal(network.embed(clouds, seed=1), network.embed(clouds, seed=1))
    assert not torch.equal(network.embed(clouds, seed=1), network.embed(clouds, seed=2))


@pytest.mark.parametrize(
    "settings",
    [
        {"neuron": "relu"},
        {"encoding": "qsde"},
        {"stage_points": (4,)},
        {"n_neighbours": 0},
        {"widths": 32},
        {"attention_width": (16, 16)},
    ],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        small(**settings)
