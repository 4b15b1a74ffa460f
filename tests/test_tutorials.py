import runpy
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
from trees import write_classes

import neuromorph_snn as nms

TUTORIALS = Path(__file__).parents[1] / "tutorials"


@pytest.mark.parametrize("path", sorted(TUTORIALS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    source = "\n".join(cell.source for cell in code)
    assert "fetch" not in source or "\nLIVE = False\n" in source
    nbclient.execute(notebook, cwd=TUTORIALS, timeout=600)
    outputs = [output for cell in code for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]


def test_the_script_writes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["compare_baselines.py", str(write_classes("cells"))])
    runpy.run_path(str(TUTORIALS / "compare_baselines.py"))
    assert pd.read_csv("results/scores.csv").accuracy.count() == 3


def test_the_demo_labels_held_out_groups_and_ends_with_the_report(run, tmp_path):
    result = run("demo", "-o", tmp_path)
    assert result.output.endswith(f"Open {tmp_path / 'report.html'}\n")
    table = pd.read_csv(tmp_path / "held-out.csv")
    model = nms.load_model(tmp_path / "celegans.nmsnn")
    paths = [nms.example_path() / "swc" / Path(name).name for name in table.file]
    assert model.predict(paths).tolist() == table.predicted.tolist()
    assert (table.predicted == table.label).mean() > table.label.value_counts(normalize=True).max()
    cells = nms.load_example()
    group = dict(zip(cells.names, cells.groups, strict=True))
    assert not {group[name] for name in table.file} & set(map(group.get, model.training_labels()))
    assert (tmp_path / "held-out.png").read_bytes().startswith(b"\x89PNG")
