"""Handing tensors to kernels, and running kernels on torch's own threads."""

import ctypes
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

# The kernels take widths that are multiples of this, whatever the processor's lanes.
WIDTH_STEP = 16
_MAX_CHUNKS = 16
_MIN_WORK = 1 << 18
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def array(x: Tensor, *shape: int) -> np.ndarray:
    """A tensor's values as a contiguous array, reshaped if `shape` is given."""
    values = x.detach().contiguous().numpy()
    return values.reshape(shape) if shape else values


def empty(*shape: int) -> np.ndarray:
    """An unset float32 array that starts on a cache line.

    NumPy asks for huge pages, so its large arrays fill several times faster than torch's.
    """
    size = math.prod(shape)
    block = np.empty(size + 16, np.float32)
    skip = -block.ctypes.data % 64 // 4
    return block[skip : skip + size].reshape(shape)


def zeros(*shape: int) -> np.ndarray:
    """`empty`, filled with 0."""
    values = empty(*shape)
    values.fill(0)
    return values


def tensor(values: np.ndarray, shape: Sequence[int] | None = None) -> Tensor:
    """An array as a float32 tensor, reshaped if `shape` is given."""
    values = values.astype(np.float32, copy=False)
    return torch.from_numpy(values if shape is None else values.reshape(shape))


@cache
def _openmp_parallel() -> Any:
    """The entry point of the OpenMP library that torch has loaded, or None if it has none."""
    with suppress(AttributeError):
        start = ctypes.CDLL(torch._C.__file__).GOMP_parallel
        start.argtypes, start.restype = [_Task, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint], None
        return start
    return None


def _on_all_threads(work: Callable[[], None]) -> None:
    """Call `work` once on each of torch's threads.

    They spin for a while after each torch operation, so a pool of our own would compete with them.
    """
    failures: list[BaseException] = []

    def task(_: Any) -> None:
        try:
            work()
        except BaseException as error:  # it cannot cross the C library, so it is raised below
            failures.append(error)

    threads = torch.get_num_threads()
    if threads > 1 and (start := _openmp_parallel()) is not None:
        start(_Task(task), None, threads, 0)
    else:
        work()
    if failures:
        raise failures[0]


def launch(
    function: Callable[..., None],
    n_items: int,
    work: int,
    *arguments: Any,
    sums: Sequence[tuple[int, ...]] = (),
    dtype: type = np.float32,
) -> list[np.ndarray]:
    """Call ``function(start, stop, *arguments, *partial_sums)`` on chunks of the items.

    The chunks depend on the sizes alone, so the result is the same for any number of threads.

    Parameters
    ----------
    work
        Roughly how many values the whole job touches.
    sums
        The shapes of the arrays that each chunk adds to. Their totals are returned.
    """
    least = _MIN_WORK + 8 * sum(map(math.prod, sums))
    wanted = max(1, min(_MAX_CHUNKS, n_items, work // least))
    n_chunks = 1 << wanted.bit_length() - 1
    partial: list[Any] = [zeros(n_chunks, *shape).astype(dtype, copy=False) for shape in sums]
    waiting = iter(range(n_chunks))

    def take_chunks() -> None:
        for chunk in waiting:
            start, stop = n_items * chunk // n_chunks, n_items * (chunk + 1) // n_chunks
            function(start, stop, *arguments, *[part[chunk] for part in partial])

    if n_chunks == 1:
        take_chunks()
        return [part[0] for part in partial]
    _on_all_threads(take_chunks)
    return [part.sum(0) for part in partial]
