"""Figures of a spiking network at work, from the result of `spiking.record_activity`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neuromorph_snn.errors import InputError
from neuromorph_snn.reporting.canvas import BLUE, COLOURS, INK, RED, Canvas, plain, prepare_axes

_UNITS_SHOWN = 40
_BESIDE: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}


def plot_raster(activity: Any, cell: int = 0, ax: Canvas = None) -> Axes:
    """The spikes of up to 40 units of each layer over time, and each layer's firing rate.

    The units are drawn at random, from all points and channels. `cell` is a row of the batch.
    """
    if not activity.spikes:
        raise InputError("This network has no spiking layers.")
    ax = prepare_axes(ax, 7.5, 0.8 + 0.5 * len(activity.spikes))
    rng, names, n_steps = np.random.default_rng(0), [], 1
    for number, (name, recorded) in enumerate(activity.spikes.items()):
        spikes = recorded[:, cell].reshape(len(recorded), -1)
        shown = rng.choice(spikes.shape[1], min(_UNITS_SHOWN, spikes.shape[1]), replace=False)
        steps, units = np.nonzero(spikes[:, shown])
        heights = number + 0.85 * ((units + 0.5) / len(shown) - 0.5)
        ax.hlines(heights, steps + 0.7, steps + 1.3, (BLUE, INK)[number % 2], linewidth=0.8)
        names.append(f"{plain(name, 40)}, {spikes.mean():.0%}")
        n_steps = max(n_steps, len(spikes))
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Time step", xlim=(0.5, n_steps + 0.5), ylim=(len(names) - 0.5, -0.5))
    ax.set_ylabel("Layer, firing rate")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def plot_queue(activity: Any, points: Any = None, cell: int = 0, ax: Canvas = None) -> Axes:
    """The points that the Q-SDE queue holds at each time step, and which of them are new.

    Given the network's input `points` of shape (batch, n, channels), this draws the cloud once
    for each step, in its two widest axes. Otherwise each point is a column of a chart.
    """
    if activity.queue is None:
        raise InputError("Only the Spiking Point Transformer has a queue.")
    queue = activity.queue[:, cell]
    held = np.zeros((len(queue), queue.max() + 1 if points is None else points.shape[1]), bool)
    np.put_along_axis(held, queue, True, axis=1)
    state = held * (2 - np.vstack([np.zeros_like(held[0]), held[:-1]]))
    colours, steps = ("#e3e7eb", BLUE, RED), range(1, len(queue) + 1)
    ax = prepare_axes(ax, 8.5, 3)
    if points is None:
        by_entry = state[:, list(dict.fromkeys([*queue.ravel(), *range(held.shape[1])]))]
        shades: dict = {"cmap": ListedColormap(colours), "vmin": 0, "vmax": 2}
        ax.imshow(by_entry, aspect="auto", interpolation="nearest", **shades)
        ax.set_yticks(range(len(queue)), map(str, steps))
        ax.set(xlabel="Point, in order of entry", ylabel="Time step")
    else:
        xyz = np.asarray(points[cell, :, :3])
        x, y = xyz[:, np.argsort(np.ptp(xyz, axis=0))[1:]].T
        lefts = np.arange(len(queue)) * max(1.2 * np.ptp(x), 0.4 * np.ptp(y))
        for left, now in zip(lefts, state, strict=True):
            order = np.argsort(now)
            ax.scatter(left + x[order], y[order], 7, np.array(colours)[now[order]], linewidths=0)
        ax.set_xticks(lefts + (x.min() + x.max()) / 2, [f"step {step}" for step in steps])
        ax.set(yticks=[], aspect="equal")
        ax.spines[:].set_visible(False)
    keys = [Patch(color=colour) for colour in colours[::-1]]
    ax.legend(keys, ["new", "kept", "not in the queue"], **_BESIDE)
    return ax


def plot_neuron_choices(activity: Any, cell: int = 0, ax: Canvas = None) -> Axes:
    """The share of its gate's weight that each HD-IF layer gives to each kind of neuron."""
    from neuromorph_snn.spiking import EXPERTS

    if not activity.gates:
        raise InputError("This network has no HD-IF layers.")
    weights = np.array(
        [gate[cell].reshape(-1, len(EXPERTS)).sum(0) for gate in activity.gates.values()]
    )
    shares = weights / weights.sum(1, keepdims=True)
    ax = prepare_axes(ax, 7.5, 1.1 + 0.35 * len(shares))
    rows, lefts = np.arange(len(shares)), shares.cumsum(1) - shares
    for column, (name, colour) in enumerate(zip(EXPERTS, COLOURS, strict=False)):
        ax.barh(rows, shares[:, column], left=lefts[:, column], color=colour, label=name.upper())
    ax.set_yticks(rows, [plain(name, 40) for name in activity.gates])
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), xlabel="Share of the gate's weight")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(**_BESIDE)
    return ax
