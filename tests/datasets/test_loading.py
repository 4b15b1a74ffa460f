import csv
import shutil
import unicodedata
import zipfile
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from trees import SWC_CASES, random_neuron, write_classes

from neuromorph_snn import InputError, Neuron, example_path, load_collection, load_example
from neuromorph_snn.datasets.mixed_units import Size, describe_mixed_units, measure_size
from neuromorph_snn.morphology import make_arbor

COLLECTIONS = {
    "allen_v1": 509,
    "bbp_pyramidal": 461,
    "celegans": 274,
    "eyewire_rgc": 381,
    "fly_medulla": 379,
    "nmo_5class": 457,
    "rat_s1_vasques": 433,
}


@pytest.fixture
def cells(tmp_path):
    return write_classes(tmp_path / "cells", per_class=3)


@pytest.fixture(scope="module")
def example():
    return load_example()


def zip_as_a_mac(folder):
    """With a wrapping folder, sidecars, and decomposed accents that are not flagged as UTF-8."""
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in folder.rglob("*.*"):
            name = file.relative_to(folder.parent).as_posix().replace("\u00e9", "???")
            archive.writestr(name, file.read_bytes())
            archive.writestr(f"__MACOSX/{name}", b"\x00\x05\x16\x07")
    accent = unicodedata.normalize("NFD", "\u00e9").encode()
    path.write_bytes(path.read_bytes().replace(b"???", accent))
    return path


def test_the_example(example):
    assert Counter(example.labels) == {"motor": 117, "interneuron": 96, "sensory": 61}
    group = {name[4:-4]: group for name, group in zip(example.names, example.groups, strict=True)}
    assert group["AVAL"] == group["AVAR"] != group["AVBL"]
    assert {group[f"VD{number}"] for number in range(1, 14)} == {"VD"}
    assert "OpenWorm" in (example_path() / "NOTICE.txt").read_text()


def test_subset(example):
    motor = example.subset(example.labels == "motor")
    assert (len(motor), len(motor.groups), set(motor.labels)) == (117, 117, {"motor"})
    assert [neuron.name for neuron in motor.neurons] == motor.names
    assert example.subset([2, 0]).names == [example.names[2], example.names[0]]
    assert len(example.subset([])) == 0


@pytest.mark.parametrize("pack", [lambda folder: folder, zip_as_a_mac])
def test_class_folders_at_any_depth(cells, pack):
    (cells / "small" / "day 1").mkdir()
    (cells / "small" / "small0.swc").rename(cells / "small" / "day 1" / "large0.swc")
    (cells / "large").rename(cells / "\u00e9toile")
    assert Counter(load_collection(pack(cells)).labels) == {"\u00e9toile": 3, "small": 3}


@pytest.mark.parametrize("kind", ["mac", "xztar"])
def test_a_table_inside_the_wrapping_folder_of_an_archive(cells, kind):
    (cells / "small" / "small0.swc").rename(cells / "\u00e9.swc")
    (cells / "Labels.csv").write_text("file,label\n\u00e9,a\nsmall/small1,b\nlarge0,a\nlarge1,b\n")
    if kind == "mac":
        path = zip_as_a_mac(cells)
    else:
        path = shutil.make_archive(cells, kind, cells.parent, cells.name)
    assert load_collection(path).labels.tolist() == ["a", "b", "b", "a"]


def test_no_labels_points_to_a_table_that_is_there(cells):
    (cells / "small" / "types.xlsx").touch()
    with pytest.raises(InputError, match=r"no labels.*types\.xlsx"):
        load_collection(cells / "small")


def test_every_bad_file_is_listed_or_skipped(cells):
    bad = ["large/cycle.swc", "small/soma_only.swc", "odd/clean.swc", "bare.swc"]
    (cells / "odd").mkdir()
    for name in bad:
        shutil.copy(SWC_CASES / name.split("/")[-1], cells / name)
    shutil.copy(SWC_CASES / "detached_axon.swc", cells / "large")
    with pytest.raises(InputError, match=r"(?s)4 cells cannot be used.*--skip-bad") as caught:
        load_collection(cells)
    assert all(name in str(caught.value) for name in bad)
    collection = load_collection(cells, skip_bad=True)
    assert (len(collection), set(collection.excluded)) == (7, set(bad))
    assert list(collection.repairs) == ["large/detached_axon.swc"]


