import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import random_neuron

from neuromorph_snn import InputError, load_collection
from neuromorph_snn.datasets.tables import read_table
from neuromorph_snn.output import write_csv

LABELS = ["2/3", "2/3", "NA", "NA", "05", "05"]
TABLE = "file,label\n" + "".join(f"c{n}.swc,{label}\n" for n, label in enumerate(LABELS))


@pytest.fixture
def cells(tmp_path):
    for number in range(6):
        random_neuron(number, 10).write_swc(tmp_path / "cells" / "swc" / f"c{number}.swc")
    return tmp_path / "cells"


def load(cells, text, encoding="utf-8", **options):
    (cells / "labels.csv").write_bytes(text.encode(encoding))
    return load_collection(cells, **options)


def with_column(name, *values):
    lines = zip(TABLE.splitlines(), [name, *values], strict=True)
    return "".join(f"{line},{value}\n" for line, value in lines)


def save_sheets(path, *sheets, merge=None):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    workbook.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace(",", "   "),
        "\ufeffsep=;\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n"),
        "Cells, by layer; 2019\n,\n" + TABLE.replace("\n", "\n,\n\n"),
        TABLE.replace("file,label", " FILE ,Label"),
        TABLE.replace("file,label", "File name,Cell type"),
        TABLE.replace(".swc", ""),
        TABLE.replace(".swc", ".SWC").replace("\nc", "\nC"),
        TABLE.replace("\nc", "\n.\\swc\\c"),
        TABLE.replace("\nc", "\nD:\\old place\\c"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("c3", "file,label\nc3") + "Total: 6\n",
    ],
)
def test_tables_as_people_save_them(cells, text):
    collection = load(cells, text)
    assert collection.labels.tolist() == LABELS
    assert collection.names == [f"swc/c{number}.swc" for number in range(6)]
    assert collection.groups is collection.folds is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(cells, encoding):
    label = "K\u00f6rnerzelle 5\u00b5m"
    assert load(cells, TABLE.replace("NA", label), encoding).labels[2] == label


def test_excel_with_a_title_numbers_and_merged_cells(cells, tmp_path):
    labels = ["2/3", "2/3", 5, 5.0, "05", None]
    rows = [["My cells"], [], ["File", "LABEL"], *([f"c{n}", x] for n, x in enumerate(labels))]
    path = save_sheets(tmp_path / "t.xlsx", [["Read me"]], rows, merge="B8:B9")
    assert load_collection(cells, path).labels.tolist() == ["2/3", "2/3", "5", "5", "05", "05"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([[["file", "label"], ["c0", datetime.date(2020, 2, 3)]]], "row 2: the label is the date"),
        ([[["file", "label"], ["c0", "a"]]] * 2, "each hold labels"),
        ([[{"A": "file", "XFD": "x"}, *[[]] * 9000, ["c0"]]], "past the limit"),
    ],
)
def test_ambiguous_workbooks(cells, tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        load_collection(cells, save_sheets(tmp_path / "t.xlsx", *sheets))


def test_a_data_frame_and_other_columns(cells):
    table = pd.DataFrame({"file": [f"c{n}" for n in range(6)], "Layer": LABELS, "mouse": 7})
    collection = load_collection(cells, table, label_column="layer", group_column="Mouse")
    assert (collection.labels.tolist(), set(collection.groups)) == (LABELS, {"7"})


def test_spellings_are_merged_and_reported(cells):
    collection = load(cells, "file,label\nc0,L5 PC\nc1,l5pc\nc2,L5 PC\nc3,b\nc4,b\n")
    assert collection.labels.tolist() == ["L5 PC"] * 3 + ["b"] * 2
    assert "'L5 PC' and 'l5pc' were taken as one class" in " ".join(collection.notes)
    assert "1 file (swc/c5.swc)" in " ".join(collection.notes)


def test_an_empty_group_is_a_group_of_one(cells):
    groups = load(cells, with_column("group", "m1", "M1", "", "", "m2", "m2")).groups
    assert pd.factorize(groups)[0].tolist() == [0, 0, 1, 2, 3, 3]


def test_folds(cells):
    folds = load(cells, with_column("fold", 1, 10, "2.0", 1, 2, 10)).folds
    assert folds.tolist() == [1, 10, 2, 1, 2, 10]
    assert load(cells, with_column("fold", *"ABabAB")).folds.tolist() == [0, 1] * 3


def test_the_scale_column_overrides_the_option(cells):
    table = with_column("scale", "", 3, '"0,5"', "2 2 2", '"3,3,3"', "NA")
    cable = [neuron.cable_length for neuron in load(cells, table, scale=2).neurons]
    factors = [2, 3, 0.5, 2, 3, 2]
    assert cable == pytest.approx(
        [random_neuron(n, 10).cable_length * factors[n] for n in range(6)]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the table is empty"),
        ("file,label\n", "no row has both"),
        (
            "file;layer\nc0;a\n",
            "no column is named 'label'; the header seems to be 'file', 'layer'",
        ),
        (TABLE.replace("file,label\n", ""), "needs a header row"),
        (with_column("Label", *LABELS), "2 columns are named 'label'"),
        (TABLE + "c0,other\n", "labelled twice.*line 2.*line 8.*Keep one"),
        (TABLE + "c9,NA\n", "line 8: no file is named c9"),
        (TABLE.replace("c5.swc,05", "c5.swc,06"), "only usable cell of class '06'.*merge"),
        (TABLE.replace("NA", "basket, large"), "line 4: 3 values under 2 headings"),
        (TABLE.replace("NA", '"NA', 1), "line 4: .* quote"),
        (TABLE.replace("NA", "#N/A"), "line 4: label is #N/A"),
        (with_column("fold", 0, 1, "", 0, 1, 0), "line 4: no fold"),
        (with_column("scale", 1, 1, "big", 1, 1, 1), "line 4: 'big' is no scale"),
    ],
)
def test_faults_say_what_to_do(cells, text, message):
    with pytest.raises(InputError, match=message):
        load(cells, text)


def test_a_repeated_row_is_used_once(cells):
    collection = load(cells, TABLE + "swc/c0,2/3\n")
    assert len(collection) == 6
    assert "Labelled twice" in collection.notes[0]


def test_two_files_with_one_name(cells):
    random_neuron(9, 20).write_swc(cells / "more" / "c0.swc")
    with pytest.raises(InputError, match=r"could be more/c0.swc, swc/c0.swc. Write the path"):
        load(cells, TABLE)
    assert load(cells, TABLE.replace("c0", "more/c0")).neurons[0].n_nodes == 20


def test_a_missing_file_does_not_take_its_namesake(cells):
    collection = load(cells, TABLE.replace("c0", "swc/c0") + "lost/c0.swc,NA\n", skip_bad=True)
    assert (collection.labels.tolist(), list(collection.excluded)) == (LABELS, ["lost/c0.swc"])


@given(
    st.lists(
        st.text('ab=+-@;,"| 0\u00e9\u795e', min_size=1).map(str.strip).filter(bool), min_size=1
    )
)
def test_written_labels_read_back(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(path, ["file", "label"], [("=a.swc", label) for label in labels])
    rows, _ = read_table(path.read_bytes(), path.name)
    assert [(row.file, row.label) for row in rows] == [("=a.swc", label) for label in labels]
