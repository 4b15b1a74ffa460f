"""PointNet++ with single-scale grouping."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes
from neuromorph_snn.spiking.geometry import farthest_indices, gather_points
from neuromorph_snn.spiking.layers import Linear, make_layers

_PUBLISHED_POINTS = 1024
_PUBLISHED_LEVELS = ((512, 32, 0.2), (128, 64, 0.4))
_FEWEST = 4


def scale_levels(n_points: int) -> list[tuple[int, int, float]]:
    """The centres, neighbours and radius of each local level, for a cloud of `n_points`.

    Below the published 1,024 points, the counts shrink in proportion, though not below four,
    and the balls grow so as to hold as many points as before.

    Examples
    --------
    >>> [level[:2] for level in scale_levels(256)]
    [(128, 8), (32, 16)]
    """
    share = min(n_points / _PUBLISHED_POINTS, 1)

    def shrink(count: int) -> int:
        return min(max(round(count * share), _FEWEST), n_points)

    return [
        (shrink(centres), shrink(neighbours), radius / share ** (1 / 3))
        for centres, neighbours, radius in _PUBLISHED_LEVELS
    ]


def ball_indices(xyz: Tensor, centres: Tensor, count: int, radius: float) -> Tensor:
    """The first `count` points within `radius` of each centre, padded with the first of them.

    `xyz` is (batch, n, 3), `centres` (batch, m, 3) holds some of its points, and the result is
    (batch, m, count).
    """
    n = xyz.shape[1]
    distances = torch.cdist(centres, xyz, compute_mode="donot_use_mm_for_euclid_dist")
    rows = torch.where(distances > radius, n, torch.arange(n, device=xyz.device))
    first = rows.topk(count, largest=False).values
    return torch.where(first == n, first[..., :1], first)


class _SetAbstraction(nn.Module):
    """Layers shared by the points of each group, then their maximum."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        *narrow, self.wide = make_layers(widths, nn.ReLU)
        self.narrow = nn.Sequential(*narrow)

    def forward(self, groups: Tensor) -> Tensor:
        return self.wide.max_over_points(self.narrow(groups[None]))[0]


class PointNet2(PointNetwork):
    """Two levels of small PointNets on balls around sampled centres, then one on all of them.

    The cloud lies in the unit ball. Its size decides the centres, neighbours and radii: see
    `scale_levels`.

    Parameters
    ----------
    widths
        The layers of each of the three levels.

    Examples
    --------
    >>> PointNet2(n_classes=4)(torch.rand(2, 20, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        *,
        widths: Sequence[Sequence[int]] = ((64, 64, 128), (128, 128, 256), (256, 512, 1024)),
        head_widths: Sequence[int] = (512, 256),
        dropout: float = 0.4,
        fast: bool = True,
    ) -> None:
        super().__init__(in_channels, fast)
        if len(widths) != 3 or not all(isinstance(level, Sequence) and level for level in widths):
            raise InputError(f"widths needs three lists of layers, not {widths!r}.")
        check_sizes(widths=[width for level in widths for width in level])
        check_sizes(n_classes=n_classes, head_widths=head_widths)
        inputs = [in_channels, 3 + widths[0][-1], 3 + widths[1][-1]]
        self.levels = nn.ModuleList(
            _SetAbstraction([first, *level]) for first, level in zip(inputs, widths, strict=True)
        )
        head = [widths[-1][-1], *head_widths]
        hidden = (nn.Sequential(one, nn.Dropout(dropout)) for one in make_layers(head, nn.ReLU))
        self.head = nn.Sequential(*hidden, Linear(head[-1], n_classes))

    def pool(self, points: Tensor) -> Tensor:
        *local, whole = self.levels
        for level, sizes in zip(local, scale_levels(points.shape[1]), strict=True):
            n_centres, n_neighbours, radius = sizes
            xyz = points[..., :3]
            chosen = farthest_indices(xyz, n_centres, self.training).to(xyz.device)
            centres = gather_points(xyz, chosen)
            near = ball_indices(xyz.detach(), centres.detach(), n_neighbours, radius)
            origins = nn.functional.pad(centres, (0, points.shape[2] - 3))[:, :, None]
            points = torch.cat([centres, level(gather_points(points, near) - origins)], -1)
        return whole(points)[None]

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)
