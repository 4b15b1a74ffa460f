"""Building networks, and the one loop that trains them."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn

from neuromorph_snn import networks
from neuromorph_snn.classifiers.feeds import Draw
from neuromorph_snn.errors import InputError
from neuromorph_snn.parallel import progress

if TYPE_CHECKING:
    from neuromorph_snn.classifiers.neural import NetworkMethod

# torch's random generator and its number of threads belong to the whole process.
_torch_lock = threading.RLock()
_WARM_UP = 0.1
_BATCHES_FOR_NORMS = 12


@contextmanager
def repeatable(seed: int, threads: int = 1, device: str = "cpu") -> Iterator[None]:
    """Fix torch's randomness and rounding inside the block, and restore the caller's after it."""
    gpus = [torch.device(device)] if device.startswith("cuda") else []
    with _torch_lock, torch.random.fork_rng(devices=gpus):
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def find_device(name: str) -> str:
    """Resolve "auto", and refuse a device that this machine lacks."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return str(torch.empty(1, device=name).device)
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise InputError(f"The device {name!r} is not available here. Use auto or cpu.") from error


def build_network(kind: str, arguments: Mapping[str, Any], cell_channels: int | None) -> Any:
    """The network of this class name; behind an `Informed` head unless `cell_channels` is None."""
    if kind not in networks.__all__:
        raise InputError(f"There is no network named {kind!r}.")
    try:
        network = getattr(networks, kind)(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"{kind} cannot be built: {error}") from error
    if cell_channels is None:
        return network
    head = arguments["head_widths"], arguments["dropout"]
    return networks.Informed(network, arguments["n_classes"], cell_channels, *head)


def _rate_factor(schedule: str, epoch: int, done: float) -> float:
    if schedule == "cosine":
        rest = (done - _WARM_UP) / (1 - _WARM_UP)
        return 0.04 + 0.96 * done / _WARM_UP if rest < 0 else (1 + math.cos(math.pi * rest)) / 2
    return 0.3 ** (epoch // 50) if schedule == "step" else 1


def _batches(order: np.ndarray, method: "NetworkMethod") -> list[np.ndarray]:
    """Batch normalisation needs two cells, so a short last batch is dropped or evened out."""
    size = min(method.batch_size, len(order))
    if method.drop_last:
        return list(order[: len(order) // size * size].reshape(-1, size))
    return np.array_split(order, min(-(-len(order) // size), len(order) // 2))


def train_network(
    network: nn.Module,
    draw: Draw,
    targets: np.ndarray,
    method: "NetworkMethod",
    seed: int,
    label: str | None,
) -> list[dict[str, float]]:
    """Minimise cross-entropy against `targets` (cells, classes). The last epoch's weights stay.

    Returns
    -------
    The loss and accuracy of each epoch, on the training batches.
    """
    device, rng = next(network.parameters()).device, np.random.default_rng(seed)
    wanted = torch.as_tensor(targets, dtype=torch.float32, device=device)
    optimiser = torch.optim.AdamW(
        network.parameters(), method.learning_rate, weight_decay=method.weight_decay, fused=True
    )
    per_epoch = len(_batches(np.arange(len(targets)), method))
    epochs = method.count_epochs(per_epoch)
    history = []
    network.train()
    for epoch in progress(range(epochs), label, epochs):
        totals, seen = torch.zeros(2, device=device), 0
        for step, rows in enumerate(_batches(rng.permutation(len(targets)), method)):
            factor = _rate_factor(method.schedule, epoch, (epoch + step / per_epoch) / epochs)
            optimiser.param_groups[0]["lr"] = method.learning_rate * factor
            logits, target = network(torch.from_numpy(draw(rows, rng)).to(device)), wanted[rows]
            loss = nn.functional.cross_entropy(logits, target)
            optimiser.zero_grad()
            (loss + getattr(network, "penalty", 0)).backward()
            optimiser.step()
            right = (logits.argmax(1) == target.argmax(1)).sum()
            totals += torch.stack([loss.detach() * len(rows), right])
            seen += len(rows)
        mean_loss, accuracy = (totals / seen).tolist()
        if not math.isfinite(mean_loss):
            raise InputError(f"Training diverged in epoch {epoch + 1}: lower learning_rate.")
        history.append({"epoch": epoch + 1, "loss": mean_loss, "accuracy": accuracy})
    if method.refresh_norms:
        batches = (
            rows for _ in count() for rows in _batches(rng.permutation(len(targets)), method)
        )
        _refresh_norms(network, (draw(rows, rng) for rows in islice(batches, _BATCHES_FOR_NORMS)))
    return history


def _refresh_norms(network: nn.Module, batches: Iterable[np.ndarray]) -> None:
    """Measure batch statistics with the final weights: running means lag after a short training."""
    device = next(network.parameters()).device
    torch.optim.swa_utils.update_bn(map(torch.from_numpy, batches), network, device)
