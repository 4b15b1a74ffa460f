"""The loops behind L-Measure's functions.

Each loop returns a tally with one column for each function it names. The rows are the sum, the
count and the largest of that function's values. NaN stands for a place that gives no value.
"""

import math

import numpy as np

from neuromorph_snn.representations.morphometrics.geometry import (
    Vector,
    angle,
    between,
    compiled,
    cross,
    dot,
    norm,
    row_of,
)

POINT_FUNCTIONS = (
    *("Type", "Diameter", "Diameter_pow", "Length", "Surface", "SectionArea", "Volume"),
    *("EucDistance", "PathDistance", "Branch_Order", "Terminal_degree", "TerminalSegment"),
    *("Fragmentation", "Helix"),
)
BRANCH_FUNCTIONS = (
    *("N_tips", "Taper_1", "Taper_2", "Branch_pathlength", "Contraction", "Fractal_Dim"),
    *("Parent_Daughter_Ratio", "Diam_threshold", "HillmanThreshold"),
)
FORK_FUNCTIONS = (
    *("N_bifs", "Daughter_Ratio", "Partition_asymmetry", "Rall_Power", "Pk", "Pk_classic", "Pk_2"),
    *("Bif_ampl_local", "Bif_ampl_remote", "Bif_tilt_local", "Bif_tilt_remote"),
    *("Bif_torque_local", "Bif_torque_remote", "Last_parent_diam"),
)
_LARGEST_POWER = 5.0


@compiled
def _add(tally: np.ndarray, values: tuple[float, ...]) -> None:
    for k, value in enumerate(values):
        if math.isfinite(value):
            tally[0, k] += value
            tally[1, k] += 1
            tally[2, k] = max(tally[2, k], value)


@compiled
def tally_points(
    xyz: np.ndarray,
    radius: np.ndarray,
    code: np.ndarray,
    parent: np.ndarray,
    length: np.ndarray,
    is_soma: np.ndarray,
    n_children: np.ndarray,
    path_distance: np.ndarray,
    branch_order: np.ndarray,
    tips: np.ndarray,
) -> np.ndarray:
    """Tally `POINT_FUNCTIONS` over the points outside the soma."""
    tally = np.full((3, 14), 0.0)
    before = parent.copy()  # the point before each, passing over repeated points
    for i in range(len(parent)):
        p = parent[i]
        if p >= 0 and not is_soma[p] and length[p] == 0 and parent[p] >= 0:
            before[i] = before[p]
        repeated = p >= 0 and length[i] == 0 and n_children[p] == 1
        if is_soma[i] or repeated:
            continue
        helix = np.nan
        q = before[p] if p >= 0 else -1
        if q >= 0 and before[q] >= 0:
            a, b, c = between(xyz, before[q], q), between(xyz, q, p), between(xyz, p, i)
            twist = dot(cross(a, b), c) / (3 * math.sqrt(dot(a, a) * dot(b, b) * dot(c, c)))
            helix = np.trunc(100 * twist) / 100
        d = 2 * radius[i]
        step = length[i] if p >= 0 else np.nan
        section = math.pi * d * d / 4 if p >= 0 else np.nan
        distance = norm(row_of(xyz, i))
        sizes = (float(code[i]), d, d * math.sqrt(d), step, math.pi * d * step, section)
        places = (section * step, distance, path_distance[i], float(branch_order[i]))
        _add(tally, sizes + places + (float(tips[i]), 1.0 * (tips[i] == 1), 1.0, helix))
    return tally


