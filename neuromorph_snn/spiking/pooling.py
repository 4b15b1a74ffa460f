"""A linear map and the maximum over points, without storing the map's output."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from neuromorph_snn.spiking.context import uses_kernels
from neuromorph_snn.spiking.kernels import pooling as kernels

_CHUNK = 1 << 24  # outputs formed at a time


class _MaxProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.groups = max(1, _CHUNK // (x.shape[1] * len(weight)))
        parts = [(part @ weight.T).max(1) for part in x.split(ctx.groups)]
        ctx.save_for_backward(x, weight, torch.cat([part.indices for part in parts]))
        return torch.cat([part.values for part in parts])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, weight, winners = ctx.saved_tensors
        grad_x, grad_weight = torch.empty_like(x), torch.zeros_like(weight)
        for start in range(0, len(x), ctx.groups):
            part = slice(start, start + ctx.groups)
            spread = x.new_zeros(*x[part].shape[:2], len(weight))
            spread.scatter_(1, winners[part, None], grad[part, None])
            grad_x[part] = spread @ weight
            grad_weight += spread.flatten(0, 1).T @ x[part].flatten(0, 1)
        return grad_x, grad_weight


def max_product(x: Tensor, weight: Tensor) -> Tensor:
    """``(x @ weight.T).max(-2)``, whose gradient goes to the first point that reaches it."""
    if uses_kernels(x, *weight.shape):
        return kernels.max_product(x, weight)
    return _MaxProduct.apply(x.flatten(0, -3), weight).unflatten(0, x.shape[:-2])


def moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and covariance of the last axis, over all others."""
    if uses_kernels(x, x.shape[-1]):
        return kernels.moments(x)
    rows = x.flatten(0, -2)
    mean = rows.mean(0)
    centred = rows - mean
    return mean, centred.T @ centred / len(rows)
