"""The examples of the README and of the manual's page on models run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import neuromorph_snn as nms

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the examples name: cells/, labels.csv and new/."""
    header, *rows = (nms.example_path() / "labels.csv").read_text().splitlines()
    (tmp_path / "labels.csv").write_text("\n".join([header, *rows[::9]]))
    shutil.copytree(nms.example_path() / "swc", tmp_path / "cells")
    (tmp_path / "new").mkdir()
    shutil.copy(tmp_path / "cells" / "AVAL.swc", tmp_path / "new" / "cell.swc")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_commands(folder, run):
    commands = re.findall(r"^neuromorph-snn (?!demo)(.*)", "".join(blocks("README.md", "sh")), re.M)
    for command in commands:
        result = run(*shlex.split(command, comments=True))
        assert result.exit_code == 0, result.output
    assert (folder / "predictions.csv").exists() and (folder / "results" / "report.html").exists()


@pytest.mark.parametrize("page", ["README.md", "docs/models.md"])
def test_python(page, folder):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert len(names["model"].classes_) == 3


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
