"""Spreading work over cores or a Dask cluster, and showing its progress."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from neuromorph_snn.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Takes a list of items and returns a future for the list of their results.
Submit = Callable[[list], Any]

logger = logging.getLogger(__name__)

# Below this many files, starting processes costs more than threads lose to the interpreter lock.
_ITEMS_FOR_PROCESSES = 1500
_ITEMS_IN_BATCH = 16
_BATCHES_AHEAD = 4  # for each worker
_SECONDS_BEFORE_PROCESSES = 0.5
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_worker_function: Any = None


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterable[Item]:
    """Show a bar while `items` is consumed: on a terminal only, and not if `label` is None."""
    return items if label is None else _make_bar(items, label, total, delay=0.5)


def _make_bar(items: Iterable | None, label: str, total: int | None, delay: float) -> Any:
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, disable=None, delay=delay)


def imap(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    label: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, holding only a few items and results at a time.

    Workers wait for a slow consumer. `function` is sent to each worker once, so large
    data that all items need belong in it.

    Parameters
    ----------
    jobs
        Number of workers; None means one for each core.
    label
        Title of the progress bar; None shows no bar.
    """
    total = len(items) if isinstance(items, Sized) else None
    yield from progress(_imap(function, iter(items), total, jobs), label, total)


def _imap(function: Callable, items: Iterator, total: int | None, jobs: int | None) -> Iterator:
    if client := _dask_client():
        # Workers may join at any time, so they are counted again for each batch.
        submit = _share_with_dask(function, client)
        yield from _stream(submit, items, _ITEMS_IN_BATCH, lambda: sum(client.nthreads().values()))
        return
    first = list(islice(items, 2))
    items = chain(first, items)
    workers = _count_workers(jobs) if len(first) == 2 else 1
    if workers == 1:
        yield from map(function, items)
        return
    if total is None or total <= _ITEMS_FOR_PROCESSES:
        with _threads(function, workers) as submit:
            yield from _stream(submit, islice(items, _ITEMS_FOR_PROCESSES), 1, lambda: workers)
    if first := list(islice(items, 1)):
        with _processes(function, workers) as submit:
            yield from _stream(submit, chain(first, items), _ITEMS_IN_BATCH, lambda: workers)


def _stream(submit: Submit, items: Iterator, size: int, workers: Callable[[], int]) -> Iterator:
    waiting: deque = deque()
    while batch := list(islice(items, size)):
        waiting.append(submit(batch))
        if len(waiting) > _BATCHES_AHEAD * max(workers(), 1):
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


def run_tasks(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[Item, Result], None],
    jobs: int | None = None,
    label: str | None = None,
) -> None:
    """Run long tasks side by side, and call ``finished(item, result)`` as each ends.

    This process is one of the workers, and the others take tasks only once they have
    started, so quick work never waits for them. `finished` may be called from another
    thread. It is not called for a task that took its process down with it.
    """
    bar = None if label is None else _make_bar(None, label, len(items), delay=0)

    def report(item: Item, result: Result) -> None:
        finished(item, result)
        if bar is not None:
            bar.update()

    with nullcontext() if bar is None else bar:
        if client := _dask_client():
            _run_on_dask(function, items, report, client)
        else:
            # A worker of multiprocessing.Pool may not start processes of its own.
            workers = 1 if multiprocessing.current_process().daemon else _count_workers(jobs)
            _run_here(function, items, report, min(workers, len(items)))


def _run_here(function: Callable, items: Sequence, report: Callable, workers: int) -> None:
    todo, lock, stop = iter(items), threading.Lock(), threading.Event()
    running: set[Any] = set()
    errors: list[Exception] = []

    def take() -> list:
        with lock:
            batch = [] if stop.is_set() else list(islice(todo, 1))
            if batch:
                running.add(threading.current_thread())
            return batch

    def feed() -> None:
        if stop.wait(_SECONDS_BEFORE_PROCESSES):
            return
        try:
            with _processes(function, 1) as submit:
                wait(submit([]))
                while (batch := take()) and (results := wait(submit(batch))):
                    report(batch[0], results[0])
        except BrokenExecutor:
            logger.warning("A worker process died, perhaps for lack of memory.")
        except Exception as error:
            errors.append(error)
            stop.set()
        finally:
            running.discard(threading.current_thread())

    def wait(future: Any) -> list:
        while not future.done():
            if stop.wait(0.01):
                return []
        return future.result()

    feeders = [threading.Thread(target=feed) for _ in range(workers - 1)]
    try:
        for feeder in feeders:
            feeder.start()
        while batch := take():
            report(batch[0], function(batch[0]))
        for feeder in running.intersection(feeders):
            feeder.join()
    finally:
        stop.set()
        for feeder in feeders:
            feeder.join()
    if errors:
        raise errors[0]


def _run_on_dask(function: Callable, items: Sequence, report: Callable, client: Any) -> None:
    from distributed import KilledWorker, as_completed

    submit = _share_with_dask(function, client)
    waiting = {submit([item]): item for item in items}
    for future in as_completed(waiting, loop=client.loop):
        try:
            report(waiting.pop(future), future.result()[0])
        except KilledWorker:
            logger.warning("A task killed every worker that tried it, perhaps for lack of memory.")


def _count_workers(jobs: int | None) -> int:
    if jobs is not None and jobs > 0:
        return jobs
    from joblib import cpu_count

    return cpu_count()


def _apply(function: Callable, batch: list) -> list:
    return [function(item) for item in batch]


@contextmanager
def _threads(function: Callable, workers: int) -> Iterator[Submit]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield lambda batch: pool.submit(_apply, function, batch)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(function: Callable, workers: int) -> Iterator[Submit]:
    import cloudpickle
    from joblib.externals.loky import ProcessPoolExecutor

    # As bytes, so that starting one worker does not wait for the imports of the last.
    start = partial(_start_worker, cloudpickle.dumps(function), os.getpid())
    pool = ProcessPoolExecutor(workers, initializer=start, env=_ONE_THREAD)
    try:
        yield partial(pool.submit, _apply_in_worker)
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(function: bytes, parent: int) -> None:
    global _worker_function
    from joblib.externals.loky import process_executor
    from tqdm import tqdm

    # loky would take the import of torch for a memory leak, and start the worker again.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker leaks
    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()
    _worker_function = pickle.loads(function)


def _apply_in_worker(batch: list) -> list:
    return _apply(_worker_function, batch)


def _dask_client() -> Any:
    """The client of joblib's backend, if that is Dask."""
    if "distributed" not in sys.modules:
        return None
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


def _share_with_dask(function: Callable, client: Any) -> Submit:
    import cloudpickle
    import dask

    def submit(task: Callable, *arguments: Any) -> Any:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            return client.submit(task, *arguments, key=f"neuromorph-{uuid.uuid4().hex}")

    if not client.nthreads():
        logger.info("Waiting for a worker to join the scheduler.")
    # A task, not scattered data: the scheduler can run it again when its worker is lost.
    shared = submit(partial(pickle.loads, cloudpickle.dumps(function)))
    return lambda batch: submit(partial(_apply, batch=batch), shared)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """Run the parallel work inside the block on the Dask scheduler at `address`, if given.

    With a client of your own, ``joblib.parallel_config(backend="dask")`` does the same.
    """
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
    with client, parallel_config(backend="dask"):
        yield client
