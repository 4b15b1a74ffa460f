"""What the tests of `fetch` share."""

from contextlib import ExitStack
from functools import partial

import pandas as pd
import pytest
from neuromorpho_server import Server, make_cell

from neuromorph_snn.datasets.neuromorpho import fetch, transport

TYPES = ["pyramidal", "basket"]


@pytest.fixture
def serve(monkeypatch):
    """Start a loopback server with a ``fetch`` that is aimed at it and does not pace itself."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transport, "SECONDS_BETWEEN_REQUESTS", 0)
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 0.001)
    with ExitStack() as stack:

        def start(cells=None, **switches):
            server = stack.enter_context(Server(cells or cortex(), **switches))
            server.fetch = partial(fetch, base_url=server.url)
            return server

        yield start


def cortex(count=12):
    """Pyramidal cells with odd ids and basket cells with even ones, from three archives."""
    types = [["interneuron", "basket"], ["pyramidal", "principal cell"]]
    return [
        make_cell(n, types[n % 2][:: 1 if n % 4 < 2 else -1], archive=f"Lab {'ABC'[n % 3]}")
        for n in range(1, count + 1)
    ]


def contents(folder):
    """Every file and folder in `folder`, hidden ones too."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def table(folder):
    return pd.read_csv(folder / "labels.csv", keep_default_na=False).set_index("neuron_id")
