import csv
import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import SWC_CASES, assert_same, neurons, renumbered_swc, y_neuron

from neuromorph_snn import InputError, read_neuron
from neuromorph_snn.morphology import NeuronFile, limits

CASES = list(csv.DictReader((SWC_CASES / "cases.csv").read_text().splitlines()))
CAUSES = {
    "cycle.swc": "cycle",
    "missing_parent.swc": "parent 20 of id 21 is not in the file",
    "duplicate_id.swc": "id 22 is already used on line 24",
    "six_columns.swc": "6 fields where 7 are needed",
    "truncated.swc": "4 fields .* cut short",
    "coordinate_nan.swc": "y is 'nan', which is not a finite number",
    "spreadsheet_error.swc": "y is '#VALUE!'",
    "header_joined_to_row.swc": "parent 1 of id 2 is not in the file",
    "html_page.swc": "a web page",
    "neurolucida_text.swc": "Neurolucida",
    "empty.swc": "is empty",
    "comments_only.swc": "comments but no nodes",
    "._clean.swc": "macOS sidecar",
}
Y = "1 1 0 0 0 4 -1\n2 3 0 10 0 1 1\n3 3 -3 14 0 0.5 2\n4 3 5 22 0 0.5 2\n"


def parse(text, encoding="utf-8"):
    return NeuronFile("cell.swc", text.encode(encoding)).read()


def each_row(change):
    return "".join(f"{change(line.split())}\n" for line in Y.splitlines())


def cases(*expected):
    chosen = [case for case in CASES if case["expect"] in expected]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["file"])


@cases("same", "reads")
def test_valid_case_has_its_stated_figures(case):
    neuron = read_neuron(SWC_CASES / case["file"])
    assert (neuron.n_nodes, neuron.n_roots) == (int(case["n_nodes"]), int(case["n_roots"]))
    assert neuron.cable_length == pytest.approx(float(case["cable_length"]), abs=6e-4)
    if case["expect"] == "same":
        assert_same(neuron, read_neuron(SWC_CASES / "clean.swc"), atol=1e-12)


@cases("refuses")
def test_broken_case_is_refused_with_file_line_and_cause(case):
    line = re.match(r"line \d+", case["note"])
    place = re.escape(case["file"]) + (f", {line[0]}" if line else "")
    with pytest.raises(InputError, match=f"^{place}: .*{CAUSES[case['file']]}"):
        read_neuron(SWC_CASES / case["file"])


@pytest.mark.parametrize(
    "text",
    [
        each_row(", ".join),
        each_row(" ; ".join).replace(".", ","),
        each_row("\t".join).replace(".", ","),
        each_row("\t\t".join),
        each_row("|".join),
        each_row(lambda fields: ",".join(f'"{field}"' for field in fields)).replace(".", ","),
        ",,,,,,\n# comment,,,,,,\n" + each_row(",".join) + ",,,,,,\n",
        "Cell 12, traced in 2019\n\n" + Y,
        "2019 tracing\n\n" + Y,
        "x y z radius id parent type\n" + each_row(lambda f: " ".join([*f[2:6], f[0], f[6], f[1]])),
        ",id,type,x,y,z,r,parent\n" + each_row(lambda fields: ",".join(["0", *fields])),
        '"n" "type" "x" "y" "z" "r" "parent"\n' + each_row(lambda f: " ".join(['"9"', *f])),
        Y.replace("-", "\u2212").replace(" ", "\u00a0"),
        Y.replace("0.5", "+.5").replace("22", "2.2E+1"),
        Y + "3 3 -3 14 0 0.5 2\n",
        Y + "\x1a",
    ],
)
def test_other_ways_of_saving_give_the_same_neuron(text):
    assert_same(parse(text), y_neuron())


def test_utf16_is_read():
    assert_same(parse(Y, "utf-16"), y_neuron())


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_an_empty_radius_does_not_shift_the_columns(separator):
    text = each_row(lambda f: separator.join([*f[:5], "" if f[0] == "4" else f[5], f[6], "7"]))
    np.testing.assert_array_equal(parse(text).radius, [4, 1, np.nan, 0.5])


