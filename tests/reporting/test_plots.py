import re
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from trees import y_neuron

from neuromorph_snn import InputError, reporting
from neuromorph_snn.networks import SPCNNet, SpikingPointTransformer
from neuromorph_snn.reporting.canvas import INK, plain, render_svg
from neuromorph_snn.reporting.drawing import SIDE, choose_view, draw_cell
from neuromorph_snn.spiking import record_activity


def make_cell(segments):
    segments = np.array(segments, float)
    sketch = SimpleNamespace(segments=segments, compartment=np.full(len(segments), 2))
    return SimpleNamespace(sketch=sketch, name="cell")


@settings(max_examples=15)
@given(st.text("$\\{}^_<&a\x00\n\ud800錐", min_size=1, max_size=8))
def test_any_text_is_drawn_as_it_is(text):
    svg = render_svg(lambda ax: ax.text(0, 0, plain(text)))
    assert re.sub("[\x00\n\ud800]", "\ufffd", text) in ElementTree.fromstring(svg).itertext()


def test_a_drawing_by_hand():
    cell = make_cell(
        [[[0, 0, 0], [0, 0, 40]], [[0, 0, 40], [0, 9, 100]], [[0, 0, 40], [0, -9, 60]]]
    )
    assert choose_view([cell]) == [2, 1]
    drawing = draw_cell(cell, [2, 1], None)
    assert drawing.svg_path(INK) == "m0 150 120 0 180 27m-180-27 60-27"
    assert (drawing.bar, drawing.bar_text) == (60, "20 µm")
    marks = draw_cell(cell, [2, 1], ([[0, 9, 100], [0, 0, 0]], [3, 0])).marks
    assert [mark[:2] for mark in marks] == [(0, 150), (300, 177)]  # the soma comes first


@given(st.floats(1e-3, 1e7))
def test_a_scale_bar_is_true_at_any_size(length):
    drawing = draw_cell(make_cell([[[0, 0, 0], [length, 0, 0]]]), [0, 1])
    stated = float(drawing.bar_text.split()[0])
    assert drawing.bar == pytest.approx(SIDE * stated / length, abs=0.06)
    assert 0.13 * SIDE < drawing.bar < 0.34 * SIDE


def test_plain_neurons_can_be_drawn():
    ax = reporting.plot_neurons([y_neuron()], ax=Figure())
    assert [text.get_text() for text in ax.texts] == ["cell", "5 µm"]


@pytest.fixture(scope="module")
def points():
    return torch.rand(1, 64, 3, generator=torch.Generator().manual_seed(0))


def test_the_queue_and_the_gates_are_drawn_as_recorded(points):
    network = SpikingPointTransformer(3, 3, 64, 34, 4, widths=(16, 16), attention_width=16)
    activity = record_activity(network, points)
    state = reporting.plot_queue(activity, ax=Figure()).images[0].get_array()
    assert (state == 2).sum(1).tolist() == [34, 10, 10, 10]
    assert state[1].tolist() == [0] * 10 + [1] * 24 + [2] * 10 + [0] * 20
    assert len(reporting.plot_queue(activity, points, ax=Figure()).collections) == 4
    bars = reporting.plot_neuron_choices(activity, ax=Figure()).containers
    first = next(iter(activity.gates.values()))[0].sum(0)
    assert [kind[0].get_width() for kind in bars] == pytest.approx(first / first.sum())


def test_the_raster_has_a_mark_for_each_spike(points):
    spikes = np.zeros((5, 1, 3), bool)
    spikes[[0, 4], 0, 1] = True
    ax = reporting.plot_raster(SimpleNamespace(spikes={"layer": spikes}), ax=Figure())
    assert [line[:, 0].mean() for line in ax.collections[0].get_segments()] == [1, 5]
    assert ax.get_yticklabels()[0].get_text() == "layer, 13%"

    silent = record_activity(SPCNNet(widths=(16, 16), tnet_widths=None, neuron="relu"), points)
    for plot in (reporting.plot_raster, reporting.plot_queue, reporting.plot_neuron_choices):
        with pytest.raises(InputError):
            plot(silent, ax=Figure())
