"""A linear map and the maximum over points, and the moments that stand in for its statistics."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from neuromorph_snn.spiking.kernels.lanes import as_lanes, fill, fma, kernel, scratch, where
from neuromorph_snn.spiking.kernels.launch import array, empty, launch, tensor
from neuromorph_snn.spiking.kernels.linear import input_rows
from neuromorph_snn.spiking.kernels.matmul import TILE, multiply


@kernel
def _maximise(
    start: int, stop: int, x: ndarray, points: int, weight: ndarray, best: ndarray, winner: ndarray
) -> None:
    z = scratch(TILE, weight.shape[1])
    outputs, highest, first = as_lanes(z), as_lanes(best), as_lanes(winner)
    for top in range(start * points, stop * points, TILE):
        end = min(top + TILE, stop * points)
        multiply(x[top:end], False, weight, z[: end - top], False)
        for r in range(top, end):
            group, point = divmod(r, points)
            for c in range(outputs.shape[1]):
                value = outputs[r - top, c]
                wins = value > highest[group, c] if point else fill(1)
                highest[group, c] = where(wins, value, highest[group, c])
                first[group, c] = where(wins, point, first[group, c])


@kernel
def _route_to_winners(
    start: int,
    stop: int,
    x: ndarray,
    points: int,
    weight: ndarray,
    winner: ndarray,
    grad: ndarray,
    grad_x: ndarray,
    grad_weight: ndarray,
) -> None:
    """The gradients of a maximum over groups of `points` rows of ``x @ weight.T``."""
    inputs, weights = as_lanes(x), as_lanes(weight)
    to_inputs, to_weights = as_lanes(grad_x), as_lanes(grad_weight)
    for group in range(start, stop):
        for r in range(group * points, (group + 1) * points):
            for c in range(inputs.shape[1]):
                to_inputs[r, c] = fill(0)
        for j in range(len(weight)):
            row, share = np.uint64(group * points + int(winner[group, j])), grad[group, j]
            for c in range(inputs.shape[1]):
                to_inputs[row, c] = fma(share, weights[j, c], to_inputs[row, c])
                to_weights[j, c] = fma(share, inputs[row, c], to_weights[j, c])


class _MaxProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        (width, depth), points = weight.shape, x.shape[-2]
        rows = input_rows(x, weight)
        best, ctx.winner = empty(2, len(rows) // points, width)
        work = len(rows) * width * (1 + depth // 64)
        launch(_maximise, len(best), work, rows, points, array(weight.T), best, ctx.winner)
        ctx.save_for_backward(x, weight)
        return tensor(best, (*x.shape[:-2], width))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        rows, shares = array(x, -1, x.shape[-1]), array(grad, -1, len(weight))
        grad_x = empty(*rows.shape)
        arguments = rows, x.shape[-2], array(weight), ctx.winner, shares, grad_x
        work = rows.size + shares.size * x.shape[-1] // 4
        (grad_weight,) = launch(
            _route_to_winners, len(shares), work, *arguments, sums=[weight.shape]
        )
        return tensor(grad_x, x.shape), tensor(grad_weight)


def max_product(x: Tensor, weight: Tensor) -> Tensor:
    """``(x @ weight.T).max(-2)``, whose gradient goes to the first point that reaches it."""
    return _MaxProduct.apply(x, weight)


@kernel
def _add_rows(start: int, stop: int, x: ndarray, sums: ndarray) -> None:
    values, totals = as_lanes(x), as_lanes(sums)
    for r in range(start, stop):
        for c in range(len(totals)):
            totals[c] += values[r, c]


@kernel
def _multiply_centred(
    start: int, stop: int, x: ndarray, centres: ndarray, slope: ndarray, out: ndarray
) -> None:
    """With y = x - centres[0], set `out` to ``y @ slope + centres[1]``.

    If `slope` is empty, add ``y.T @ y`` to `out` instead.
    """
    tile = scratch(TILE, x.shape[1])
    values, centred, line, result = as_lanes(x), as_lanes(tile), as_lanes(centres), as_lanes(out)
    for top in range(start, stop, TILE):
        end = min(top + TILE, stop)
        for r in range(top, end):
            for c in range(values.shape[1]):
                centred[r - top, c] = values[r, c] - line[0, c]
                if len(slope):
                    result[r, c] = line[1, c]
        y = tile[: end - top]
        if len(slope):
            multiply(y, False, slope, out[top:end], True)
        else:
            multiply(y, True, y, out, True)


class _Moments(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        rows = array(x, -1, x.shape[-1])
        count, width = rows.shape
        ctx.mean = launch(_add_rows, count, rows.size, rows, sums=[(width,)])[0] / count
        ctx.work = rows.size * (1 + width // 64)
        arguments = rows, ctx.mean[None], empty(0, 0)
        (products,) = launch(_multiply_centred, count, ctx.work, *arguments, sums=[(width, width)])
        ctx.save_for_backward(x)
        return tensor(ctx.mean), tensor(products / count)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_mean: Tensor, grad_covariance: Tensor) -> Tensor:
        (x,) = ctx.saved_tensors
        rows = array(x, -1, x.shape[-1])
        centres = np.array([ctx.mean, array(grad_mean) / len(rows)])
        slope, grad_x = array(grad_covariance + grad_covariance.T) / len(rows), empty(*rows.shape)
        launch(_multiply_centred, len(rows), ctx.work, rows, centres, slope, grad_x)
        return tensor(grad_x, x.shape)


def moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and covariance of the last axis, over all others."""
    return _Moments.apply(x)
