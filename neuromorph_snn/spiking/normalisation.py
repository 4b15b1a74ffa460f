"""Batch normalisation as a scale and shift, for a linear map whose bias is not yet added."""

import torch
from torch import Tensor, nn


def _affine(norm: nn.BatchNorm1d, mean: Tensor, variance: Tensor) -> Tensor:
    scale = norm.weight * (variance + norm.eps).rsqrt()
    return torch.stack([scale, torch.addcmul(norm.bias, scale, mean, value=-1)])


def fixed_affine(norm: nn.BatchNorm1d, bias: Tensor) -> Tensor:
    """The scale and shift by the running statistics: (2, width)."""
    assert norm.running_mean is not None and norm.running_var is not None
    return _affine(norm, norm.running_mean - bias, norm.running_var)


def batch_affine(
    norm: nn.BatchNorm1d, bias: Tensor, mean: Tensor, variance: Tensor, count: int
) -> Tensor:
    """The scale and shift by the statistics of `count` values, which `norm` keeps track of."""
    running_mean, running_variance, batches = norm.buffers()
    if count < 2:
        raise ValueError("Batch normalisation needs at least two cells in a training batch.")
    with torch.no_grad():
        batches += 1
        rate = 1 / int(batches) if norm.momentum is None else norm.momentum
        running_mean.lerp_(mean + bias, rate)
        running_variance.lerp_(variance * (count / (count - 1)), rate)
    return _affine(norm, mean, variance)
