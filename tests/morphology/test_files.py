import gzip
import pickle
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from trees import SWC_CASES, assert_same, random_neuron

from neuromorph_snn import InputError, read_neuron
from neuromorph_snn.morphology import find_files, limits

NAMES = ["a/deep/x.SWC", "a/y.swc", "b\u00e9.swc"]


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate([*NAMES, "._y.swc", "__MACOSX/z.swc", ".git/z.swc", "notes.txt"]):
        random_neuron(seed).write_swc(tmp_path / "cells" / name)
    return tmp_path / "cells"


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar", "xztar", "bztar"])
def test_folders_and_archives_give_the_same_neurons(folder, kind):
    path = shutil.make_archive(folder, kind, folder) if kind else folder
    files = pickle.loads(pickle.dumps(list(find_files(path))))
    assert [file.name for file in files] == NAMES
    for seed, file in enumerate(files):
        assert_same(file.read(), random_neuron(seed))


def test_a_folder_scan_passes_over_the_sidecar():
    names = {file.name for file in find_files(SWC_CASES)}
    assert {"UPPER_CASE.SWC", "extended.eswc", "gzipped.swc.gz"} <= names
    assert "._clean.swc" not in names


def test_links_are_followed_but_not_in_circles(folder):
    (folder / "a" / "up").symlink_to(folder)
    (folder / "c").symlink_to(folder / "a" / "deep")
    (folder / "gone.swc").symlink_to(folder / "nowhere")
    files = list(find_files(folder))
    assert [file.name for file in files] == [*NAMES, "c/x.SWC", "gone.swc"]
    with pytest.raises(InputError, match=r"gone\.swc: cannot be opened"):
        files[-1].read()


def test_paths_without_one_neuron(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no neuron files"):
        read_neuron(tmp_path / "empty")
    with pytest.raises(InputError, match="No such file"):
        read_neuron(tmp_path / "absent.swc")
    with pytest.raises(InputError, match="several neurons"):
        read_neuron(folder)


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_a_cut_archive_is_refused(folder, kind):
    path = Path(shutil.make_archive(folder, kind, folder))
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(InputError, match="damaged or cut short"):
        list(find_files(path))


def test_a_plain_tar_cut_between_members_is_refused(folder):
    path = Path(shutil.make_archive(folder, "tar", folder))
    with tarfile.open(path) as archive:
        end = archive.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(InputError, match="damaged or cut short"):
        list(find_files(path))


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_expansion_is_limited(tmp_path, monkeypatch, kind):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.swc").write_bytes(b" " * 10**6)
    monkeypatch.setattr(limits, "ARCHIVE_ALLOWANCE", 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        list(find_files(shutil.make_archive(tmp_path / "a", kind, tmp_path / "in")))


def test_an_archive_is_gone_through_once(folder, monkeypatch):
    paths = [shutil.make_archive(folder, kind, folder) for kind in ("zip", "gztar")]
    calls = []
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda _: pytest.fail("rewound"))
    opened = zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda path: calls.append(path) or opened(path))
    for path in paths:
        assert len([file.read() for file in find_files(path)]) == 3
    assert len(calls) == 1
