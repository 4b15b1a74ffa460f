"""Spiking neurons: currents of shape (steps, batch, ...) in, spikes out, and no state kept."""

import math
from functools import partial
from typing import Any

import snntorch
import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.spiking.context import uniform, uses_kernels
from neuromorph_snn.spiking.kernels.dynamics import IDENTITY, RELU, SIGMOID, Dynamics, just_below
from neuromorph_snn.spiking.kernels.fire import fire_bare

# In the order of their numbers in the kernels.
SURROGATES = ("arctan", "sigmoid", "tanh")
EXPERTS = ("lif", "eif", "plif", "if")


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, excess: Tensor, surrogate: str, inclusive: bool) -> Tensor:
        ctx.save_for_backward(excess)
        ctx.surrogate = surrogate
        return (excess >= 0 if inclusive else excess > 0).to(excess.dtype)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        (excess,) = ctx.saved_tensors
        if ctx.surrogate == "arctan":
            slope = 1 / (1 + (math.pi * excess) ** 2)
        elif ctx.surrogate == "sigmoid":
            slope = torch.cosh(2 * excess) ** -2
        else:
            slope = (excess.abs() <= 0.5) * (2.5 / math.tanh(2.5)) * torch.cosh(5 * excess) ** -2
        return grad * slope, None, None


def spike(excess: Tensor, surrogate: str = "sigmoid", inclusive: bool = True) -> Tensor:
    """1 where a potential's `excess` over its threshold is positive, with a surrogate gradient."""
    return _Step.apply(excess, surrogate, inclusive)


class SpikingNeuron(nn.Module):
    """The base of all modules whose output is spikes."""


class LIF(SpikingNeuron):
    """SPCNNet's neuron: ``h = leak * v + x`` fires above the threshold and resets to 0.

    Parameters
    ----------
    surrogate
        The spike's gradient: "arctan", "sigmoid" (slope 4) or "tanh" (Spiking PointNet's).
    detach_reset
        Whether no gradient passes through the reset.
    initial
        Each potential starts at a uniform draw between 0 and this.
    """

    def __init__(
        self,
        leak: float = 0.5,
        threshold: float = 0.5,
        surrogate: str = "arctan",
        detach_reset: bool = True,
        initial: float = 0.0,
    ) -> None:
        super().__init__()
        check_choice("surrogate", surrogate, SURROGATES)
        if not (0 <= leak <= 1 and 0 <= initial <= threshold):
            raise InputError("A LIF needs 0 <= leak <= 1 and 0 <= initial <= threshold.")
        self.leak, self.threshold, self.surrogate = leak, threshold, surrogate
        self.detach_reset, self.initial = detach_reset, initial

    def starting_potentials(self, currents: Tensor) -> Tensor | None:
        """Draw the potentials before the first step, unless they are 0."""
        if not self.initial:
            return None
        return self.initial * uniform(currents.shape[1:], self.training).to(currents)

    def forward(self, currents: Tensor) -> Tensor:
        # A Leaky holds its potential and lists itself globally, so it lives for this call only.
        leaky = snntorch.Leaky(
            beta=self.leak,
            threshold=self.threshold,
            spike_grad=partial(spike, surrogate=self.surrogate, inclusive=False),
            reset_mechanism="zero",
            reset_delay=self.detach_reset,
        )
        leaky.instances.remove(leaky)
        potential = self.starting_potentials(currents)
        if potential is None:
            potential = torch.zeros_like(currents[0])
        train = []
        for current in currents:
            spikes, potential = leaky(current, potential)
            train.append(spikes)
        return torch.stack(train)


class Integrator(SpikingNeuron):
    """SPT's neurons, which fire at 0.5 or above and have a detached reset.

    Parameters
    ----------
    kind
        "if" (no leak), "lif" (time constant 2), "plif" (a learned one) or "eif" (exponential).
    """

    threshold = 0.5

    def __init__(self, kind: str = "lif") -> None:
        super().__init__()
        check_choice("kind", kind, EXPERTS)
        self.kind = kind
        self.rest = -0.1 if kind == "eif" else 0.0
        if kind == "plif":
            self.rate_logit = nn.Parameter(torch.zeros(()))

    def _charge(self, potential: Tensor, current: Tensor) -> Tensor:
        if self.kind == "if":
            return potential + current
        if self.kind == "plif":
            return potential + (current - potential) * self.rate_logit.sigmoid()
        if self.kind == "eif":
            current = current + torch.exp(potential - 0.8)
        return (potential + current) / 2

    def potentials(self, currents: Tensor) -> tuple[Tensor, Tensor]:
        """The potentials of every step, before and after its reset."""
        before, after = [], [torch.full_like(currents[0], self.rest)]
        for current in currents:
            before.append(self._charge(after[-1], current))
            after.append(before[-1].masked_fill(before[-1] >= self.threshold, self.rest))
        return torch.stack(before), torch.stack(after[1:])

    def forward(self, currents: Tensor) -> Tensor:
        if uses_kernels(currents) and (dynamics := dynamics_of(self)):
            return fire_bare(currents, dynamics)
        return spike(self.potentials(currents)[0] - self.threshold)


def dynamics_of(activation: nn.Module) -> Dynamics | None:
    """An activation as the kernels take it, or None if they have no such neuron."""
    if isinstance(activation, LIF):
        output, leak = SURROGATES.index(activation.surrogate), float(activation.leak)
        return Dynamics(output, leak, 1.0, float(activation.threshold), activation.detach_reset)
    if isinstance(activation, Integrator) and activation.kind in ("lif", "if"):
        rate = 0.5 if activation.kind == "lif" else 1.0
        return Dynamics(SIGMOID, rate, rate, just_below(activation.threshold))
    if isinstance(activation, nn.ReLU | nn.Identity):
        return Dynamics(RELU if isinstance(activation, nn.ReLU) else IDENTITY)
    return None
