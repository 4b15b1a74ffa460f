import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from trees import random_neuron, write_classes

import neuromorph_snn as nms
from neuromorph_snn.classifiers import describer_for
from neuromorph_snn.reporting import pages, write_similar_page

AWKWARD = ["<script>alert(1)</script>", r"$\oops{$ & 錐体", "=1+1"]
FILE = '"><img src=x onerror=alert(1)>$a^$\x07'


def make_collection(classes, per_class):
    labels = np.repeat(classes, per_class)
    names = [f"{FILE}{row}.swc" for row in range(len(labels))]
    neurons = [
        random_neuron(row, step=5 * 1.2 ** (row // per_class), name=name)
        for row, name in enumerate(names)
    ]
    notes = {"repairs": {names[0]: ("<b>mended</b>",)}, "excluded": {"<i>.swc": "broken"}}
    return nms.Collection(neurons, labels, names, **notes)


@pytest.fixture(scope="module")
def comparison():
    params = {"epochs": 2, "calibrate": False}
    cells = make_collection(AWKWARD, 8)
    return nms.compare(cells, ["spcnnet", "lr"], params=params, n_folds=2, jobs=1)


@pytest.fixture(scope="module")
def report(comparison, tmp_path_factory):
    return nms.write_report(comparison, tmp_path_factory.mktemp("report"))


def assert_sound(page):
    """Every figure has loaded, every link leads somewhere and nothing sticks out sideways."""
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("script, img[onerror]").count() == 0


@pytest.mark.parametrize("width", [400, 1100])
def test_the_page_stands_alone_and_users_text_stays_text(comparison, report, open_page, width):
    page = open_page(report, width)
    assert_sound(page)
    assert page.inner_text(".verdict") == comparison.verdict
    text = page.inner_text("body")
    for words in [*AWKWARD, FILE, "<b>mended</b>", "<i>.swc", "Which parts decided for spcnnet"]:
        assert words in text
    best = page.locator("tr.best td").all_inner_texts()
    assert best[0] == comparison.best
    assert best[1].startswith(f"{100 * comparison.scores.accuracy.max():.1f}")
    assert page.locator("figure circle").count() > 10


def test_a_page_of_25_classes_is_small_and_shows_each(open_page, tmp_path):
    classes = [f"type {number}" for number in range(25)]
    cells = make_collection(classes, 3)
    report = nms.write_report(nms.compare(cells, ["nb"], n_folds=2, jobs=1), tmp_path)
    page = open_page(report)
    assert_sound(page)
    assert set(page.locator("figcaption b").all_inner_texts()) == set(classes)
    assert report.stat().st_size < 1e6


def test_figures_and_tables_keep_labels_as_text(report):
    texts = {
        path.stem: set(ElementTree.parse(path).getroot().itertext())
        for path in report.parent.glob("figures/*.svg")
    }
    assert {"scores", "losses", "learning-curve", "decisive-1-spcnnet"} <= set(texts)
    for name in ("confusion-2-lr", "class-scores"):
        assert set(AWKWARD) <= texts[name]
    assert AWKWARD[1] in texts["map"] & texts["typical"]
    labels = set(pd.read_csv(report.with_name("predictions.csv")).label)
    assert labels == {*AWKWARD[:2], "'=1+1"}


@pytest.mark.parametrize(("cost", "words"), [(2.0, r"2.0. dearer"), (0.25, r"4.0. cheaper")])
def test_energy_is_an_estimate_beside_the_twin(comparison, tmp_path, monkeypatch, cost, words):
    assert comparison.energy.index.tolist() == ["spcnnet"]
    changed = replace(comparison)
    changed.energy = comparison.energy.assign(millijoules=cost, twin_millijoules=1, dearer=cost > 1)
    monkeypatch.setattr(pages, "render_svg", lambda plot: "")
    page = nms.write_report(changed, tmp_path).read_text()
    assert "Estimated energy" in page
    assert re.search(words, page)


def test_the_page_gives_its_command_and_clears_only_its_own_old_figures(run, tmp_path):
    cells = write_classes(tmp_path / "my cells")
    for path in (cells / "large").iterdir():
        neuron = nms.read_neuron(path)
        types = np.where(neuron.type == 2, 3, neuron.type)
        nms.Neuron(neuron.xyz, neuron.radius, types, neuron.parent).write_swc(path)
    figures = tmp_path / "out" / "figures"
    figures.mkdir(parents=True)
    for name in ("confusion-7-svm.svg", "mine.svg"):
        (figures / name).touch()
    words = "--models knn --seed 3 --param calibrate=False --scale 2.0,2.0,1.0 --folds 2"
    assert run("compare", cells, *words.split(), "-o", figures.parent).exit_code == 0
    page = (figures.parent / "report.html").read_text()
    assert f"compare &#39;my cells&#39; {words} -o results" in page
    assert "An axon is traced in 100% of small\nbut 0% of large" in page
    assert (figures / "mine.svg").exists()
    assert not (figures / "confusion-7-svm.svg").exists()


def test_new_cells_are_drawn_beside_their_nearest(comparison, open_page, tmp_path, monkeypatch):
    cells = comparison.cells
    model = nms.make_classifier("knn").fit(cells.neurons, cells.labels)
    giant = describer_for([model])(random_neuron(99, step=900, name="giant"))
    new = [cells.neurons[0], cells.neurons[9], giant]
    assessment = model.assess(new)
    training = {cell.name: cell for cell in cells.neurons[1:]}
    page = open_page(write_similar_page(tmp_path / "page.html", new, assessment, training))
    assert_sound(page)
    for row, article in enumerate(page.locator("article").all()):
        names = article.locator("small").all_text_contents()
        assert names == [new[row].name, *assessment.similar.iloc[row]]
    assert page.evaluate("document.querySelector('use').getBBox().width") > 100
    assert page.evaluate("getComputedStyle(document.querySelector('defs path')).fill") == "none"
    assert "File not found" in page.text_content("article")

    monkeypatch.setattr(pages, "_SIMILAR_CELLS_SHOWN", 1)
    text = write_similar_page(tmp_path / "few.html", new, assessment, training).read_text()
    assert "Only 1 are drawn" in text
    assert "<h2>giant" in text
