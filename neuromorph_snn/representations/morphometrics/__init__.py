"""Morphometrics: L-Measure's 43 functions, and the measures that separate cell types better."""

from typing import Any

from neuromorph_snn.representations.morphometrics.selection import (
    columns_for,
    describe_feature,
    feature_names,
    measure_columns,
    mirror,
    to_log_scale,
)
from neuromorph_snn.representations.morphometrics.table import measure

__all__ = [
    "Morphometrics",
    "columns_for",
    "describe_feature",
    "feature_names",
    "measure",
    "measure_columns",
    "mirror",
    "to_log_scale",
]


def __getattr__(name: str) -> Any:
    # The transformer brings in scikit-learn and pandas, which measuring does not need.
    if name != "Morphometrics":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from neuromorph_snn.representations.morphometrics.transformer import Morphometrics

    return Morphometrics
