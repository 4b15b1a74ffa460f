import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn.classifiers.calibration import Calibration


def draw(rng, n):
    logits = 1.5 * rng.normal(size=(n, 6))
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(1)


@given(st.floats(0.2, 8), st.integers(0, 100))
def test_a_known_temperature_is_undone_and_sets_cover_nine_in_ten(factor, seed):
    rng = np.random.default_rng(seed)
    logits, truth = draw(rng, 3000)
    calibration = Calibration.fit(factor * logits, truth)
    assert calibration.sharpness * factor == pytest.approx(1, abs=0.1)
    logits, truth = draw(rng, 1500)
    sets = map(calibration.class_set, calibration.probabilities(factor * logits))
    assert np.mean([t in s for t, s in zip(truth, sets, strict=True)]) == pytest.approx(
        0.9, abs=0.04
    )


def test_a_few_right_answers_give_neither_certainty_nor_a_small_set():
    scores = 50 * np.eye(2)[[0, 1, 0, 1]]
    calibration = Calibration.fit(scores, np.array([0, 1, 0, 1]))
    first = calibration.probabilities(scores)[0]
    assert first[0] == pytest.approx(5 / 6, abs=0.01)
    assert calibration.class_set(first).tolist() == [0, 1]


def test_without_held_out_cells_a_set_gathers_nine_tenths():
    assert Calibration().class_set(np.array([0.15, 0.05, 0.8])).tolist() == [2, 0]
