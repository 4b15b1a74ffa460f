from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from network_checks import assert_paths_agree, unsettle
from torch import nn

from neuromorph_snn.spiking import LIF, Integrator, Layer, Linear, pooling

ACTIVATIONS = {
    "lif": LIF,
    "pointnet": partial(LIF, leak=0.25, surrogate="tanh", detach_reset=False, initial=0.5),
    "spt": Integrator,
    "relu": nn.ReLU,
    "none": nn.Identity,
}
CALLS = {
    "each": None,
    "held": lambda layer, x: layer(x[:1], 5),
    "mean": Layer.mean_over_points,
    "max": Layer.max_over_points,
}


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_fused_layer_matches_torch(activation, call, training):
    torch.manual_seed(0)
    layer = unsettle(Layer(32, 48, ACTIVATIONS[activation]())).train(training)
    x = torch.randn(3, 4, 35, 32, requires_grad=True)
    assert_paths_agree(layer, x, CALLS[call], ("fast", "plain"))


@given(st.integers(1, 450), st.integers(1, 70), st.integers(1, 70))
def test_linear_of_any_shape(rows, in_width, width):
    torch.manual_seed(0)
    assert_paths_agree(Linear(in_width, width), torch.randn(2, rows, in_width, requires_grad=True))


@given(st.integers(5, 450), st.sampled_from([16, 35, 64, 128]), st.sampled_from([16, 80, 128, 256]))
def test_layer_fed_by_spikes(rows, in_width, width):
    torch.manual_seed(0)
    assert_paths_agree(
        Layer(in_width, width), torch.rand(2, rows, in_width).round().requires_grad_()
    )


def test_input_that_is_binary_only_at_first_is_not_stored_as_bits():
    torch.manual_seed(0)
    x = torch.rand(1, 3, 9000, 16).round()
    x[0, -1, -1, -1] = 500
    assert_paths_agree(Layer(16, 16), x.requires_grad_())


@pytest.mark.parametrize("call", ["each", "max"])
def test_statistics_hold_far_from_the_origin(call):
    torch.manual_seed(0)
    layer, x = Layer(16, 16), torch.randn(1, 4, 5000, 16) + 300
    layer.norm.momentum = None
    (CALLS[call] or Layer.forward)(layer, x)
    expected = (x.double() @ layer.linear.weight.double().T).flatten(0, -2).var(0)
    torch.testing.assert_close(layer.norm.running_var, expected.float(), rtol=1e-4, atol=0)


@pytest.mark.parametrize("training", [True, False])
def test_portable_pooling_before_normalising_is_exact(training, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(pooling, "_CHUNK", 1000)
    layer = unsettle(Layer(7, 20, nn.ReLU())).train(training)
    x = torch.randn(3, 4, 11, 7, requires_grad=True)
    assert_paths_agree(layer, x, Layer.max_over_points, ("portable", "plain"))


def test_one_training_row_is_refused():
    with pytest.raises(ValueError, match="two cells"):
        Layer(16, 16)(torch.ones(1, 1, 16))


@pytest.mark.parametrize("call", ["each", "max"])
def test_the_kernels_refuse_an_input_of_another_width(call):
    with pytest.raises(ValueError, match=r"of 32 .* given 16"):
        (CALLS[call] or Layer.forward)(Layer(32, 16).eval(), torch.ones(1, 2, 3, 16))
