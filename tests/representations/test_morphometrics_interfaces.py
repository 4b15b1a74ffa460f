import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from trees import random_neuron, write_classes, y_neuron

from neuromorph_snn import InputError, Morphometrics
from neuromorph_snn.representations.morphometrics import feature_names


@pytest.fixture
def cells(tmp_path):
    return write_classes(tmp_path / "cells", per_class=3)


def test_transformer_takes_paths_and_neurons(tmp_path):
    y_neuron().write_swc(path := tmp_path / "y.swc")
    table = Morphometrics().fit_transform([y_neuron(), path, str(path)])
    assert list(table) == feature_names("lmeasure")
    assert table["Length"].tolist() == pytest.approx([28] * 3)
    assert Morphometrics(scale=2).transform(path)["Length"].tolist() == pytest.approx([56])
    assert Morphometrics().transform([]).shape == (0, 43)


def test_transformer_keeps_the_index_of_a_series():
    series = pd.Series([y_neuron(), random_neuron()], index=[7, 3])
    assert Morphometrics().transform(series).index.tolist() == [7, 3]


def test_transformer_takes_one_navis_or_neurom_object():
    for cell in (y_neuron().to_navis(), y_neuron().to_neurom()):
        assert Morphometrics().transform(cell)["N_tips"].tolist() == [2]


def test_transformer_leaves_out_position_unless_registered():
    cell = [random_neuron()]
    assert "centre_x" not in Morphometrics("all").transform(cell)
    assert list(Morphometrics("all", frame="registered").transform(cell)) == feature_names()
    assert Morphometrics("all", parts="dendrites").transform(cell)["axon_length"].item() == 0
    with pytest.raises(InputError, match="kind must be"):
        Morphometrics("most").fit(cell)


def test_transformer_works_in_a_pipeline():
    neurons = [random_neuron(seed, step=5 + 10 * (seed % 2)) for seed in range(12)]
    model = make_pipeline(Morphometrics("all"), ExtraTreesClassifier(20, random_state=0))
    assert cross_val_score(model, neurons, np.arange(12) % 2, cv=2).mean() == 1


@pytest.mark.parametrize("kind", ["lmeasure", "all"])
def test_command_writes_the_transformers_table(run, cells, tmp_path, kind):
    assert run("features", cells, "-o", tmp_path / "f.csv", "--kind", kind).exit_code == 0
    table = pd.read_csv(tmp_path / "f.csv", index_col="file")
    assert len(table) == 6
    expected = Morphometrics(kind).transform([cells / name for name in table.index])
    assert list(table) == list(expected)
    np.testing.assert_allclose(table, expected, rtol=1e-8)


def test_command_carries_on_past_bad_files(run, cells, tmp_path):
    (cells / "broken.swc").write_text("1 1 0 0 zero 1 -1\n")
    (cells / "soma.swc").write_text("1 1 0 0 0 1 -1\n")
    result = run("features", cells, "-o", tmp_path / "f.csv")
    assert result.exit_code == 1
    assert "broken.swc" in result.stderr
    assert "soma.swc: no cable" in result.stderr
    assert len(pd.read_csv(tmp_path / "f.csv")) == 6


def test_command_keeps_an_earlier_table_if_nothing_is_measured(run, tmp_path):
    (tmp_path / "soma.swc").write_text("1 1 0 0 0 1 -1\n")
    (tmp_path / "f.csv").write_text("earlier")
    assert run("features", tmp_path / "soma.swc", "-o", tmp_path / "f.csv").exit_code == 1
    assert (tmp_path / "f.csv").read_text() == "earlier"


def test_command_reports_repairs_and_leaves_undefined_values_empty(run, tmp_path):
    (tmp_path / "thin.swc").write_text("1 1 0 0 0 0 -1\n2 3 0 50 0 0 1\n")
    result = run("features", tmp_path / "thin.swc", "-o", tmp_path / "f.csv")
    assert result.exit_code == 0
    assert "thin.swc: the radius" in result.stderr
    assert (tmp_path / "f.csv").read_text().splitlines()[1].startswith("thin.swc,,1,0,1,1,")


def test_command_does_not_load_the_learning_libraries(cells, tmp_path):
    script = (
        "import sys; from neuromorph_snn.cli import main; main(sys.argv[1:], standalone_mode=False)"
        "; print(sorted({'pandas', 'sklearn', 'torch'} & set(sys.modules)))"
    )
    words = ["features", cells, "-o", tmp_path / "f.csv"]
    assert subprocess.check_output([sys.executable, "-c", script, *words]).strip() == b"[]"
