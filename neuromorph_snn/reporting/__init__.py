"""Plots and the HTML report."""

from neuromorph_snn.reporting.drawing import plot_neurons
from neuromorph_snn.reporting.gallery import plot_gallery
from neuromorph_snn.reporting.pages import write_report, write_similar_page
from neuromorph_snn.reporting.score_plots import (
    plot_class_scores,
    plot_confusion,
    plot_learning_curve,
    plot_losses,
    plot_map,
    plot_scores,
)
from neuromorph_snn.reporting.spike_plots import plot_neuron_choices, plot_queue, plot_raster

__all__ = [
    "plot_class_scores",
    "plot_confusion",
    "plot_gallery",
    "plot_learning_curve",
    "plot_losses",
    "plot_map",
    "plot_neuron_choices",
    "plot_neurons",
    "plot_queue",
    "plot_raster",
    "plot_scores",
    "write_report",
    "write_similar_page",
]
