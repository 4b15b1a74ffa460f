import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuromorph_snn.output import protect_text, unprotect_text, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "out.csv", ["=a", "b"], [["@x", "-1"], ["-1+2", -0.5], [None, True]])
    assert (tmp_path / "out.csv").read_text() == "'=a,b\n'@x,-1\n'-1+2,-0.5\n,true\n"


@given(st.text("=+-@1a. "))
def test_protection_can_be_undone(text):
    assert unprotect_text(protect_text(text)) == text


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def rows():
        yield [1]
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_csv(tmp_path / "out.csv", ["a"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
