import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from trees import write_classes

import neuromorph_snn as nms
from neuromorph_snn.classifiers import describer_for
from neuromorph_snn.evaluation import insights
from neuromorph_snn.evaluation.comparing import make_models

QUICK = {"calibrate": False}
FEW_TREES = QUICK | {"n_estimators": 30}


@pytest.fixture(scope="module")
def worm():
    return nms.load_example(keep=describer_for([nms.make_classifier("forest")]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("cells"), per_class=12)


def test_groups_stay_together_and_a_random_split_flatters(worm):
    comparison = nms.compare(worm, ["lr", "knn"], params=QUICK, n_folds=3)
    table = comparison.predictions
    assert (table.groupby("group").fold.nunique() == 1).all()
    accuracy = (table.label == table.predicted).groupby(table.model).mean()
    assert comparison.scores.accuracy.to_dict() == pytest.approx(accuracy.to_dict())
    assert comparison.probe.random > comparison.probe.grouped + 0.1
    curve = comparison.probe.curve
    assert curve.accuracy.iloc[-1] == comparison.probe.grouped > curve.accuracy[0]
    assert curve.training_cells.iloc[-1] == pytest.approx(274 * 2 / 3)
    assert "would have flattered" in repr(comparison)
    assert "chosen on the folds that score it" in comparison._repr_html_()


def test_shuffled_labels_score_at_chance(worm):
    shuffled = replace(worm, labels=np.random.default_rng(0).permutation(worm.labels), groups=None)
    comparison = nms.compare(shuffled, ["forest", "lr", "knn"], params=FEW_TREES, n_folds=3)
    assert (abs(comparison.scores.balanced_accuracy - 1 / 3) < 0.08).all()
    assert comparison.verdict.startswith("No model is clearly more accurate")


def test_a_wrong_label_and_a_copy_are_found_and_size_separates(folder, tmp_path):
    cells = shutil.copytree(folder, tmp_path / "cells")
    (cells / "large" / "large3.swc").rename(cells / "small" / "large3.swc")
    shutil.copy(cells / "small" / "small0.swc", cells / "large" / "twin.swc")
    comparison = nms.compare(cells, ["forest"], params=FEW_TREES)
    doubtful = insights.find_doubtful_labels(comparison).set_index("file")
    assert doubtful.suggested["small/large3.swc"] == "large"
    assert doubtful.reason["large/twin.swc"] == "The same geometry as small/small0.swc"
    assert len(doubtful) == 3
    folds = dict(zip(comparison.cells.names, comparison.folds, strict=True))
    assert folds["large/twin.swc"] == folds["small/small0.swc"]
    best = insights.find_separating_features(comparison).query("label == 'large'").iloc[0]
    values = insights.tabulate_features(comparison)[best.feature].to_numpy()
    large, small = (values[comparison.cells.labels == label] for label in ("large", "small"))
    assert best["median"] == np.median(large)
    share_higher = (np.sign(large[:, None] - small).mean() + 1) / 2
    assert best.auc == pytest.approx(share_higher if best.higher else 1 - share_higher)
    assert best.auc > 0.85


def test_a_class_within_one_group_counts_as_wrong(folder):
    cells = nms.load_collection(folder)
    labels = np.array(["rare"] * 2 + list(cells.labels[2:]))
    cells = replace(cells, labels=labels, groups=(np.arange(24) // 2).astype(str))
    comparison = nms.compare(cells, ["lr"])
    assert comparison.predictions.p_rare[:2].tolist() == [0, 0]
    assert "count as wrong: rare" in comparison.notes[0]
    assert isinstance(cells.neurons[0], nms.Neuron)


def test_a_setting_goes_to_the_models_that_have_it():
    models = make_models(["lr", "drnn"], {"epochs": 3})
    assert models["drnn"].get_params()["epochs"] == 3
    assert "epochs" not in models["lr"].get_params()
    with pytest.raises(nms.InputError, match="None of the models has the setting epochs"):
        make_models(["lr"], {"epochs": 3})


def test_a_failed_model_keeps_the_report_of_the_others(run, folder, tmp_path):
    result = run("compare", folder, "--models", "lr,svm", "--param", "kernel=odd", "-o", tmp_path)
    assert result.exit_code == 1
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores)[:2] == ["model", "accuracy"]
    assert scores.model.tolist() == ["lr", "svm"]
    assert scores.accuracy[0] > 0.7
    assert "kernel" in scores.error[1]
    page = (tmp_path / "report.html").read_bytes()
    assert b"svm failed" in page

    result = run("compare", folder, "--models", "svm", "--param", "kernel=odd", "-o", tmp_path)
    assert "Every model failed" in result.output
    assert (tmp_path / "report.html").read_bytes() == page


def test_a_killed_run_resumes_to_the_result_of_one_job(run, folder, tmp_path):
    words = ["compare", folder, "--models", "drnn,spcnnet,lr", "--param", "epochs=2"]
    words += ["--folds", "3", "-o"]
    killed, calm = tmp_path / "killed", tmp_path / "calm"
    command = [sys.executable, "-m", "neuromorph_snn.cli", *words, killed, "--jobs", "2"]
    with subprocess.Popen(command) as process:
        while len(list(killed.glob(".folds/*.json"))) < 4 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (killed / "report.html").exists()
    assert "fits are already done" in run(*words, killed, "--jobs", 2).output
    run(*words, calm, "--jobs", 1)
    assert (killed / "predictions.csv").read_bytes() == (calm / "predictions.csv").read_bytes()
