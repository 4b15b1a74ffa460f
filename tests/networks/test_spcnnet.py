import runpy

import pytest
import torch
from network_checks import assert_paths_agree, unsettle

from neuromorph_snn import InputError
from neuromorph_snn.networks import SPCNNet

SMALL = {"widths": (16, 32, 80), "head_widths": (32,), "tnet_widths": (16, 32)}


def test_the_papers_parameter_count():
    network = SPCNNet(n_classes=4, in_channels=3, time_steps=100)
    assert sum(p.numel() for p in network.parameters()) == 1_603_849 + 257 * 4
    assert sum(p.numel() for p in network.align.parameters()) == 803_081


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("path", ["fast", "portable"])
@pytest.mark.parametrize(
    "settings",
    [
        {"time_steps": 30},
        {"time_steps": 1},
        {"widths": (16, 48)},
        {"widths": (80, 16, 144, 32)},
        {"widths": (10, 20, 30), "head_widths": ()},
        {"pool": "rate", "tnet_widths": None},
        {"neuron": "relu"},
    ],
    ids=str,
)
def test_logits_and_gradients_match_plain_snntorch_layers(settings, path, training):
    torch.manual_seed(0)
    settings = SMALL | {"time_steps": 5, "tnet_head_widths": (16,)} | settings
    network = unsettle(SPCNNet(3, 5, **settings)).train(training)
    assert_paths_agree(network, torch.randn(6, 13, 5, requires_grad=True), paths=(path, "plain"))


def test_inference_matches_the_yardstick_at_full_width(shared):
    torch.manual_seed(0)
    yardstick = runpy.run_path(shared / "peers" / "spcnnet_snntorch.py")["SPCNNet"](4, 20)
    network, clouds = SPCNNet(4, 3, 20), 0.4 * torch.randn(3, 12, 3)
    unsettle(yardstick).eval()
    theirs = [yardstick.align, yardstick.points, yardstick.head, yardstick.scores]
    values = [value for part in theirs for value in part.state_dict().values()]
    ours = [network.align.narrow, network.align.wide, network.align.head]
    ours += [network.narrow, network.wide, network.head]
    targets = [value for part in ours for value in part.state_dict().values()]
    for target, value in zip(targets, values, strict=True):
        target.copy_(value.view_as(target))
    logits = network.eval()(clouds)
    assert logits.std(0).min() > 1e-3
    torch.testing.assert_close(logits, yardstick(clouds.mT))


def test_the_order_of_points_does_not_matter():
    torch.manual_seed(0)
    network, clouds = unsettle(SPCNNet(3, 3, 10, **SMALL)).eval(), torch.randn(2, 30, 3)
    assert torch.equal(network(clouds), network(clouds[:, torch.randperm(30)]))


@pytest.mark.parametrize(
    "settings",
    [
        {"neuron": "LIF"},
        {"pool": "mean"},
        {"time_steps": 0},
        {"widths": (64,)},
        {"widths": 64},
        {"head_widths": (1.5,)},
        {"dropout": 2},
    ],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SPCNNet(**settings)
