"""The transition-down and attention blocks of the Spiking Point Transformer.

Features are (steps, batch, points, width), and `neighbours` (steps, batch, points, k).
"""

import torch
from torch import Tensor, nn

from neuromorph_snn.spiking.context import is_observed, report, uses_kernels
from neuromorph_snn.spiking.geometry import gather_points
from neuromorph_snn.spiking.kernels import attention as kernels
from neuromorph_snn.spiking.layers import Activation, Layer
from neuromorph_snn.spiking.neurons import Integrator, dynamics_of

_TILE = 1 << 23  # values in one tensor of edges, in inference


class TransitionDown(nn.Module):
    """Gives each centre the maximum, over its neighbours, of two layers on offset and features."""

    def __init__(self, in_width: int, width: int, activation: Activation, real_offsets: bool):
        super().__init__()
        self.offset_neuron = nn.Identity() if real_offsets else activation()
        self.feature_neuron = activation()
        self.first = Layer(3 + in_width, width, activation())
        self.second = Layer(width, width)

    def forward(self, features: Tensor, offsets: Tensor, neighbours: Tensor) -> Tensor:
        gathered = self.feature_neuron(gather_points(features, neighbours))
        edges = torch.cat([self.offset_neuron(offsets), gathered], -1)
        return self.second.max_over_points(self.first(edges))


class PositionCode(nn.Module):
    """Turns the offset along each edge into a code as wide as the attention."""

    def __init__(self, width: int, spiking: bool, real_offsets: bool) -> None:
        super().__init__()
        self.neuron = Integrator() if spiking and not real_offsets else None
        self.first = Layer(3, width, Integrator() if spiking else nn.ReLU())
        self.second = Layer(width, width, Integrator() if spiking else None)

    def forward(self, offsets: Tensor) -> tuple[Tensor, Tensor | None]:
        """The code of every edge and None, or a table (steps, rows, width) and each edge's row."""
        if self.neuron is None:
            return self.second(self.first(offsets)), None
        spikes = self.neuron(offsets)
        bits = 3 * len(spikes)
        if is_observed() or offsets.requires_grad or bits > 63:
            return self.second(self.first(spikes)), None
        # An edge's code depends only on its few spikes, so each history is computed once.
        place = torch.arange(bits, device=spikes.device).view(-1, 1, 3)
        keys = (spikes.flatten(1, -2).long() << place).sum((0, 2))
        histories, rows, counts = keys.unique(return_inverse=True, return_counts=True)
        table = (histories[:, None] >> place & 1).to(spikes.dtype)
        table = self.second.tabulated(self.first.tabulated(table, counts), counts)
        return table, rows.view(spikes.shape[1:-1])


class Attention(nn.Module):
    """Vector attention of each point over its neighbours, added to its potentials."""

    def __init__(
        self, width: int, inner: int, neuron: nn.Module | None, real_offsets: bool
    ) -> None:
        """`neuron` fires on the block's input; with None, nothing in the block spikes."""
        super().__init__()
        spiking = neuron is not None
        fire = Integrator if spiking else nn.Identity
        self.neuron = neuron or nn.Identity()
        self.widen = Layer(width, inner, fire())
        self.query, self.key, self.value = (Layer(inner, inner, fire()) for _ in range(3))
        self.position = PositionCode(inner, spiking, real_offsets)
        self.relation_neuron = fire()
        self.hidden = Layer(inner, inner, Integrator() if spiking else nn.ReLU())
        self.score = Layer(inner, inner)
        self.sum_neuron = fire()
        self.narrow = Layer(inner, width)

    def forward(self, features: Tensor, offsets: Tensor, neighbours: Tensor) -> Tensor:
        x = self.widen(self.neuron(features))
        query, key, value = self.query(x), self.key(x), self.value(x)
        attend = self._attend_fused if uses_kernels(x, x.shape[-1]) else self._attend
        tile = x.shape[2]
        if not (self.training or is_observed()):
            # Without batch statistics, only a few points' edges need exist at a time.
            tile = max(1, _TILE // (neighbours[:, :, 0].numel() * x.shape[-1]))
        tiles = zip(*(part.split(tile, 2) for part in (query, offsets, neighbours)), strict=True)
        total = torch.cat([attend(key, value, *parts) for parts in tiles], 2)
        return features + self.narrow(self.sum_neuron(total))

    def _attend(
        self, key: Tensor, value: Tensor, query: Tensor, offsets: Tensor, neighbours: Tensor
    ) -> Tensor:
        code, rows = self.position(offsets)
        if rows is not None:
            code = code.index_select(1, rows.flatten()).unflatten(1, rows.shape)
        relation = self.relation_neuron(query[..., None, :] - gather_points(key, neighbours) + code)
        scores = self.score(self.hidden(relation)) * key.shape[-1] ** -0.5
        weights = (scores - scores.detach().amax(-2, keepdim=True)).exp()
        report(self, "weighted sum", scores.numel())
        report(self, "softmax", scores.numel())
        # Dividing last keeps a mean of ones at exactly 1, which is on the next neuron's threshold.
        return (weights * (gather_points(value, neighbours) + code)).sum(-2) / weights.sum(-2)

    def _attend_fused(
        self, key: Tensor, value: Tensor, query: Tensor, offsets: Tensor, neighbours: Tensor
    ) -> Tensor:
        batch, points, count = neighbours.shape[1:]
        code, rows = self.position(offsets)
        if rows is None:
            code = code.flatten(2, 3)
            rows = torch.arange(points * count).view(points, count).repeat(batch, 1, 1)
        else:
            code = code[:, None].repeat(1, batch, 1, 1)
        neuron = dynamics_of(self.relation_neuron)
        assert neuron is not None
        hidden = self.hidden(kernels.relate(neuron, neighbours, rows, query, key, code))
        # The shift of the scores' normalisation cancels in the softmax.
        z, (scale, _) = self.score.project(hidden)
        return kernels.attend(neighbours, rows, z, scale * len(scale) ** -0.5, value, code)
