import math

import pytest
import snntorch
import torch
from network_checks import assert_paths_agree

from neuromorph_snn import InputError
from neuromorph_snn.spiking import EXPERTS, LIF, HybridNeuron, Integrator
from neuromorph_snn.spiking.context import forward_pass
from neuromorph_snn.spiking.neurons import spike


def constant(value, steps=4, width=16):
    return torch.full((steps, 1, 1, width), value)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("lif", [0.2, 0.3, 0.35, 0.375]),
        ("plif", [0.2, 0.3, 0.35, 0.375]),
        ("eif", [0.3533, -0.1, 0.3533, -0.1]),
        ("if", [0.4, 0, 0.4, 0]),
    ],
)
def test_potentials_after_reset(kind, expected):
    after = Integrator(kind).potentials(constant(0.4))[1]
    assert after[:, 0, 0, 0].tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("fast", [True, False])
def test_hybrid_mixture_with_equal_weights(fast):
    neuron = HybridNeuron(16, 4)
    for parameter in neuron.gate.parameters():
        torch.nn.init.zeros_(parameter)
    mixture = neuron.mixture(constant(0.4), neuron.weights(constant(0.4)))[:, 0, 0, 0]
    assert mixture.tolist() == pytest.approx([0.2883, 0.25, 0.3633, 0.2875], abs=1e-4)
    with forward_pass(fast):
        assert neuron(constant(0.4)).all()
        neuron.threshold = 0.288
        assert neuron(constant(0.4))[:, 0, 0, 0].tolist() == [1, 0, 1, 0]


def test_gate_uses_all_experts_in_training_and_the_best_two_in_inference():
    torch.manual_seed(0)
    neuron, currents = HybridNeuron(16, 3), torch.randn(3, 4, 5, 16)
    dense, sparse = neuron.weights(currents), neuron.eval().weights(currents)
    best = dense * (dense >= dense.topk(2).values[..., 1:])
    assert (dense > 0).all()
    torch.testing.assert_close(sparse, best / best.sum(-1, keepdim=True))


@pytest.mark.parametrize("training", [True, False])
def test_gate_does_not_mix_the_cells_of_a_batch(training):
    torch.manual_seed(0)
    neuron, currents = HybridNeuron(16, 4).train(training), torch.randn(4, 4, 9, 16)
    alone = torch.cat([neuron(cell) for cell in currents.split(1, 1)], 1)
    assert torch.equal(neuron(currents), alone)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("steps", [1, 4])
def test_hybrid_paths_agree(training, steps):
    torch.manual_seed(0)
    neuron = HybridNeuron(48, steps).train(training)
    neuron.experts[EXPERTS.index("plif")].rate_logit.data.fill_(0.7)
    assert_paths_agree(neuron, torch.randn(steps, 3, 7, 48, requires_grad=True))


@pytest.mark.parametrize("kind", ["lif", "if"])
def test_integrator_paths_agree_at_any_width(kind):
    torch.manual_seed(0)
    assert_paths_agree(Integrator(kind), torch.randn(5, 2, 7, 3, requires_grad=True))


@pytest.mark.parametrize("fast", [True, False])
def test_only_spt_neurons_fire_on_the_threshold(fast):
    with forward_pass(fast):
        assert Integrator()(constant(1.0)).all()
        assert LIF()(constant(0.5))[:, 0, 0, 0].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("surrogate", "slope"),
    [
        ("arctan", lambda u: 1 / (1 + (math.pi * u) ** 2)),
        ("sigmoid", lambda u: 4 * (4 * u).sigmoid() * (1 - (4 * u).sigmoid())),
        ("tanh", lambda u: (u.abs() <= 0.5) * 2.5 * (1 - (5 * u).tanh() ** 2) / math.tanh(2.5)),
    ],
)
def test_surrogate_gradients(surrogate, slope):
    excess = torch.tensor([-500, -0.7, -0.2, 0, 0.4, 3, 500], requires_grad=True)
    spike(excess, surrogate).sum().backward()
    torch.testing.assert_close(excess.grad, slope(excess.detach()))


def test_lif_leaves_nothing_in_snntorchs_global_list():
    before = len(snntorch.Leaky.instances)
    LIF()(constant(0.3))
    assert len(snntorch.Leaky.instances) == before


def test_random_initial_potentials_are_shared_by_all_cells_in_inference_only():
    torch.manual_seed(0)
    neuron, currents = LIF(leak=1, initial=0.5), torch.full((1, 2, 200), 0.25)
    assert not torch.equal(*neuron(currents)[0])
    first, second = neuron.eval()(currents)[0]
    assert torch.equal(first, second)
    assert 0.35 < first.mean() < 0.65


@pytest.mark.parametrize("settings", [{"surrogate": "step"}, {"leak": 2}, {"initial": 0.9}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        LIF(**settings)
