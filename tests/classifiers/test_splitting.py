import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn.classifiers.splitting import make_folds


@given(st.integers(2, 200), st.integers(0, 1000))
def test_groups_and_copies_stay_together(n, seed):
    rng = np.random.default_rng(seed)
    labels, groups, copies = (
        rng.integers(3, size=n),
        rng.integers(n, size=n),
        rng.integers(4 * n, size=n),
    )
    folds = make_folds(labels, groups, copies, seed=seed)
    for column in groups, copies:
        assert all(len(set(folds[column == value])) == 1 for value in column)
    assert set(folds) == set(range(folds.max() + 1))


@given(st.lists(st.integers(2, 40), min_size=2, max_size=8), st.integers(0, 1000))
def test_every_class_is_dealt_evenly(sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    folds = make_folds(labels, seed=seed)
    for label in set(labels):
        assert np.ptp(np.bincount(folds[labels == label], minlength=folds.max() + 1)) <= 1


def test_the_seed_decides_the_folds():
    labels = np.arange(60) % 3
    assert (make_folds(labels, seed=1) == make_folds(labels, seed=1)).all()
    assert (make_folds(labels, seed=1) != make_folds(labels, seed=2)).any()
