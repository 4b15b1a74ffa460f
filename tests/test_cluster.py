"""A Dask scheduler and two workers, on loopback only."""

import json
import subprocess
import sys
import time
from itertools import count, islice

import pandas as pd
import pytest
from trees import write_classes

from neuromorph_snn import parallel

distributed = pytest.importorskip("distributed")

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DASK = """
import sys

def stay_on_loopback(event, arguments):
    if event in ("socket.connect", "socket.bind") and arguments[1][0] != "127.0.0.1":
        raise RuntimeError(f"{event} {arguments[1]}")

sys.addaudithook(stay_on_loopback)
from dask.__main__ import main
main()
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *words):
        words = [*words, *ON_LOOPBACK, "--scheduler-file", "scheduler.json"]
        self.processes.append(
            subprocess.Popen([sys.executable, "-c", DASK, *words], cwd=self.folder)
        )

    def fill(self):
        """Bring the number of workers to two."""
        for _ in range(3 - sum(process.poll() is None for process in self.processes)):
            self.start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        with distributed.Client(scheduler_file=str(self.folder / "scheduler.json")) as client:
            client.wait_for_workers(2, timeout=120)
        return json.loads((self.folder / "scheduler.json").read_text())["address"]

    def kill(self, pid):
        (worker,) = (process for process in self.processes[1:] if process.pid == pid)
        worker.kill()
        worker.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    try:
        cluster.start("scheduler", "--port", "0")
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("cells"), per_class=20)


def test_a_stream_outlives_a_killed_worker_and_waits_for_its_consumer(cluster):
    def tag(item):
        import os
        import time

        time.sleep(0.002)
        return item, os.getpid()

    endless = count()
    with parallel.cluster(cluster.fill()):
        results = parallel.imap(tag, endless)
        first = next(results)
        cluster.kill(first[1])
        items, pids = zip(first, *islice(results, 399), strict=True)
        time.sleep(0.2)
        results.close()
    assert items == tuple(range(400))
    assert set(pids) == {process.pid for process in cluster.processes[1:]}
    assert next(endless) < 600


def test_features_are_equal(cluster, cells, run, tmp_path, monkeypatch):
    monkeypatch.chdir(cells.parent)
    here, there = tmp_path / "here.csv", tmp_path / "there.csv"
    assert run("features", cells.name, "-o", here).exit_code == 0
    assert run("features", cells.name, "-o", there, "--scheduler", cluster.fill()).exit_code == 0
    assert here.read_bytes() == there.read_bytes()


def test_compare_is_equal_although_a_worker_is_killed(cluster, cells, run, tmp_path, monkeypatch):
    from neuromorph_snn.evaluation import runner

    words = ["compare", cells, "--models", "lr,drnn", "--param", "epochs=5", "--folds", 3]
    assert run(*words, "-o", tmp_path / "here", "--jobs", 1).exit_code == 0
    killed, atomic_path = [], runner.atomic_path

    def kill_a_busy_worker_once(path):
        if not killed:
            client = distributed.get_client()
            tasks = client.processing()
            busiest = max(tasks, key=lambda worker: len(tasks[worker]))
            killed.append(client.run(lambda: __import__("os").getpid(), workers=[busiest])[busiest])
            cluster.kill(killed[0])
        return atomic_path(path)

    monkeypatch.setattr(runner, "atomic_path", kill_a_busy_worker_once)
    assert run(*words, "-o", tmp_path / "there", "--scheduler", cluster.fill()).exit_code == 0
    assert killed
    here, there = (pd.read_csv(tmp_path / name / "predictions.csv") for name in ("here", "there"))
    pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_a_malformed_address_is_a_clear_error(run, cells, tmp_path):
    result = run("compare", cells, "-o", tmp_path, "--scheduler", "nonsense://127.0.0.1")
    assert result.exit_code == 1
    assert "No Dask scheduler answers" in result.output
