"""From descriptions to the arrays that a network reads, in training and in inference."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from neuromorph_snn.classifiers.augmentation import AUGMENTATIONS
from neuromorph_snn.classifiers.method import Examples
from neuromorph_snn.classifiers.pose import subsets
from neuromorph_snn.classifiers.scaling import Scaling, centre_and_spread, stack_features
from neuromorph_snn.classifiers.splitting import at_most
from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.errors import InputError
from neuromorph_snn.representations.clouds import (
    mirror_cloud,
    principal_frame,
    unit_ball,
    with_derived_channels,
)
from neuromorph_snn.representations.description import POSE_CLOUD, CloudKey, Description

#: Makes a batch from the rows of some training cells.
Draw = Callable[[np.ndarray, np.random.Generator], np.ndarray]
_LIMIT = 6
_CELLS_FOR_STATISTICS = 300


def cloud_key(sampling: str, n_points: int) -> CloudKey:
    """The cloud from which a network's points are taken."""
    spare = sampling == "compartments"
    return sampling, max(POSE_CLOUD[1], 2 * n_points) if spare else n_points


@stored
class FeatureFeed:
    """Standardised morphometrics, times a matrix if there is one."""

    scaling: Scaling
    projection: np.ndarray | None = None

    @property
    def clouds(self) -> frozenset[CloudKey]:
        return frozenset()

    def table(self, cells: Sequence[Description]) -> np.ndarray:
        """One row for each cell."""
        table = self.scaling(stack_features(cells))
        return table if self.projection is None else np.einsum("ij,jk", table, self.projection)

    def views(self, cell: Description) -> np.ndarray:
        """The batch over which the logits of one cell are averaged."""
        return self.table([cell])

    def drawing(self, examples: Examples, augmentation: str | None) -> Draw:
        """The source of training batches."""
        table = self.table(examples.cells)
        return lambda rows, _: table[rows]


@stored
class CloudFeed:
    """Point clouds in a frame.

    Attributes
    ----------
    centre, spread
        They standardise the channels, unless each cloud is scaled to the unit ball by itself.
    context
        The morphometrics that follow each point's own channels, if any.
    """

    sampling: str
    n_points: int
    frame: str
    seed: int
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    context: FeatureFeed | None = None

    @classmethod
    def fit(cls, sampling: str, n_points: int, examples: Examples) -> Self:
        """Learn the scale of each channel from the training cells."""
        feed = cls(sampling, n_points, examples.frame, examples.seed)
        if sampling == "compartments":
            some = examples.cells[at_most(_CELLS_FOR_STATISTICS, examples.cells)]
            points = np.vstack([with_derived_channels(feed._pool(cell)[::8]) for cell in some])
            feed.centre = centre_and_spread(points)[0]
            spread = np.nan_to_num(points - feed.centre).std(axis=0)
            spread[:3] = np.sqrt(np.mean(spread[:3] ** 2))  # neighbours need true distances
            feed.spread = np.where(spread > 1e-4, spread, np.inf)
        elif examples.frame == "registered":
            points = np.vstack([feed._pool(cell) for cell in examples.cells])
            feed.centre = points.mean(axis=0)
            feed.spread = np.linalg.norm(points - feed.centre, axis=1).max(keepdims=True)
        return feed

    @property
    def clouds(self) -> frozenset[CloudKey]:
        return frozenset({cloud_key(self.sampling, self.n_points)})

    def positions(self, cell: Description) -> np.ndarray:
        """Where the points of `views` lie: (views, points, 3), in micrometres from the centre."""
        pool = cell.clouds[cloud_key(self.sampling, self.n_points)]
        return pool[self._view_rows(len(pool)), :3]

    def _pool(self, cell: Description) -> np.ndarray:
        pool = cell.clouds[cloud_key(self.sampling, self.n_points)]
        if self.frame == "registered":
            place = (pool[:, :3] + cell.centre).astype(np.float32)
            return np.hstack([pool, place]) if self.sampling == "compartments" else place
        return principal_frame(pool) if self.frame == "any" else pool

    def _view_rows(self, size: int) -> np.ndarray:
        if self.sampling == "random":
            return np.random.default_rng(self.seed).permutation(size)[None, : self.n_points]
        starts = np.arange(self.n_points) * size // self.n_points
        return starts + np.arange(size // self.n_points)[:, None]

    def _normalise(self, clouds: np.ndarray) -> np.ndarray:
        if self.centre is None or self.spread is None:
            return np.concatenate([unit_ball(clouds[..., :3]), clouds[..., 3:]], axis=-1)
        clouds = with_derived_channels(clouds) if self.sampling == "compartments" else clouds
        clouds = ((clouds - self.centre) / self.spread).astype(np.float32).clip(-_LIMIT, _LIMIT)
        clouds[np.isnan(clouds)] = 0
        return clouds

    def views(self, cell: Description) -> np.ndarray:
        """The batch over which the logits of one cell are averaged: each point of its pool once."""
        pool = self._pool(cell)
        clouds = self._normalise(pool[self._view_rows(len(pool))])
        return _append(clouds, self.context.table([cell])) if self.context else clouds

    def drawing(self, examples: Examples, augmentation: str | None) -> Draw:
        """The source of training batches: fresh points, in a mirror image chosen at random."""
        pools = [self._pool(cell) for cell in examples.cells]
        if self.sampling == "random":
            pools = [pool[self._view_rows(len(pool))[0]] for pool in pools]
        if len({pool.shape for pool in pools}) > 1:
            raise InputError("All clouds need the same number of channels.")
        stock, count = np.stack(pools), self.n_points
        # On principal axes, the first is the long one and all signs are arbitrary.
        free_axes = [0, 1, 2] if self.frame == "any" else list(examples.free_axes)
        free_axes = free_axes if augmentation == "neuron" else []
        mirrors = subsets(free_axes)
        if self.context:
            table = self.context.table
            contexts = np.stack([table([c.mirrored(m) for c in examples.cells]) for m in mirrors])
        signs = np.ones((len(mirrors), 1, stock.shape[2]), np.float32)
        for number, axes in enumerate(mirrors):
            for axis in axes:
                signs[number] = mirror_cloud(signs[number], axis)
        before, after = AUGMENTATIONS[augmentation]

        def draw(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            steps = np.arange(count) * stock.shape[1] // count
            points = steps + rng.integers(stock.shape[1] // count, size=(len(rows), count))
            image = rng.integers(len(mirrors), size=len(rows))
            clouds = before(stock[rows[:, None], points] * signs[image], free_axes, rng)
            clouds = after(self._normalise(clouds), rng)
            return _append(clouds, contexts[image, rows]) if self.context else clouds

        return draw


def _append(clouds: np.ndarray, context: np.ndarray) -> np.ndarray:
    repeated = np.broadcast_to(context[:, None], (*clouds.shape[:2], context.shape[1]))
    return np.concatenate([clouds, repeated], axis=-1)
