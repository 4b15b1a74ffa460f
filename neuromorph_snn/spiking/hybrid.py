"""HD-IF, the hybrid dynamics integrate-and-fire neuron."""

import torch
from torch import Tensor, nn

from neuromorph_snn.spiking.context import report, uses_kernels
from neuromorph_snn.spiking.kernels.hybrid import fire_hybrid
from neuromorph_snn.spiking.layers import Linear
from neuromorph_snn.spiking.neurons import EXPERTS, Integrator, SpikingNeuron, spike


class HybridNeuron(SpikingNeuron):
    """Fires on a mixture of LIF, EIF, PLIF and IF potentials, weighted for each point by a gate.

    The gate reads all steps of its own point. It uses all four experts in training, and the two
    that it scores highest in inference. Input and output are (steps, batch, points, width).
    """

    def __init__(self, width: int, time_steps: int, threshold: float = 0.2) -> None:
        super().__init__()
        self.threshold = threshold
        self.gate = Linear(time_steps * width, len(EXPERTS))
        self.experts = nn.ModuleList(Integrator(kind) for kind in EXPERTS)

    def weights(self, currents: Tensor) -> Tensor:
        """The share of each expert, of shape (batch, points, 4)."""
        scores = self.gate(currents.movedim(0, -2).flatten(-2)[None])[0]
        if not self.training:
            scores = scores.scatter(-1, scores.topk(2, largest=False).indices, -torch.inf)
        return scores.softmax(-1)

    def mixture(self, currents: Tensor, weights: Tensor) -> Tensor:
        """The weighted potentials after reset, where one of exactly 0 counts as 0.5."""
        total = torch.zeros_like(currents)
        for weight, expert in zip(weights.split(1, -1), self.experts, strict=True):
            assert isinstance(expert, Integrator)
            potentials = expert.potentials(currents)[1]
            total = total + weight * potentials.masked_fill(potentials == 0, expert.threshold)
        return total

    def forward(self, currents: Tensor) -> Tensor:
        weights = self.weights(currents)
        if uses_kernels(currents, currents.shape[-1]):
            rate = self.get_parameter(f"experts.{EXPERTS.index('plif')}.rate_logit").sigmoid()
            return fire_hybrid(currents, weights, rate, self.threshold)
        report(self, "gate", weights)
        # Three more experts than a plain neuron, and four products to mix them.
        report(self, "neuron updates", 7 * currents.numel())
        return spike(self.mixture(currents, weights) - self.threshold)
