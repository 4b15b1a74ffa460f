"""PointNet's alignment network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neuromorph_snn.spiking.layers import Activation, Linear, make_layers


class TNet(nn.Module):
    """Predicts a matrix that aligns each cloud: (steps, batch, points, size) to (..., size, size).

    Parameters
    ----------
    widths, head_widths
        The layers before and after the maximum over points.
    activation
        Makes the activation of each layer.
    """

    def __init__(
        self,
        size: int = 3,
        widths: Sequence[int] = (64, 128, 1024),
        head_widths: Sequence[int] = (512, 256),
        activation: Activation = nn.ReLU,
    ) -> None:
        super().__init__()
        self.size = size
        *narrow, self.wide = make_layers([size, *widths], activation)
        self.narrow = nn.Sequential(*narrow)
        head = [widths[-1], *head_widths]
        self.head = nn.Sequential(*make_layers(head, activation), Linear(head[-1], size * size))

    def forward(self, x: Tensor) -> Tensor:
        change = self.head(self.wide.max_over_points(self.narrow(x)))
        identity = torch.eye(self.size, dtype=x.dtype, device=x.device)
        return change.unflatten(-1, (self.size, self.size)) + identity
