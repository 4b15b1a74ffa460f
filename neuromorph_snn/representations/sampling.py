"""Exact farthest point sampling."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def _lower(x: np.ndarray, y: np.ndarray, z: np.ndarray, gap: np.ndarray, at: np.ndarray) -> int:
    """Lower each squared gap to that from the point `at`; return the widest gap's bits."""
    ax, ay, az = at[0], at[1], at[2]
    widest = -1
    for i in range(len(gap)):
        # Doubles that are not negative sort like their bits, and integer loops vectorise.
        squared = np.float64((x[i] - ax) ** 2 + (y[i] - ay) ** 2 + (z[i] - az) ** 2)
        gap[i] = min(gap[i], squared.view(np.int64))
        widest = max(widest, gap[i])
    return widest


@njit(cache=True, nogil=True)
def _sample(xyz: np.ndarray, start: int, picks: np.ndarray) -> None:
    """Fill `picks`, skipping each run of rows whose box is too far from the newest pick.

    Consecutive nodes of a neuron lie close together, so no search tree has to be built.
    """
    n = len(xyz)
    size = n if n <= 512 else 32 * max(2, int(np.sqrt(n)) // 48)
    n_runs = (n + size - 1) // size
    columns = np.empty((3, n))
    low, high = np.empty((3, n_runs)), np.empty((3, n_runs))
    for run in range(n_runs):
        for axis in range(3):
            least, most = np.inf, -np.inf
            for i in range(run * size, min(n, (run + 1) * size)):
                columns[axis, i] = xyz[i, axis]
                least, most = min(least, xyz[i, axis]), max(most, xyz[i, axis])
            low[axis, run], high[axis, run] = least, most
    x, y, z = columns[0], columns[1], columns[2]
    far = np.iinfo(np.int64).max
    gap, widest = np.full(n, far), np.full(n_runs, far)
    reach = np.empty(n_runs)
    reach_bits = reach.view(np.int64)
    pick = start
    for k in range(len(picks)):
        picks[k], gap[pick], at = pick, -1, xyz[pick]
        reach[:] = 0
        for axis in range(3):
            for run in range(n_runs):
                reach[run] += max(low[axis, run] - at[axis], at[axis] - high[axis, run], 0.0) ** 2
        best, own = 0, pick // size
        for run in range(n_runs):
            if reach_bits[run] < widest[run] or run == own:
                a, b = run * size, min(n, (run + 1) * size)
                widest[run] = _lower(x[a:b], y[a:b], z[a:b], gap[a:b], at)
            if widest[run] > widest[best]:
                best = run
        pick = best * size
        while gap[pick] != widest[best]:
            pick += 1


@njit(cache=True, nogil=True)
def _sample_each(xyz: np.ndarray, starts: np.ndarray, picks: np.ndarray) -> None:
    for cloud in range(len(xyz)):
        _sample(xyz[cloud], starts[cloud], picks[cloud])


def farthest_batch(xyz: np.ndarray, count: int, starts: np.ndarray | int = 0) -> np.ndarray:
    """Choose `count` rows of each cloud, every one as far as possible from those before it.

    No row is chosen twice, and ties go to the lowest row.

    Parameters
    ----------
    xyz
        Clouds of shape (batch, n, 3).
    starts
        The first row chosen: one for all clouds, or one for each.

    Returns
    -------
    Row numbers of shape (batch, count), in the order of their choice.
    """
    xyz = np.require(xyz, np.float64, ["C", "W"])
    first = np.full(len(xyz), starts, dtype=np.int64)
    if (
        xyz.shape[2:] != (3,)
        or count > xyz.shape[1]
        or ((first < 0) | (first >= xyz.shape[1])).any()
    ):
        raise ValueError(f"Cannot take {count} points from {xyz.shape}, starting at {starts}.")
    picks = np.empty((len(xyz), count), dtype=np.int64)
    _sample_each(xyz, first, picks)
    return picks


def farthest_points(xyz: np.ndarray, count: int, start: int = 0) -> np.ndarray:
    """`farthest_batch` for one cloud of shape (n, 3)."""
    return farthest_batch(xyz[None], count, start)[0]
