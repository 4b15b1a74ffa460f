import shutil
import subprocess
import sys

import pandas as pd
import pytest
from trees import random_neuron, transformed, write_classes

from neuromorph_snn.cli import COMMANDS


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("file")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("trained")
    write_classes(folder / "cells", per_class=12, classes=("=small", "NA"))
    result = run(
        "train",
        folder / "cells",
        "--model",
        "spcnnet",
        "--param",
        "epochs=30",
        "-o",
        folder / "model",
    )
    assert result.exit_code == 0, result.output
    assert "Frame any" in result.output and "24 cells of 2 classes" in result.output
    return folder


def test_predict_labels_cells_and_carries_on_past_a_bad_file(trained, run, tmp_path):
    shutil.copytree(trained / "cells", tmp_path / "new")
    (tmp_path / "new" / "cut.swc").write_text("1 1 0 0 0 1 -1\n2 3 0 0\n")
    (tmp_path / "new" / "soma.swc").write_text("1 1 0 0 0 1 -1\n")
    result = run("predict", trained / "model", tmp_path / "new", "-o", tmp_path / "out.csv")
    table = read(tmp_path / "out.csv")
    assert result.exit_code == 1 and "24 labelled" in result.output and "2 refused" in result.output
    assert list(table) == [
        *("predicted", "confidence", "class_set", "novel", "status", "message"),
        *("p_=small", "p_NA", "similar"),
    ]
    assert table.status[["cut.swc", "soma.swc"]].tolist() == ["refused", "refused"]
    assert "line 2" in table.message["cut.swc"] and "no cable" in table.message["soma.swc"]
    good = table[table.status == "ok"]
    assert set(good.predicted) == {"'=small", "NA"}
    assert (good.predicted == good.index.str.split("/").str[0]).mean() >= 0.9


def test_the_page_draws_similar_training_cells(trained, run, tmp_path):
    random_neuron(99, 40).write_swc(tmp_path / "<new>.swc")
    words = ["-o", tmp_path / "out.csv", "--page", tmp_path / "page.html"]
    command = ["predict", trained / "model", tmp_path / "<new>.swc", *words]
    assert run(*command).exit_code == 2
    result = run(*command, "--training", trained / "cells")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert result.exit_code == 0 and "lacks" not in result.output
    assert "&lt;new&gt;.swc" in page and "<new>" not in page
    assert all(
        name.lstrip("'") in page for name in read(tmp_path / "out.csv").similar.iloc[0].split("|")
    )


def test_the_scale_of_training_is_remembered_and_can_be_replaced(run, tmp_path):
    for seed in range(12):
        cell = random_neuron(seed, 40, step=(2.0, 9.0)[seed % 2])
        for unit, factor in ("um", 1), ("nm", 1000):
            (folder := tmp_path / unit / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
            type(cell)(cell.xyz * factor, cell.radius * factor, cell.type, cell.parent).write_swc(
                folder / f"{seed}.swc"
            )
    run("train", tmp_path / "nm", "--model", "lr", "--scale", "0.001", "-o", tmp_path / "model")
    tables = []
    for words in ["nm"], ["nm", "--scale", "0.001"], ["um", "--scale", "1"], ["um"]:
        run(
            "predict",
            tmp_path / "model",
            tmp_path / words[0],
            *words[1:],
            "-o",
            tmp_path / "out.csv",
        )
        tables.append(read(tmp_path / "out.csv"))
    for table in tables[:3]:
        assert table.predicted.tolist() == list("aaaaaabbbbbb") and set(table.novel) == {"false"}
    assert set(tables[3].novel) == {"true"}


def test_a_cell_without_the_wanted_part_is_named(trained, run, tmp_path):
    (cell := tmp_path / "dendrite.swc").write_text("1 1 0 0 0 1 -1\n2 3 0 9 0 1 1\n")
    run("predict", trained / "model", cell, "--parts", "axon", "-o", tmp_path / "out.csv")
    assert "has no axon" in read(tmp_path / "out.csv").message["dendrite.swc"]
    assert "has no axon" in run("check", cell, "--parts", "axon").output


def test_train_lists_every_bad_file_or_skips_them(trained, run, tmp_path):
    shutil.copytree(trained / "cells", tmp_path / "cells")
    for name in "one.swc", "two.swc":
        (tmp_path / "cells" / "NA" / name).write_text("<html>")
    command = ["train", tmp_path / "cells", "--model", "nb", "-o", tmp_path / "model"]
    result = run(*command)
    assert result.exit_code == 1 and "one.swc" in result.output and "two.swc" in result.output
    assert not (tmp_path / "model").exists()
    assert run(*command, "--skip-bad").exit_code == 0 and (tmp_path / "model").exists()


def test_train_refuses_mixed_units(trained, run, tmp_path):
    shutil.copytree(trained / "cells", tmp_path / "cells")
    huge = transformed(random_neuron(5, 40), [[1000, 0, 0], [0, 1000, 0], [0, 0, 1000]])
    huge.write_swc(tmp_path / "cells" / "NA" / "nanometres.swc")
    result = run("train", tmp_path / "cells", "--model", "nb", "-o", tmp_path / "model")
    assert result.exit_code == 1 and "nanometres.swc" in result.output


def test_no_command_overwrites_its_input(trained, run):
    cell = next((trained / "cells").rglob("*.swc"))
    before = cell.read_bytes(), (trained / "model").read_bytes()
    for words in (
        ["predict", trained / "model", cell, "-o", trained / "model"],
        ["predict", trained / "model", cell, "-o", cell],
        ["features", cell, "-o", cell],
        ["check", cell, "-o", cell],
    ):
        assert "would be overwritten" in run(*words).output
    assert before == (cell.read_bytes(), (trained / "model").read_bytes())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name, run):
    assert f"neuromorph-snn {name}" in run(name, "--help").output.split("Example")[1]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "neuromorph_snn.cli", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports and "numpy" not in imports
