"""The two ends of SPT's attention, with the gathering of neighbours fused in.

A cell's positional codes are a table of shape (steps, batch, rows, width), in which `rows`
(batch, points, k) finds each edge. A cell's gradients stay within it, so threads share out cells.
"""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from neuromorph_snn.spiking.kernels.dynamics import Dynamics, charge, emit, pull_back
from neuromorph_snn.spiking.kernels.lanes import (
    LANES,
    as_lanes,
    exp,
    fill,
    fma,
    kernel,
    scratch,
    where,
)
from neuromorph_snn.spiking.kernels.launch import array, empty, launch, tensor


@kernel
def _clear(grad: ndarray, cell: int) -> None:
    values = as_lanes(grad)
    for t in range(len(values)):
        for row in range(values.shape[2]):
            for c in range(values.shape[3]):
                values[t, cell, row, c] = fill(0)


@kernel
def _relate(
    start: int,
    stop: int,
    neuron: Dynamics,
    neighbours: ndarray,
    rows: ndarray,
    inputs: tuple[ndarray, ...],
    edges: ndarray,
    grads: tuple[ndarray, ...],
) -> None:
    """Fill `edges` with the outputs or, if `grads` are not empty, pass its gradient back."""
    query, key, code = as_lanes(inputs[0]), as_lanes(inputs[1]), as_lanes(inputs[2])
    to_query, to_key, to_code = as_lanes(grads[0]), as_lanes(grads[1]), as_lanes(grads[2])
    outputs = as_lanes(edges)
    steps, _, points, count, columns = outputs.shape
    potentials = as_lanes(scratch(steps, LANES))
    for b in range(start, stop):
        for grad in grads:
            _clear(grad, b)
        for i in range(points):
            for k in range(count):
                row = np.uint64(rows[b, i, k])
                for c in range(columns):
                    potential = fill(0)
                    for t in range(steps):
                        j = np.uint64(neighbours[t, b, i, k])
                        current = query[t, b, i, c] - key[t, b, j, c] + code[t, b, row, c]
                        potentials[t, 0] = potential = charge(neuron, potential, current)
                        if not len(to_query):
                            outputs[t, b, i, k, c] = emit(neuron, potential)
                    back = fill(0)
                    for t in range(len(to_query) - 1, -1, -1):
                        back = pull_back(neuron, potentials[t, 0], outputs[t, b, i, k, c], back)
                        to_query[t, b, i, c] += neuron.gain * back
                        to_key[t, b, np.uint64(neighbours[t, b, i, k]), c] -= neuron.gain * back
                        to_code[t, b, row, c] += neuron.gain * back


class _Relate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, neuron: Dynamics, neighbours: Tensor, rows: Tensor, *inputs: Tensor
    ) -> Any:
        ctx.shared = neuron, array(neighbours), array(rows)
        ctx.save_for_backward(*inputs)
        edges = empty(*neighbours.shape, inputs[0].shape[-1])
        arguments = tuple(map(array, inputs)), edges, (empty(0, 0, 0, 0),) * 3
        launch(_relate, len(rows), edges.size, *ctx.shared, *arguments)
        return tensor(edges)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Any:
        inputs = tuple(map(array, ctx.saved_tensors))
        grads = tuple(empty(*x.shape) for x in inputs)
        launch(_relate, grad.shape[1], 2 * grad.numel(), *ctx.shared, inputs, array(grad), grads)
        return None, None, None, *map(tensor, grads)


def relate(
    neuron: Dynamics, neighbours: Tensor, rows: Tensor, query: Tensor, key: Tensor, code: Tensor
) -> Tensor:
    """The neuron's output on each edge, for the current ``query - key of neighbour + code``."""
    return _Relate.apply(neuron, neighbours, rows, query, key, code)


@kernel
def _attend(
    start: int,
    stop: int,
    neighbours: ndarray,
    rows: ndarray,
    z: ndarray,
    scale: ndarray,
    inputs: tuple[ndarray, ...],
    result: ndarray,
    grad_z: ndarray,
    grads: tuple[ndarray, ...],
    grad_scale: ndarray,
) -> None:
    """Fill `result` with the means or, if `grad_z` is not empty, pass its gradient back."""
    scores, factor, outputs = as_lanes(z), as_lanes(scale), as_lanes(result)
    value, code = as_lanes(inputs[0]), as_lanes(inputs[1])
    to_value, to_code = as_lanes(grads[0]), as_lanes(grads[1])
    to_scores, to_factor = as_lanes(grad_z), as_lanes(grad_scale)
    steps, _, points, count, columns = scores.shape
    kept = as_lanes(scratch(count, 2 * LANES))
    for b in range(start, stop):
        for grad in grads:
            _clear(grad, b)
        for t in range(steps):
            for i in range(points):
                for c in range(columns):
                    peak, weights, weighted = fill(-np.inf), fill(0), fill(0)
                    for k in range(count):
                        kept[k, 0] = scores[t, b, i, k, c] * factor[c]
                        peak = where(kept[k, 0] > peak, kept[k, 0], peak)
                    for k in range(count):
                        j, row = np.uint64(neighbours[t, b, i, k]), np.uint64(rows[b, i, k])
                        weight = exp(kept[k, 0] - peak)
                        message = value[t, b, j, c] + code[t, b, row, c]
                        kept[k, 0], kept[k, 1] = weight, message
                        weights, weighted = weights + weight, fma(weight, message, weighted)
                    mean = weighted / weights
                    if not len(grad_z):
                        outputs[t, b, i, c] = mean
                        continue
                    above, moment = outputs[t, b, i, c] / weights, fill(0)
                    for k in range(count):
                        share = above * kept[k, 0]
                        to_value[t, b, np.uint64(neighbours[t, b, i, k]), c] += share
                        to_code[t, b, np.uint64(rows[b, i, k]), c] += share
                        pull = share * (kept[k, 1] - mean)
                        to_scores[t, b, i, k, c] = pull * factor[c]
                        moment = fma(pull, scores[t, b, i, k, c], moment)
                    to_factor[c] += moment


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, neighbours: Tensor, rows: Tensor, *inputs: Tensor) -> Tensor:
        ctx.shared = array(neighbours), array(rows)
        ctx.save_for_backward(*inputs)
        z, scale, value, code = map(array, inputs)
        means = empty(*z.shape[:3], z.shape[4])
        unused = empty(0, 0, 0, 0, 0), (empty(0, 0, 0, 0),) * 2, empty(0)
        launch(_attend, len(rows), 2 * z.size, *ctx.shared, z, scale, (value, code), means, *unused)
        return tensor(means)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Any:
        z, scale, value, code = map(array, ctx.saved_tensors)
        grad_z, grads = empty(*z.shape), (empty(*value.shape), empty(*code.shape))
        arguments = *ctx.shared, z, scale, (value, code), array(grad), grad_z, grads
        (grad_scale,) = launch(_attend, z.shape[1], 3 * z.size, *arguments, sums=[scale.shape])
        return None, None, *map(tensor, (grad_z, grad_scale, *grads))


def attend(
    neighbours: Tensor, rows: Tensor, z: Tensor, scale: Tensor, value: Tensor, code: Tensor
) -> Tensor:
    """The mean of ``value of neighbour + code``, weighted by the softmax of ``z * scale``."""
    return _Attend.apply(neighbours, rows, z, scale, value, code)
