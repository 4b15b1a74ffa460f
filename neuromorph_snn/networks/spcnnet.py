"""SPCNNet, the spiking point cloud neural network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes, make_head
from neuromorph_snn.networks.tnet import TNet
from neuromorph_snn.spiking.context import report, uses_kernels
from neuromorph_snn.spiking.kernels.stack import SpikeStack
from neuromorph_snn.spiking.layers import Layer, make_layers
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
        self.spiking, self.pools_rate = neuron == "lif", pool == "rate"
        self.align = TNet(3, tnet_widths, tnet_head_widths) if tnet_widths else None
        self.narrow = nn.Sequential(*make_layers([in_channels, *widths[:-1]], activation))
        self.wide = Layer(widths[-2], widths[-1], activation() if self.pools_rate else None)
        head = [widths[-1], *head_widths]
        self.head = nn.Sequential(*make_head(head, activation, dropout, n_classes))

    def pool(self, points: Tensor) -> Tensor:
        x = points[None]
        if self.align is not None:
            xyz = x[..., :3]
            aligned = (self.align(xyz)[:, :, None] * xyz[..., None, :]).sum(-1)
            report(self, "alignment", 3 * aligned.numel())
            x = torch.cat([aligned, x[..., 3:]], -1)
        layers = [layer for layer in (*self.narrow, self.wide) if isinstance(layer, Layer)]
        widths = [layer.linear.out_features for layer in layers]
        if self.spiking and not self.pools_rate and uses_kernels(x, *widths):
            return _pool_trains(x, layers, self.time_steps)
        for layer in self.narrow:
            x = layer(x, self.time_steps)
        return self.wide.mean_over_points(x) if self.pools_rate else self.wide.max_over_points(x)

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)


def _pool_trains(x: Tensor, layers: Sequence[Layer], steps: int) -> Tensor:
    """LIF layers under a constant input, a last layer and the maximum, on spikes held as bits."""
    first, *middle, last = layers
    z, (scale, shift) = first.project(x)
    stack = SpikeStack(z[0] * scale + shift, first.dynamics(), steps)
    for layer in middle:
        _, *moments = stack.read(None, layer.norm.training)
        scale, shift = layer.affine(moments, stack.count)
        stack.add(scale[:, None] * layer.linear.weight, shift, layer.dynamics())
    # The normalisation is monotone in each channel, so only its sign has to precede the pool.
    sign = torch.where(last.norm.weight < 0, -1, 1)
    pooled, *moments = stack.read(sign[:, None] * last.linear.weight, last.norm.training)
    scale, shift = last.affine(moments, stack.count)
    return pooled * (sign * scale) + shift
