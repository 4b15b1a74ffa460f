"""HD-IF's four experts, their mixture and its spike."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from neuromorph_snn.spiking.kernels.dynamics import sech_squared
from neuromorph_snn.spiking.kernels.lanes import (
    LANES,
    as_lanes,
    exp,
    fill,
    fma,
    inlined,
    kernel,
    registers,
    scratch,
    total,
    where,
)
from neuromorph_snn.spiking.kernels.launch import array, empty, launch, tensor

_LIF, _EIF, _PLIF, _IF = range(4)


@inlined
def _charge(expert: int, potential: Any, current: Any, rate: float) -> tuple[Any, Any, float]:
    """The new potential, and its slopes by the old one and by the current."""
    if expert == _LIF:
        return (potential + current) * 0.5, fill(0.5), 0.5
    if expert == _EIF:
        rise = exp(potential - 0.8)
        return (potential + (current + rise)) * 0.5, (1 + rise) * 0.5, 0.5
    if expert == _PLIF:
        return potential + (current - potential) * rate, fill(1 - rate), rate
    return potential + current, fill(1), 1.0


@kernel
def _mix(
    start: int,
    stop: int,
    x: ndarray,
    gate: ndarray,
    rate: float,
    threshold: float,
    result: ndarray,
    grad_x: ndarray,
    grad_gate: ndarray,
    grad_rate: ndarray,
) -> None:
    """Fill `result` with the spikes or, if `grad_x` is not empty, pass its gradient back."""
    currents, outputs, to_currents = as_lanes(x), as_lanes(result), as_lanes(grad_x)
    steps = len(x)
    # Each step's potentials on entry, and those after the last.
    states = as_lanes(scratch(steps + 1, 4 * LANES))
    excess = as_lanes(scratch(steps, LANES))
    back, to_gate = registers(4), registers(4)
    for e in range(4):
        states[0, e] = fill(-0.1 if e == _EIF else 0.0)
    for r in range(start, stop):
        to_rate = fill(0)
        for e in range(4):
            to_gate[e] = fill(0)
        for c in range(currents.shape[2]):
            for t in range(steps):
                mixture = fill(0)
                for e in range(4):
                    potential = _charge(e, states[t, e], currents[t, r, c], rate)[0]
                    states[t + 1, e] = after = where(potential >= 0.5, states[0, e], potential)
                    mixture += gate[r, e] * where(after == 0, 0.5, after)
                excess[t, 0] = mixture - threshold
                if not len(grad_x):
                    outputs[t, r, c] = excess[t, 0] >= 0
            for e in range(4):
                back[e] = fill(0)
            for t in range(len(grad_x) - 1, -1, -1):
                above, below = outputs[t, r, c] * sech_squared(2 * excess[t, 0]), fill(0)
                for e in range(4):
                    before, after = states[t, e], states[t + 1, e]
                    potential, by_old, by_current = _charge(e, before, currents[t, r, c], rate)
                    to_gate[e] = fma(above, where(after == 0, 0.5, after), to_gate[e])
                    pull = back[e] + where(after == 0, 0, above * gate[r, e])
                    pull = where(potential >= 0.5, 0, pull)
                    back[e], below = pull * by_old, fma(pull, by_current, below)
                    if e == _PLIF:
                        to_rate = fma(pull, currents[t, r, c] - before, to_rate)
                to_currents[t, r, c] = below
        if len(grad_x):
            grad_rate[0] += total(to_rate)
            for e in range(4):
                grad_gate[r, e] = total(to_gate[e])


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gate: Tensor, rate: Tensor, threshold: float) -> Tensor:
        currents = array(x, len(x), -1, x.shape[-1])
        ctx.settings = float(rate), float(threshold)
        ctx.save_for_backward(x, gate)
        spikes, unused = empty(*currents.shape), (empty(0, 0, 0), empty(0, 0), empty(0))
        arguments = currents, array(gate, -1, 4), *ctx.settings, spikes, *unused
        launch(_mix, spikes.shape[1], 3 * spikes.size, *arguments)
        return tensor(spikes, x.shape)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Any:
        x, gate = ctx.saved_tensors
        currents, above = (array(y, len(x), -1, x.shape[-1]) for y in (x, grad))
        grad_x, grad_gate = empty(*above.shape), empty(above.shape[1], 4)
        arguments = currents, array(gate, -1, 4), *ctx.settings, above, grad_x, grad_gate
        (grad_rate,) = launch(_mix, len(grad_gate), 6 * above.size, *arguments, sums=[(1,)])
        return tensor(grad_x, x.shape), tensor(grad_gate, gate.shape), tensor(grad_rate, ()), None


def fire_hybrid(currents: Tensor, gate: Tensor, rate: Tensor, threshold: float) -> Tensor:
    """HD-IF's spikes, from the gate's weights (..., 4) and PLIF's rate."""
    return _Mix.apply(currents, gate, rate, threshold)
