"""Normalisation, neuron and the mean over points, in one pass with time innermost."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from neuromorph_snn.spiking.kernels.dynamics import Dynamics, charge, emit, pull_back
from neuromorph_snn.spiking.kernels.lanes import LANES, as_lanes, fill, fma, kernel, scratch
from neuromorph_snn.spiking.kernels.launch import WIDTH_STEP, array, empty, launch, tensor


@kernel
def _fire(
    start: int,
    stop: int,
    neuron: Dynamics,
    z: ndarray,
    affine: ndarray,
    initial: ndarray,
    points: int,
    out: ndarray,
) -> None:
    """Sum the outputs of each `points` rows. A `z` of one step is held constant."""
    inputs, line, begin, sums = as_lanes(z), as_lanes(affine), as_lanes(initial), as_lanes(out)
    for group in range(start, stop):
        for point in range(points):
            r = group * points + point
            for c in range(inputs.shape[2]):
                potential = begin[r, c] if len(begin) else fill(0)
                for t in range(len(out)):
                    current = fma(inputs[min(t, len(z) - 1), r, c], line[0, c], line[1, c])
                    potential = charge(neuron, potential, current)
                    output = emit(neuron, potential)
                    sums[t, group, c] = sums[t, group, c] + output if point else output


@kernel
def _fire_back(
    start: int,
    stop: int,
    neuron: Dynamics,
    z: ndarray,
    affine: ndarray,
    initial: ndarray,
    points: int,
    grad: ndarray,
    grad_z: ndarray,
    grad_affine: ndarray,
) -> None:
    inputs, line, begin, above = as_lanes(z), as_lanes(affine), as_lanes(initial), as_lanes(grad)
    to_inputs, to_line = as_lanes(grad_z), as_lanes(grad_affine)
    steps, last = len(grad), len(z) - 1
    potentials = as_lanes(scratch(steps, LANES))
    for group in range(start, stop):
        for r in range(group * points, (group + 1) * points):
            for c in range(inputs.shape[2]):
                potential = begin[r, c] if len(begin) else fill(0)
                for t in range(steps):
                    current = fma(inputs[min(t, last), r, c], line[0, c], line[1, c])
                    potentials[t, 0] = potential = charge(neuron, potential, current)
                back, held = fill(0), fill(0)
                for t in range(steps - 1, -1, -1):
                    back = pull_back(neuron, potentials[t, 0], above[t, group, c], back)
                    held = fma(neuron.gain, back, held)
                    if t <= last:
                        to_inputs[t, r, c] = held * line[0, c]
                        to_line[0, c] = fma(held, inputs[t, r, c], to_line[0, c])
                        to_line[1, c] += held
                        held = fill(0)


class _Fire(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        z: Tensor,
        affine: Tensor,
        neuron: Dynamics,
        initial: Tensor | None,
        steps: int,
        pool: bool,
    ) -> Tensor:
        width, points = z.shape[-1], z.shape[-2] if pool else 1
        inputs = array(z, len(z), -1, width)
        begin = empty(0, width) if initial is None else array(initial, -1, width)
        out = empty(steps, inputs.shape[1] // points, width)
        arguments = neuron, inputs, array(affine), begin, points, out
        launch(_fire, out.shape[1], out.size * points, *arguments)
        ctx.save_for_backward(z, affine)
        ctx.settings = neuron, begin, points
        return tensor(out, (steps, *z.shape[1 : -1 - pool], width))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Any:
        (z, affine), (neuron, begin, points) = ctx.saved_tensors, ctx.settings
        inputs, above = (array(x, len(x), -1, z.shape[-1]) for x in (z, grad))
        grad_z = empty(*inputs.shape)
        arguments = neuron, inputs, array(affine), begin, points, above, grad_z
        work = 2 * above.size * points
        (grad_affine,) = launch(_fire_back, above.shape[1], work, *arguments, sums=[affine.shape])
        return tensor(grad_z, z.shape), tensor(grad_affine), None, None, None, None


def fire(
    z: Tensor,
    affine: Tensor,
    neuron: Dynamics,
    initial: Tensor | None,
    steps: int,
    pool: bool = False,
) -> Tensor:
    """The neuron's outputs for the currents ``z * affine[0] + affine[1]``.

    Parameters
    ----------
    z
        Of shape (steps, ..., width), or of one step that is held constant.
    initial
        The potentials to start from, if not 0.
    pool
        Whether to return the mean over the last axis but one.
    """
    outputs = _Fire.apply(z, affine, neuron, initial, steps, pool)
    return outputs / z.shape[-2] if pool else outputs


def fire_bare(currents: Tensor, neuron: Dynamics) -> Tensor:
    """The neuron's outputs for currents of any shape (steps, ...)."""
    flat, steps = currents.flatten(1), len(currents)
    unchanged = torch.tensor([[1.0], [0.0]], dtype=torch.float32).expand(2, WIDTH_STEP)
    if missing := -flat.shape[1] % WIDTH_STEP:
        padded = fire_bare(functional.pad(flat, (0, missing)), neuron)
        return padded[:, :-missing].reshape(currents.shape)
    rows = flat.unflatten(1, (-1, WIDTH_STEP))
    return fire(rows, unchanged, neuron, None, steps).view(currents.shape)
