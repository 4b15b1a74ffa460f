"""The matrix products that all kernels share.

Each output is summed in one fixed order. A BLAS library picks its order by the size of the batch
and the number of threads, and a change in the last bit can flip a spike.
"""

import numpy as np
from numpy import ndarray

from neuromorph_snn.spiking.kernels.lanes import (
    LANES,
    as_lanes,
    fill,
    fma,
    inlined,
    kernel,
    lowest_bit,
    registers,
    scratch,
)

_STRIP = 6  # rows held in registers, two vectors each
TILE = 32 * _STRIP  # rows held in cache
_SIZE = 2 * _STRIP
_BAND = 8  # vectors of a row summed at a time


@kernel
def multiply(a: ndarray, transpose: bool, b: ndarray, out: ndarray, add: bool) -> None:
    """Set `out` to ``a @ b`` or ``a.T @ b``, or add that to it."""
    right, result = as_lanes(b), as_lanes(out)
    (rows, columns), depth = result.shape, len(b)
    row_step, depth_step = (1, rows) if transpose else (depth, 1)
    left, sums = a.reshape(a.size), registers(_SIZE)
    panel = as_lanes(scratch(depth, 2 * LANES))
    for c in range(0, columns, 2):
        # At a ragged edge the last row or column is simply computed again.
        d = min(c + 1, columns - 1)
        for k in range(depth):
            panel[k, 0], panel[k, 1] = right[k, c], right[k, d]
        for top in range(0, rows, _STRIP):
            for i in range(_STRIP):
                r = min(top + i, rows - 1)
                sums[2 * i] = result[r, c] if add else fill(0)
                sums[2 * i + 1] = result[r, d] if add else fill(0)
            for k in range(depth):
                for i in range(_STRIP):
                    factor = left[np.uint64(min(top + i, rows - 1) * row_step + k * depth_step)]
                    sums[2 * i] = fma(factor, panel[k, 0], sums[2 * i])
                    sums[2 * i + 1] = fma(factor, panel[k, 1], sums[2 * i + 1])
            for i in range(_STRIP):
                r = min(top + i, rows - 1)
                result[r, c], result[r, d] = sums[2 * i], sums[2 * i + 1]


@inlined
def suits_spikes(in_width: int, width: int) -> bool:
    """Whether `multiply_spikes` takes a layer of these widths. Narrower ones would gain nothing."""
    return in_width % 64 == 0 and width % (_BAND * LANES) == 0


@kernel
def _transposed(words: ndarray) -> ndarray:
    turned = np.zeros((64 * words.shape[1], -(-len(words) // 64)), np.uint64)
    for r in range(len(words)):
        for w in range(words.shape[1]):
            word = words[r, w]
            while word:
                turned[np.uint64(64 * w) + lowest_bit(word), r >> 6] |= np.uint64(1 << (r & 63))
                word &= word - np.uint64(1)
    return turned


@kernel
def multiply_spikes(masks: ndarray, transpose: bool, b: ndarray, out: ndarray, add: bool) -> None:
    """`multiply`, to the last bit, for spikes packed in `masks`: sums of the rows they select."""
    words = _transposed(masks.view(np.uint64)) if transpose else masks.view(np.uint64)
    right, result, sums = as_lanes(b), as_lanes(out), registers(_BAND)
    panel = as_lanes(scratch(64, _BAND * LANES))
    for left in range(0, result.shape[1], _BAND):
        for w in range(words.shape[1]):
            for k in range(min(64, len(b) - 64 * w)):
                for c in range(_BAND):
                    panel[k, c] = right[64 * w + k, left + c]
            for r in range(len(out)):
                for c in range(_BAND):
                    sums[c] = result[r, left + c] if add or w else fill(0)
                word = words[r, w]
                while word:
                    for c in range(_BAND):
                        sums[c] += panel[lowest_bit(word), c]
                    word &= word - np.uint64(1)
                for c in range(_BAND):
                    result[r, left + c] = sums[c]
