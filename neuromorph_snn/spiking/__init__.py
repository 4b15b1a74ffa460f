"""Spiking neurons, encodings, the layers made of them, and counts of their work."""

from neuromorph_snn.spiking.encoding import ENCODINGS, PointEncoder
from neuromorph_snn.spiking.hybrid import HybridNeuron
from neuromorph_snn.spiking.layers import Layer, Linear, make_layers
from neuromorph_snn.spiking.neurons import LIF, Integrator, SpikingNeuron

__all__ = [
    "ENCODINGS",
    "LIF",
    "HybridNeuron",
    "Integrator",
    "Layer",
    "Linear",
    "PointEncoder",
    "SpikingNeuron",
    "make_layers",
]
