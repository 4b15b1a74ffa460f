"""Random changes to training clouds of shape (batch, points, channels). They work in place."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neuromorph_snn.representations.clouds import VECTOR_CHANNELS


def turn(clouds: np.ndarray, free_axes: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Turn each cloud in the plane of its last two free axes, if it has two."""
    if len(free_axes) < 2:
        return clouds
    angle = rng.uniform(0, 2 * np.pi, (len(clouds), 1, 1)).astype(np.float32)
    u, v = (clouds[..., axis:VECTOR_CHANNELS:3] for axis in free_axes[-2:])
    u[:], v[:] = u * np.cos(angle) - v * np.sin(angle), u * np.sin(angle) + v * np.cos(angle)
    return clouds


def drop_scale_shift(clouds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The Spiking Point Transformer's recipe for clouds in the unit ball."""
    batch, count = clouds.shape[:2]
    clouds = clouds[np.arange(batch)[:, None], rng.random((batch, count)).argsort(axis=1)]
    dropped = rng.random((batch, count, 1)) < rng.uniform(0, 0.2, (batch, 1, 1))
    clouds = np.where(dropped, clouds[:, :1], clouds)
    clouds[..., :3] *= rng.uniform(0.85, 1.15, (batch, 1, 1))
    clouds[..., :3] += rng.uniform(-0.2, 0.2, (batch, 1, 3))
    return clouds


def _keep(clouds: np.ndarray, *_: Any) -> np.ndarray:
    return clouds


#: For each value of the setting ``augmentation``: what happens before and after normalisation.
AUGMENTATIONS: dict[str | None, tuple[Callable, Callable]] = {
    None: (_keep, _keep),
    "neuron": (turn, _keep),
    "paper": (_keep, drop_scale_shift),
}
