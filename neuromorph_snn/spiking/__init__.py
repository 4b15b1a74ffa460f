"""Spiking neurons, encodings, the layers made of them, and counts of their work."""

from neuromorph_snn.spiking.encoding import ENCODINGS, PointEncoder
from neuromorph_snn.spiking.energy import Energy, estimate_energy
from neuromorph_snn.spiking.hybrid import HybridNeuron
from neuromorph_snn.spiking.layers import Layer, Linear, make_layers
from neuromorph_snn.spiking.neurons import EXPERTS, LIF, Integrator, SpikingNeuron
from neuromorph_snn.spiking.recording import Activity, record_activity

__all__ = [
    "ENCODINGS",
    "EXPERTS",
    "LIF",
    "Activity",
    "Energy",
    "HybridNeuron",
    "Integrator",
    "Layer",
    "Linear",
    "PointEncoder",
    "SpikingNeuron",
    "estimate_energy",
    "make_layers",
    "record_activity",
]
