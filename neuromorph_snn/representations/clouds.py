"""Point clouds: farthest nodes as in the papers, or points along the cable with their context."""

import numpy as np

from neuromorph_snn.morphology import APICAL, AXON, BASAL, SOMA, Arbor, tree
from neuromorph_snn.representations.sampling import farthest_points

#: The columns of `compartment_cloud`. Lengths are in micrometres.
CHANNELS = (
    *("x", "y", "z", "dx", "dy", "dz", "axon", "basal", "apical"),
    *("path", "dist", "log_path", "log_dist", "log_subtree", "log_branch", "log_cable"),
    *("log_radius", "log_order", "log_tips", "radial", "log_reach", "straight"),
)
#: The leading channels hold two vectors, which turn with the cell.
VECTOR_CHANNELS = 6
COMPARTMENT_CHANNELS = slice(6, 9)
# An irrational offset keeps points along evenly spaced cable off the nodes.
_PHASE = (5**0.5 - 1) / 2


def unit_ball(xyz: np.ndarray) -> np.ndarray:
    """Move the mean of each cloud (..., points, 3) to the origin, and its farthest point to 1."""
    centred = xyz - xyz.mean(axis=-2, keepdims=True)
    reach = np.linalg.norm(centred, axis=-1, keepdims=True).max(axis=-2, keepdims=True)
    return centred / np.where(reach > 0, reach, 1)


def farthest_first(xyz: np.ndarray, count: int) -> np.ndarray:
    """The rows that farthest point sampling picks, starting farthest from the origin."""
    return farthest_points(xyz, count, int(np.einsum("ij,ij->i", xyz, xyz).argmax()))


def _spread(length: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Space points evenly over edges: each one's edge, and the share of that edge beyond it."""
    ends = np.cumsum(length)
    at = (np.arange(count) + _PHASE) * (ends[-1] / count)
    rows = np.searchsorted(ends, at)
    return rows, (ends[rows] - at) / length[rows]


def _between(
    values: np.ndarray, rows: np.ndarray, above: np.ndarray, back: np.ndarray
) -> np.ndarray:
    return values[rows] + (back * (values[above] - values[rows]).T).T


def cable_cloud(arbor: Arbor, count: int) -> np.ndarray:
    """Positions (count, 3) at equal steps along the cable."""
    rows, back = _spread(arbor.length, count)
    return _between(arbor.xyz, rows, arbor.parent[rows], back)


def node_cloud(arbor: Arbor, count: int) -> np.ndarray:
    """The nodes, without repeated ones, and enough points along the cable to make `count`."""
    xyz = arbor.xyz[(arbor.length > 0) | (arbor.parent < 0) | (arbor.compartment == SOMA)]
    return xyz if len(xyz) >= count else np.vstack([xyz, cable_cloud(arbor, count - len(xyz))])


def fps_cloud(arbor: Arbor, count: int) -> np.ndarray:
    """The `count` positions that farthest point sampling picks, in the order of their choice."""
    xyz = node_cloud(arbor, count)
    return xyz[farthest_first(xyz, count)]


def random_pool(arbor: Arbor, count: int) -> np.ndarray:
    """At least `count` positions for a model to draw from: all nodes, or an even share of many."""
    xyz = node_cloud(arbor, count)
    return xyz[:: max(1, len(xyz) // (8 * count))]


def branch_starts(arbor: Arbor) -> np.ndarray:
    """The first row of each branch. In depth-first order a branch is a run of rows."""
    above = arbor.parent
    ends_branch = (arbor.n_children > 1) | (arbor.compartment == SOMA)
    return np.flatnonzero((above < 0) | ends_branch[above])


def compartment_cloud(arbor: Arbor, count: int) -> np.ndarray:
    """Points (count, `CHANNELS`) along the cable, with an equal share for each compartment.

    No channel depends on how densely nodes were placed. A missing radius is NaN.
    """
    cable = np.bincount(arbor.compartment, arbor.length, minlength=4)
    present = np.flatnonzero(cable)
    shares = np.bincount(np.arange(count) % len(present))
    spread = [
        _spread(arbor.length * (arbor.compartment == part), share)
        for part, share in zip(present, shares, strict=True)
    ]
    rows, back = map(np.concatenate, zip(*spread, strict=True))
    above, part = arbor.parent[rows], arbor.compartment[rows]
    xyz = _between(arbor.xyz, rows, above, back)
    beyond = back * arbor.length[rows]
    path, distance = arbor.path_distance[rows] - beyond, np.linalg.norm(xyz, axis=1)

    starts = branch_starts(arbor)
    branch = np.searchsorted(starts, rows, side="right") - 1
    first, last = starts[branch], np.append(starts[1:], len(arbor.xyz))[branch] - 1
    origin = np.where(arbor.parent[first] < 0, first, arbor.parent[first])
    chord = arbor.xyz[last] - arbor.xyz[origin]
    span = np.linalg.norm(chord, axis=1)
    direction = chord / (span[:, None] + 1e-9)
    branch_length = arbor.path_distance[last] - arbor.path_distance[origin]
    reach = tree.max_up(arbor.parent, arbor.path_distance)[rows] - path
    radius = np.where(arbor.radius[rows] > 0, arbor.radius[rows], np.nan)
    below = arbor.subtree_length[rows] - arbor.length[rows] + beyond
    return np.column_stack(
        [
            xyz,
            direction,
            part[:, None] == (AXON, BASAL, APICAL),
            path,
            distance,
            *np.log1p([path, distance, below, branch_length, cable[part]]),
            np.log(radius),
            *np.log1p([arbor.branch_order[rows], arbor.subtree_tips[rows]]),
            np.einsum("ij,ij->i", direction, xyz) / (distance + 1e-9),
            np.log1p(reach),
            span / (branch_length + 1e-9),
        ]
    )


#: The ways to sample, by the value of a model's setting ``sampling``.
SAMPLINGS = {
    "fps": fps_cloud,
    "random": random_pool,
    "cable": cable_cloud,
    "compartments": compartment_cloud,
}


def mirror_cloud(cloud: np.ndarray, axis: int) -> np.ndarray:
    """A cloud of any sampling with x (0), y (1) or z (2) negated."""
    mirrored = cloud.copy()
    mirrored[..., axis:VECTOR_CHANNELS:3] *= -1
    return mirrored


def principal_frame(cloud: np.ndarray) -> np.ndarray:
    """A cloud of any sampling, turned onto its principal axes with their long tails positive."""
    centred = cloud[:, :3] - cloud[:, :3].mean(axis=0, dtype=np.float64)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    axes = axes * np.where(((centred @ axes) ** 3).sum(axis=0) < 0, -1, 1)
    turned, vectors = cloud.copy(), cloud[:, :VECTOR_CHANNELS]
    turned[:, :VECTOR_CHANNELS] = (vectors.reshape(-1, 3) @ axes).reshape(vectors.shape)
    return turned


def with_derived_channels(clouds: np.ndarray) -> np.ndarray:
    """Add three views of position: compressed, unsigned, and relative to the cloud's own extent."""
    xyz = np.ascontiguousarray(clouds[..., :3])
    centred = xyz - xyz.mean(axis=-2, keepdims=True)
    relative = centred / (np.sqrt((centred**2).mean(axis=-2, keepdims=True)) + 0.1)
    return np.concatenate([clouds, np.arcsinh(xyz / 20), np.abs(xyz), relative], axis=-1)
