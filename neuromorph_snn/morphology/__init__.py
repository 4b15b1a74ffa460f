"""Neurons as flat arrays, the walks over them, and the files they come from."""

from neuromorph_snn.morphology.arbor import APICAL, AXON, BASAL, PARTS, SOMA, Arbor, make_arbor
from neuromorph_snn.morphology.files import NeuronFile, find_files
from neuromorph_snn.morphology.neuron import Neuron
from neuromorph_snn.morphology.reading import as_neuron, read_neuron
from neuromorph_snn.morphology.units import Scale

__all__ = [
    "APICAL",
    "AXON",
    "BASAL",
    "PARTS",
    "SOMA",
    "Arbor",
    "Neuron",
    "NeuronFile",
    "Scale",
    "as_neuron",
    "find_files",
    "make_arbor",
    "read_neuron",
]
