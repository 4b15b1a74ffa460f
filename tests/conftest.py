import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from neuromorph_snn.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the shared data beside the checkout")
    return folder


@pytest.fixture(scope="session")
def collections(shared):
    """The folder that holds each shared collection as NAME/swc and NAME/labels.csv."""
    return Path(subprocess.check_output(["bash", shared / "data" / "unpack"], text=True).strip())


@pytest.fixture(scope="session")
def run():
    """Call the command line. Any exception but an exit fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
