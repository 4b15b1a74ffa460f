"""The papers' experiments, at small sizes."""

import neuromorpho_fixtures
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuromorpho_server import make_swc, worm_cell

from neuromorph_snn import InputError, load_example
from neuromorph_snn.evaluation import FoldResult
from neuromorph_snn.evaluation.experiments import balance, make_splits, reproduce
from neuromorph_snn.evaluation.published import PUBLISHED, find_table
from neuromorph_snn.evaluation.reproduction import Reproduction
from neuromorph_snn.evaluation.variants import make_variants

serve = neuromorpho_fixtures.serve
SMALL_SPCNNET = "epochs=1 n_points=8 time_steps=2 widths=16,16 head_widths=16, tnet_widths=None"
SMALL_SPT = (
    "epochs=1 n_points=16 widths=16, stage_points=() attention_width=16 head_widths=16, "
    "morphometrics=False distillation=0"
)


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    """Ten cells of two classes, with one of each class in each of five groups."""
    folder = tmp_path_factory.mktemp("cells")
    rows = ["file,label,group"]
    for number in range(10):
        (folder / f"{number}.swc").write_bytes(make_swc(number, 1 + 5 * (number % 2)))
        rows.append(f"{number}.swc,{'ab'[number % 2]},animal {number // 2}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.parametrize(
    ("experiment", "params"),
    [
        ("methods", "epochs=1 size=8 head_widths=16,"),
        ("ablation", SMALL_SPCNNET),
        ("parameters", SMALL_SPCNNET),
        ("encoding", SMALL_SPT),
        ("neurons", SMALL_SPT),
    ],
    ids=lambda text: text if text in PUBLISHED else "small",
)
def test_every_experiment_runs(run, cells, tmp_path, experiment, params):
    words = [word for pair in params.split() for word in ("--param", pair)]
    result = run(
        "reproduce", experiment, cells, *words, "--dataset", "celegans", "--jobs", 1, "-o", tmp_path
    )
    assert result.exit_code == 0, result.output
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="model")
    assert scores.accuracy.between(0, 1).all()
    figures = find_table(experiment, "celegans")[1]
    expected = {row: pytest.approx(figure.accuracy / 100) for row, figure in figures.items()}
    assert scores.published_accuracy.dropna().to_dict() == expected
    assert ("other data" in result.output) == (experiment not in ("methods", "parameters"))
    assert (tmp_path / "table.md").read_text(encoding="utf-8") in result.output


@pytest.mark.parametrize("experiment", PUBLISHED)
@pytest.mark.parametrize("dataset", [None, "celegans", "zebrafish", "neumorph"])
def test_every_published_figure_has_a_row(experiment, dataset):
    rows = make_variants(experiment, dataset, None, {})
    assert set(find_table(experiment, dataset)[1]) <= set(rows)


def test_spcnnet_has_the_papers_settings_except_the_one_varied():
    paper = {"time_steps": 100, "batch_size": 32, "epochs": 100, "learning_rate": 0.001}
    paper |= {"n_points": 20, "sampling": "fps", "neuron": "lif", "calibrate": False}
    for experiment, row, change in [
        ("methods", "spcnnet", {}),
        ("ablation", "random+lif", {"sampling": "random"}),
        ("ablation", "fps+relu", {"neuron": "relu"}),
        ("parameters", "batch_size=8", {"batch_size": 8}),
    ]:
        settings = make_variants(experiment, "celegans", None, {})[row].get_params()
        assert {key: settings[key] for key in paper} == paper | change


def test_queues_are_shares_of_the_cloud():
    rows = make_variants("neurons", None, None, {"n_points": 64})
    settings = rows["eif q-sde 3/4"].get_params()
    assert [settings[key] for key in ("neuron", "points_per_step", "time_steps")] == ["eif", 48, 4]


def test_the_bundled_cells_are_balanced_and_groups_lower_the_score():
    random, grouped = (reproduce("methods", models="knn", grouped=g, jobs=1) for g in (False, True))
    smallest = np.unique(load_example().labels, return_counts=True)[1].min()
    assert list(np.unique(random.labels, return_counts=True)[1]) == [smallest] * 3
    assert random.scores.accuracy["knn"] > grouped.scores.accuracy["knn"] + 0.05
    assert ["can flatter" in repr(result) for result in (random, grouped)] == [True, False]


def test_a_stopped_experiment_repeats_only_the_missing_fits(cells, tmp_path):
    def seconds():
        result = reproduce("methods", cells, models=["nb"], store=tmp_path, jobs=1)
        return np.array([split.seconds for split in result.results["nb"]])

    first = seconds()
    next(tmp_path.iterdir()).unlink()
    assert (seconds() == first).sum() == 4


def test_a_fetched_data_set_is_recognised(serve, cells, tmp_path):
    labels = ["sensory", "motor", "interneuron"]
    serve([worm_cell(n, labels[n % 3]) for n in range(15)]).fetch("celegans", tmp_path, per_class=4)
    assert reproduce("methods", tmp_path, models=["nb"], jobs=1).dataset == "celegans"
    assert "zebrafish: other data" in repr(reproduce("methods", cells, models=["nb"], jobs=1))
    with pytest.raises(InputError, match="need a group column"):
        reproduce("methods", tmp_path, models=["nb"], grouped=True)


def test_scores_are_means_over_splits_and_a_failed_row_has_none():
    def split(test, predicted):
        return FoldResult(np.array(test), predicted=np.array(list(predicted)), train_accuracy=1)

    right, half = split([0, 1], "ab"), split([2, 3], "aa")
    results = {"lr": [right, half], "svm": [right, FoldResult(half.test, error="no memory")]}
    result = Reproduction("methods", "celegans", False, np.array(list("abab")), results, [])
    assert "| lr    | 75.00 ± 35.36 | 79.23 ± 8.24 " in repr(result)
    assert "svm failed: no memory" in repr(result)
    assert np.isnan(result.scores.accuracy["svm"])


@given(st.lists(st.integers(5, 40), min_size=2, max_size=5), st.integers(0, 99))
def test_each_split_tests_a_fifth_of_each_balanced_class(sizes, seed):
    labels = np.repeat(list("abcde"[: len(sizes)]), sizes)
    rows = balance(labels, seed)
    counts = pd.crosstab(labels[rows], make_splits(labels[rows], None, rows, seed))
    assert len(set(rows)) == min(sizes) * len(sizes)
    assert counts.shape == (len(sizes), 5)
    assert (abs(counts - min(sizes) / 5) < 1).all(axis=None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tables", "Use methods, ablation"),
        ("methods zebrafish", "fetch zebrafish"),
        ("methods --dataset neumorph", "fetch neumorph"),
        ("methods --dataset mouse", "must be one of"),
        ("methods --param epoch=1", "setting epoch"),
        ("ablation --models lr", "an experiment on spcnnet"),
        ("ablation --param neuron=lif", "sets neuron in every row"),
    ],
)
def test_a_bad_command_says_why(run, tmp_path, words, message):
    result = run("reproduce", *words.split(), "-o", tmp_path)
    assert result.exit_code == 1
    assert message in result.output
