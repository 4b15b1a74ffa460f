"""What the layers of one forward pass share: the path that computes them, and its randomness."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from neuromorph_snn.spiking.kernels.launch import WIDTH_STEP

Observer = Callable[[nn.Module, str, Any], None]


@dataclass(frozen=True)
class _Pass:
    fast: bool = True
    generator: torch.Generator | None = None
    observer: Observer | None = None


_OUTSIDE = _Pass()
_current = ContextVar("forward_pass", default=_OUTSIDE)


@contextmanager
def _changed(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(_current.get(), **changes))
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def forward_pass(fast: bool = True, seed: int | None = None) -> Iterator[None]:
    """Choose the path for the layers called inside, and seed `uniform` (None: torch's own)."""
    generator = None if seed is None else torch.Generator().manual_seed(int(seed))
    with _changed(fast=fast, generator=generator):
        yield


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Send every `report` made inside to `observer`, and have layers take no short cuts."""
    with _changed(observer=observer):
        yield


def is_observed() -> bool:
    """Whether every spike must really be formed, so that it can be counted."""
    return _current.get().observer is not None


def report(module: nn.Module, topic: str, value: Any) -> None:
    """Tell the observer, if there is one, what a module's input and output do not show."""
    if (observer := _current.get().observer) is not None:
        observer(module, topic, value)


def uses_kernels(x: Tensor, *widths: int) -> bool:
    """Whether the compiled kernels should take `x`, in layers of these widths."""
    state = _current.get()
    wanted = state.fast and state.observer is None and x.is_cpu and x.dtype == torch.float32
    return wanted and not any(width % WIDTH_STEP for width in widths)


def uniform(shape: tuple[int, ...], training: bool) -> Tensor:
    """Draw from [0, 1) on the CPU. In inference all cells (the first axis) get the same draw."""
    drawn = shape if training else (1, *shape[1:])
    return torch.rand(drawn, generator=_current.get().generator, dtype=torch.float32).expand(shape)
