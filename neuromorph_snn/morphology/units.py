"""Scaling to micrometres, and telling when it has been forgotten."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from neuromorph_snn.errors import InputError

#: Micrometres in one unit of a file: one number, or one each for x, y and z.
Scale = float | Sequence[float]

# Whole-brain axons of the mouse reach about 15 mm; the smallest cells of a worm, 10 um.
SMALLEST_SPAN, LARGEST_SPAN = 3.0, 30_000.0


def parse_scale(value: Any) -> float | tuple[float, ...]:
    """Check a scale that is given as numbers, or as text such as ``0.25,0.25,2``."""
    if isinstance(value, int | float) and 0 < value < math.inf:
        return float(value)
    parts: Any = (
        re.split(r"[,;x\u00d7\s]+", value.strip(" ()[]")) if isinstance(value, str) else value
    )
    try:
        numbers = tuple(map(float, [parts] if np.ndim(parts) == 0 else parts))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) not in (1, 3) or not all(0 < number < math.inf for number in numbers):
        raise InputError(
            f"{value!r} is no scale: give one positive number (0.001) or three (0.25,0.25,2)."
        )
    return numbers[0] if len(numbers) == 1 else numbers


def apply_scale(xyz: np.ndarray, radius: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates and radii in micrometres. With voxels, radii count pixels of the xy plane."""
    factor = parse_scale(scale)
    if factor == 1:
        return xyz, radius
    across = factor if isinstance(factor, float) else math.sqrt(factor[0] * factor[1])
    return xyz * np.array(factor), radius * across


def warn_of_units(span: float) -> tuple[str, ...]:
    """A warning if a cell of this span can hardly be in micrometres; else nothing."""
    if span > LARGEST_SPAN:
        return (f"spans {span:,.0f} um: if its units are nanometres, give a scale of 0.001",)
    if 0 < span < SMALLEST_SPAN:
        return (f"spans {span:.2g} um: if its units are millimetres, give a scale of 1000",)
    return ()
