import os
import time
from itertools import count, islice

import pytest

from neuromorph_snn import InputError, parallel


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("size", [0, 1, 50])
def test_imap_keeps_order(jobs, size):
    assert list(parallel.imap(str, range(size), jobs)) == list(map(str, range(size)))


def test_imap_waits_for_its_consumer_and_sends_the_function_once(monkeypatch):
    monkeypatch.setattr(parallel, "_ITEMS_FOR_PROCESSES", 100)
    pickled = []

    class Tag:
        def __reduce__(self):
            pickled.append(1)
            return eval, ("lambda item: (item, __import__('os').getpid())",)

        def __call__(self, item):
            return item, os.getpid()

    endless = count()
    results = parallel.imap(Tag(), endless, 2)
    items, processes = zip(*islice(results, 1000), strict=True)
    time.sleep(0.2)
    assert next(endless) < 1200
    results.close()
    assert items == tuple(range(1000))
    assert processes[0] == os.getpid() != processes[-1]
    assert pickled == [1]


def test_imap_raises_the_error_of_an_item():
    def refuse(item):
        raise InputError(f"bad {item}")

    with pytest.raises(InputError, match="bad 0"):
        list(parallel.imap(refuse, range(9), 2))


@pytest.mark.parametrize("dies", [False, True])
def test_tasks_are_shared_and_a_dead_process_loses_only_its_own(tmp_path, dies):
    main, started, done = os.getpid(), tmp_path / "started", {}

    def task(item):
        if os.getpid() != main:
            started.touch()
            if dies:
                os._exit(1)
        deadline = time.monotonic() + 60
        while not started.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return os.getpid()

    parallel.run_tasks(task, range(4), done.__setitem__, 2)
    assert sorted(done) == ([0, 2, 3] if dies else [0, 1, 2, 3])
    assert len(set(done.values())) == (1 if dies else 2)
