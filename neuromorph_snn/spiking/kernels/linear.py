"""Linear maps, with their batch statistics taken while in cache."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from neuromorph_snn.spiking.kernels.lanes import (
    LANES,
    MASK,
    as_lanes,
    fill,
    fma,
    kernel,
    pack,
    scratch,
    unpack,
    where,
)
from neuromorph_snn.spiking.kernels.launch import WIDTH_STEP, array, empty, launch, tensor
from neuromorph_snn.spiking.kernels.matmul import TILE, multiply, multiply_spikes, suits_spikes


@kernel
def _pack_spikes(x: ndarray, masks: ndarray) -> bool:
    """Store `x` as bits, and say whether it holds nothing but 0 and 1."""
    values, lost = as_lanes(x), fill(0)
    for r in range(len(x)):
        for c in range(values.shape[1]):
            masks[r, c] = pack(values[r, c])
            lost = where(values[r, c] == unpack(masks[r, c]), lost, 1)
    return not pack(lost)


@kernel
def _measure(z: ndarray, sums: ndarray) -> None:
    """Add up the rows and their squares. About the first row, float32 does for one tile."""
    tile = scratch(2, z.shape[1])
    values, spread = as_lanes(z), as_lanes(tile)
    for c in range(values.shape[1]):
        first, second = fill(0), fill(0)
        for r in range(len(z)):
            step = values[r, c] - values[0, c]
            first, second = first + step, fma(step, step, second)
        spread[0, c], spread[1, c] = first, second
    for j in range(z.shape[1]):
        origin = np.float64(z[0, j])
        sums[0, j] += tile[0, j] + len(z) * origin
        sums[1, j] += tile[1, j] + origin * (2 * tile[0, j] + len(z) * origin)


@kernel
def _project(
    start: int,
    stop: int,
    x: ndarray,
    weight: ndarray,
    z: ndarray,
    masks: ndarray,
    binary: ndarray,
    sums: ndarray,
) -> None:
    """``z = x @ weight``. While ``binary[0]`` holds, x is packed into `masks` on the way."""
    for top in range(start, stop, TILE):
        end = min(top + TILE, stop)
        packed = binary[0] and _pack_spikes(x[top:end], masks[top:end])
        if packed and suits_spikes(x.shape[1], z.shape[1]):
            multiply_spikes(masks[top:end], False, weight, z[top:end], False)
        else:
            multiply(x[top:end], False, weight, z[top:end], False)
        if not packed:
            binary[0] = False
        if len(sums):
            _measure(z[top:end], sums)


@kernel
def _project_back(
    start: int,
    stop: int,
    x: ndarray,
    masks: ndarray,
    weight: ndarray,
    z: ndarray,
    grad: ndarray,
    terms: ndarray,
    grad_x: ndarray,
    grad_weight: ndarray,
) -> None:
    """`terms` holds z's mean, and the slope and offset of the gradient through its statistics."""
    tile, unpacked = (
        scratch(TILE, z.shape[1]),
        scratch(TILE, x.shape[1]),
    )
    whole, outputs, direct, line = as_lanes(tile), as_lanes(z), as_lanes(grad), as_lanes(terms)
    spikes = as_lanes(unpacked)
    for top in range(start, stop, TILE):
        end = min(top + TILE, stop)
        for r in range(top, end):
            for c in range(outputs.shape[1]):
                indirect = fma(outputs[r, c] - line[0, c], line[1, c], line[2, c])
                whole[r - top, c] = direct[r, c] + indirect
        if masks.size and suits_spikes(x.shape[1], z.shape[1]):
            multiply_spikes(masks[top:end], True, tile[: end - top], grad_weight, True)
        else:
            for r in range(top, min(end, len(masks))):
                for c in range(masks.shape[1]):
                    spikes[r - top, c] = unpack(masks[r, c])
            inputs = unpacked[: end - top] if masks.size else x[top:end]
            multiply(inputs, True, tile[: end - top], grad_weight, True)
        if grad_x.size:
            multiply(tile[: end - top], False, weight, grad_x[top:end], False)


def input_rows(x: Tensor, weight: Tensor) -> ndarray:
    """The input of a linear map as a matrix. The kernels themselves check no bounds."""
    if x.shape[-1] != weight.shape[1] or x.dtype != weight.dtype:
        given, wanted = (f"{y.shape[-1]} {y.dtype} channels" for y in (x, weight))
        raise ValueError(f"A linear map of {wanted} was given {given}.")
    return array(x, -1, x.shape[-1])


def _padded(weight: Tensor, axis: int) -> Tensor:
    """`weight` with zeros appended along one of its two axes, up to a width the kernels take."""
    missing = -weight.shape[axis] % WIDTH_STEP
    sides = (0, missing) if axis else (0, 0, 0, missing)
    return functional.pad(weight, sides) if missing else weight


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, measure: bool) -> tuple[Tensor, ...]:
        (width, depth), rows = weight.shape, input_rows(x, weight)
        z, masks = empty(len(rows), width), np.empty((len(rows), depth // LANES), MASK)
        binary = np.array([depth % WIDTH_STEP == 0])
        arguments = rows, array(weight.T), z, masks, binary
        work, shapes = z.size + rows.size * (1 + width // 64), [(2 * measure, width)]
        (sums,) = launch(_project, len(z), work, *arguments, sums=shapes, dtype=np.float64)
        mean, square = sums / len(z) if measure else np.zeros((2, width))
        outputs = tensor(z, (*x.shape[:-1], width)), tensor(mean)
        # Spikes wait for the backward pass as bits, in a thirty-second of the memory.
        ctx.masks = masks if binary[0] else np.empty((0, 0), MASK)
        ctx.save_for_backward(x.new_empty(0) if binary[0] else x, weight, *outputs)
        return *outputs, tensor(np.maximum(square - mean**2, 0))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor, grad_mean: Tensor, grad_variance: Tensor) -> Any:
        x, weight, z, mean = ctx.saved_tensors
        (width, depth), wide = weight.shape, array(_padded(weight, 1))
        outputs, above = array(z, -1, width), array(grad, -1, width)
        terms = np.array([array(mean), 2 * array(grad_variance), array(grad_mean)])
        terms[1:] /= len(above)
        grad_x = empty(len(above) * ctx.needs_input_grad[0], wide.shape[1])
        arguments = array(x, -1, depth), ctx.masks, wide, outputs, above, terms, grad_x
        work = len(above) * (2 * width + depth * (1 + width // 32))
        (grad_weight,) = launch(_project_back, len(above), work, *arguments, sums=[(depth, width)])
        lower = tensor(grad_x[:, :depth], (*z.shape[:-1], depth)) if grad_x.size else None
        return lower, tensor(grad_weight.T), None


def project(x: Tensor, weight: Tensor, measure: bool = False) -> list[Tensor]:
    """``x @ weight.T``, and its mean and variance by channel (zeros, unless `measure`)."""
    outputs = _Project.apply(x, _padded(weight, 0), measure)
    return [out[..., : len(weight)] for out in outputs] if len(weight) % WIDTH_STEP else outputs