def test_keep_replaces_the_neurons_and_can_refuse_one(cells):
    def keep(neuron):
        if "small0" in neuron.name:
            raise InputError("unwanted")
        return neuron.n_nodes

    collection = load_collection(cells, keep=keep, skip_bad=True)
    assert (collection.neurons, collection.excluded) == ([40] * 5, {"small/small0.swc": "unwanted"})


def test_files_in_nanometres_are_named_and_a_scale_column_mends_them(cells):
    neuron = random_neuron(1, 40)
    Neuron(neuron.xyz * 1000, neuron.radius * 1000, *neuron.nodes[2:]).write_swc(
        cells / "large/n.swc"
    )
    with pytest.raises(InputError, match=r"(?s)units are mixed.*1 file: large/n.swc\n.*'scale'"):
        load_collection(cells, skip_bad=True)
    (cells / "labels.csv").write_text("file,label,scale\nn,a,0.001\nsmall0,a,\n")
    assert load_collection(cells).neurons[0].cable_length == pytest.approx(neuron.cable_length)


def test_cells_that_only_differ_in_size_are_not_in_mixed_units():
    granule, projection, stub = Size(60, 0.4, 1), Size(9000, 0.5, 20), Size(2, 0.4, 1)
    assert describe_mixed_units(list("abcde"), [granule] * 2 + [projection] * 3) is None
    assert describe_mixed_units(list("abcde"), [stub] + [projection] * 4) is None


def assert_units_are_told_apart(names, sizes):
    assert describe_mixed_units(names, sizes) is None
    by_span = np.argsort([size.span for size in sizes])
    for rows in (by_span[:1], by_span[-3:], by_span[::2], by_span[: len(names) // 2]):
        for factor in (1000, 0.001):
            mixed = np.array(sizes)
            mixed[rows] *= factor
            message = describe_mixed_units(names, mixed)
            assert message and all(names[row] in message for row in rows), (len(rows), factor)


def test_mixed_units_among_the_example_cells(example):
    assert_units_are_told_apart(example.names, list(map(measure_size, example.neurons)))


def size_and_lost_cable(neuron):
    outside_soma = neuron.type != 1
    edges = np.linalg.norm(neuron.xyz - neuron.xyz[neuron.parent], axis=1)
    cable = edges[outside_soma & (neuron.parent >= 0)].sum()
    return measure_size(neuron), abs(1 - make_arbor(neuron).length.sum() / cable)


@pytest.mark.parametrize("name", COLLECTIONS)
def test_every_shared_file_is_read_with_all_its_cable(collections, tmp_path, name):
    files = [file.name for file in (collections / name / "swc").iterdir()]
    (tmp_path / "all.csv").write_text("file,label\n" + "".join(f"{file},a\n" for file in files))
    cells = load_collection(collections / name, tmp_path / "all.csv", keep=size_and_lost_cable)
    sizes, lost = zip(*cells.neurons, strict=True)
    assert len(cells) == COLLECTIONS[name]
    assert max(lost) < 1e-5
    assert_units_are_told_apart(cells.names, sizes)


def test_a_shared_task(shared, collections):
    table = shared / "data" / "tasks" / "celegans.csv"
    cells = load_collection(collections / "celegans", table)
    found = set(zip(cells.names, cells.labels, cells.groups, cells.folds, strict=True))
    rows = list(csv.reader(table.read_text().splitlines()))[1:]
    assert found == {(f"swc/{file}", label, group, int(fold)) for file, label, group, fold in rows}


def test_a_notebook_shows_the_classes_as_text(tmp_path):
    page = load_collection(write_classes(tmp_path, 2, ["<b>&", "c"]))._repr_html_()
    rows = ElementTree.fromstring(page).findall("table/tr")
    assert [cell.text for cell in rows[1]][:2] == ["<b>&", "2"]
    assert rows[1].find("td/svg") is not None
