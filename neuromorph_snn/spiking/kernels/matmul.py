"""The matrix product that all kernels share.

Each output is summed in one fixed order. A BLAS library picks its order by the size of the batch
and the number of threads, and a change in the last bit can flip a spike.
"""

import numpy as np
from numpy import ndarray

from neuromorph_snn.spiking.kernels.lanes import LANES, as_lanes, fill, fma, kernel, registers

_STRIP = 6  # rows held in registers, two vectors each
TILE = 32 * _STRIP  # rows held in cache
_SIZE = 2 * _STRIP


@kernel
def multiply(a: ndarray, transpose: bool, b: ndarray, out: ndarray, add: bool) -> None:
    """Set `out` to ``a @ b`` or ``a.T @ b``, or add that to it."""
    right, result = as_lanes(b), as_lanes(out)
    (rows, columns), depth = result.shape, len(b)
    row_step, depth_step = (1, rows) if transpose else (depth, 1)
    left, sums = a.reshape(a.size), registers(_SIZE)
    panel = as_lanes(np.empty((depth, 2 * LANES), np.float32))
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
