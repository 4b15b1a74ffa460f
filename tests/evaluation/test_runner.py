import numpy as np
import pytest
from sklearn.base import BaseEstimator

from neuromorph_snn.evaluation import run_splits, runner
from neuromorph_snn.representations.description import Description

LABELS = np.array(list("aabbccaabb"))
SPLITS = [(np.arange(6), np.arange(6, 10)), (np.arange(6, 10), np.arange(6))]
fits = []


def make_cells(shift=0.0):
    return [
        Description(str(row), str(row), {}, np.array([ord(label) + shift]))
        for row, label in enumerate(LABELS)
    ]


class Nearest(BaseEstimator):
    def __init__(self, width=1.0, n_jobs=None):
        self.width, self.n_jobs = width, n_jobs

    def fit(self, cells, labels, groups=None):
        fits.append(groups)
        if self.width == "interrupt":
            raise KeyboardInterrupt
        self.classes_, first = np.unique(labels, return_index=True)
        self.centres_ = np.array([cells[row].features[0] for row in first])
        self.history_ = [{"epoch": 1, "loss": np.float32(1 / self.width)}]
        return self

    def predict_proba(self, cells):
        weights = np.exp([-abs(cell.features - self.centres_) / self.width for cell in cells])
        return weights / weights.sum(1, keepdims=True)

    def predict(self, cells):
        return self.classes_[self.predict_proba(cells).argmax(1)]


def run(store, **changes):
    fits.clear()
    arguments = {"estimators": {"near": Nearest()}, "cells": make_cells(), "labels": LABELS}
    return run_splits(**arguments | {"splits": SPLITS, "jobs": 1, "store": store} | changes)


def test_a_class_absent_from_training_gets_probability_zero():
    first, second = run(None, groups=np.arange(10), train_accuracy=True)["near"]
    assert first.predicted.tolist() == list("aabb")
    assert second.predicted.tolist() == list("aabbbb")
    assert second.probabilities[:, 2].tolist() == [0] * 6
    assert second.train_accuracy == 1
    assert fits[1].tolist() == [6, 7, 8, 9]


def test_a_failure_keeps_the_other_results_and_is_tried_again(tmp_path):
    estimators = {"broken": Nearest(0), "diverged": Nearest(np.nan), "near": Nearest()}
    results = run(tmp_path, estimators=estimators)
    assert "ZeroDivisionError" in results["broken"][0].error
    assert "diverged" in results["diverged"][0].error
    assert results["near"][0].error is None
    run(tmp_path, estimators=estimators)
    assert len(fits) == 4


def test_an_interrupted_run_resumes_with_equal_results(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, estimators={"near": Nearest(), "last": Nearest("interrupt")})
    resumed = run(tmp_path, estimators={"near": Nearest(n_jobs=2)})["near"]
    assert not fits
    for stored, fresh in zip(resumed, run(None)["near"], strict=True):
        np.testing.assert_equal(vars(stored) | {"seconds": 0}, vars(fresh) | {"seconds": 0})


@pytest.mark.parametrize(
    "change",
    [
        {"estimators": {"near": Nearest(2.0)}},
        {"cells": make_cells(1e-9)},
        {"labels": LABELS[::-1]},
        {"groups": np.arange(10)},
        {"splits": SPLITS[::-1]},
        {"train_accuracy": True},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_change_starts_afresh(tmp_path, change):
    run(tmp_path)
    run(tmp_path, **change)
    assert len(fits) == 2


def test_a_new_version_or_a_damaged_file_is_fitted_again(tmp_path, monkeypatch):
    run(tmp_path)
    next(tmp_path.iterdir()).write_text('{"test": [1')
    run(tmp_path)
    assert len(fits) == 1
    monkeypatch.setattr(runner, "__version__", "99")
    run(tmp_path)
    assert len(fits) == 2


def test_details_are_kept_and_a_fault_in_them_spares_the_scores():
    def inspect(model, cells, number):
        return {"shares": np.array([len(cells) // number])}

    first, second = run(None, inspect=inspect)["near"]
    assert (first.details, second.details) == ({}, {"shares": [6]})
    assert first.predicted.tolist() == list("aabb")
