"""Comparing the paths through a module: compiled, portable, and plain (without short cuts)."""

from contextlib import nullcontext
from copy import deepcopy
from unittest.mock import patch

import pytest
import torch
from torch import nn

from neuromorph_snn.spiking import neurons
from neuromorph_snn.spiking.context import forward_pass, observing


@pytest.fixture(autouse=True)
def one_thread():
    """Tensors this small gain nothing from threads, and lose much on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def unsettle(module):
    """Give the normalisations the variety that training would, negative scales included."""
    with torch.no_grad():
        for part in module.modules():
            if isinstance(part, nn.BatchNorm1d):
                part.weight.uniform_(0.8, 2).mul_(torch.rand_like(part.weight).sub(0.2).sign())
                part.bias.normal_(0.2, 0.3)
                part.running_mean.normal_(0, 0.1)
                part.running_var.uniform_(0.1, 0.5)
    return module


def run_path(module, path, x, call=None):
    """The output, the gradients of a random loss, and the buffers of a copy of `module`."""
    module, x = deepcopy(module), x.detach().clone().requires_grad_(x.requires_grad)
    module.fast = path == "fast"
    torch.manual_seed(1)
    plain = observing(lambda *_: None) if path == "plain" else nullcontext()
    with forward_pass(fast=path == "fast"), plain:
        output = call(module, x) if call else module(x)
    (output * torch.randn(output.shape)).sum().backward()
    leaves = {"input": x, **dict(module.named_parameters())}
    grads = {name: torch.zeros_like(p) if p.grad is None else p.grad for name, p in leaves.items()}
    return output.detach(), grads, dict(module.named_buffers())


def off_the_thresholds(module, x, call):
    """Nudge `x` until no potential is so near a threshold that rounding decides its spike."""
    step, gaps = neurons._Step.apply, []

    def measured(excess, *settings):
        gaps.append(excess.detach().abs().where(excess != 0, 1).min())
        return step(excess, *settings)

    with patch.object(neurons._Step, "apply", measured):
        for _ in range(50):
            gaps.clear()
            run_path(module, "plain", x, call)
            if min(gaps, default=1) > 3e-6:
                return x
            x = x + 0.01 * x.detach().roll(1)
    pytest.fail("Every input tried has a potential on a threshold.")


def assert_paths_agree(module, x, call=None, paths=("fast", "portable")):
    x = off_the_thresholds(module, x, call)
    (output, grads, buffers), expected = (run_path(module, path, x, call) for path in paths)
    assert (output - expected[0]).abs().max() <= 1e-4 * expected[0].abs().max()
    torch.testing.assert_close(buffers, expected[2], rtol=1e-4, atol=1e-5)
    largest = max(grad.abs().max() for grad in expected[1].values())
    assert largest > 0
    for name, grad in expected[1].items():
        # Some gradients are 0 but for rounding, such as that of a bias before a normalisation.
        allowed = 1e-3 * grad.abs().max() + 1e-5 * largest
        assert (grads[name] - grad).abs().max() <= allowed, name
