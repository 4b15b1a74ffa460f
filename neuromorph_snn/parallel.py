"""Spreading work over cores or a Dask cluster, and showing its progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from neuromorph_snn.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many files, starting processes costs more than threads lose to the interpreter lock.
_ITEMS_FOR_PROCESSES = 1500
_on_cluster = ContextVar("on_cluster", default=False)


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterable[Item]:
    """Show a bar while `items` is consumed: on a terminal only, and not if `label` is None."""
    if label is None:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, disable=None, delay=0.5)


def imap(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    label: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, holding only a few items and results at a time.

    Parameters
    ----------
    jobs
        Number of workers; None means one for each core.
    label
        Title of the progress bar; None shows no bar.
    """
    total = len(items) if hasattr(items, "__len__") else None  # type: ignore[arg-type]
    rest = iter(items)
    first = list(islice(rest, _ITEMS_FOR_PROCESSES))
    everything = chain(first, rest)
    if not _on_cluster.get() and (jobs == 1 or len(first) < 2):
        yield from progress(map(function, everything), label, total)
        return
    from joblib import Parallel, delayed

    prefer = "threads" if len(first) < _ITEMS_FOR_PROCESSES else "processes"
    with Parallel(jobs or -1, prefer=prefer, return_as="generator") as pool:
        yield from progress(pool(map(delayed(function), everything)), label, total)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """Run the parallel work inside the block on the Dask scheduler at `address`, if given."""
    if address is None:
        yield None
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs Dask: pip install ".[cluster]".') from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    token = _on_cluster.set(True)
    try:
        with client, parallel_config(backend="dask"):
            yield client
    finally:
        _on_cluster.reset(token)
