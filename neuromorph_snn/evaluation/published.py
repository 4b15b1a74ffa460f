"""The figures that the SPCNNet and SPT papers report, in percent, by experiment, data and row."""

from typing import NamedTuple


class Figure(NamedTuple):
    """One published row. `recall` is also the mean class accuracy of the SPT paper."""

    accuracy: float
    accuracy_sd: float | None = None
    train_accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


def _scores(accuracy: float, precision: float, recall: float, f1: float) -> Figure:
    return Figure(accuracy, precision=precision, recall=recall, f1=f1)


def _sweep(row: str, values: tuple, accuracies: tuple[float, ...]) -> dict[str, Figure]:
    return {row.format(v): Figure(a) for v, a in zip(values, accuracies, strict=True)}


TITLES = {
    "celegans": "C. elegans",
    "zebrafish": "zebrafish",
    "neumorph": "NeuMorph",
    "modelnet40": "ModelNet40",
}
BATCH_SIZES = (8, 16, 32, 64)
DURATIONS = (50, 75, 100, 125, 150)
POINT_COUNTS = {"celegans": (10, 15, 20, 25, 30), "zebrafish": (100, 150, 200, 250, 300)}
#: The lengths of Q-SDE's queue in the table of neurons: 256, 512 and 768 of 1,024 points.
QUEUES = ("1/4", "1/2", "3/4")

# SPCNNet's Table 3, where cnn3d is the row with linear interpolation, and its Table 5.
_METHODS = {
    "celegans": {
        "lr": Figure(79.23, 8.24, 87.52),
        "nb": Figure(57.18, 10.54, 80.85),
        "dt": Figure(63.85, 11.50, 100),
        "knn": Figure(78.72, 4.53, 88.04),
        "svm": Figure(80.77, 10.76, 94.18),
        "drnn": Figure(85.90, 9.15, 97.71),
        "dfnn": Figure(81.35, 15.14, 89.02),
        "lccdnn": Figure(87.44, 4.09, 98.03),
        "fccdnn": Figure(83.33, 9.76, 97.45),
        "cnn": Figure(73.33, 7.17, 100),
        "cnn3d": Figure(64.36, 5.47, 100),
        "pointnet": Figure(66.25, 1.28, 95.47),
        "pointnet2": Figure(61.98, 2.87, 97.29),
        "spiking-pointnet": Figure(83.27, 0.96, 95.73),
        "spcnnet": Figure(84.76, 1.36, 96.12, 86.87, 84.10, 83.93),
    },
    "zebrafish": {
        "lr": Figure(74.65, 8.52, 93.14),
        "nb": Figure(46.28, 16.09, 87.63),
        "dt": Figure(64.65, 11.44, 100),
        "knn": Figure(76.51, 5.95, 88.34),
        "svm": Figure(71.16, 8.29, 96.27),
        "drnn": Figure(78.14, 8.15, 93.79),
        "dfnn": Figure(75.12, 9.81, 75.27),
        "lccdnn": Figure(81.16, 9.20, 98.16),
        "fccdnn": Figure(72.33, 6.05, 94.02),
        "cnn": Figure(70.47, 4.25, 100),
        "cnn3d": Figure(54.19, 6.58, 100),
        "pointnet": Figure(65.37, 2.62, 96.49),
        "pointnet2": Figure(64.76, 1.76, 97.08),
        "spiking-pointnet": Figure(81.94, 2.35, 96.88),
        "spcnnet": Figure(85.42, 1.74, 97.78, 85.83, 85.42, 85.41),
    },
    "neumorph": {
        "pointnet": _scores(65.38, 75.06, 70.65, 70.60),
        "pointnet2": _scores(70.91, 71.96, 70.39, 68.91),
        "spiking-pointnet": _scores(78.70, 71.40, 72.22, 71.65),
        "spcnnet": _scores(84.63, 85.22, 84.54, 84.77),
    },
}

# SPCNNet's Table 4.
_ABLATION = {
    "random+relu": _scores(64.58, 65.37, 64.58, 63.03),
    "random+lif": _scores(68.75, 70.24, 68.75, 68.89),
    "fps+relu": _scores(77.08, 80.06, 77.08, 76.55),
    "fps+lif": _scores(85.42, 88.02, 85.42, 85.82),
}

# The text around SPCNNet's Figures 8 to 10, which gives a number for one duration only.
_PARAMETERS = {
    "celegans": _sweep("n_points={}", POINT_COUNTS["celegans"], (74.52, 80.87, 84.76, 83.73, 82.64))
    | {"time_steps=100": Figure(84.76)}
    | _sweep("batch_size={}", BATCH_SIZES, (78.92, 81.43, 84.76, 82.17)),
    "zebrafish": _sweep(
        "n_points={}", POINT_COUNTS["zebrafish"], (77.18, 78.73, 82.76, 85.42, 84.38)
    )
    | {"time_steps=100": Figure(85.42)}
    | _sweep("batch_size={}", BATCH_SIZES, (76.19, 82.62, 85.42, 84.05)),
}

# SPT's Tables 1 and 3.
_ENCODING = _sweep("T={}", (1, 2, 3, 4), (90.87, 91.13, 91.38, 91.43)) | {
    "T=2 direct": Figure(91.12, recall=88.72),
    "T=2 random-sde": Figure(90.14, recall=87.61),
    "T=2 q-sde 1": Figure(91.07, recall=88.58),
    "T=2 q-sde 3/4": Figure(91.13, recall=88.93),
    "T=2 q-sde 1/2": Figure(90.87, recall=87.97),
    "T=4 direct": Figure(91.17, recall=88.38),
    "T=4 random-sde": Figure(89.94, recall=87.24),
    "T=4 q-sde 1": Figure(91.08, recall=87.98),
    "T=4 q-sde 3/4": Figure(91.22, recall=88.45),
    "T=4 q-sde 1/2": Figure(91.43, recall=89.39),
    "T=4 q-sde 1/4": Figure(90.89, recall=88.35),
}

# SPT's Table 6.
_NEURONS = (
    _sweep("if q-sde {}", QUEUES, (90.53, 90.99, 91.09))
    | _sweep("lif q-sde {}", QUEUES, (90.34, 91.08, 91.07))
    | _sweep("eif q-sde {}", QUEUES, (90.25, 91.15, 91.08))
    | _sweep("plif q-sde {}", QUEUES, (90.78, 91.28, 91.13))
    | _sweep("hd-if q-sde {}", QUEUES, (90.89, 91.43, 91.22))
)

PUBLISHED: dict[str, dict[str, dict[str, Figure]]] = {
    "methods": _METHODS,
    "ablation": {"zebrafish": _ABLATION},
    "parameters": _PARAMETERS,
    "encoding": {"modelnet40": _ENCODING},
    "neurons": {"modelnet40": _NEURONS},
}


def find_table(experiment: str, dataset: str | None) -> tuple[str, dict[str, Figure]]:
    """The data and rows of the published table for `dataset`, or else of the nearest one."""
    tables = PUBLISHED[experiment]
    source = next(name for name in (dataset, "zebrafish", "modelnet40") if name in tables)
    return str(source), tables[str(source)]
