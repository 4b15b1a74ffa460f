import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from neuromorph_snn.spiking import LIF
from neuromorph_snn.spiking.kernels import launch as launching
from neuromorph_snn.spiking.kernels.lanes import MASK, as_lanes, exp
from neuromorph_snn.spiking.kernels.launch import launch
from neuromorph_snn.spiking.kernels.matmul import multiply, multiply_spikes
from neuromorph_snn.spiking.kernels.stack import SpikeStack
from neuromorph_snn.spiking.neurons import dynamics_of


def test_exp_is_as_exact_as_float32():
    @njit
    def apply(x):
        values = as_lanes(x)
        for c in range(len(values)):
            values[c] = exp(values[c])

    x = np.linspace(-30, 20, 16000, dtype=np.float32)
    expected = np.exp(x.astype(float))
    apply(x)
    np.testing.assert_allclose(x, expected, rtol=2e-7)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 5), st.booleans(), st.booleans())
def test_multiply_matches_numpy(rows, depth, bands, transpose, add):
    draw = np.random.default_rng(0).integers
    shapes = (rows, depth), (depth, 16 * bands), (rows, 16 * bands)
    a, b, out = (draw(-9, 9, shape).astype(np.float32) for shape in shapes)
    expected = a @ b + add * out
    multiply(a.T.copy() if transpose else a, transpose, b, out, add)
    np.testing.assert_array_equal(out, expected)


@given(st.integers(1, 200), st.integers(1, 3), st.floats(0, 1), st.booleans(), st.booleans())
def test_sums_of_rows_equal_the_dense_product_to_the_bit(rows, words, rate, transpose, add):
    rng = np.random.default_rng(0)
    spikes = rng.random((rows, 64 * words)) < rate
    height, depth = spikes.T.shape if transpose else spikes.shape
    b, out = (rng.standard_normal((n, 256), np.float32) for n in (depth, height))
    expected = out.copy()
    multiply(spikes.astype(np.float32), transpose, b, expected, add)
    multiply_spikes(np.packbits(spikes, 1, "little").view(MASK), transpose, b, out, add)
    np.testing.assert_array_equal(out, expected)


def unpacked(stack):
    trains = stack.trains
    patterns = np.take_along_axis(trains.bits, trains.slots[..., None].astype(int), 1)
    spikes = np.unpackbits(patterns.view(np.uint8), axis=2, bitorder="little")[..., : stack.width]
    return torch.tensor(spikes).float().transpose(0, 1).unflatten(1, (stack.batch, -1))


@given(st.integers(1, 100), st.sampled_from([16, 64, 80]), st.sampled_from([16, 128, 144]))
def test_bit_trains_hold_snntorchs_spikes(steps, first, second):
    torch.manual_seed(steps)
    neuron, currents = LIF(), torch.randn(2, 5, first)
    # Sums of such weights are exact in any order, and often land on the threshold.
    weight, bias = torch.randint(-8, 9, (second, first)) / 32, torch.randint(9, (second,)) / 32
    stack, expected = (
        SpikeStack(currents, dynamics_of(neuron), steps),
        currents.expand(steps, -1, -1, -1),
    )
    assert torch.equal(unpacked(stack), expected := neuron(expected))
    stack.add(weight, bias, dynamics_of(neuron))
    assert torch.equal(unpacked(stack), expected := neuron(expected @ weight.T + bias))
    assert stack.trains.distinct[0] == len(expected[:, 0, 0].unique(dim=0))


@pytest.mark.skipif(launching._openmp_parallel() is None, reason="torch has no OpenMP pool here")
@pytest.mark.parametrize("count", [1, 2, 4])
def test_launch_uses_as_many_threads_as_torch(count):
    torch.set_num_threads(count)
    together, seen = threading.Barrier(count, timeout=20), set()

    def meet(start, stop):
        seen.add(threading.get_ident())
        together.wait()

    launch(meet, 16, 1 << 30)
    assert len(seen) == count


@pytest.mark.parametrize("has_pool", [True, False])
def test_launch_covers_each_item_once(monkeypatch, has_pool):
    torch.set_num_threads(3)
    if not has_pool:
        monkeypatch.setattr(launching, "_openmp_parallel", lambda: None)

    def mark(start, stop, visits):
        visits[start:stop] += 1

    assert launch(mark, 37, 1 << 30, sums=[(37,)])[0].tolist() == [1] * 37


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_error_in_any_chunk_reaches_the_caller(error):
    torch.set_num_threads(2)

    def fail(start, stop):
        if start == 9:
            raise error

    with pytest.raises(error):
        launch(fail, 16, 1 << 30)
