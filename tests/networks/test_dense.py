import pytest
import torch
from torch import nn

from neuromorph_snn.networks import DenseNetwork


# With layers that copy their input, two blocks pass on 1, 1, 1, 1 (plain); 1, 2, 2, 4 (residual);
# 2, 5, 10, 25 (local); 2, 5, 13, 34 (full).
@pytest.mark.parametrize(
    ("wiring", "gain"), [("plain", 1), ("residual", 4), ("local", 25), ("full", 34)]
)
def test_wirings(wiring, gain):
    network = DenseNetwork(2, 4, wiring=wiring, width=4, n_blocks=2)
    network.stem, network.layers = nn.Identity(), nn.ModuleList([nn.Identity()] * 4)
    assert network.embed(torch.ones(1, 4)).unique().tolist() == [gain]
