"""What the estimator asks of a way to learn, and of its result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol, Self

import numpy as np

from neuromorph_snn.representations.description import CloudKey, Description
from neuromorph_snn.representations.morphometrics import columns_for


@dataclass(frozen=True)
class Examples:
    """Training cells, and all else that a fit depends on.

    Attributes
    ----------
    codes
        Each cell's class, as a number below `n_classes`. Not every class need occur.
    free_axes
        The axes in which a cell's mirror image is as good an example as the cell.
    label
        The title of the progress bar, or None for no bar.
    memo
        What several methods would otherwise each work out for these cells.
    """

    cells: Sequence[Description]
    codes: np.ndarray
    n_classes: int
    frame: str
    free_axes: Sequence[int]
    seed: int
    device: str
    label: str | None
    memo: dict[str, Any] = field(default_factory=dict, init=False)

    def subset(self, rows: np.ndarray) -> Self:
        """Some of the cells, for a fit that shows no progress bar."""
        cells = [self.cells[row] for row in rows]
        return replace(self, cells=cells, codes=self.codes[rows], label=None)

    def columns(self, kind: str) -> np.ndarray:
        """The morphometrics of this kind that suit the frame. In an atlas the 43 gain position."""
        columns = columns_for(self.frame, kind)
        if kind == "lmeasure" and self.frame == "registered":
            position = np.setdiff1d(columns_for("registered"), columns_for("oriented"))
            return np.concatenate([columns, position])
        return columns


class Member(Protocol):
    """A fitted learner or network."""

    @property
    def clouds(self) -> frozenset[CloudKey]:
        """The clouds that it needs in a description."""

    @property
    def history(self) -> list[dict[str, float]]:
        """Loss and accuracy on the training cells, by epoch."""

    def scores(self, cells: Sequence[Description], device: str) -> np.ndarray:
        """Uncalibrated logits (cells, classes)."""

    def embed(self, cells: Sequence[Description], device: str) -> np.ndarray:
        """A vector for each cell."""


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A way to learn. Its settings are its own fields and the arguments of what it builds.

    Attributes
    ----------
    kind
        The name of the learner or network.
    options
        The arguments that differ from that learner's or network's defaults.
    """

    kind: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    @abstractmethod
    def calibration_folds(self) -> int:
        """How many of the five held-out folds are worth their time when calibrating it alone."""

    @property
    def clouds(self) -> frozenset[CloudKey]:
        """The clouds that it needs in a description."""
        return frozenset()

    @abstractmethod
    def default_options(self) -> dict[str, Any]:
        """The arguments of the learner or network that a user may set, with their defaults."""

    @abstractmethod
    def fit(self, examples: Examples) -> Member:
        """Learn from the examples."""

    def _own_settings(self) -> list[str]:
        return [own.name for own in fields(self)[len(fields(Method)) :]]

    def settings(self) -> dict[str, Any]:
        """Every setting and its value."""
        own = {name: getattr(self, name) for name in self._own_settings()}
        return self.default_options() | dict(self.options) | own

    def but(self, **settings: Any) -> Self:
        """A copy with other settings."""
        own = {name: settings.pop(name) for name in self._own_settings() if name in settings}
        return replace(self, options={**self.options, **settings}, **own)
