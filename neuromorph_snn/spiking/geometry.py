"""Choosing and gathering the points of clouds held in tensors."""

import torch
from torch import Tensor

from neuromorph_snn.representations.sampling import farthest_batch
from neuromorph_snn.spiking.context import uniform, uses_kernels
from neuromorph_snn.spiking.kernels import neighbours


def gather_points(values: Tensor, index: Tensor) -> Tensor:
    """Take rows of `values` (*clouds, n, width) by `index` (*clouds, ...), cloud by cloud."""
    clouds, n = values.shape[:-2], values.shape[-2]
    first = n * torch.arange(clouds.numel(), device=index.device)
    rows = index + first.view(*clouds, *[1] * (index.dim() - len(clouds)))
    return values.flatten(0, -2).index_select(0, rows.flatten()).unflatten(0, index.shape)


def farthest_indices(xyz: Tensor, count: int, training: bool) -> Tensor:
    """Farthest point sampling from a random start, on the CPU: (batch, n, 3) to (batch, count)."""
    starts = (uniform((len(xyz),), training).double() * xyz.shape[1]).long()
    return torch.from_numpy(farthest_batch(xyz.detach().cpu().numpy(), count, starts.numpy()))


def nearest_indices(xyz: Tensor, count: int) -> Tensor:
    """From (..., n, 3) to (..., n, count), nearest first, and in ties the lowest row first."""
    xyz, n = xyz.detach(), xyz.shape[-2]
    if uses_kernels(xyz):
        return neighbours.nearest_indices(xyz, count)
    x, y, z = ((axis[..., None] - axis[..., None, :]).square() for axis in xyz.unbind(-1))
    # Floats that are not negative sort like their bits, which leaves room for the row.
    keys = (x + y + z).float().view(torch.int32).long() * n + torch.arange(n, device=xyz.device)
    return keys.topk(count, largest=False).indices
