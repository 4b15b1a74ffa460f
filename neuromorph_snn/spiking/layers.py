"""The layers that all point networks are built from. Tensors are (steps, batch, ..., width)."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from neuromorph_snn.spiking.context import is_observed, uses_kernels
from neuromorph_snn.spiking.kernels.dynamics import Dynamics
from neuromorph_snn.spiking.kernels.fire import fire
from neuromorph_snn.spiking.kernels.linear import project
from neuromorph_snn.spiking.neurons import LIF, dynamics_of
from neuromorph_snn.spiking.normalisation import batch_affine, fixed_affine
from neuromorph_snn.spiking.pooling import max_product, moments

Activation = Callable[[], nn.Module]


class Linear(nn.Linear):
    """A linear map whose input has time as its first axis."""

    def forward(self, x: Tensor) -> Tensor:
        return project(x, self.weight)[0] + self.bias if uses_kernels(x) else super().forward(x)


class Layer(nn.Module):
    """A linear map, batch normalisation over all axes but the last, and an activation.

    An "affine" below is the scale and shift, of shape (2, width), that take ``x @ weight.T`` to
    the activation's input. Asking for one in training updates the running statistics.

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
        if self._fuses(x):
            return self._fire(x, steps or len(x), pool=False)
        mapped = self.linear(x)
        currents = self.norm(mapped.flatten(0, -2)).view_as(mapped)
        return self.activation(currents.expand(steps or len(x), *mapped.shape[1:]))

    def mean_over_points(self, x: Tensor, steps: int | None = None) -> Tensor:
        """``self(x, steps).mean(-2)``."""
        if self._fuses(x):
            return self._fire(x, steps or len(x), pool=True)
        return self(x, steps).mean(-2)

    def max_over_points(self, x: Tensor) -> Tensor:
        """``self(x).max(-2)``. Unless the layer spikes, its output is never stored."""
        if is_observed() or not isinstance(self.activation, nn.Identity | nn.ReLU):
            return self(x).max(-2).values
        scale, shift = self.affine(moments(x) if self.norm.training else None, x[..., 0].numel())
        return self.activation(max_product(x, scale[:, None] * self.linear.weight) + shift)

    def tabulated(self, x: Tensor, counts: Tensor) -> Tensor:
        """Apply the layer to rows (steps, rows, width) that each stand for `counts` copies."""
        if not self.norm.training:
            return self(x)
        mapped, copies = functional.linear(x, self.linear.weight), len(x) * int(counts.sum())
        share = (counts.to(x.dtype) / copies)[:, None]
        mean = (share * mapped).sum((0, 1))
        variance = (share * (mapped - mean).square()).sum((0, 1))
        scale, shift = batch_affine(self.norm, self.linear.bias, mean, variance, copies)
        return self.activation(torch.addcmul(shift, mapped, scale))

    def affine(self, input_moments: Sequence[Tensor] | None, count: int) -> Tensor:
        """The affine. Training needs the mean and covariance of the batch's `count` inputs."""
        if input_moments is None or not self.norm.training:
            return fixed_affine(self.norm, self.linear.bias)
        weight, (mean, covariance) = self.linear.weight, input_moments
        variance = (weight @ covariance * weight).sum(1).clamp(min=0)
        return batch_affine(self.norm, self.linear.bias, weight @ mean, variance, count)

    def project(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """``x @ weight.T`` and its affine, by the kernels."""
        z, mean, variance = project(x, self.linear.weight, self.norm.training)
        if not self.norm.training:
            return z, fixed_affine(self.norm, self.linear.bias)
        return z, batch_affine(self.norm, self.linear.bias, mean, variance, z.shape[:-1].numel())

    def dynamics(self) -> Dynamics:
        """The activation as the kernels take it."""
        dynamics = dynamics_of(self.activation)
        assert dynamics is not None
        return dynamics

    def _fuses(self, x: Tensor) -> bool:
        return uses_kernels(x, self.linear.out_features) and bool(dynamics_of(self.activation))

    def _fire(self, x: Tensor, steps: int, pool: bool) -> Tensor:
        (z, affine), neuron = self.project(x), self.activation
        initial = neuron.starting_potentials(z) if isinstance(neuron, LIF) else None
        return fire(z, affine, self.dynamics(), initial, steps, pool)


def make_layers(widths: Sequence[int], activation: Activation) -> list[Layer]:
    """A chain of layers from ``widths[0]`` to ``widths[-1]``, each with a new `activation`."""
    return [Layer(a, b, activation()) for a, b in pairwise(widths)]
