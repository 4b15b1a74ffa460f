"""Operation counts, and the energy that they would cost on 45 nm hardware."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.spiking.neurons import SpikingNeuron
from neuromorph_snn.spiking.recording import layer_names, watching

PICOJOULES_PER_ACCUMULATE = 0.9
PICOJOULES_PER_MULTIPLY_ACCUMULATE = 4.6


@dataclass(frozen=True)
class Energy:
    """An estimate for classifying one cell. It counts arithmetic, not memory traffic.

    Attributes
    ----------
    firing_rates
        For each layer of neurons, the share of its outputs that are spikes.
    accumulates
        Additions in linear maps: one for each spike and each weight that it reaches.
    real_parts
        Multiply-accumulates, by what they are spent on.
    twin_multiply_accumulates
        Those of the same network without spikes, which runs one step.
    """

    firing_rates: dict[str, float]
    accumulates: float
    real_parts: dict[str, float]
    twin_multiply_accumulates: float

    @property
    def multiply_accumulates(self) -> float:
        """All real-valued work."""
        return sum(self.real_parts.values())

    @property
    def millijoules(self) -> float:
        """The network's energy."""
        real = PICOJOULES_PER_MULTIPLY_ACCUMULATE * self.multiply_accumulates
        return 1e-9 * (real + PICOJOULES_PER_ACCUMULATE * self.accumulates)

    @property
    def twin_millijoules(self) -> float:
        """The energy of the network's non-spiking twin."""
        return 1e-9 * PICOJOULES_PER_MULTIPLY_ACCUMULATE * self.twin_multiply_accumulates

    @property
    def dearer(self) -> bool:
        """Whether the spikes cost more than they save."""
        return bool(self.firing_rates) and self.millijoules > self.twin_millijoules

    def __str__(self) -> str:
        own = f"An estimated {self.millijoules:.3g} mJ a cell"
        if not self.firing_rates:
            return f"{own}; the network does not spike."
        verdict = "dearer" if self.dearer else "cheaper"
        return f"{own}, {verdict} than the {self.twin_millijoules:.3g} mJ of its non-spiking twin."


class _Tally:
    """Adds up the work of a network as it runs."""

    def __init__(self, network: nn.Module, points: Tensor) -> None:
        self.names = layer_names(network)
        self.spiking = any(isinstance(module, SpikingNeuron) for module in self.names)
        self.real: dict[str, float] = defaultdict(float)
        self.rates: dict[str, float] = defaultdict(float)
        self.accumulates = 0.0
        with watching(network, self._observe):
            # One cell at a time, since every spike of it is stored.
            for cloud in points.split(1):
                network(cloud.to(next(network.parameters())))

    def _observe(self, module: nn.Module, topic: str, value: Any) -> None:
        if isinstance(value, int):
            self.real[topic] += value
        elif topic == "call" and isinstance(module, SpikingNeuron):
            self.rates[self.names[module]] += float(value[1].mean())
            self.real["neuron updates"] += value[1].numel()
        elif topic == "call" and isinstance(module, nn.Linear):
            self._count_linear(value[0][0].flatten(0, -2), module.out_features)

    def _count_linear(self, rows: Tensor, width: int) -> None:
        binary = ((rows == 0) | (rows == 1)).all(0) & self.spiking
        real = 0 if binary.all() else 3 if binary[3:].all() else len(binary)
        self.accumulates += width * int(rows[:, real:].count_nonzero())
        self.real["linear maps"] += width * rows[:, :real].numel()


def make_twin(network: nn.Module) -> nn.Module:
    """The network's own `twin()` if it has one, else a copy with ReLUs and one time step."""
    if callable(build := getattr(network, "twin", None)):
        with torch.random.fork_rng(devices=[]):
            return build()
    twin: Any = deepcopy(network)
    twin.time_steps = 1
    for module in list(twin.modules()):
        for name, child in module.named_children():
            if isinstance(child, SpikingNeuron):
                setattr(module, name, nn.ReLU())
    return twin


def estimate_energy(network: nn.Module, points: Tensor) -> Energy:
    """Count a point network's work in inference, as a mean over clouds (batch, points, channels).

    A linear map counts as fed by spikes if its input, perhaps after three real coordinates, holds
    only 0 and 1. The counts are those of the network as defined, without the short cuts by which
    this package computes it. Normalisation is free, since it folds into the weights.
    """
    if not len(points):
        raise InputError("An energy estimate needs at least one cell.")
    own, twin, cells = _Tally(network, points), _Tally(make_twin(network), points[:1]), len(points)
    return Energy(
        firing_rates={name: rate / cells for name, rate in own.rates.items()},
        accumulates=own.accumulates / cells,
        real_parts={name: count / cells for name, count in own.real.items()},
        twin_multiply_accumulates=sum(twin.real.values()),
    )
