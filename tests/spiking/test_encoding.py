from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn import InputError
from neuromorph_snn.spiking import PointEncoder
from neuromorph_snn.spiking.context import forward_pass
from neuromorph_snn.spiking.geometry import gather_points, nearest_indices


def sphere(batch, n):
    torch.manual_seed(0)
    return torch.nn.functional.normalize(torch.randn(batch, n, 3), dim=2)


@pytest.mark.parametrize(("size", "reached"), [(256, 1024), (512, 1022), (768, 1023)])
def test_queue_reaches_nearly_every_point(size, reached):
    index = PointEncoder("q-sde", 4, size)(sphere(2, 1024))
    assert index.shape == (4, 2, size)
    assert [len(cloud.unique()) for cloud in index.unbind(1)] == [reached, reached]


@given(st.integers(1, 60), st.integers(1, 70), st.integers(1, 6))
def test_queue_drops_its_oldest_points_for_unseen_ones(n, wanted, steps):
    index = PointEncoder("q-sde", steps, wanted)(sphere(1, n))[:, 0].tolist()
    size = min(n, max(wanted, n // steps))
    fresh = min(size, (n - size) // (steps - 1)) if steps > 1 else 0
    seen = set(index[0])
    assert len(index) == steps and len(seen) == size
    for before, after in pairwise(index):
        assert after[: size - fresh] == before[fresh:]
        assert len(set(after) - seen) == fresh
        seen |= set(after)


def test_new_points_are_the_farthest_within_the_pool():
    xyz = sphere(1, 40)
    first, second = PointEncoder("q-sde", 2, 25)(xyz)[:, 0]
    pool = [row for row in range(40) if row not in first]
    distances = (xyz[0, pool] - xyz[0, second[10]]).norm(dim=1)
    assert second[11] == pool[distances.argmax()]


def test_other_encodings():
    assert PointEncoder("direct", 2, 3)(sphere(1, 5))[:, 0].tolist() == [[0, 1, 2, 3, 4]] * 2
    parts = PointEncoder("random-sde", 3, 99)(sphere(1, 20))
    assert parts.shape == (3, 1, 6) and len(parts.unique()) == 18
    with pytest.raises(InputError, match="2 points over 3"):
        PointEncoder("random-sde", 3, 1)(sphere(1, 2))


@given(st.integers(1, 50), st.integers(1, 16))
def test_neighbours_match_a_stable_sort_even_on_a_lattice(n, count):
    torch.manual_seed(n)
    xyz, count = torch.randint(4, (2, 3, n, 3)).float(), min(count, n)
    squared = (xyz[..., None, :] - xyz[..., None, :, :]).square().sum(-1)
    for fast in True, False:
        with forward_pass(fast):
            assert torch.equal(
                nearest_indices(xyz, count), squared.argsort(stable=True)[..., :count]
            )


def test_gather_points_stays_within_each_cloud():
    values = torch.arange(6).view(2, 3, 1)
    assert gather_points(values, torch.tensor([[2, 0], [1, 1]])).tolist() == [
        [[2], [0]],
        [[4], [4]],
    ]
