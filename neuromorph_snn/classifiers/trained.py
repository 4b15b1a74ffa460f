"""A trained network, and what can be asked of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from neuromorph_snn.classifiers.feeds import CloudFeed, FeatureFeed
from neuromorph_snn.classifiers.stored import stored
from neuromorph_snn.representations.description import CloudKey, Description

if TYPE_CHECKING:
    from neuromorph_snn.spiking import Activity, Energy


@stored
class TrainedNetwork:
    """Weights, and how to build their network and feed it. torch is imported at its first use.

    Attributes
    ----------
    arguments
        Every argument of the network's class, so that later defaults change nothing.
    cell_channels
        The width of the morphometrics that an `Informed` head reads; None without that head.
    votes
        Passes over each cell, with different random choices.
    """

    kind: str
    arguments: dict[str, Any]
    cell_channels: int | None
    weights: dict[str, np.ndarray]
    feed: CloudFeed | FeatureFeed
    seed: int
    votes: int
    history: list[dict[str, float]]

    @property
    def clouds(self) -> frozenset[CloudKey]:
        return self.feed.clouds

    def network(self, device: str = "cpu") -> Any:
        """A new torch module with these weights, in inference mode."""
        import torch

        from neuromorph_snn.classifiers.training import build_network, repeatable

        with repeatable(self.seed):
            network = build_network(self.kind, self.arguments, self.cell_channels)
        network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return network.to(device).eval()

    def _each(self, cells: Sequence[Description], device: str, call: Callable) -> np.ndarray:
        """A pass of its own for each cell, on one thread: no neighbour can change its rounding."""
        import torch

        from neuromorph_snn.classifiers.training import find_device, repeatable

        device = find_device(device)
        network, results = self.network(device), []
        with repeatable(self.seed), torch.no_grad():
            for cell in cells:
                views = torch.tensor(self.feed.views(cell), device=device)
                votes = [call(network, views, self.seed + vote) for vote in range(self.votes)]
                results.append(torch.cat(votes).mean(0))
        return torch.stack(results).cpu().double().numpy()

    def scores(self, cells: Sequence[Description], device: str) -> np.ndarray:
        return self._each(cells, device, lambda network, *inputs: network(*inputs))

    def embed(self, cells: Sequence[Description], device: str) -> np.ndarray:
        return self._each(cells, device, lambda network, *inputs: network.embed(*inputs))

    def explain(self, cell: Description, code: int) -> tuple[np.ndarray, np.ndarray]:
        """Each point's position, and the size of the class score's gradient at that point."""
        import torch

        assert isinstance(self.feed, CloudFeed)
        network = self.network()
        network.fast = False
        views = torch.from_numpy(self.feed.views(cell)).requires_grad_()
        logits = network(views, self.seed)
        (gradient,) = torch.autograd.grad((logits[:, code] - logits.mean(1)).sum(), views)
        weight = gradient[..., : self.arguments["in_channels"]].norm(dim=-1).flatten().numpy()
        return self.feed.positions(cell).reshape(-1, 3), weight / (weight.max() or 1)

    def _first_views(self, cells: Sequence[Description]) -> Any:
        import torch

        return torch.from_numpy(np.stack([self.feed.views(cell)[0] for cell in cells]))

    def energy(self, cells: Sequence[Description]) -> "Energy":
        """The estimate for one pass over one view."""
        from neuromorph_snn.spiking import estimate_energy

        return estimate_energy(self.network(), self._first_views(cells))

    def activity(self, cell: Description) -> "Activity":
        """The spikes of one pass over one view."""
        from neuromorph_snn.spiking import record_activity

        return record_activity(self.network(), self._first_views([cell]), self.seed)
