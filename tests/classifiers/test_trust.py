"""Frames, cells that lie the wrong way round, and cells unlike the training cells."""

import numpy as np
import pytest
from trees import random_neuron, rotation, shifted, transformed

import neuromorph_snn as nms

UPSIDE_DOWN = np.diag([-1.0, -1.0, 1.0])


def upright(seed, height):
    """A random cell whose every edge also climbs along y."""
    cell = random_neuron(seed, 60, name=f"cell{seed}")
    xyz = cell.xyz.copy()
    for row, above in enumerate(cell.parent[1:], 1):
        xyz[row] = xyz[above] + cell.xyz[row] - cell.xyz[above] + [0, height, 0]
    return nms.Neuron(xyz, cell.radius, cell.type, cell.parent, name=cell.name)


CELLS = [upright(seed, (4, 9)[seed % 2]) for seed in range(100)]
LABELS = np.array(["short", "tall"] * 50)


@pytest.fixture(scope="module")
def model():
    return nms.make_classifier("forest", n_estimators=60).fit(CELLS[:60], LABELS[:60])


def test_the_frame_follows_the_training_cells(model):
    turned = [transformed(cell, rotation(seed)) for seed, cell in enumerate(CELLS[:60])]
    assert model.frame_ == "oriented" and model.pose_.free_axes == [0, 2]
    assert nms.make_classifier("lr").fit(turned, LABELS[:60]).frame_ == "any"


def test_an_upside_down_cell_keeps_its_class_or_is_flagged(model):
    right = model.assess(CELLS[60:])
    wrong = model.assess([transformed(cell, UPSIDE_DOWN) for cell in CELLS[60:]])
    assert right.novel.mean() <= 0.15 and (right.predicted == LABELS[60:]).mean() >= 0.9
    assert ((wrong.predicted == right.predicted) | wrong.novel).all()


def test_the_message_says_what_a_reversed_cell_would_be():
    cells = nms.load_example()
    model = nms.make_classifier("forest", n_estimators=60, calibrate=False)
    model.fit(cells.subset(np.arange(len(cells)) % 3 > 0))
    right = model.assess(cells.neurons[::3])
    wrong = model.assess([transformed(cell, UPSIDE_DOWN) for cell in cells.neurons[::3]])
    changed = (wrong.predicted != right.predicted) & ~right.novel
    assert changed.any() and wrong.novel[changed].all()
    for message, label in zip(wrong.message[changed], right.predicted[changed], strict=True):
        assert f"along y than the training cells; turned over, it would be {label}" in message


def test_a_mirror_image_in_a_free_axis_gets_the_same_probabilities(model):
    mirrored = transformed(CELLS[61], np.diag([-1.0, 1, 1]))
    assert model.predict_proba(mirrored) == pytest.approx(model.predict_proba(CELLS[61]))


def test_classes_that_differ_only_in_direction_are_told_apart():
    cells = [transformed(upright(n, 6), UPSIDE_DOWN if n % 2 else np.eye(3)) for n in range(60)]
    model = nms.make_classifier("forest", n_estimators=60).fit(cells[:40], LABELS[:40])
    assert model.score(cells[40:], LABELS[40:60]) == 1


@pytest.mark.parametrize("name", ["lr", "forest", "spcnnet"])
def test_only_the_registered_frame_sees_position(name):
    cells = [shifted(upright(n, 6), (0, 0, 900 * (n % 2))) for n in range(60)]
    scores = {}
    for frame in "oriented", "registered":
        model = nms.make_classifier(name, frame=frame, calibrate=False)
        model.set_params(**{"epochs": 30} if name == "spcnnet" else {})
        scores[frame] = model.fit(cells[:40], LABELS[:40]).score(cells[40:], LABELS[40:60])
    assert scores["registered"] >= 0.9 > scores["oriented"]


def test_other_units_and_a_missing_axon_are_flagged_with_their_measure(model):
    cell = CELLS[61]
    dendrites = nms.Neuron(
        cell.xyz, cell.radius, np.where(cell.type == 2, 3, cell.type), cell.parent
    )
    table = model.assess([transformed(cell, np.eye(3) / 1000), dendrites])
    assert table.novel.all()
    assert "length" in table.message[0]
    assert "axon_length, the cable length of the axon (µm), is 0 where" in table.message[1]


def test_a_model_of_ten_cells_does_not_flag_their_like():
    model = nms.make_classifier("lr", frame="any").fit(CELLS[:10], LABELS[:10])
    assert model.assess(CELLS[10:]).novel.mean() <= 0.1


def test_a_training_cell_is_most_similar_to_itself(model):
    assert [names[0] for names in model.assess(CELLS[:3]).similar] == ["cell0", "cell1", "cell2"]
    assert model.training_labels()["cell1"] == "tall"
