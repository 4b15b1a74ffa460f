import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from neuromorph_snn.evaluation import scores

outcomes = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from("abcd"), st.integers(0, 5)),
    min_size=1,
    max_size=40,
).map(lambda rows: [np.array(column) for column in zip(*rows, strict=True)])


@given(outcomes)
def test_scores_are_those_of_scikit_learn(outcome):
    truth, predicted, _ = outcome
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.unique(truth), average="macro", zero_division=0
    )
    expected = [np.mean(truth == predicted), recall, precision, recall, f1]
    assert list(scores.score_predictions(truth, predicted).values()) == pytest.approx(expected)


@given(outcomes)
def test_an_interval_holds_its_score(outcome):
    values = scores.score_predictions(*outcome[:2])
    for name, (low, high) in scores.estimate_intervals(*outcome).items():
        assert 0 <= low <= values[name] <= high <= 1
        assert low < high


def test_class_scores_and_confusions_by_hand():
    truth, predicted = list("aaab"), list("aaaa")
    table = scores.score_classes(truth, predicted)
    assert table.loc["a"].tolist() == pytest.approx([3, 0.75, 1, 6 / 7])
    assert table.loc["b"].tolist() == [1, 0, 0, 0]
    assert scores.count_confusions(truth, predicted).to_numpy().tolist() == [[3, 0], [1, 0]]


@pytest.mark.parametrize("right", [0, 31, 50])
def test_without_groups_the_interval_is_clopper_pearson(right):
    predicted = ["a"] * right + ["b"] * (50 - right)
    interval = scores.estimate_intervals(["a"] * 50, predicted, range(50))["accuracy"]
    assert interval == pytest.approx(tuple(stats.binomtest(right, 50).proportion_ci()))


def test_intervals_cover_the_truth_only_when_groups_are_respected():
    rng = np.random.default_rng(0)
    groups, truth = np.repeat(np.arange(12), 20), np.full(240, "a")
    covered = np.zeros(2)
    for _ in range(150):
        predicted = np.where(rng.random(240) < rng.beta(1.4, 0.6, 12)[groups], "a", "b")
        for column, units in enumerate([groups, np.arange(240)]):
            low, high = scores.estimate_intervals(truth, predicted, units)["accuracy"]
            covered[column] += (low <= 0.7 <= high) / 150
    assert covered[0] > 0.92
    assert covered[1] < 0.7


def test_paired_test_is_mcnemar_without_groups_and_weaker_with_them():
    right = np.array([True] * 12 + [False] * 3 + [True] * 5)
    other = np.array([False] * 12 + [True] * 8)
    alone = scores.compare_paired(right, other, np.arange(20))
    assert alone == pytest.approx(stats.binomtest(12, 15).pvalue)
    # Gains of 6, 6 and -3: four of the eight swaps reach 9 or -9.
    assert scores.compare_paired(right, other, np.arange(20) // 6) == pytest.approx(0.5)
    assert scores.compare_paired(right, right, np.arange(20)) == 1


def test_holm_by_hand():
    assert scores.adjust_holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
