"""Spreading the points of a cloud over time steps."""

import torch
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.spiking.context import report, uniform
from neuromorph_snn.spiking.geometry import farthest_indices, gather_points
from neuromorph_snn.spiking.neurons import check_choice

ENCODINGS = ("q-sde", "direct", "random-sde")


class PointEncoder(nn.Module):
    """Chooses the points that each time step sees.

    Parameters
    ----------
    encoding
        "q-sde" keeps a queue of `points_per_step` points, and at each step swaps its oldest for
        unseen ones chosen by farthest point sampling. "direct" shows every point at every step.
        "random-sde" shows equal, disjoint random parts.
    """

    def __init__(self, encoding: str, time_steps: int, points_per_step: int) -> None:
        super().__init__()
        check_choice("encoding", encoding, ENCODINGS)
        self.encoding, self.time_steps, self.points_per_step = encoding, time_steps, points_per_step

    def forward(self, xyz: Tensor) -> Tensor:
        """From (batch, n, 3) on the CPU to row numbers of shape (steps, batch, points)."""
        batch, n, steps = len(xyz), xyz.shape[1], self.time_steps
        if self.encoding == "direct":
            index = torch.arange(n).expand(steps, batch, n)
        elif self.encoding == "q-sde":
            index = self._queue(xyz)
        elif n < steps:
            raise InputError(f"Random-SDE cannot split {n} points over {steps} time steps.")
        else:
            order = uniform((batch, n), self.training).argsort(stable=True)
            index = order[:, : n - n % steps].unflatten(1, (steps, -1)).transpose(0, 1)
        report(self, "queue", index)
        return index

    def _queue(self, xyz: Tensor) -> Tensor:
        batch, n, steps = len(xyz), xyz.shape[1], self.time_steps
        size = min(n, max(self.points_per_step, n // steps))
        fresh = min(size, (n - size) // max(steps - 1, 1))
        pool, arrivals = torch.arange(n).expand(batch, n), []
        for count in [size] + [fresh] * (steps - 1 if fresh else 0):
            chosen = farthest_indices(gather_points(xyz, pool), count, self.training)
            report(self, "sampling and neighbours", 3 * count * pool.numel())
            arrivals.append(pool.gather(1, chosen))
            stays = torch.ones_like(pool, dtype=torch.bool).scatter(1, chosen, False)
            pool = pool[stays].view(batch, pool.shape[1] - count)
        line = torch.cat(arrivals, 1)
        return torch.stack([line[:, step * fresh : step * fresh + size] for step in range(steps)])
