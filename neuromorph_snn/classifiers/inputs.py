"""Checking what is handed to an estimator, and turning it into descriptions."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import Scale, read_neuron
from neuromorph_snn.morphology.libraries import library_of
from neuromorph_snn.parallel import imap
from neuromorph_snn.representations.clouds import farthest_first, unit_ball
from neuromorph_snn.representations.description import CloudKey, Describer, Description


def list_cells(cells: Any) -> list:
    """A list from many neurons or paths, a collection, or a single neuron or path."""
    if isinstance(cells, str | os.PathLike) or not isinstance(cells, Iterable):
        return list(cells.neurons) if hasattr(cells, "neurons") else [cells]
    return [cells] if library_of(cells) and hasattr(cells, "nodes") else list(cells)


def is_points(cell: Any) -> bool:
    """Whether a cell is given as a bare array or tensor of points."""
    return hasattr(cell, "__array__") and getattr(cell, "ndim", 0) == 2


def describe_points(keys: Iterable[CloudKey], points: Any) -> Description:
    """Describe an array (points, channels) by its farthest points, whatever their order."""
    points = np.asarray(points, dtype=np.float64)
    if len(points) < 2 or points.shape[1] < 3 or not np.isfinite(points).all():
        raise InputError("A cloud needs two points or more, x, y and z first, and finite values.")
    points = np.column_stack([unit_ball(points[:, :3]).round(6), points[:, 3:]])
    points = points[np.lexsort(points.T)]
    clouds = {}
    for sampling, count in keys:
        rows = farthest_first(points[:, :3], min(count, len(points)))
        clouds[sampling, count] = points[rows[np.arange(count) * len(rows) // count]].astype(
            np.float32
        )
    return Description("points", hashlib.sha256(points.tobytes()).hexdigest()[:24], clouds)


def _describe(describer: Describer, scale: Scale, cell: Any) -> Description | InputError:
    try:
        if is_points(cell):
            return describe_points(describer.clouds, cell)
        is_path = isinstance(cell, str | os.PathLike)
        return describer(read_neuron(cell, scale=scale) if is_path else cell)
    except InputError as error:
        return error


def describe_all(
    cells: Sequence[Any], describer: Describer, scale: Scale, jobs: int | None, label: str | None
) -> list[Description]:
    """Describe every cell, or raise one error that lists the bad ones."""
    if all(isinstance(cell, Description) for cell in cells):
        return list(map(describer, cells))
    results = list(imap(partial(_describe, describer, scale), cells, jobs, label))
    if errors := [str(result) for result in results if isinstance(result, InputError)]:
        raise InputError("\n".join(dict.fromkeys(errors)))
    return [result for result in results if isinstance(result, Description)]


def encode_labels(labels: Any, groups: Any, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each cell's position among them."""
    import pandas as pd

    for name, column in ("labels", labels), ("groups", groups):
        if np.shape(column) != (n_cells,) and (column is not None or name == "labels"):
            raise InputError(f"There are {n_cells} cells, so {name} must be a list of {n_cells}.")
    if (missing := np.flatnonzero(pd.isna(np.asarray(labels, dtype=object)))).size:
        raise InputError(f"The cells at positions {missing[:10].tolist()} have no label.")
    classes, codes = np.unique(np.asarray(list(labels)), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"Training needs at least two classes, not {classes.tolist()}.")
    return classes, codes
