import pickle
import zipfile

import numpy as np
import pytest
from trees import SWC_CASES, assert_same, y_neuron

from neuromorph_snn import InputError, read_neuron
from neuromorph_snn.morphology import as_neuron, find_files, make_arbor

CLEAN = SWC_CASES / "clean.swc"
NML = """<things><thing id="1"><nodes>
<node id="1" radius="1" x="0" y="0" z="0"/><node id="2" radius="1" x="0" y="10" z="0"/>
<node id="3" radius="1" x="-3" y="14" z="0"/><node id="4" radius="1" x="5" y="22" z="0"/>
</nodes><edges><edge source="1" target="2"/><edge source="2" target="3"/>
<edge source="2" target="4"/></edges></thing></things>"""


@pytest.mark.parametrize("reader", ["navis", "neurom"])
@pytest.mark.parametrize("name", ["clean", "three_point_soma", "trifurcation", "radius_zero"])
def test_each_library_reads_what_we_read(reader, name):
    path = SWC_CASES / f"{name}.swc"
    assert_same(read_neuron(path, reader=reader), read_neuron(path), atol=1e-4)


@pytest.mark.parametrize("reader", ["navis", "neurom"])
@pytest.mark.parametrize(
    "name", ["missing_parent", "coordinate_nan", "empty", "html_page", "cycle"]
)
def test_a_librarys_reading_is_validated(reader, name):
    with pytest.raises(InputError, match=name):
        read_neuron(SWC_CASES / f"{name}.swc", reader=reader)


@pytest.mark.parametrize("convert", ["to_navis", "to_neurom"])
@pytest.mark.parametrize(
    "name", ["clean", "three_point_soma", "contour_soma", "stacked_soma", "type_change_in_branch"]
)
def test_objects_go_out_and_come_back(convert, name):
    neuron = read_neuron(SWC_CASES / f"{name}.swc")
    back = as_neuron(getattr(neuron, convert)())
    assert back.name == neuron.name
    # NeuroM does not record which node of the soma a neurite leaves.
    beyond_stems = [
        arbor.length[arbor.type[arbor.parent] != 1].sum()
        for arbor in map(make_arbor, (back, neuron))
    ]
    assert beyond_stems[0] == pytest.approx(beyond_stems[1], abs=1e-3)
    assert sorted(back.type) == sorted(neuron.type)


def test_a_library_that_reads_something_else_is_reported():
    notes = read_neuron(SWC_CASES / "stacked_soma.swc", reader="neurom").notes
    assert notes == ("neurom read 514.6 um of cable, where the file has 515.4 um",)


def test_the_librarys_own_objects_are_taken():
    import navis
    import neurom

    assert_same(as_neuron(navis.read_swc(CLEAN)), read_neuron(CLEAN), atol=1e-4)
    assert_same(as_neuron(neurom.load_morphology(CLEAN)), read_neuron(CLEAN), atol=1e-4)


def test_navis_units_are_used_unless_a_scale_is_given():
    skeleton = y_neuron().to_navis()
    skeleton.units = "8 nm"
    assert as_neuron(skeleton).cable_length == pytest.approx(28 * 0.008)
    assert "0.008 um" in as_neuron(skeleton).notes[0]
    assert as_neuron(skeleton, scale=2).cable_length == 56


@pytest.mark.parametrize("suffix", ["asc", "h5"])
def test_neurom_reads_asc_and_h5(tmp_path, suffix):
    import morphio

    neuron = read_neuron(SWC_CASES / "contour_soma.swc")
    morphio.mut.Morphology(neuron.to_neurom().to_morphio()).write(str(tmp_path / f"a.{suffix}"))
    (tmp_path / f"a.{suffix}").rename(tmp_path / f"A.{suffix.upper()}")
    cable = make_arbor(read_neuron(tmp_path / f"A.{suffix.upper()}")).length.sum()
    assert cable == pytest.approx(make_arbor(neuron).length.sum(), abs=0.01)


def test_h5_never_goes_to_navis(tmp_path, monkeypatch):
    import navis

    navis.write_h5(y_neuron().to_navis(), str(tmp_path / "a.h5"))
    monkeypatch.setattr(pickle, "loads", lambda *_: pytest.fail("unpickled"))
    with pytest.raises(InputError, match=r"a\.h5: neurom cannot read it"):
        read_neuron(tmp_path / "a.h5", reader="navis")


def test_navis_reads_nml_nmx_and_precomputed(tmp_path):
    import navis

    (tmp_path / "a.nml").write_text(NML)
    with zipfile.ZipFile(tmp_path / "b.nmx", "w") as archive:
        archive.writestr("b/skeleton.nml", NML)
    navis.write_precomputed(y_neuron().to_navis(), str(tmp_path / "123"), radius=True)
    found = {file.name: file.read() for file in find_files(tmp_path)}
    assert {name: cell.cable_length for name, cell in found.items()} == dict.fromkeys(
        ["123", "a.nml", "b.nmx"], 28
    )
    assert not np.isnan(found["123"].radius).any()


@pytest.mark.parametrize("name", ["a.asc", "a.h5", "a.nml", "a.nmx", "123"])
def test_damaged_files_of_other_formats(tmp_path, name):
    (tmp_path / name).write_text("( not a neuron")
    with pytest.raises(InputError, match=f"^{name}"):
        read_neuron(tmp_path / name)


def test_other_objects_are_refused():
    with pytest.raises(InputError, match="not int"):
        as_neuron(3)
    with pytest.raises(InputError, match="reader must be"):
        read_neuron(CLEAN, reader="other")
