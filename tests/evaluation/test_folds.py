import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn import InputError
from neuromorph_snn.evaluation.folds import assign_folds, count_folds, split_by, thin_out

LABELS = np.array(list("aabbaabb"))
DISTINCT = list(range(8))


@given(
    st.lists(st.tuples(*[st.integers(0, top) for top in (2, 9, 30)]), max_size=40), st.booleans()
)
def test_copies_stay_together_and_each_cell_is_tested_once(rows, given_folds):
    labels, groups, prints = np.array([(0, 10, 31), (1, 11, 32), *rows]).T
    given = groups if given_folds else None
    folds, _ = assign_folds(labels, groups, list(prints), given, 5, 0)
    assert count_folds(prints, folds).max() == 1
    assert given_folds or count_folds(groups, folds).max() == 1
    splits = split_by(folds)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    assert not any(set(train) & set(test) for train, test in splits)


def test_a_fold_column_is_followed_and_its_faults_are_named():
    given, groups = np.array(list("xyxyxyxy")), np.array(list("mmnopqrs"))
    folds, notes = assign_folds(LABELS, groups, [0, 1, 2, 3, 4, 5, 6, 6], given, 5, 0)
    assert "".join(folds) == "xyxyxyxx"
    assert "1 of them moved" in notes[0]
    assert "splits 1 of the groups (m)" in notes[1]


def test_few_groups_give_fewer_folds_and_a_class_in_one_group_is_named():
    folds, notes = assign_folds(LABELS, np.array(list("mmnnoonn")), DISTINCT, None, 5, 0)
    assert sorted(set(folds)) == [1, 2, 3]
    assert "only 3 independent groups" in notes[0]
    assert notes[1].endswith("wrong: b.")


def test_without_groups_the_scores_get_a_caution():
    assert "new animals" in assign_folds(LABELS, None, DISTINCT, None, 2, 0)[1][0]


@pytest.mark.parametrize(("groups", "given"), [(np.zeros(8), None), (None, np.zeros(8))])
def test_one_group_or_fold_is_refused(groups, given):
    with pytest.raises(InputError, match="one group or one fold"):
        assign_folds(LABELS, groups, DISTINCT, given, 5, 0)


def test_smaller_training_sets_are_nested_and_keep_every_class():
    labels, rows = np.array(["a"] * 40 + ["b"] * 3), np.arange(43)
    small, half, whole = (thin_out(rows, labels, rows // 4, share, 0) for share in (0.1, 0.5, 1))
    assert [list(labels[small]).count(label) for label in "ab"] == [4, 1]
    assert len(set(small // 4)) == 2
    assert set(small) < set(half) < set(whole) == set(rows)
