"""Choosing and gathering the points of clouds held in tensors."""

import torch
from torch import Tensor

from neuromorph_snn.representations.sampling import farthest_batch
from neuromorph_snn.spiking.context import uniform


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
    """Each point's nearest points, itself first: (..., n, 3) to (..., n, count)."""
    x, y, z = ((axis[..., None] - axis[..., None, :]).square() for axis in xyz.detach().unbind(-1))
    return (x + y + z).topk(count, largest=False).indices
