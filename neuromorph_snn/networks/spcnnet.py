"""SPCNNet, the spiking point cloud neural network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes
from neuromorph_snn.networks.tnet import TNet
from neuromorph_snn.spiking.context import report
from neuromorph_snn.spiking.layers import Layer, Linear, make_layers
from neuromorph_snn.spiking.neurons import LIF, check_choice


class SPCNNet(PointNetwork):
    """A T-Net, LIF layers shared by all points, a pool over points and a LIF head.

    Parameters
    ----------
    widths, head_widths
        The layers before and after the pool.
    dropout
        The share of the last hidden layer's outputs dropped in training.
    neuron
        "lif", or "relu" for the same network without spikes or time.
    tnet_widths, tnet_head_widths
        The T-Net's layers before and after its pool. With `tnet_widths` None there is no T-Net.
    pool
        "max" takes the maximum of the last point layer, which then has no neuron.
        "rate" gives it one, and takes the mean of its spikes.

    Examples
    --------
    >>> SPCNNet(n_classes=4, time_steps=8)(torch.rand(2, 20, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        time_steps: int = 100,
        *,
        widths: Sequence[int] = (64, 128, 1024),
        head_widths: Sequence[int] = (512, 256),
        dropout: float = 0.4,
        neuron: str = "lif",
        tnet_widths: Sequence[int] | None = (64, 128, 1024),
        tnet_head_widths: Sequence[int] = (512, 256),
        pool: str = "max",
        fast: bool = True,
    ) -> None:
        super().__init__(in_channels, fast)
        check_choice("neuron", neuron, ("lif", "relu"))
        check_choice("pool", pool, ("max", "rate"))
        check_sizes(n_classes=n_classes, time_steps=time_steps, widths=widths)
        check_sizes(head_widths=head_widths, tnet_head_widths=tnet_head_widths)
        check_sizes(tnet_widths=tnet_widths or ())
        if len(widths) < 2:
            raise InputError(f"widths needs at least two layers, not {widths!r}.")
        activation = LIF if neuron == "lif" else nn.ReLU
        self.time_steps = time_steps if neuron == "lif" else 1
        self.pools_rate = pool == "rate"
        self.align = TNet(3, tnet_widths, tnet_head_widths) if tnet_widths else None
        self.narrow = nn.Sequential(*make_layers([in_channels, *widths[:-1]], activation))
        self.wide = Layer(widths[-2], widths[-1], activation() if self.pools_rate else None)
        head = [widths[-1], *head_widths]
        self.head = nn.Sequential(
            *make_layers(head, activation), nn.Dropout(dropout), Linear(head[-1], n_classes)
        )

    def pool(self, points: Tensor) -> Tensor:
        x = points[None]
        if self.align is not None:
            xyz = x[..., :3]
            aligned = (self.align(xyz)[:, :, None] * xyz[..., None, :]).sum(-1)
            report(self, "alignment", 3 * aligned.numel())
            x = torch.cat([aligned, x[..., 3:]], -1)
        for layer in self.narrow:
            x = layer(x, self.time_steps)
        return self.wide.mean_over_points(x) if self.pools_rate else self.wide.max_over_points(x)

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)
