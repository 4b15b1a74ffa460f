"""The Spiking Point Transformer."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes, make_head, steady_mean
from neuromorph_snn.networks.spt_blocks import Attention, TransitionDown
from neuromorph_snn.spiking.context import report
from neuromorph_snn.spiking.encoding import PointEncoder
from neuromorph_snn.spiking.geometry import farthest_indices, gather_points, nearest_indices
from neuromorph_snn.spiking.hybrid import HybridNeuron
from neuromorph_snn.spiking.layers import Layer
from neuromorph_snn.spiking.neurons import EXPERTS, Integrator, check_choice


def _schedule(n_points: int, n_stages: int) -> list[int]:
    """Quarter the points at each stage, or shrink them more slowly so that four are left."""
    ratio = min(4.0, max(n_points / 4, 1) ** (1 / max(n_stages, 1)))
    return [int(n_points / ratio**stage + 1e-6) for stage in range(1, n_stages + 1)]


class SpikingPointTransformer(PointNetwork):
    """Stages of local spiking attention on fewer and fewer points, then a spiking head.

    Parameters
    ----------
    n_points
        The size of cloud that `stage_points` is worked out for. Other sizes run too.
    points_per_step
        The length of Q-SDE's queue. It is raised to points / steps, and cut to the points.
    widths
        The width of each stage.
    stage_points
        The points of each stage after the first. By default a quarter of those before, or more
        where that would leave the last stage with fewer than four.
    encoding
        "q-sde", "direct" or "random-sde".
    neuron
        The neuron at the input of each attention block: "hd-if", "if", "lif", "eif" or "plif".
    spiking
        False gives the Point Transformer: no neurons, and one step that sees all points.
    real_offsets
        Whether offsets between points enter as real values. As spikes, short or negative ones
        all look alike.
    hybrid_threshold
        The mixed potential at which HD-IF fires.

    Examples
    --------
    >>> network = SpikingPointTransformer(5, 3, 64, 32, 2, widths=(16, 32), attention_width=16)
    >>> network(torch.rand(2, 64, 3)).shape
    torch.Size([2, 5])
    """

    def __init__(
        self,
        n_classes: int = 40,
        in_channels: int = 6,
        n_points: int = 1024,
        points_per_step: int = 512,
        time_steps: int = 4,
        *,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        stage_points: Sequence[int] | None = None,
        attention_width: int = 512,
        n_neighbours: int = 16,
        head_widths: Sequence[int] = (256, 64),
        dropout: float = 0.0,
        encoding: str = "q-sde",
        neuron: str = "hd-if",
        spiking: bool = True,
        real_offsets: bool = False,
        hybrid_threshold: float = 0.2,
        fast: bool = True,
    ) -> None:
        super().__init__(in_channels, fast)
        check_choice("neuron", neuron, ("hd-if", *EXPERTS))
        check_sizes(n_classes=n_classes, n_points=n_points, points_per_step=points_per_step)
        check_sizes(time_steps=time_steps, widths=widths, attention_width=attention_width)
        check_sizes(n_neighbours=n_neighbours, head_widths=head_widths)
        if stage_points is None:
            stage_points = _schedule(n_points, len(widths) - 1)
        check_sizes(stage_points=stage_points)
        if len(stage_points) != len(widths) - 1:
            raise InputError("widths needs one entry a stage, and stage_points one fewer.")
        if not spiking:
            encoding, time_steps = "direct", 1
        self.stage_points, self.n_neighbours = tuple(stage_points), n_neighbours
        self.time_steps = time_steps
        self._sizes: dict[str, Any] = {
            "n_classes": n_classes,
            "in_channels": in_channels,
            "widths": widths,
            "stage_points": stage_points,
            "attention_width": attention_width,
            "n_neighbours": n_neighbours,
            "head_widths": head_widths,
        }
        activation = Integrator if spiking else nn.ReLU

        def block_neuron(width: int) -> nn.Module | None:
            if spiking and neuron == "hd-if":
                return HybridNeuron(width, time_steps, hybrid_threshold)
            return Integrator(neuron) if spiking else None

        self.encoder = PointEncoder(encoding, time_steps, points_per_step)
        self.stem = nn.Sequential(
            Layer(in_channels, widths[0], activation()), Layer(widths[0], widths[0])
        )
        self.down = nn.ModuleList(
            TransitionDown(a, b, activation, real_offsets) for a, b in pairwise(widths)
        )
        self.attention = nn.ModuleList(
            Attention(width, attention_width, block_neuron(width), real_offsets) for width in widths
        )
        head = [widths[-1], *head_widths]
        self.head = nn.Sequential(
            Integrator() if spiking else nn.Identity(),
            *make_head(head, activation, dropout, n_classes),
        )

    def twin(self) -> "SpikingPointTransformer":
        """An untrained network of the same sizes without spikes."""
        return SpikingPointTransformer(**self._sizes, spiking=False)

    def _sample(self, points: Tensor) -> list[Tensor]:
        """The rows that each stage takes from the one before: (steps, batch, points) for each.

        All are chosen at once, so that a GPU has to wait for the CPU only once.
        """
        xyz = points[..., :3].detach().cpu()
        chosen = [self.encoder(xyz)]
        steps = 1 if self.encoder.encoding == "direct" else self.time_steps
        clouds = [gather_points(xyz, rows) for rows in chosen[0][:steps]]
        for count in self.stage_points:
            count = min(count, clouds[0].shape[1])
            report(self, "sampling and neighbours", steps * count * clouds[0].numel())
            rows = [farthest_indices(cloud, count, self.training) for cloud in clouds]
            clouds = list(map(gather_points, clouds, rows))
            chosen.append(torch.stack(rows).expand(self.time_steps, -1, -1))
        return [rows.to(points.device) for rows in chosen]

    def _neighbours(self, xyz: Tensor) -> tuple[Tensor, Tensor]:
        """Each point's offsets from its neighbours, and their rows."""
        distinct = xyz[:1] if self.encoder.encoding == "direct" else xyz
        report(self, "sampling and neighbours", distinct.numel() * xyz.shape[2])
        neighbours = nearest_indices(distinct, min(self.n_neighbours, xyz.shape[2]))
        neighbours = neighbours.expand(len(xyz), -1, -1, -1)
        return xyz[..., None, :] - gather_points(xyz, neighbours), neighbours

    def pool(self, points: Tensor) -> Tensor:
        first, *later = self._sample(points)
        encoded = gather_points(points, first.transpose(0, 1)).transpose(0, 1).contiguous()
        xyz = encoded[..., :3]
        offsets, neighbours = self._neighbours(xyz)
        features = self.attention[0](self.stem(encoded), offsets, neighbours)
        for centres, down, attention in zip(later, self.down, self.attention[1:], strict=True):
            # A centre's neighbours are already in the table of the stage before.
            offsets = gather_points(offsets.flatten(-2), centres).unflatten(-1, (-1, 3))
            features = down(features, -offsets, gather_points(neighbours, centres))
            xyz = gather_points(xyz, centres)
            offsets, neighbours = self._neighbours(xyz)
            features = attention(features, offsets, neighbours)
        return steady_mean(features, -2)

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)
