import pytest
import torch
from network_checks import unsettle

from neuromorph_snn.networks import SPCNNet, SpikingPointTransformer
from neuromorph_snn.spiking import Energy, estimate_energy, record_activity


def tiny(**settings):
    torch.manual_seed(0)
    sizes = {"widths": (16, 32), "head_widths": (48,), "tnet_widths": None}
    return unsettle(SPCNNet(2, 3, **sizes, **settings))


def test_counts_of_a_tiny_network_worked_by_hand():
    network, points = tiny(time_steps=4), torch.randn(3, 10, 3)
    energy, spikes = estimate_energy(network, points), record_activity(network, points).spikes
    assert {name: train.shape for name, train in spikes.items()} == {
        "narrow.0": (4, 3, 10, 16),
        "head.0": (4, 3, 48),
    }
    assert energy.firing_rates == pytest.approx({name: s.mean() for name, s in spikes.items()})
    assert all(0.05 < rate < 0.95 for rate in energy.firing_rates.values())
    reached = 32 * spikes["narrow.0"].sum() + 2 * spikes["head.0"].sum()
    assert energy.accumulates == pytest.approx(reached / 3)
    assert energy.real_parts == {
        "linear maps": 10 * 3 * 16 + 4 * 32 * 48,
        "neuron updates": 4 * (10 * 16 + 48),
    }
    assert energy.twin_multiply_accumulates == 10 * (3 * 16 + 16 * 32) + 32 * 48 + 48 * 2


def test_prices_and_verdict():
    energy = Energy({"a": 0.1}, 3.10e9, {"linear maps": 0.044e9}, 18.42e9)
    assert (energy.millijoules, energy.twin_millijoules) == pytest.approx((3.0, 84.7), abs=0.05)
    assert not energy.dearer and "cheaper" in str(energy)


def test_a_long_simulation_is_called_dearer():
    energy = estimate_energy(tiny(time_steps=100), torch.randn(1, 10, 3))
    assert energy.dearer and "dearer" in str(energy)


def test_a_network_without_spikes_costs_what_its_twin_does():
    energy = estimate_energy(tiny(neuron="relu"), torch.randn(2, 10, 3))
    assert energy.accumulates == 0 and not energy.dearer
    assert energy.millijoules == energy.twin_millijoules


def test_the_papers_dense_count():
    energy = estimate_energy(SpikingPointTransformer(spiking=False), torch.randn(1, 1024, 6))
    dense = energy.real_parts["linear maps"] + energy.real_parts["weighted sum"]
    assert dense == pytest.approx(18.41e9, abs=0.005e9)
    assert round(energy.twin_multiply_accumulates / 1e9, 1) == 18.4


def test_watching_spt_shows_queue_and_gates_and_changes_nothing():
    torch.manual_seed(0)
    network = unsettle(
        SpikingPointTransformer(3, 3, 32, 20, 3, widths=(16, 32), attention_width=16)
    )
    points, state = torch.randn(2, 32, 3), torch.get_rng_state()
    activity, energy = record_activity(network, points), estimate_energy(network, points)
    assert activity.queue.shape == (3, 2, 20)
    assert [gate.shape for gate in activity.gates.values()] == [(2, 20, 4), (2, 8, 4)]
    assert all(((gate > 0).sum(2) == 2).all() for gate in activity.gates.values())
    assert list(activity.spikes) == list(energy.firing_rates)
    assert {"softmax", "weighted sum", "sampling and neighbours"} < set(energy.real_parts)
    # Of the linear maps, only the first and the gates have real inputs.
    assert energy.real_parts["linear maps"] == 3 * (20 * 3 * 16 + 4 * (20 * 16 + 8 * 32))
    assert network.training and torch.equal(state, torch.get_rng_state())
    assert not any(module._forward_hooks for module in network.modules())
