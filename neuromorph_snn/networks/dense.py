"""The deep networks on morphometrics: one skeleton, four wirings."""

from torch import Tensor, nn

from neuromorph_snn.networks.base import check_sizes
from neuromorph_snn.spiking.neurons import check_choice

WIRINGS = ("plain", "residual", "local", "full")


class DenseNetwork(nn.Module):
    """Maps features (batch, in_channels) to logits, through blocks of two layers.

    Parameters
    ----------
    wiring
        "plain" (DFNN) has no shortcuts. "residual" (DRNN) adds each block's input to its output.
        With "local" (LCCDNN), a layer passes on its output plus all that was passed on before it
        in its block, the block's input included. "full" (FCCDNN) sums across blocks too.
    """

    def __init__(
        self,
        n_classes: int,
        in_channels: int = 43,
        *,
        wiring: str = "residual",
        width: int = 128,
        n_blocks: int = 3,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_choice("wiring", wiring, WIRINGS)
        check_sizes(n_classes=n_classes, width=width, n_blocks=n_blocks)
        self.wiring = wiring
        self.stem = nn.Linear(in_channels, width)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU())
            for _ in range(2 * n_blocks)
        )
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, n_classes))

    def embed(self, features: Tensor, seed: int | None = None) -> Tensor:
        """The last block's output. Nothing is random, so `seed` has no effect."""
        passed = [self.stem(features)]
        for number, layer in enumerate(self.layers):
            block = passed[number - number % 2 :]
            shortcuts = {"plain": [], "residual": block[:-1], "local": block, "full": passed}
            passed.append(sum(shortcuts[self.wiring], layer(passed[-1])))
        return passed[-1]

    def forward(self, features: Tensor, seed: int | None = None) -> Tensor:
        return self.head(self.embed(features))
