"""A head that sees facts about the whole cell beside a point network's pooled activity."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from neuromorph_snn.networks.base import PointNetwork, make_head
from neuromorph_snn.spiking import LIF, SpikingNeuron
from neuromorph_snn.spiking.energy import make_twin


class Informed(PointNetwork):
    """Gives `body` a new head, which also reads the last `cell_channels` of the first point.

    The head spikes if the body does. The body's pooled activity is normalised first, because
    firing rates differ little between cells.
    """

    def __init__(
        self,
        body: PointNetwork,
        n_classes: int,
        cell_channels: int,
        head_widths: Sequence[int],
        dropout: float,
    ) -> None:
        super().__init__(body.in_channels + cell_channels, body.fast)
        self._head_arguments: tuple[Any, ...] = n_classes, cell_channels, head_widths, dropout
        pooled = next(
            part for part in body.get_submodule("head").modules() if isinstance(part, nn.Linear)
        )
        del body.head
        spiking = any(isinstance(part, SpikingNeuron) for part in body.modules())
        widths = [pooled.in_features + cell_channels, *head_widths]
        self.body, self.norm = body, nn.BatchNorm1d(pooled.in_features)
        self.head = nn.Sequential(
            nn.Dropout(dropout), *make_head(widths, LIF if spiking else nn.ReLU, dropout, n_classes)
        )

    def pool(self, points: Tensor) -> Tensor:
        own = self.body.in_channels
        pooled = self.body.pool(points[..., :own].contiguous())
        pooled = self.norm(pooled.flatten(0, 1)).view_as(pooled)
        return torch.cat([pooled, points[:, 0, own:].expand(len(pooled), -1, -1)], -1)

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)

    def twin(self) -> "Informed":
        """An untrained network of the same sizes without spikes."""
        body: Any = make_twin(self.body)
        body.head = nn.Linear(self.norm.num_features, 1)  # tells the width, and is then replaced
        return Informed(body, *self._head_arguments)
