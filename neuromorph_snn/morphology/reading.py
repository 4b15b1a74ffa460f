"""One Neuron from anything that stands for one."""

import os
from dataclasses import replace
from itertools import islice
from typing import Any

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import formats, libraries
from neuromorph_snn.morphology.files import NeuronFile, find_files
from neuromorph_snn.morphology.neuron import Neuron
from neuromorph_snn.morphology.units import Scale, parse_scale


def read_neuron(source: Any, *, reader: str | None = None, scale: Scale = 1) -> Neuron:
    """Read, validate and repair one neuron.

    Parameters
    ----------
    source
        An SWC, ASC, H5, NML, NMX or precomputed file, an archive that holds one such file, or an
        object of navis or NeuroM.
    reader
        ``"navis"`` or ``"neurom"`` to have that library read SWC.
    scale
        Micrometres in one unit of the file: one number, or three for voxels.

    Raises
    ------
    InputError
        With the file, the line and the cause, if there is no unambiguous reading.

    Examples
    --------
    >>> from neuromorph_snn import example_path
    >>> read_neuron(example_path() / "swc" / "AVAL.swc").n_roots
    1
    """
    if not isinstance(source, str | os.PathLike):
        return as_neuron(source, scale)
    files = list(islice(find_files(source, scale=scale, reader=reader), 2))
    if len(files) > 1:
        raise InputError(f"{source}: holds several neurons; use load_collection or find_files.")
    return files[0].read()


def as_neuron(value: Any, scale: Scale = 1) -> Neuron:
    """A Neuron from a path, a NeuronFile, a Neuron, or an object of navis or NeuroM.

    A scale other than 1 replaces the one that a NeuronFile or a navis neuron states.
    """
    unscaled = parse_scale(scale) == 1
    if isinstance(value, Neuron):
        if unscaled:
            return value
        return formats.scaled_neuron(value.nodes, scale, value.name, list(value.notes))
    if isinstance(value, NeuronFile):
        return (value if unscaled else replace(value, scale=scale)).read()
    if isinstance(value, str | os.PathLike):
        return read_neuron(value, scale=scale)
    if libraries.library_of(value):
        name = getattr(value, "name", None)
        return formats.convert_object(value, scale, name if isinstance(name, str) else "neuron")
    raise InputError(
        "A neuron must be a path, a Neuron, a navis TreeNeuron or a NeuroM Morphology, "
        f"not {type(value).__name__}."
    )
