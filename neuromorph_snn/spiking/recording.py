"""Watching a network in inference: its spikes, its queue of points and its gates."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from neuromorph_snn.spiking.context import Observer, observing, report
from neuromorph_snn.spiking.neurons import SpikingNeuron


@contextmanager
def watching(network: nn.Module, observer: Observer) -> Iterator[None]:
    """Put the network in inference, and pass its reports and calls to `observer`.

    Each module's call has the topic "call" and the value (inputs, output).
    """
    with ExitStack() as stack, torch.no_grad(), observing(observer):
        for module in network.modules():
            stack.callback(setattr, module, "training", module.training)
            stack.enter_context(module.register_forward_hook(_report_call))
        network.eval()
        yield


def _report_call(module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
    report(module, "call", (inputs, output))


def layer_names(network: nn.Module) -> dict[nn.Module, str]:
    """Each module's path in the network. A layer's neuron goes by the layer's name."""
    return {module: name.removesuffix(".activation") for name, module in network.named_modules()}


@dataclass
class Activity:
    """What a network did with a batch of clouds.

    Attributes
    ----------
    spikes
        For each layer in the order of their use, booleans of shape (steps, batch, ..., width).
    queue
        The rows of each cloud that SPT saw at each step: (steps, batch, points).
    gates
        For each HD-IF neuron, each point's weights for the `EXPERTS`: (batch, points, 4).
    """

    spikes: dict[str, np.ndarray] = field(default_factory=dict)
    queue: np.ndarray | None = None
    gates: dict[str, np.ndarray] = field(default_factory=dict)


def record_activity(network: nn.Module, points: Tensor, seed: int | None = None) -> Activity:
    """Record every spike for clouds of shape (batch, points, channels). Give only a few clouds."""
    activity, names = Activity(), layer_names(network)

    def observe(module: nn.Module, topic: str, value: Any) -> None:
        if topic == "call" and isinstance(module, SpikingNeuron):
            activity.spikes[names[module]] = value[1].bool().cpu().numpy()
        elif topic == "queue":
            activity.queue = value.contiguous().numpy()
        elif topic == "gate":
            activity.gates[names[module]] = value.cpu().numpy()

    with watching(network, observe):
        network(points.to(next(network.parameters())), seed)
    return activity