@compiled
def tally_branches(
    xyz: np.ndarray,
    radius: np.ndarray,
    length: np.ndarray,
    n_children: np.ndarray,
    start: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> np.ndarray:
    """Tally `BRANCH_FUNCTIONS`."""
    tally = np.full((3, 9), 0.0)
    for b in range(len(first)):
        path, steps, log_products, log_squares = 0.0, 0, 0.0, 0.0
        for i in range(last[b], first[b] - 1, -1):
            if length[i] > 0:
                path += length[i]
                steps += 1
                straight = norm(between(xyz, i - 1 if i > first[b] else start[b], last[b]))
                if straight >= 1:
                    log_products += math.log(straight) * math.log(path)
                    log_squares += math.log(straight) ** 2
        path = path if path > 0 else np.nan
        tip = 1.0 if n_children[last[b]] == 0 else np.nan
        d_start, d_first, d_end = 2 * radius[start[b]], 2 * radius[first[b]], 2 * radius[last[b]]
        _add(
            tally,
            (
                tip,
                (d_start - d_end) / path,
                (d_start - d_end) / d_start,
                path,
                norm(between(xyz, start[b], last[b])) / path,
                log_products / log_squares if steps >= 4 else np.nan,
                d_first / d_start,
                tip * d_first,
                tip * (d_first + d_start) / 2,
            ),
        )
    return tally


@compiled
def _rall_power(a: float, b: float) -> float:
    """The k with ``a**k + b**k == 1`` by Newton's method, which here rises steadily to the root."""
    if not (0 < a < 1 and 0 < b < 1) or a**_LARGEST_POWER + b**_LARGEST_POWER > 1:
        return np.nan
    k, log_a, log_b = 0.0, math.log(a), math.log(b)
    for _ in range(50):
        x, y = math.exp(k * log_a), math.exp(k * log_b)
        k -= (x + y - 1) / (x * log_a + y * log_b)
        if x + y - 1 < 1e-7:
            break
    return k


@compiled
def _pk_exponent(a: float, b: float) -> float:
    """L-Measure's search for that k between 0.5 and 5, which need not end at the root."""
    low, high = 0.5, _LARGEST_POWER
    at_low, at_high = abs(1 - a**low - b**low), abs(1 - a**high - b**high)
    for _ in range(20):
        middle = (low + high) / 2
        at_middle = abs(1 - a**middle - b**middle)
        if at_low < at_high:
            high, at_high = middle, at_middle
        else:
            low, at_low = middle, at_middle
    return (low + high) / 2


@compiled
def _plane_angle(a: Vector, b: Vector, c: Vector, d: Vector) -> float:
    """The angle, 0 to 90, between the plane of `a` and `b` and that of `c` and `d`."""
    one, other = cross(a, b), cross(c, d)
    if norm(one) < 1e-3 * norm(a) * norm(b) or norm(other) < 1e-3 * norm(c) * norm(d):
        return np.nan
    return 90 - abs(90 - angle(one, other))


@compiled
def tally_forks(
    xyz: np.ndarray,
    radius: np.ndarray,
    parent: np.ndarray,
    length: np.ndarray,
    tips: np.ndarray,
    fork: np.ndarray,
    daughters: np.ndarray,
    previous: np.ndarray,
    origin: np.ndarray,
) -> np.ndarray:
    """Tally `FORK_FUNCTIONS`. The last four arguments are the fields of `Forks`."""
    exponent, fitted = 0.0, 0
    for f in range(len(fork)):
        a, b = radius[daughters[f, 0]] / radius[fork[f]], radius[daughters[f, 1]] / radius[fork[f]]
        if a < 1 and b < 1:
            exponent += _pk_exponent(a, b)
            fitted += 1
    exponent /= fitted

    tally = np.full((3, 14), 0.0)
    tips_one = 0
    for f in range(len(fork)):
        row, one, two = fork[f], daughters[f, 0], daughters[f, 1]
        if f == 0 or fork[f - 1] != row:
            tips_one = tips[one]
        tips_both = tips_one + tips[two]
        asymmetry = abs(tips_one - tips[two]) / max(tips_both - 2, 1)
        tips_one = tips_both
        a, b = radius[one] / radius[row], radius[two] / radius[row]

        near_one, near_two = between(xyz, row, one), between(xyz, row, two)
        far_one, far_two = between(xyz, row, daughters[f, 2]), between(xyz, row, daughters[f, 3])
        tilt_near = tilt_far = torque_near = torque_far = np.nan
        if parent[row] >= 0:
            back = between(xyz, row, parent[row] if length[row] > 0 else origin[f])
            tilt_near = np.fmin(angle(back, near_one), angle(back, near_two))
            back = between(xyz, row, origin[f])
            tilt_far = np.fmin(angle(back, far_one), angle(back, far_two))
        if previous[f] >= 0:
            at, to = origin[f], daughters[previous[f]]
            torque_near = _plane_angle(
                near_one, near_two, between(xyz, at, to[0]), between(xyz, at, to[1])
            )
            torque_far = _plane_angle(
                far_one, far_two, between(xyz, at, to[2]), between(xyz, at, to[3])
            )
        pk = a**exponent + b**exponent if (2 * radius[row]) ** exponent >= 0.01 else np.nan
        ratios = (1.0, max(a / b, b / a), asymmetry, _rall_power(a, b))
        powers = (pk if fitted else np.nan, a**1.5 + b**1.5, a * a + b * b)
        angles = (angle(near_one, near_two), angle(far_one, far_two), tilt_near, tilt_far)
        last_diameter = 2 * radius[row] if tips_both == 2 else np.nan
        _add(tally, ratios + powers + angles + (torque_near, torque_far, last_diameter))
    return tally
