import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.model_selection import GridSearchCV, cross_val_score
from trees import random_neuron

import neuromorph_snn as nms
from neuromorph_snn.classifiers.fitting import find_blocks

CELLS = [random_neuron(seed, 40, step=(2.0, 9.0)[seed % 2]) for seed in range(24)]
SIZES = ["small", "large"] * 12


@pytest.mark.parametrize(
    "name", ["spcnnet", "spt", "drnn", "forest", "lr", "svm", "knn", "nb", "dt"]
)
def test_models_learn_under_cross_val_score(name):
    model = nms.make_classifier(name, calibrate=False)
    model.set_params(**{"epochs": 25} if "epochs" in model.get_params() else {})
    assert cross_val_score(model, CELLS, SIZES, cv=2, error_score="raise").mean() >= 0.85


def test_settings_can_be_searched():
    search = GridSearchCV(nms.make_classifier("svm", calibrate=False), {"C": [0.5, 2.0]}, cv=2)
    best = search.fit(CELLS, SIZES).best_estimator_
    assert search.best_params_["C"] == best.members_[0].fitted.C


def test_the_paper_preset_is_the_published_table():
    settings = nms.make_classifier("spcnnet", preset="paper").get_params()
    published = {"time_steps": 100, "batch_size": 32, "epochs": 100, "learning_rate": 1e-3}
    published |= {"dropout": 0.4, "sampling": "fps", "morphometrics": False, "augmentation": None}
    assert settings.items() >= published.items()


def test_the_seed_decides_and_torch_is_left_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    models = [nms.make_classifier("drnn", epochs=2, random_state=seed) for seed in (1, 1, 2)]
    first, again, other = (m.fit(CELLS, SIZES).predict_proba(CELLS[:2]) for m in models)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()


@pytest.mark.parametrize("labels", [np.arange(24) % 2, pd.Series(SIZES, dtype="category")])
def test_labels_keep_their_kind_through_a_file(labels, tmp_path):
    nms.save_model(nms.make_classifier("lr").fit(CELLS, labels), tmp_path / "model")
    assert nms.load_model(tmp_path / "model").predict(CELLS[:2]).tolist() == list(labels[:2])


def test_objects_of_navis_and_neurom_are_cells():
    model, cell = nms.make_classifier("lr").fit(CELLS, SIZES), CELLS[0]
    expected = model.predict_proba(cell)
    for other in cell.to_navis(), cell.to_neurom():
        assert model.predict_proba(other) == pytest.approx(expected, abs=0.02)
        assert model.predict_proba([other, cell]).shape == (2, 2)


@pytest.mark.parametrize("name", ["auto", "knn", "spcnnet"])
def test_a_class_of_one_cell_and_a_single_group_still_train(name):
    model = nms.make_classifier(name).fit(CELLS[:3], SIZES[:3], groups=["one"] * 3)
    assert model.assess(CELLS[5]).class_set[0] in [("small", "large"), ("large", "small")]


def test_groups_are_held_out_together_unless_they_are_the_classes():
    codes, unique = np.arange(12) % 2, list("abcdefghijkl")
    assert len(set(find_blocks(codes, np.arange(12) // 2, unique))) == 6
    assert len(set(find_blocks(codes, codes, unique))) == 12


@pytest.mark.parametrize("preset", [None, "paper"])
def test_spt_takes_plain_arrays_in_any_order_and_votes(preset, tmp_path):
    rng = np.random.default_rng(0)
    flat = np.arange(32) % 2 == 0
    clouds = rng.normal(size=(32, 80, 6)) * np.where(flat[:, None, None], [1, 1, 0.01, 1, 1, 0], 1)
    small = {"widths": (16, 32), "stage_points": (8,), "attention_width": 16, "n_points": 32}
    model = nms.make_classifier("spt", preset=preset, **small, epochs=25, votes=3, batch_size=8)
    nms.save_model(model.set_params(calibrate=False).fit(clouds[:24], flat[:24]), tmp_path / "m")
    assert model.score(clouds[24:], flat[24:]) >= 0.85
    shuffled = clouds[24:, rng.permutation(80)]
    loaded = nms.load_model(tmp_path / "m")
    assert np.array_equal(loaded.predict_proba(shuffled), model.predict_proba(clouds[24:]))
    with pytest.raises(nms.InputError, match="trained on arrays"):
        model.predict(CELLS[:1])


def test_explanations_and_energy_belong_to_the_models_that_have_them():
    model = nms.make_classifier("spt", epochs=2, calibrate=False).fit(CELLS, SIZES)
    xyz, weight = model.explain(CELLS[0])
    assert xyz.shape == (len(weight), 3) and weight.max() == 1 and 0 <= weight.min() < 0.5
    assert np.abs(xyz).max() <= np.abs(CELLS[0].xyz - CELLS[0].xyz[0]).max()
    energy = model.energy(CELLS[:2])
    assert energy.accumulates > 0 and energy.twin_millijoules > 0
    assert model.activity(CELLS[0]).queue.shape[0] == model.get_params()["time_steps"]
    assert not hasattr(nms.make_classifier("point-transformer"), "energy")
    assert not hasattr(nms.make_classifier("forest"), "explain")


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("spcnet", {}, "Did you mean spcnnet"),
        ("spcnnet", {"epoch": 3}, "Did you mean epochs"),
        ("spcnnet", {"epochs": 0}, "epochs must be a whole number"),
        ("spcnnet", {"learning_rate": "fast"}, "learning_rate must be a number"),
        ("spcnnet", {"sampling": "all"}, "sampling must be one of"),
        ("spcnnet", {"dropout": 7}, "dropout"),
        ("spcnnet", {"device": "gpu7"}, "not available"),
        ("lr", {"C": -1}, "'C' parameter"),
        ("knn", {"n_neighbors": "five"}, "knn cannot be fitted"),
        ("lr", {"frame": "atlas"}, "frame must be one of"),
        ("lr", {"preset": "book"}, "only preset"),
        ("auto", {"epochs": 3}, "auto has no setting"),
    ],
)
def test_a_bad_setting_is_named(name, params, message):
    with pytest.raises(nms.InputError, match=message):
        nms.make_classifier(name, **params).fit(CELLS, SIZES)


@pytest.mark.parametrize(
    ("cells", "labels", "message"),
    [
        (CELLS, SIZES[:5], "There are 24 cells"),
        (CELLS, ["one"] * 24, "at least two classes"),
        (CELLS, [None, *SIZES[1:]], r"\[0\] have no label"),
        (["gone.swc", "lost.swc"], ["a", "b"], "(?s)gone.swc.*lost.swc"),
        (np.ones((2, 9, 3)), ["a", "b"], "needs neurons"),
        ([CELLS[0]] * 4, SIZES[:4], "same shape"),
    ],
)
def test_bad_training_data_is_explained(cells, labels, message):
    with pytest.raises(nms.InputError, match=message):
        nms.make_classifier("lr").fit(cells, labels)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["spcnnet", "spt", "drnn", "pointnet2"])
def test_a_model_trained_on_a_gpu_predicts_on_the_cpu(name):
    model = nms.make_classifier(name, device="cuda", epochs=30, calibrate=False).fit(CELLS, SIZES)
    on_gpu = model.predict_proba(CELLS)
    assert model.set_params(device="cpu").predict_proba(CELLS) == pytest.approx(on_gpu, abs=0.05)
    assert model.score(CELLS, SIZES) >= 0.85
