"""Binary images and voxel grids of point clouds."""

import torch
from torch import Tensor


def rasterise(points: Tensor, size: int) -> Tensor:
    """Mark the cells of a grid over [-1, 1] that hold a point; one outside marks the nearest.

    Parameters
    ----------
    points
        Shape (clouds, points, dimensions).
    size
        Cells along each axis.

    Returns
    -------
    Tensor
        Zeros and ones of shape (clouds, size, ..., size), with one axis for each dimension.

    Examples
    --------
    >>> rasterise(torch.tensor([[[-0.5, 0.5]]]), 2)
    tensor([[[0., 1.],
             [0., 0.]]])
    """
    cells = ((points.detach() + 1) * (size / 2)).clamp(0, size - 1).long()
    grid = points.new_zeros(len(points), *[size] * points.shape[2])
    grid[torch.arange(len(points), device=points.device)[:, None], *cells.unbind(2)] = 1
    return grid


def project(xyz: Tensor, size: int) -> Tensor:
    """The views along x, y and z of clouds (clouds, points, 3): (clouds, 3, size, size)."""
    return torch.stack([rasterise(xyz[..., axes], size) for axes in ([1, 2], [0, 2], [0, 1])], 1)
