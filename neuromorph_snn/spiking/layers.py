"""The layers that all point networks are built from. Tensors are (steps, batch, ..., width)."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from neuromorph_snn.spiking.context import is_observed
from neuromorph_snn.spiking.pooling import max_product, moments

Activation = Callable[[], nn.Module]


class Linear(nn.Linear):
    """A linear map whose input has time as its first axis."""


class Layer(nn.Module):
    """A linear map, batch normalisation over all axes but the last, and an activation.

    Parameters
    ----------
    activation
        A spiking neuron, a ReLU, or None.
    """

    def __init__(self, in_width: int, width: int, activation: nn.Module | None = None) -> None:
        super().__init__()
        self.linear = Linear(in_width, width)
        self.norm = nn.BatchNorm1d(width)
        self.activation = activation or nn.Identity()

    def forward(self, x: Tensor, steps: int | None = None) -> Tensor:
        """Apply the layer. An input of one step is held constant for `steps`, if given."""
        mapped = self.linear(x)
        currents = self.norm(mapped.flatten(0, -2)).view_as(mapped)
        return self.activation(currents.expand(steps or len(x), *mapped.shape[1:]))

    def mean_over_points(self, x: Tensor, steps: int | None = None) -> Tensor:
        """``self(x, steps).mean(-2)``."""
        return self(x, steps).mean(-2)

    def max_over_points(self, x: Tensor) -> Tensor:
        """``self(x).max(-2)``. Unless the layer spikes, its output is never stored."""
        if is_observed() or not isinstance(self.activation, nn.Identity | nn.ReLU):
            return self(x).max(-2).values
        scale, shift = (
            self.affine(*moments(x), x[..., 0].numel()) if self.training else self.fixed()
        )
        return self.activation(max_product(x, scale[:, None] * self.linear.weight) + shift)

    def tabulated(self, x: Tensor, counts: Tensor) -> Tensor:
        """Apply the layer to rows (steps, rows, width) that each stand for `counts` copies."""
        if not self.training:
            return self(x)
        mapped, copies = functional.linear(x, self.linear.weight), len(x) * counts.sum()
        share = (counts.to(x.dtype) / copies)[:, None]
        mean = (share * mapped).sum((0, 1))
        variance = (share * (mapped - mean).square()).sum((0, 1))
        scale, shift = self._track(mean, variance, int(copies))
        return self.activation(torch.addcmul(shift, mapped, scale))

    def affine(self, mean: Tensor, covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The scale and shift that normalise ``x @ weight.T``, from the moments of the batch x."""
        weight = self.linear.weight
        variance = (weight @ covariance * weight).sum(1).clamp(min=0)
        return self._track(weight @ mean, variance, count)

    def fixed(self) -> tuple[Tensor, Tensor]:
        """The scale and shift that normalise ``x @ weight.T`` in inference."""
        mean, variance = self._running()
        return self._normalise(mean - self.linear.bias, variance)

    def _running(self) -> tuple[Tensor, Tensor]:
        assert self.norm.running_mean is not None and self.norm.running_var is not None
        return self.norm.running_mean, self.norm.running_var

    def _normalise(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        scale = self.norm.weight * (variance + self.norm.eps).rsqrt()
        return scale, self.norm.bias - scale * mean

    def _track(self, mean: Tensor, variance: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Update the running statistics as `norm` would, and normalise by those of the batch."""
        assert self.norm.num_batches_tracked is not None
        with torch.no_grad():
            self.norm.num_batches_tracked += 1
            rate = self.norm.momentum
            if rate is None:
                rate = 1 / int(self.norm.num_batches_tracked)
            running_mean, running_variance = self._running()
            running_mean.lerp_(mean + self.linear.bias, rate)
            running_variance.lerp_(variance * (count / max(count - 1, 1)), rate)
        return self._normalise(mean, variance)


def make_layers(widths: Sequence[int], activation: Activation) -> list[Layer]:
    """A chain of layers from ``widths[0]`` to ``widths[-1]``, each with a new `activation`."""
    return [Layer(a, b, activation()) for a, b in pairwise(widths)]
