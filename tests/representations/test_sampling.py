import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn.representations.sampling import farthest_batch, farthest_points


def by_definition(xyz, count, start):
    gap, picks = np.full(len(xyz), np.inf), [start]
    while len(picks) < count:
        gap = np.minimum(gap, ((xyz - xyz[picks[-1]]) ** 2).sum(1))
        gap[picks] = -1
        picks.append(int(gap.argmax()))
    return picks


@given(st.integers(1, 3000), st.integers(0, 1000))
def test_picks_follow_the_definition_on_a_grid_full_of_ties(n, seed):
    rng = np.random.default_rng(seed)
    walk = rng.integers(-1, 2, (n, 3)).cumsum(0).astype(float)
    count, start = min(n, 120), int(rng.integers(n))
    assert farthest_points(walk, count, start).tolist() == by_definition(walk, count, start)


def test_equal_points_are_each_picked_once():
    assert sorted(farthest_points(np.zeros((700, 3)), 700, 5)) == list(range(700))


def test_each_cloud_has_its_own_start():
    line = np.arange(5.0)[:, None] * np.ones(3)
    assert farthest_batch(np.stack([line, line]), 3, [0, 3]).tolist() == [[0, 4, 2], [3, 0, 1]]


@pytest.mark.parametrize(("count", "start"), [(6, 0), (2, 5), (2, -1)])
def test_an_impossible_request_is_refused(count, start):
    with pytest.raises(ValueError, match="Cannot take"):
        farthest_points(np.zeros((5, 3)), count, start)
