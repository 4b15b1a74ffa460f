"""PointNet, and the same network with spiking neurons."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes, make_head
from neuromorph_snn.networks.tnet import TNet
from neuromorph_snn.spiking.context import report
from neuromorph_snn.spiking.layers import Activation, Layer, make_layers
from neuromorph_snn.spiking.neurons import LIF


class PointNet(PointNetwork):
    """Layers shared by all points, a maximum over points and a head, with two T-Nets.

    One T-Net aligns the coordinates, and the other the output of the first layer.

    Parameters
    ----------
    widths, head_widths
        The layers before and after the pool, in the T-Nets too.
    penalty_weight
        How strongly the second T-Net's matrix is drawn towards a rotation.

    Attributes
    ----------
    penalty
        After a forward pass in training, the term to add to the loss.

    Examples
    --------
    >>> PointNet(n_classes=4)(torch.rand(2, 20, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        *,
        widths: Sequence[int] = (64, 128, 1024),
        head_widths: Sequence[int] = (512, 256),
        dropout: float = 0.4,
        penalty_weight: float = 0.001,
        fast: bool = True,
    ) -> None:
        super().__init__(in_channels, fast)
        check_sizes(n_classes=n_classes, widths=widths, head_widths=head_widths)
        if len(widths) < 2:
            raise InputError(f"widths needs at least two layers, not {widths!r}.")
        self.penalty_weight = penalty_weight
        self.penalty: Tensor | float = 0.0
        activation = self._activation()
        self.align = TNet(3, widths, head_widths, activation)
        self.first = Layer(in_channels, widths[0], activation())
        self.align_features = TNet(widths[0], widths, head_widths, activation)
        self.narrow = nn.Sequential(*make_layers(widths[:-1], activation))
        self.wide = Layer(widths[-2], widths[-1])
        head = [widths[-1], *head_widths]
        self.head = nn.Sequential(*make_head(head, activation, dropout, n_classes))

    def _activation(self) -> Activation:
        return nn.ReLU

    def _steps(self) -> int:
        return 1

    def pool(self, points: Tensor) -> Tensor:
        x = points.expand(self._steps(), *points.shape)
        x = self.first(torch.cat([x[..., :3] @ self.align(x[..., :3]), x[..., 3:]], -1))
        matrices = self.align_features(x)
        report(self, "alignment", x[..., 0].numel() * (9 + x.shape[-1] ** 2))
        self.penalty = self.penalty_weight * _skew(matrices.mean(0)) if self.training else 0.0
        return self.wide.max_over_points(self.narrow(x @ matrices))

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)

    def __getstate__(self) -> dict[str, Any]:
        # A tensor that is part of a graph cannot be copied.
        return super().__getstate__() | {"penalty": 0.0}


class SpikingPointNet(PointNet):
    """`PointNet` with a LIF neuron, whose potential starts at random, in place of each ReLU.

    Parameters
    ----------
    time_steps, training_steps
        The length of the simulation in inference and in training.

    Examples
    --------
    >>> SpikingPointNet(n_classes=4)(torch.rand(2, 20, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        time_steps: int = 4,
        *,
        training_steps: int = 1,
        widths: Sequence[int] = (64, 128, 1024),
        head_widths: Sequence[int] = (512, 256),
        dropout: float = 0.4,
        penalty_weight: float = 0.001,
        fast: bool = True,
    ) -> None:
        check_sizes(time_steps=time_steps, training_steps=training_steps)
        super().__init__(
            n_classes,
            in_channels,
            widths=widths,
            head_widths=head_widths,
            dropout=dropout,
            penalty_weight=penalty_weight,
            fast=fast,
        )
        self.time_steps, self.training_steps = time_steps, training_steps

    def _activation(self) -> Activation:
        return partial(LIF, leak=0.25, surrogate="tanh", detach_reset=False, initial=0.5)

    def _steps(self) -> int:
        return self.training_steps if self.training else self.time_steps


def _skew(matrices: Tensor) -> Tensor:
    """The mean distance of (batch, size, size) matrices from being orthogonal."""
    identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
    return torch.linalg.matrix_norm(matrices @ matrices.mT - identity).mean()
