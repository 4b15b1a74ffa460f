"""What all networks on point clouds have in common."""

from contextlib import AbstractContextManager
from numbers import Integral

import numpy as np
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.spiking.context import forward_pass


def check_sizes(**sizes: object) -> None:
    """Refuse a size, or a sequence of sizes, that is not a positive whole number."""
    for name, value in sizes.items():
        if not all(isinstance(n, Integral) and int(n) > 0 for n in np.array(value, object).flat):
            raise InputError(f"{name} takes whole numbers above 0, not {value!r}.")


class PointNetwork(nn.Module):
    """Maps clouds of shape (batch, points, channels), with xyz first, to logits.

    A subclass writes `pool` and `classify`. In inference, all cells of a batch get the same
    random choices, made from `seed` alone.

    Attributes
    ----------
    fast
        Whether float32 tensors on the CPU go through the compiled kernels.
    """

    def __init__(self, in_channels: int, fast: bool = True) -> None:
        super().__init__()
        if in_channels < 3:
            raise InputError(f"A point has at least x, y and z, not {in_channels} channels.")
        self.in_channels, self.fast = in_channels, fast

    def pool(self, points: Tensor) -> Tensor:
        """One vector for each step and cell: (steps, batch, width)."""
        raise NotImplementedError

    def classify(self, pooled: Tensor) -> Tensor:
        """From what `pool` gives to the logits of each step."""
        raise NotImplementedError

    def forward(self, points: Tensor, seed: int | None = None) -> Tensor:
        """Logits of shape (batch, classes). No seed means torch's generator in training, else 0."""
        with self._pass(points, seed):
            return _time_mean(self.classify(self.pool(points)))

    def embed(self, points: Tensor, seed: int | None = None) -> Tensor:
        """Each cell's pooled vector, averaged over time: (batch, width)."""
        with self._pass(points, seed):
            return _time_mean(self.pool(points))

    def _pass(self, points: Tensor, seed: int | None) -> AbstractContextManager[None]:
        if points.dim() != 3 or points.shape[2] != self.in_channels or not points.numel():
            shape = tuple(points.shape)
            raise InputError(f"Expected (batch, points, {self.in_channels}), not {shape}.")
        return forward_pass(self.fast, 0 if seed is None and not self.training else seed)


def _time_mean(x: Tensor) -> Tensor:
    # Unlike `mean`, a running sum rounds in the same way for every size of batch.
    return x.cumsum(0)[-1] / len(x)
