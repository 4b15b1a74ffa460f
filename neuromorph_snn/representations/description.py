"""All that is kept of a neuron once it has been read."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import AXON, SOMA, Arbor, as_neuron, make_arbor, tree
from neuromorph_snn.representations import morphometrics
from neuromorph_snn.representations.clouds import SAMPLINGS, branch_starts, mirror_cloud

#: The name of a sampling and a number of points.
CloudKey = tuple[str, int]
#: Every description has this cloud, from which the pose of the cell is judged.
POSE_CLOUD: CloudKey = ("compartments", 512)
_SKETCH_STEPS = 500


class Sketch(NamedTuple):
    """A few hundred straight lines that look like the neuron."""

    segments: np.ndarray  #: (lines, 2, 3), in micrometres from the centre
    compartment: np.ndarray


def make_sketch(arbor: Arbor) -> Sketch:
    """Keep the ends of the largest branches, and nodes at even steps along them."""
    starts = branch_starts(arbor)
    sizes = arbor.subtree_length[starts]
    least = np.sort(sizes)[-_SKETCH_STEPS:][0]
    shown = np.repeat(sizes >= least, np.diff(starts, append=len(arbor.xyz)))
    steps = arbor.path_distance // (arbor.length[shown].sum() / _SKETCH_STEPS)
    kept = (steps != steps[arbor.parent]) | (arbor.n_children != 1) | (arbor.compartment == SOMA)
    kept = shown & (kept | (arbor.parent < 0))
    rows = np.flatnonzero(kept & (arbor.parent >= 0))
    above = tree.nearest_marked(arbor.parent, kept)[arbor.parent[rows]]
    segments = np.stack([arbor.xyz[above], arbor.xyz[rows]], axis=1)
    return Sketch(segments.astype(np.float32), arbor.compartment[rows].astype(np.int8))


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """The representations of one cell. Its size does not grow with the number of nodes.

    Attributes
    ----------
    features
        The "all" vector of morphometrics; empty for a cell that was given as bare points.
    clouds
        Points about `centre`, by sampling and count.
    fingerprint
        Equal for copies of one geometry, wherever they lie and however their rows are ordered.
    """

    name: str
    fingerprint: str
    clouds: dict[CloudKey, np.ndarray]
    features: np.ndarray = field(default_factory=lambda: np.empty(0))
    centre: np.ndarray = field(default_factory=lambda: np.zeros(3))
    sketch: Sketch | None = None
    notes: tuple[str, ...] = ()
    parts: str = "all"
    has_axon: bool = False
    has_radii: bool = False

    def __repr__(self) -> str:
        return f"<Description of {self.name}>"

    def mirrored(self, axes: Iterable[int]) -> Self:
        """The features and clouds of this cell's mirror image in some of x (0), y (1) and z (2)."""
        features, clouds = self.features, self.clouds
        for axis in axes:
            features = morphometrics.mirror(features, axis)
            clouds = {key: mirror_cloud(cloud, axis) for key, cloud in clouds.items()}
        return replace(self, features=features, clouds=clouds)


@dataclass(frozen=True)
class Describer:
    """Makes the `Description` of a neuron, with the clouds that some models need."""

    clouds: frozenset[CloudKey] = frozenset()
    parts: str = "all"

    def __call__(self, neuron: Any) -> Description:
        if isinstance(neuron, Description):
            if neuron.parts != self.parts or not self.clouds <= neuron.clouds.keys():
                raise InputError(f"{neuron.name} was described for a model with other settings.")
            return neuron
        arbor = make_arbor(as_neuron(neuron), self.parts)
        # Summing rows makes the order of equal branches irrelevant; the odd offset avoids ties.
        cells = np.floor(arbor.xyz * 20 + 0.5137).astype(np.int64)
        sums = [len(cells), cells.sum(0).tolist(), np.einsum("ij,ik->jk", cells, cells).tolist()]
        return Description(
            name=arbor.name,
            fingerprint=hashlib.sha256(repr(sums).encode()).hexdigest()[:24],
            clouds={
                (sampling, count): SAMPLINGS[sampling](arbor, count).astype(np.float32)
                for sampling, count in self.clouds | {POSE_CLOUD}
            },
            features=morphometrics.measure(arbor, "all"),
            centre=arbor.centre,
            sketch=make_sketch(arbor),
            notes=arbor.notes,
            parts=self.parts,
            has_axon=bool((arbor.compartment == AXON).any()),
            has_radii=bool((arbor.radius[arbor.compartment != SOMA] > 0).any()),
        )
