"""The 43 functions of L-Measure, one summary of each, outside the soma."""

import numpy as np

from neuromorph_snn.morphology import SOMA, Arbor
from neuromorph_snn.representations.morphometrics import lmeasure_kernels as kernels
from neuromorph_snn.representations.morphometrics.branches import find_branches, find_forks
from neuromorph_snn.representations.morphometrics.column import Column, Spread
from neuromorph_snn.representations.morphometrics.distributions import quantiles
from neuromorph_snn.representations.morphometrics.geometry import moments, principal_axes

# Name: summary, description, unit, spread.
_FUNCTIONS: dict[str, tuple[str, str, str, Spread]] = {
    "Soma_Surface": ("total", "surface of the soma", "µm²", "size"),
    "N_stems": ("total", "number of neurites that leave the soma", "", "size"),
    "N_bifs": ("total", "number of forks", "", "size"),
    "N_branch": ("total", "number of branches", "", "size"),
    "N_tips": ("total", "number of tips", "", "size"),
    "Width": ("total", "extent along x of the middle 95% of the cable", "µm", "size"),
    "Height": ("total", "extent along y of the middle 95% of the cable", "µm", "size"),
    "Depth": ("total", "extent along z of the middle 95% of the cable", "µm", "size"),
    "Type": ("mean", "mean SWC type code of the points", "", "plain"),
    "Diameter": ("mean", "mean diameter of the points", "µm", "ratio"),
    "Diameter_pow": ("mean", "mean diameter to the power 1.5", "µm^1.5", "ratio"),
    "Length": ("total", "total cable length", "µm", "size"),
    "Surface": ("total", "total surface of the cable", "µm²", "size"),
    "SectionArea": ("mean", "mean cross-section of the cable", "µm²", "ratio"),
    "Volume": ("total", "total volume of the cable", "µm³", "size"),
    "EucDistance": ("max", "largest straight distance from the centre", "µm", "size"),
    "PathDistance": ("max", "largest distance along the cable", "µm", "size"),
    "Branch_Order": ("max", "largest number of forks on the way to a point", "", "size"),
    "Terminal_degree": ("mean", "mean number of tips at or beyond a point", "", "size"),
    "TerminalSegment": ("total", "number of points on terminal branches", "", "size"),
    "Taper_1": ("mean", "mean loss of diameter for each µm of a branch", "", "plain"),
    "Taper_2": ("mean", "mean fraction of its diameter that a branch loses", "", "plain"),
    "Branch_pathlength": ("mean", "mean length of a branch", "µm", "size"),
    "Contraction": ("mean", "mean straight length of a branch over its length", "", "plain"),
    "Fragmentation": ("total", "number of points", "", "size"),
    "Daughter_Ratio": ("mean", "mean ratio of the thicker daughter to the thinner", "", "ratio"),
    "Parent_Daughter_Ratio": ("mean", "mean diameter of daughter over parent", "", "ratio"),
    "Partition_asymmetry": ("mean", "mean imbalance of the tips beyond a fork", "", "plain"),
    "Rall_Power": ("mean", "mean power at which the daughters sum to their parent", "", "plain"),
    "Pk": ("mean", "mean Rall ratio at the power fitted to the cell", "", "ratio"),
    "Pk_classic": ("mean", "mean Rall ratio at the power 1.5", "", "ratio"),
    "Pk_2": ("mean", "mean Rall ratio at the power 2", "", "ratio"),
    "Bif_ampl_local": ("mean", "mean angle between the daughters' first points", "°", "plain"),
    "Bif_ampl_remote": ("mean", "mean angle between the daughters' ends", "°", "plain"),
    "Bif_tilt_local": ("mean", "mean smaller angle of parent and daughter points", "°", "plain"),
    "Bif_tilt_remote": ("mean", "mean smaller angle of parent and daughter branches", "°", "plain"),
    "Bif_torque_local": ("mean", "mean turn of the fork plane, at first points", "°", "plain"),
    "Bif_torque_remote": ("mean", "mean turn of the fork plane, at branch ends", "°", "plain"),
    "Last_parent_diam": ("mean", "mean diameter of a fork into two tips", "µm", "ratio"),
    "Diam_threshold": ("mean", "mean first diameter of a terminal branch", "µm", "ratio"),
    "HillmanThreshold": ("mean", "mean diameter where a terminal branch starts", "µm", "ratio"),
    "Helix": ("mean", "mean right-handed twist of three successive steps", "", "plain"),
    "Fractal_Dim": ("mean", "mean fractal dimension of a branch", "", "plain"),
}
SUMMARIES = {name: row[0] for name, row in _FUNCTIONS.items()}
_EXTENTS = ("Width", "Height", "Depth")
_ROBUST = {
    *("Soma_Surface", "N_stems", "N_bifs", "N_branch", "N_tips", *_EXTENTS, "EucDistance"),
    *("Branch_Order", "Taper_2", "Partition_asymmetry", "Bif_ampl_remote", "Bif_tilt_remote"),
    *("Bif_torque_remote", "Last_parent_diam"),
}


