"""What holds for both of the papers' networks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from network_checks import run_path, unsettle

from neuromorph_snn import InputError
from neuromorph_snn.networks import SPCNNet, SpikingPointTransformer

spcnnet = partial(SPCNNet, 2, 4, widths=(32, 64, 128), head_widths=(32,), tnet_widths=(16, 32))
spt = partial(SpikingPointTransformer, 2, 4, 96, 64, 2, widths=(16, 32), attention_width=32)
NETWORKS = {
    "spcnnet": partial(spcnnet, 10),
    "spcnnet-rate": partial(spcnnet, 3, pool="rate"),
    "spt": spt,
    "spt-real": partial(spt, real_offsets=True, encoding="random-sde"),
    "point-transformer": partial(spt, spiking=False),
}


@pytest.fixture(params=NETWORKS)
def network(request):
    torch.manual_seed(0)
    return NETWORKS[request.param]()


def test_a_cell_gets_the_same_bits_in_any_batch_on_any_threads(network):
    clouds = torch.randn(19, 96, 4)
    unsettle(network).eval()
    torch.set_num_threads(3)
    state, together = torch.get_rng_state(), (network(clouds), network.embed(clouds))
    assert torch.equal(state, torch.get_rng_state())
    assert together[1].std(0).max() > 0
    torch.set_num_threads(1)
    torch.manual_seed(99)
    for method, expected in zip((network, network.embed), together, strict=True):
        assert torch.equal(torch.cat([method(part) for part in clouds.split([1, 2, 16])]), expected)


def test_training_gradients_do_not_depend_on_the_threads(network):
    clouds, results = torch.randn(19, 96, 4), []
    for count in 1, 3:
        torch.set_num_threads(count)
        results.append(run_path(network, "fast", clouds))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


def test_python_threads_can_share_a_network(network):
    batches = torch.randn(4, 16, 96, 4)
    unsettle(network).eval()
    with ThreadPoolExecutor(4) as pool:
        assert all(map(torch.equal, pool.map(network, batches), map(network, batches)))


def test_it_learns_to_tell_rods_from_balls(network):
    def batch():
        labels = torch.arange(16) % 2
        clouds = 0.5 * torch.randn(16, 32, 4)
        clouds[labels == 1, :, 1:3] *= 0.1
        return clouds, labels

    optimiser = torch.optim.Adam(network.parameters(), 5e-3)
    for _ in range(40):
        clouds, labels = batch()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(clouds), labels).backward()
        optimiser.step()
    clouds, labels = batch()
    assert (network.eval()(clouds).argmax(1) == labels).sum() >= 14


def test_double_precision_takes_the_portable_path(network):
    clouds = torch.randn(2, 96, 4)
    single = unsettle(network).eval()(clouds)
    torch.testing.assert_close(
        network.double()(clouds.double()), single.double(), rtol=0, atol=1e-4
    )


@pytest.mark.parametrize("shape", [(96, 4), (2, 4, 96), (0, 96, 4), (2, 0, 4)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(InputError, match=r"Expected \(batch, points, 4\)"):
        spt()(torch.zeros(shape))


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_missing_value_is_refused_rather_than_taken_for_silence(value):
    clouds = torch.zeros(2, 96, 4)
    clouds[1, 5, 3] = value
    with pytest.raises(InputError, match="NaN or infinite"):
        spcnnet(2)(clouds)
