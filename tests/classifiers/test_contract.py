"""What every model promises, whatever its name."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from trees import random_neuron, renumbered_swc, rotation, shifted, shuffled, transformed

import neuromorph_snn as nms

LABELS = ["2/3", "NA", "05"] * 5
SMALL = {"epochs": 2, "time_steps": 2, "n_estimators": 20, "size": 16, "attention_width": 16}
PAPER = ["spcnnet", "spt", "pointnet", "spiking-pointnet", "cnn", "svm", "lccdnn"]


@pytest.fixture(scope="module")
def cells():
    return [random_neuron(seed, 40, step=3.0 ** (seed % 3), name=f"c{seed}") for seed in range(19)]


@pytest.fixture(
    scope="module",
    params=[(name, None) for name in nms.MODEL_NAMES] + [(name, "paper") for name in PAPER],
    ids=str,
)
def model(request, cells):
    name, preset = request.param
    model = nms.make_classifier(name, preset=preset, frame="oriented", n_jobs=1, device="cpu")
    small = SMALL | ({"n_points": 64} if preset else {})
    model.set_params(**{key: small[key] for key in small.keys() & model.get_params().keys()})
    return model.fit(cells[:15], LABELS)


def test_probabilities_and_classes(model, cells):
    probabilities = model.predict_proba(cells[15:])
    assert model.classes_.tolist() == ["05", "2/3", "NA"]
    assert probabilities.shape == (4, 3) and probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    table = model.assess(cells[15:])
    assert table.predicted.tolist() == model.classes_[probabilities.argmax(axis=1)].tolist()
    assert np.array_equal(table[["p_05", "p_2/3", "p_NA"]], probabilities)
    assert [classes[0] for classes in table.class_set] == table.predicted.tolist()
    assert len(model.embed(cells[15:])) == 4


def test_rows_ids_position_batch_and_jobs_change_nothing(model, cells, tmp_path):
    cell, path = cells[15], tmp_path / "cell.swc"
    path.write_text(renumbered_swc(cell))
    alone = model.predict_proba(cell)
    model.set_params(n_jobs=2)
    together = model.predict_proba([cells[16], shuffled(cell), shifted(cell), path])
    model.set_params(n_jobs=1)
    assert together[1:] == pytest.approx(np.repeat(alone, 3, axis=0), abs=1e-6)


def test_a_saved_model_gives_the_same_answers(model, cells, tmp_path):
    nms.save_model(model, tmp_path / "model.nmsnn")
    loaded = nms.load_model(tmp_path / "model.nmsnn").set_params(device="cpu")
    assert loaded.assess(cells[15:17]).equals(model.assess(cells[15:17]))
    assert (loaded.frame_, loaded.history_) == (model.frame_, model.history_)


def test_a_clone_is_unfitted_and_learns_the_same(model, cells):
    copy = clone(model)
    assert copy.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(cells[15:])
    copy.set_params(n_jobs=2 if model.name in ("auto", "spcnnet", "forest") else 1)
    copy.fit([shuffled(cell) for cell in cells[:15]], LABELS)
    assert np.array_equal(copy.predict_proba(cells[15:]), model.predict_proba(cells[15:]))


def test_undefined_measures_and_other_units(model, cells):
    bare = nms.Neuron([[0, 0, 0], [9, 0, 0]], [np.nan] * 2, [0, 0], [-1, 0])
    table = model.assess([bare, transformed(cells[15], 1000 * np.eye(3))])
    assert np.isfinite(table.confidence).all() and table.novel.all()


@pytest.mark.parametrize("name", ["lr", "forest", "spcnnet", "point-transformer"])
def test_the_frame_any_ignores_turning_and_mirroring(name, cells):
    model = nms.make_classifier(name, frame="any", calibrate=False)
    model.set_params(**{"epochs": 3} if "epochs" in model.get_params() else {})
    turned = [cells[15], transformed(cells[15], rotation(1)), transformed(cells[15], -rotation(2))]
    first, *others = model.fit(cells[:15], LABELS).predict_proba(turned)
    assert np.array(others) == pytest.approx(np.array([first, first]), abs=0.02)
