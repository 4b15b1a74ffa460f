import csv
import shutil

import pytest
from trees import SWC_CASES, write_classes

from neuromorph_snn import InputError
from neuromorph_snn.datasets import map_files


def read_rows(path):
    return {row["file"]: row for row in csv.DictReader(path.read_text().splitlines())}


def test_every_case_gets_its_row(run, tmp_path):
    named = [SWC_CASES / "._clean.swc", SWC_CASES / "macos_archive.zip"]
    assert run("check", SWC_CASES, *named, "-o", tmp_path / "out.csv").exit_code == 1
    rows, cases = read_rows(tmp_path / "out.csv"), read_rows(SWC_CASES / "cases.csv")
    rows["macos_archive.zip"] = rows.pop("cells/neuron.swc")
    assert rows.keys() == cases.keys()
    assert ",".join(rows["clean.swc"]) == "file,status,n_nodes,n_roots,cable_length,message"
    for name, case in cases.items():
        row = rows[name]
        assert (row["status"] == "refused") == (case["expect"] == "refuses")
        assert (row["n_nodes"], row["n_roots"]) == (case["n_nodes"], case["n_roots"])
        assert float(row["cable_length"] or 0) == float(case["cable_length"] or 0)
    for name, status, words in [
        ("soma_mid_tree", "repaired", "re-rooted"),
        ("detached_axon", "repaired", "detached"),
        ("two_somata", "repaired", "second cell"),
        ("outline_annotation", "repaired", "outline"),
        ("nanometres", "ok", "nanometres"),
        ("soma_only", "ok", "no cable"),
        ("cycle", "refused", "line 21"),
    ]:
        assert rows[f"{name}.swc"]["status"] == status
        assert words in rows[f"{name}.swc"]["message"]


def test_without_an_output_it_prints_a_table(run):
    result = run("check", SWC_CASES / "nanometres.swc", "--scale", "0.001")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1].split() == ["ok", "40", "1", "508.9", "nanometres.swc"]


def test_equal_names_under_two_paths_stay_apart(tmp_path):
    first = write_classes(tmp_path / "one", 2, ["a"])
    second = write_classes(tmp_path / "two", 1, ["a"])
    names = [outcome.name for outcome in map_files(repr, [first, second, first])]
    assert names == [f"{first}/a/a0.swc", "a/a1.swc", f"{second}/a/a0.swc"]


def test_a_damaged_archive_does_not_stop_the_rest(tmp_path):
    (tmp_path / "bad.zip").write_text("cut")
    outcomes = list(map_files(lambda n: n.n_nodes, [tmp_path / "bad.zip", SWC_CASES / "clean.swc"]))
    assert [outcome[:3] for outcome in outcomes] == [
        ("bad.zip", "refused", None),
        ("clean.swc", "ok", 40),
    ]


def test_a_folder_without_neurons_is_an_error_at_once(tmp_path):
    shutil.copy(SWC_CASES / "macos_archive.zip", tmp_path)
    with pytest.raises(InputError, match=r"no neuron files.*macos_archive\.zip"):
        map_files(repr, [SWC_CASES, tmp_path])


def test_files_are_read_only_as_they_are_needed(tmp_path):
    seen = []
    outcomes = map_files(seen.append, write_classes(tmp_path, 40, n_nodes=5), jobs=2)
    next(outcomes)
    assert 1 <= len(seen) < 40
