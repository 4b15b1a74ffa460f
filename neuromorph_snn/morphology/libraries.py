"""The way to and from navis and NeuroM, which are imported only when they are needed."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import tree
from neuromorph_snn.morphology.nodes import (
    APICAL_TYPE,
    AXON_TYPE,
    BASAL_TYPE,
    SOMA_TYPE,
    UNTYPED,
    NodeError,
    Nodes,
    link_ids,
)

_TYPE_NAMES = {
    "soma": SOMA_TYPE,
    "axon": AXON_TYPE,
    "dendrite": BASAL_TYPE,
    "basal": BASAL_TYPE,
    "apical": APICAL_TYPE,
}
_MOST_NEUROM_TYPE = 19


def library_of(value: Any) -> str | None:
    """``"navis"`` or ``"neurom"`` if `value` is an object of that library, or of MorphIO."""
    packages = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if "navis" in packages:
        return "navis"
    return "neurom" if packages & {"neurom", "morphio"} else None


def load_file(path: Path, format: str, library: str, name: str) -> Any:
    """Let a library read a file, and give its failure as an InputError."""
    try:
        return _load_navis(path, format) if library == "navis" else _load_neurom(path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Both let through whatever their parsers raise.
        origin: BaseException = error
        while origin.__cause__:
            origin = origin.__cause__
        cause = re.sub(r"\x1b\[[\d;]*m", "", str(origin))
        cause = " ".join(cause.replace(str(path), name).split())[:300] or type(error).__name__
        raise InputError(f"{name}: {library} cannot read it as {format}: {cause}") from error


def _load_navis(path: Path, format: str) -> Any:
    import navis

    if format == "precomputed":
        return navis.read_precomputed(str(path), datatype="skeleton")
    read = {"swc": navis.read_swc, "nml": navis.read_nml, "nmx": navis.read_nmx}[format]
    return read(str(path), precision=64)


def _load_neurom(path: Path) -> Any:
    import morphio
    import neurom

    quiet = morphio.WarningHandlerCollector()
    return neurom.load_morphology(morphio.Morphology(str(path), warning_handler=quiet))


def from_navis(neuron: Any, name: str) -> tuple[Nodes, tuple[float, ...] | None]:
    """The nodes of a navis skeleton, and the micrometres in its unit if it states them."""
    import navis
    import pandas as pd

    if isinstance(neuron, navis.NeuronList) and len(neuron) == 1:
        neuron = neuron[0]
    if not isinstance(neuron, navis.TreeNeuron):
        raise InputError(f"{name}: one navis TreeNeuron is needed, not a {type(neuron).__name__}.")
    table = neuron.nodes
    try:
        ids = np.array(table["node_id"], np.int64)
        parent = link_ids(ids, np.array(table["parent_id"], np.int64)) if len(ids) else ids
        xyz = table[["x", "y", "z"]].to_numpy(np.float64)
    except NodeError as error:
        raise NodeError(error.cause, error.row, name) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: its node table has values that are no numbers.") from error
    blank = pd.Series(np.nan, table.index)
    radius = pd.to_numeric(table.get("radius", blank), errors="coerce").to_numpy(np.float64)
    label = table.get("label", blank).astype(object)
    codes = pd.to_numeric(label, errors="coerce").fillna(label.map(_TYPE_NAMES))
    types = np.array(codes.fillna(UNTYPED), np.int64)
    # navis also guesses somata from radii; only one that the user has set is taken.
    if SOMA_TYPE not in types and not callable(soma := getattr(neuron, "_soma", None)):
        types[np.isin(ids, [] if soma is None else soma)] = SOMA_TYPE
    units = neuron.units_xyz
    stated = None if units.dimensionless else tuple(np.round(units.to("um").magnitude, 12).tolist())
    return Nodes(xyz, radius, types, parent), stated


def to_navis(nodes: Nodes, name: str) -> Any:
    """A navis TreeNeuron in micrometres, with the SWC types in its column ``label``."""
    import navis
    import pandas as pd

    table = pd.DataFrame(nodes.xyz, columns=["x", "y", "z"]).assign(
        node_id=np.arange(1, len(nodes.parent) + 1),
        parent_id=np.where(nodes.parent < 0, -1, nodes.parent + 1),
        radius=np.nan_to_num(nodes.radius),
        label=nodes.type,
    )
    neuron = navis.TreeNeuron(table, name=name, units="1 um")
    neuron.soma = 1 if nodes.type[0] == SOMA_TYPE else None
    return neuron


def from_neurom(morphology: Any, name: str) -> Nodes:
    """The nodes of a NeuroM or MorphIO morphology, with each neurite joined to the soma."""
    import morphio

    source = morphology.to_morphio() if hasattr(morphology, "to_morphio") else morphology
    if isinstance(source, morphio.mut.Morphology):
        source = source.as_immutable()
    if not isinstance(source, morphio.Morphology):
        raise InputError(f"{name}: one NeuroM Morphology is needed, not {type(source).__name__}.")
    soma = source.soma.points.reshape(-1, 3)
    xyz = np.concatenate([soma, source.points.reshape(-1, 3)]).astype(np.float64)
    radius = np.concatenate([source.soma.diameters, source.diameters]).astype(np.float64) / 2
    offsets = np.asarray(source.section_offsets, np.int64) + len(soma)
    types = np.concatenate(
        [np.full(len(soma), SOMA_TYPE), np.repeat(source.section_types, np.diff(offsets))]
    ).astype(np.int64)
    parent = np.arange(len(xyz)) - 1
    if source.soma_type == morphio.SomaType.SOMA_NEUROMORPHO_THREE_POINT_CYLINDERS:
        parent[1:3] = 0
    kept = np.ones(len(xyz), bool)
    for section in source.iter():
        start, stop = offsets[section.id : section.id + 2]
        if section.is_root:
            gaps = np.linalg.norm(soma - xyz[start], axis=1)
            three_point = len(soma) == 3 and parent[2] == 0
            parent[start] = -1 if not len(soma) else 0 if three_point else gaps.argmin()
            continue
        parent[start] = offsets[section.parent.id + 1] - 1
        # A section repeats the last point of its parent.
        if stop - start > 1 and (xyz[start] == xyz[parent[start]]).all():
            kept[start], parent[start + 1] = False, parent[start]
    return Nodes(xyz, radius, types, parent).take(np.flatnonzero(kept))


def to_neurom(nodes: Nodes, name: str) -> Any:
    """A NeuroM Morphology. Types that it does not know become undefined."""
    import morphio
    import neurom

    morphology = morphio.mut.Morphology()
    xyz, diameter, parent = nodes.xyz, 2 * np.nan_to_num(nodes.radius), nodes.parent
    is_soma = nodes.type == SOMA_TYPE
    morphology.soma.points, morphology.soma.diameters = xyz[is_soma], diameter[is_soma]
    morphology.soma.type = _soma_type(nodes, is_soma)

    is_stem = (parent < 0) | is_soma[parent]
    forks = tree.count_children(parent) > 1
    starts = np.flatnonzero(is_stem | is_soma | forks[parent] | (nodes.type != nodes.type[parent]))
    ending_at: dict[int, Any] = {}
    for start, stop in zip(starts, [*starts[1:], len(parent)], strict=True):
        if is_soma[start]:
            continue
        rows = np.arange(start, stop) if is_stem[start] else np.r_[parent[start], start:stop]
        points = morphio.PointLevel(xyz[rows].tolist(), diameter[rows].tolist())
        known = 0 <= nodes.type[start] <= _MOST_NEUROM_TYPE
        kind = morphio.SectionType(int(nodes.type[start]) if known else UNTYPED)
        if is_stem[start]:
            ending_at[stop - 1] = morphology.append_root_section(points, kind)
        else:
            ending_at[stop - 1] = ending_at[parent[start]].append_section(points, kind)
    return neurom.core.Morphology(morphology.as_immutable(), name=name)


def _soma_type(nodes: Nodes, is_soma: np.ndarray) -> Any:
    from morphio import SomaType

    count = np.count_nonzero(is_soma)
    if count < 2:
        return SomaType.SOMA_SINGLE_POINT if count else SomaType.SOMA_UNDEFINED
    if np.isnan(nodes.radius[is_soma]).all() and count > 2:
        return SomaType.SOMA_SIMPLE_CONTOUR
    radius, reach = nodes.radius[0], np.linalg.norm(nodes.xyz[is_soma][1:] - nodes.xyz[0], axis=1)
    if count == 3 and np.allclose(reach, radius, rtol=0.05):
        return SomaType.SOMA_NEUROMORPHO_THREE_POINT_CYLINDERS
    return SomaType.SOMA_CYLINDERS