def _column(name: str) -> Column:
    column = Column(name, *_FUNCTIONS[name][1:], robust=name in _ROBUST)
    if name == "Helix":
        return column._replace(frame="oriented", flips=(0, 1, 2), sign=-1)
    return column._replace(frame="oriented") if name in _EXTENTS else column


COLUMNS = tuple(map(_column, _FUNCTIONS))

#: What stands in for the four functions that change when a cell is turned or mirrored.
STAND_INS = {
    "Width": Column("Width_pca", "Width along the second principal axis", "µm", "size"),
    "Height": Column("Height_pca", "Height along the first principal axis", "µm", "size"),
    "Depth": Column("Depth_pca", "Depth along the third principal axis", "µm", "size"),
    "Helix": Column("Helix_abs", "Helix without its sign", robust=False),
}

_TALLIED = (*kernels.POINT_FUNCTIONS, *kernels.BRANCH_FUNCTIONS, *kernels.FORK_FUNCTIONS)
_SUMMARY_OF_TALLIED = np.array([("total", "mean", "max").index(SUMMARIES[n]) for n in _TALLIED])
_MIDDLE = np.array([0.025, 0.975])
_MIDDLE.flags.writeable = False  # like the constants of compiled loops, so one signature serves


def measure_lmeasure(arbor: Arbor) -> np.ndarray:
    """The values of `COLUMNS`."""
    xyz, radius, parent, length = arbor.xyz, arbor.radius, arbor.parent, arbor.length
    n_children, tips, is_soma = arbor.n_children, arbor.subtree_tips, arbor.compartment == SOMA
    branches = find_branches(arbor)
    forks = find_forks(arbor, branches)
    walks = (n_children, arbor.path_distance, arbor.branch_order, tips)
    tally = np.hstack(
        (
            kernels.tally_points(xyz, radius, arbor.type, parent, length, is_soma, *walks),
            kernels.tally_branches(xyz, radius, length, n_children, *branches),
            kernels.tally_forks(xyz, radius, parent, length, tips, *forks),
        )
    )
    tally[:, tally[1] == 0] = np.nan
    tally[1] = tally[0] / tally[1]
    values = dict(zip(_TALLIED, _SUMMARY_OF_TALLIED.choose(tally), strict=True))
    values.update(zip(_EXTENTS, _extents(arbor, xyz.T), strict=True))
    values["Soma_Surface"] = _soma_surface(arbor, np.flatnonzero(is_soma))
    values["N_stems"] = np.count_nonzero(is_soma[branches.start]) if is_soma.any() else np.nan
    values["N_bifs"] = len(forks.row)
    # Two forks at one point are joined by a branch of no length.
    values["N_branch"] = len(branches.first) + np.count_nonzero(forks.row[1:] == forks.row[:-1])
    return np.array([values[name] for name in _FUNCTIONS], float)


def measure_stand_ins(arbor: Arbor, lmeasure: np.ndarray) -> np.ndarray:
    """The values of `STAND_INS`, given those of `COLUMNS`."""
    _, axes = principal_axes(
        moments(arbor.xyz.take(arbor.parent, axis=0), arbor.xyz, arbor.length)[:3]
    )
    height, width, depth = _extents(arbor, axes @ arbor.xyz.T)
    return np.array([width, height, depth, abs(lmeasure[list(_FUNCTIONS).index("Helix")])])


def _extents(arbor: Arbor, coordinates: np.ndarray) -> list[float]:
    rows = np.ascontiguousarray(coordinates)
    ends = (quantiles(row[arbor.parent], row, arbor.length, _MIDDLE) for row in rows)
    return [high - low for low, high in ends]


def _soma_surface(arbor: Arbor, soma: np.ndarray) -> float:
    """A sphere for one point; else a cylinder from each point to its parent, as thick as that."""
    inner = soma[arbor.parent[soma] >= 0]
    above = arbor.parent[inner]
    steps = np.linalg.norm(arbor.xyz[inner] - arbor.xyz[above], axis=1)
    if steps.any():
        return float(2 * np.pi * steps @ arbor.radius[above])
    return 4 * np.pi * arbor.radius[soma[0]] ** 2 if len(soma) else np.nan
