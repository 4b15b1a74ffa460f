"""The nearest neighbours of every point of small clouds."""

import numpy as np
from numpy import ndarray
from torch import Tensor, from_numpy
from torch.nn import functional

from neuromorph_snn.spiking.kernels.lanes import LANES, as_lanes, fill, kernel, scratch, where
from neuromorph_snn.spiking.kernels.launch import WIDTH_STEP, array, empty, launch


@kernel
def _search(start: int, stop: int, columns: ndarray, n: int, found: ndarray) -> None:
    """Each lane keeps one point's sorted list, into which every other point is inserted."""
    queries, result, count = as_lanes(columns), as_lanes(found), found.shape[1]
    lists = as_lanes(scratch(count + 1, 2 * LANES))  # distances and rows
    for cloud in range(start, stop):
        for c in range(queries.shape[2]):
            for rank in range(count + 1):
                lists[rank, 0] = fill(np.inf if rank else -np.inf)
                lists[rank, 1] = fill(0)
            for point in range(n):
                distance = fill(0)
                for axis in range(3):
                    step = queries[cloud, axis, c] - columns[cloud, axis, point]
                    distance += step * step
                for rank in range(count, 0, -1):
                    ahead, own = lists[rank - 1, 0], lists[rank, 0]
                    shifts, enters = distance < ahead, distance < own
                    index = where(enters, point, lists[rank, 1])
                    lists[rank, 0] = where(shifts, ahead, where(enters, distance, own))
                    lists[rank, 1] = where(shifts, lists[rank - 1, 1], index)
            for rank in range(count):
                result[cloud, rank, c] = lists[rank + 1, 1]


def nearest_indices(xyz: Tensor, count: int) -> Tensor:
    """From (..., n, 3) to (..., n, count), nearest first, and in ties the lowest row first."""
    n = xyz.shape[-2]
    columns = array(functional.pad(xyz.reshape(-1, n, 3).mT, (0, -n % WIDTH_STEP)))
    found = empty(len(columns), count, columns.shape[2])
    launch(_search, len(columns), found.size * n // 4, columns, n, found)
    rows = found[..., :n].swapaxes(1, 2).astype(np.int64, order="C")
    return from_numpy(rows).view(*xyz.shape[:-1], count)
