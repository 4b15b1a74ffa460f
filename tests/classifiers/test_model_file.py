import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from trees import random_neuron

import neuromorph_snn as nms

CELLS = [random_neuron(seed, 40, step=(2.0, 9.0)[seed % 2]) for seed in range(12)]
RELEASED = Path(__file__).parents[1] / "data" / "models"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "forest.nmsnn"
    model = nms.make_classifier("forest", n_estimators=10).fit(CELLS, ["a", "b"] * 6)
    nms.save_model(model, path)
    return path


def rewritten(path, manifest=(), **members):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("changed"), "w") as new:
        contents = {name: old.read(name) for name in old.namelist()}
        contents["model.json"] = json.dumps(json.loads(contents["model.json"]) | dict(manifest))
        for name, content in (contents | members).items():
            new.writestr(name, content)
    return path.with_name("changed")


@pytest.mark.parametrize("name", json.loads((RELEASED / "expected.json").read_text()))
def test_released_files_open_and_give_their_answers(name):
    expected = json.loads((RELEASED / "expected.json").read_text())[name]
    model = nms.load_model(RELEASED / name).set_params(device="cpu")
    table = model.assess([nms.example_path() / "swc" / file for file in expected["files"]])
    assert table.filter(like="p_").to_numpy() == pytest.approx(np.array(expected["p"]), abs=0.03)
    assert table.novel.tolist() == expected["novel"]


def test_after_an_upgrade_of_scikit_learn_the_learner_is_fitted_again(saved):
    libraries = {"libraries": {"scikit-learn": "0.1", "skops": "0.1"}}
    older = rewritten(saved, libraries, **{"fitted-0.skops": b"an old layout"})
    expected = nms.load_model(saved).predict_proba(CELLS)
    assert np.array_equal(nms.load_model(older).predict_proba(CELLS), expected)


def test_a_newer_version_asks_for_an_upgrade(saved):
    with pytest.raises(nms.InputError, match=r"format version 99.*Upgrade"):
        nms.load_model(rewritten(saved, {"version": 99}))


@given(st.floats(0, 0.999), st.booleans())
def test_a_cut_or_altered_file_is_refused_or_unharmed(saved, where, cut):
    content = bytearray(saved.read_bytes())
    at = int(where * len(content))
    content[at] ^= 0x55
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:at] if cut else content)
    try:
        loaded = nms.load_model(damaged)
    except nms.InputError as error:
        assert "damaged" in str(error)
    else:  # the byte was a date or another part of the zip that nothing reads
        assert loaded.assess(CELLS[0]).equals(nms.load_model(saved).assess(CELLS[0]))


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_code_in_a_file_is_never_run(saved, tmp_path):
    payload = pickle.dumps(Marker(tmp_path / "ran"))
    (tmp_path / "pickled").write_bytes(payload)
    for make in (
        lambda: tmp_path / "pickled",
        lambda: rewritten(saved, **{"fitted-0.skops": payload}),
        lambda: rewritten(saved, **{"fitted-0.skops": skops.io.dumps(print)}),
        lambda: rewritten(saved, {"state": {"Path": {}}}),
    ):
        with pytest.raises(nms.InputError, match="damaged or is not"):
            nms.load_model(make())
    assert not (tmp_path / "ran").exists()


def test_a_tree_that_points_outside_itself_is_refused(saved):
    forest = nms.load_model(saved).members_[0].fitted
    forest.estimators_[0].tree_.children_left[0] = 10**6
    with pytest.raises(nms.InputError, match="tree is broken"):
        nms.load_model(rewritten(saved, **{"fitted-0.skops": skops.io.dumps(forest)}))


def test_the_file_holds_no_tracing(tmp_path):
    model = nms.make_classifier("spcnnet", epochs=1).fit(CELLS, ["a", "b"] * 6)
    nms.save_model(model, tmp_path / "model")
    arrays = safetensors.numpy.load(zipfile.ZipFile(tmp_path / "model").read("arrays.safetensors"))
    assert arrays and all(a.ndim < 2 or (a.ndim == 2 and a.shape[1] != 3) for a in arrays.values())


def test_a_failed_save_keeps_the_earlier_file(saved):
    before, model = saved.read_bytes(), nms.load_model(saved)
    model.settings = {"class_weight": object()}
    with pytest.raises(nms.InputError, match="cannot hold"):
        nms.save_model(model, saved)
    assert saved.read_bytes() == before