def test_ids_that_a_float_cannot_tell_apart():
    base = 8646911354321098760
    text = each_row(
        lambda f: " ".join(
            [str(base - int(f[0])), *f[1:6], f[6] if f[6] == "-1" else str(base - int(f[6]))]
        )
    )
    assert_same(parse(text), y_neuron())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (Y.replace("22", "1,022"), "line 4: y is '1,022', but earlier numbers"),
        (Y.replace("22", "1,022.5"), "line 4: y is '1,022.5'"),
        (Y.replace("22", "1e999"), "line 4: y is .* too large"),
        (Y.replace("22", "1e30"), "line 4: y is 1e.30, which is too large"),
        (Y.replace("22", "22um"), "line 4: y is '22um'"),
        (Y.replace("4 3", "4.5 3"), "line 4: id is '4.5', which is not a whole number"),
        (Y.replace("4 3", "99999999999999999999 3"), "line 4: id is"),
        (Y.replace("0.5", "thin"), "line 3: radius is 'thin'"),
        (Y.replace("-1", "4").replace("\n", "\r\n"), "line 1: .* cycle"),
        ("x1 1 0 0 0 4 -1\n", "line 1: id is 'x1'"),
        (each_row(",".join).replace("22", ""), "line 4: y is empty"),
        ("Dear colleague,\nhere is the cell.\n", "line 1: 'Dear colleague,' is not an SWC row"),
        (Y[:-10] + "\0" * 10, "a damaged one"),
        ("a\0\0\x01binary\0\0", "a binary file"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@given(neurons(), st.integers(0, 99))
def test_ids_and_row_order_do_not_matter(neuron, seed):
    assert_same(parse(renumbered_swc(neuron, seed)), neuron)


@given(st.floats(-1e12, 1e12), st.sampled_from(["{!r}", "{:.3f}", "{:.18e}", "{:.25f}", "{:g}"]))
def test_numbers_are_read_as_python_reads_them(value, form):
    text = form.format(value)
    found = parse(f"1 1 0.0 {text} 0 1 -1").xyz[0, 1]
    assert found == pytest.approx(float(text), rel=1e-15, abs=1e-280)


@given(st.lists(st.tuples(st.integers(0, len(Y)), st.text('019 .,;"#-e\n\r\t\0x', max_size=3))))
def test_damage_gives_a_tree_or_an_input_error(edits):
    text = Y
    for at, new in edits:
        text = text[:at] + new + text[at + 1 :]
    try:
        neuron = parse(text)
    except InputError as error:
        assert str(error).startswith("cell.swc")
    else:
        assert (neuron.parent < np.arange(neuron.n_nodes)).all()


@given(neurons())
def test_written_swc_reads_back(tmp_path_factory, neuron):
    path = tmp_path_factory.getbasetemp() / "written.swc"
    neuron.write_swc(path)
    assert_same(read_neuron(path), neuron)


def test_limits_on_nodes_and_bytes(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_NODES", 4)
    assert parse(Y + "\n# end\n").n_nodes == 4
    monkeypatch.setattr(limits, "MAX_NODES", 3)
    with pytest.raises(InputError, match="line 4: more than the limit of 3 nodes"):
        parse(Y)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    for name, pack in (("a.swc", bytes), ("a.swc.gz", gzip.compress)):
        (tmp_path / name).write_bytes(pack(b" " * 1001))
        with pytest.raises(InputError, match="larger than the limit of 1,000 bytes"):
            read_neuron(tmp_path / name)


def test_scale_gives_micrometres():
    clean = read_neuron(SWC_CASES / "clean.swc")
    assert "nanometres" in read_neuron(SWC_CASES / "nanometres.swc").remarks[0]
    scaled = read_neuron(SWC_CASES / "nanometres.swc", scale=0.001)
    assert_same(scaled, clean, atol=1e-9)
    assert scaled.remarks == ()
    assert_same(read_neuron(SWC_CASES / "voxels.swc", scale=(0.25, 0.25, 2)), clean, atol=2e-3)


@pytest.mark.parametrize("scale", [0, -1, np.nan, (1, 2), "big", None, "1,000"])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(InputError, match="scale"):
        read_neuron(SWC_CASES / "clean.swc", scale=scale)
