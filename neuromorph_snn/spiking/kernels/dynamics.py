"""One time step of a neuron, forward and backward, as every kernel computes it."""

import math
from typing import Any, NamedTuple

import numpy as np

from neuromorph_snn.spiking.kernels.lanes import exp, fma, inlined, where

# What a neuron puts out: spikes, under one of three surrogates, or a real value.
ARCTAN, SIGMOID, TANH, RELU, IDENTITY = range(5)


class Dynamics(NamedTuple):
    """``h = leak * v + gain * x`` fires above `threshold`, and v is then 0."""

    output: int
    leak: float = 0.0
    gain: float = 1.0
    threshold: float = 0.0
    detach_reset: bool = True


def just_below(threshold: float) -> float:
    """The value that a float32 exceeds when it is at least `threshold`."""
    return float(np.nextafter(np.float32(threshold), np.float32(-np.inf)))


@inlined
def charge(neuron: Dynamics, previous: Any, current: Any) -> Any:
    """The potential before reset, from that of the step before."""
    return fma(neuron.leak, where(previous > neuron.threshold, 0, previous), neuron.gain * current)


@inlined
def emit(neuron: Dynamics, potential: Any) -> Any:
    """The neuron's output."""
    if neuron.output < RELU:
        return potential > neuron.threshold
    return where(potential < 0, 0, potential) if neuron.output == RELU else potential


@inlined
def sech_squared(x: Any) -> Any:
    """1 / cosh(x) ** 2."""
    small = exp(where(x > 0, -2, 2) * x)
    return 4 * small / ((1 + small) * (1 + small))


@inlined
def pull_back(neuron: Dynamics, potential: Any, grad_output: Any, grad_next: Any) -> Any:
    """The gradient of a potential, from those of its output and of the next step's potential."""
    excess = potential - neuron.threshold
    if neuron.output == ARCTAN:
        slope = 1 / fma(math.pi**2 * excess, excess, 1)
    elif neuron.output == SIGMOID:
        slope = sech_squared(2 * excess)
    elif neuron.output == TANH:
        slope = where(excess * excess > 0.25, 0, 2.5 / math.tanh(2.5) * sech_squared(5 * excess))
    else:
        return where(potential > 0, grad_output, 0) if neuron.output == RELU else grad_output
    kept = neuron.leak * grad_next
    if not neuron.detach_reset:
        grad_output = grad_output - kept * potential
    return fma(grad_output, slope, where(excess > 0, 0, kept))
