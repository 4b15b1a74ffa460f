"""What all networks on point clouds have in common."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from torch import Tensor, nn

from neuromorph_snn.errors import InputError
from neuromorph_snn.spiking.context import forward_pass
from neuromorph_snn.spiking.layers import Activation, Linear, make_layers


def check_sizes(**sizes: object) -> None:
    """Refuse what is not a whole number above 0 or, for widths and stages, a list of them."""
    for name, value in sizes.items():
        many, numbers = name.endswith(("widths", "stage_points")), np.array(value, object)
        if numbers.ndim != many or not all(
            isinstance(n, int | np.integer) and n > 0 for n in numbers.flat
        ):
            wanted = "a list of whole numbers" if many else "a whole number"
            raise InputError(f"{name} must be {wanted} above 0, not {value!r}.")


def make_head(
    widths: Sequence[int], activation: Activation, dropout: float, n_classes: int
) -> list[nn.Module]:
    """The layers from a pooled vector of ``widths[0]`` to the logits."""
    if not 0 <= dropout < 1:
        raise InputError(f"dropout must be at least 0 and below 1, not {dropout!r}.")
    return [*make_layers(widths, activation), nn.Dropout(dropout), Linear(widths[-1], n_classes)]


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
            return steady_mean(self.classify(self.pool(points)))

    def embed(self, points: Tensor, seed: int | None = None) -> Tensor:
        """Each cell's pooled vector, averaged over time: (batch, width)."""
        with self._pass(points, seed):
            return steady_mean(self.pool(points))

    def _pass(self, points: Tensor, seed: int | None) -> AbstractContextManager[None]:
        if points.dim() != 3 or points.shape[2] != self.in_channels or not points.numel():
            shape = tuple(points.shape)
            raise InputError(f"Expected (batch, points, {self.in_channels}), not {shape}.")
        # A neuron would take NaN for silence. On a GPU, looking would stall every step.
        if points.is_cpu and not points.isfinite().all():
            raise InputError("The points hold NaN or infinite values.")
        return forward_pass(self.fast, 0 if seed is None and not self.training else seed)


def steady_mean(x: Tensor, axis: int = 0) -> Tensor:
    """The mean by a running sum, which rounds in the same way for any batch and thread count."""
    return x.cumsum(axis).select(axis, -1) / x.shape[axis]
