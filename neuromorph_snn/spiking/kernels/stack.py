"""A stack of LIF layers under a constant input, differentiated without storing its potentials."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from neuromorph_snn.spiking.kernels import trains as kernels
from neuromorph_snn.spiking.kernels.dynamics import Dynamics
from neuromorph_snn.spiking.kernels.launch import array, empty, launch, tensor, zeros
from neuromorph_snn.spiking.kernels.trains import Trains, as_panels, make_tables, silent_trains


class _Level(NamedTuple):
    """The arguments that `simulate` and `simulate_back` share."""

    neuron: Dynamics
    below: Trains
    panels: ndarray
    bias: ndarray


class SpikeStack:
    """The spike trains of every point, to which layers are added one at a time.

    Parameters
    ----------
    currents
        The first layer's constant input, of shape (batch, points, width).
    neuron
        It must have a gain of 1.
    """

    def __init__(self, currents: Tensor, neuron: Dynamics, steps: int) -> None:
        self.batch, self.points, self.width = currents.shape
        self.steps = steps
        self.levels: list[_Level] = []
        self.parameters: list[Tensor] = []
        # The first layer is one with no inputs and a bias for each point.
        self.trains = silent_trains(self.batch * self.points, steps, 0)
        self.add(currents.new_zeros(self.width, 0), currents, neuron)

    @property
    def count(self) -> int:
        """The number of patterns in a layer, repeats included."""
        return self.batch * self.points * self.steps

    def add(self, weight: Tensor, bias: Tensor, neuron: Dynamics) -> None:
        """Put on top a layer whose currents are ``spikes @ weight.T + bias``."""
        self.width, rows = len(weight), self.batch * self.points
        level = _Level(neuron, self.trains, as_panels(array(weight).T), array(bias, -1, self.width))
        self.levels.append(level)
        self.parameters += [weight, bias]
        self.trains = silent_trains(rows, self.steps, self.width)

        def simulate(start: int, stop: int) -> None:
            tables = make_tables(self.steps, level.panels)
            kernels.simulate(start, stop, *level, tables, self.trains)

        launch(simulate, rows, self.count * self.width)

    def read(self, weight: Tensor | None, measure: bool) -> tuple[Tensor, Tensor, Tensor]:
        """What later layers need of the top layer's spikes.

        Returns
        -------
        pooled
            The maximum over points of ``spikes @ weight.T``, of shape (steps, batch, outputs).
        mean, covariance
            Those of the spikes, if `measure`.
        """
        if weight is None:
            weight = self.parameters[0].new_zeros(0, self.width)
        return _Read.apply(self, measure, weight, *self.parameters)


class _Read(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stack: SpikeStack, measure: bool, *parameters: Tensor) -> Any:
        weight, trains, size = array(parameters[0]), stack.trains, stack.count * stack.width
        best, ctx.winner = (empty(stack.batch, stack.steps, len(weight)) for _ in range(2))
        if len(weight):
            arguments = trains, as_panels(weight.T), best, ctx.winner
            launch(kernels.maximise, stack.batch, size * len(weight) // 64, *arguments)
        pairs = np.zeros((stack.width, stack.width))
        if measure:
            rows = len(trains.bits)
            pairs += launch(kernels.count_pairs, rows, size, trains, sums=[pairs.shape])[0]
        ctx.mean = pairs.diagonal() / stack.count
        ctx.levels, ctx.trains = list(stack.levels), trains
        ctx.save_for_backward(*parameters)
        covariance = pairs / stack.count - np.outer(ctx.mean, ctx.mean)
        return tensor(best.swapaxes(0, 1).copy()), tensor(ctx.mean), tensor(covariance)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor, grad_mean: Tensor, grad_covariance: Tensor) -> Any:
        wide, *parameters = map(array, ctx.saved_tensors)
        weights, biases = parameters[::2], parameters[1::2]
        (batch, points, _), steps = biases[0].shape, len(grad)
        count, above = batch * points * steps, array(grad.transpose(0, 1))
        # Through its moments, each pattern s gets the gradient s @ slope + offset.
        slope = array(grad_covariance + grad_covariance.T) / count
        offset = (array(grad_mean) / count - (slope * ctx.mean).sum(1)).astype(np.float32)
        panels, grad_currents = as_panels(slope), zeros(batch * points, len(weights[0]))

        def pass_back(start: int, stop: int, grad_wide: ndarray, *sums: ndarray) -> None:
            # One cell's gradients at every step: of no input, then of each layer's spikes.
            flows = [empty(points, steps, width) for width in (0, *map(len, weights))]
            tables = [make_tables(steps, level.panels) for level in ctx.levels]
            totals = grad_currents, *sums
            for cell in range(start, stop):
                row, top = cell * points, flows[-1]
                top.fill(0)
                routed = ctx.winner[cell], above[cell], top, grad_wide
                kernels.route_to_winners(row, ctx.trains, wide, *routed)
                kernels.add_linear(row, ctx.trains, panels, offset, tables[-1], top)
                for i in reversed(range(len(weights))):
                    grads = flows[i + 1], flows[i], *totals[2 * i : 2 * i + 2]
                    kernels.simulate_back(row, *ctx.levels[i], weights[i], tables[i], *grads)

        shapes = [shape for weight in weights for shape in ((1, len(weight)), weight.T.shape)]
        work = 4 * count * len(offset)
        grad_wide, *sums = launch(pass_back, batch, work, sums=[wide.shape, *shapes[1:]])
        totals, grads = (grad_currents, *sums), [tensor(grad_wide)]
        for i, bias in enumerate(biases):
            grads += [tensor(totals[2 * i + 1].T), tensor(totals[2 * i], bias.shape)]
        return None, None, *grads
