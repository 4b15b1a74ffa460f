"""Convolutional networks on projections and on voxels, which they draw from a dense cloud."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.networks.base import PointNetwork, check_sizes
from neuromorph_snn.representations.images import project, rasterise
from neuromorph_snn.spiking.context import uniform


class _GridNetwork(PointNetwork):
    """Stages that each halve a grid, then a dense classifier. Only xyz is used."""

    def __init__(self, n_classes: int, in_channels: int, size: int, widths: Sequence[int]) -> None:
        super().__init__(in_channels)
        check_sizes(n_classes=n_classes, size=size, widths=widths)
        self.size, self.last_size = size, size >> len(widths)
        if not widths or not self.last_size:
            raise InputError(f"widths needs 1 to {size.bit_length() - 1} stages for size {size}.")

    def _build(
        self, stages: list[nn.Module], flat: int, hidden: int, dropout: float, n_classes: int
    ) -> None:
        check_sizes(hidden_width=hidden)
        self.body = nn.Sequential(*stages, nn.Flatten(), nn.Linear(flat, hidden), nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, n_classes))

    def draw(self, xyz: Tensor) -> Tensor:
        """The grid that the first stage sees: (batch, channels, size, ...)."""
        raise NotImplementedError

    def pool(self, points: Tensor) -> Tensor:
        return self.body(self.draw(points[..., :3]))[None]

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)


class ProjectionCNN(_GridNetwork):
    """A 2-D network on binary projections of a cloud in the unit ball.

    Parameters
    ----------
    size
        Pixels along each side.
    widths
        The channels of each stage of 3x3 convolution, ReLU and 2x pooling.
    views
        1 for the view along one randomly chosen axis, or 3 for all of them, as channels.

    Examples
    --------
    >>> ProjectionCNN(n_classes=4)(torch.rand(2, 2048, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        *,
        size: int = 64,
        widths: Sequence[int] = (32, 64, 128),
        hidden_width: int = 128,
        dropout: float = 0.4,
        views: int = 1,
    ) -> None:
        super().__init__(n_classes, in_channels, size, widths)
        if views not in (1, 3):
            raise InputError(f"views must be 1 or 3, not {views!r}.")
        self.views = views
        stages: list[nn.Module] = []
        # Pooling first gives the same result, and leaves the ReLU a quarter of the work.
        for a, b in pairwise([views, *widths]):
            stages += [nn.Conv2d(a, b, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
        self._build(stages, widths[-1] * self.last_size**2, hidden_width, dropout, n_classes)

    def draw(self, xyz: Tensor) -> Tensor:
        images = project(xyz, self.size)
        if self.views == 1:
            axes = (3 * uniform((len(xyz),), self.training)).long()
            images = images[torch.arange(len(xyz)), axes, None]
        return _channels_last(images)


class VoxelCNN(_GridNetwork):
    """A 3-D network on the occupancy grid of a cloud in the unit ball.

    Parameters
    ----------
    size
        Voxels along each side.
    widths
        The channels of each stage of 3x3x3 convolution, normalisation, ReLU and 2x pooling.

    Examples
    --------
    >>> VoxelCNN(n_classes=4)(torch.rand(2, 2048, 3)).shape
    torch.Size([2, 4])
    """

    def __init__(
        self,
        n_classes: int = 4,
        in_channels: int = 3,
        *,
        size: int = 32,
        widths: Sequence[int] = (16, 32, 64),
        hidden_width: int = 128,
        dropout: float = 0.4,
    ) -> None:
        super().__init__(n_classes, in_channels, size, widths)
        stages: list[nn.Module] = []
        for a, b in pairwise([1, *widths]):
            convolution = nn.Conv3d(a, b, 3, padding=1, bias=False)
            stages += [convolution, nn.BatchNorm3d(b), nn.MaxPool3d(2), nn.ReLU()]
        self._build(stages, widths[-1] * self.last_size**3, hidden_width, dropout, n_classes)

    def draw(self, xyz: Tensor) -> Tensor:
        return _channels_last(rasterise(xyz, self.size)[:, None])


def _channels_last(grid: Tensor) -> Tensor:
    """The memory layout in which convolution and pooling are quickest; later stages keep it."""
    layout = torch.channels_last if grid.dim() == 4 else torch.channels_last_3d
    return grid.clone(memory_format=layout)
