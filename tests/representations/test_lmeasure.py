import csv
import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from trees import from_rows, y_neuron

from neuromorph_snn.morphology import Neuron, make_arbor, read_neuron
from neuromorph_snn.representations.morphometrics import feature_names, measure
from neuromorph_snn.representations.morphometrics.lmeasure import SUMMARIES

TINY = Path(__file__).parents[1] / "data" / "lmeasure"
DIFFERENT = {"Width", "Height", "Depth", "Bif_torque_local", "Bif_torque_remote"}
SOMA = (1, 1, 0, 0, 0, 4, -1)


def lmeasure(neuron):
    values = measure(make_arbor(neuron), "lmeasure")
    return dict(zip(feature_names("lmeasure"), values, strict=True))


def program_values(table):
    """The program's summary for each file and function; NaN where it had no values."""
    column = {"total": "total_sum", "mean": "average", "max": "max"}
    with table.open() as stream:
        return {
            (row["file"], row["function"]): float(row[column[SUMMARIES[row["function"]]]])
            if int(row["n_considered"]) or row["function"] == "N_bifs"
            else math.nan
            for row in csv.DictReader(stream)
        }


@pytest.mark.parametrize("path", sorted(TINY.glob("tiny_[1-4]*.swc")), ids=lambda path: path.stem)
def test_small_binary_trees_give_the_programs_values(path):
    expected = program_values(TINY / "tiny_expected.csv")
    values = lmeasure(read_neuron(path))
    assert len(values) == 43
    for name in values.keys() - DIFFERENT:
        assert values[name] == approx(expected[path.name, name], rel=5e-3, nan_ok=True), name


def test_real_cells_give_the_programs_values(shared):
    folder = shared / "data" / "lmeasure_oracle"
    expected = program_values(folder / "expected_no_soma.csv")
    with_soma = program_values(folder / "expected.csv")
    expected |= {key: value for key, value in with_soma.items() if key[1] == "Soma_Surface"}
    errors = {name: [] for name in SUMMARIES}
    for path in sorted(set((folder / "swc").iterdir()) - set(folder.glob("swc/tiny_*"))):
        for name, value in lmeasure(read_neuron(path)).items():
            if not math.isnan(wanted := expected[path.name, name]):
                error = abs(value - wanted) / max(abs(wanted), 1e-9)
                errors[name].append(1.0 if math.isnan(error) else error)
    assert {name for name in errors if np.median(errors[name]) >= 0.01} == DIFFERENT


def test_extents_hold_the_middle_95_percent_of_the_cable():
    values = lmeasure(from_rows(SOMA, (2, 3, 20, -40, 80, 1, 1)))
    assert [values[name] for name in ("Width", "Height", "Depth")] == approx([19, 38, 76])


def test_extents_weigh_cable_and_not_points():
    # Of 200 um, 5 are cut from each end. Along x, half of the cable lies at one end.
    values = lmeasure(from_rows(SOMA, (2, 3, 100, 0, 0, 1, 1), (3, 3, 100, 100, 0, 1, 2)))
    assert [values[name] for name in ("Width", "Height", "Depth")] == approx([95, 95, 0], abs=0.2)


def test_torque_is_the_angle_between_the_planes_of_successive_forks():
    # The first fork lies in the plane z = 0. The second starts in a plane at 45 degrees to
    # that, and its branches end in one at 90 degrees.
    values = lmeasure(
        from_rows(
            SOMA,
            (2, 3, 10, 0, 0, 1, 1),
            (3, 3, 10, 10, 0, 1, 2),
            (4, 3, 20, 0, 0, 1, 2),
            (5, 3, 25, 5, 5, 1, 4),
            (6, 3, 25, -5, -5, 1, 4),
            (7, 3, 40, 0, 10, 1, 5),
            (8, 3, 40, 0, -10, 1, 6),
        )
    )
    assert values["Bif_torque_local"] == approx(45)
    assert values["Bif_torque_remote"] == approx(90)


def test_a_three_way_fork_is_two_forks_and_a_repeated_point_is_none():
    values = lmeasure(read_neuron(TINY / "tiny_5_trifurcation.swc"))
    counts = [values[name] for name in ("N_bifs", "N_branch", "N_tips", "Fragmentation")]
    assert counts == [2, 5, 3, 6]
    assert values["Partition_asymmetry"] == 0.5


def test_without_a_soma_every_end_is_a_tip():
    values = lmeasure(read_neuron(TINY / "tiny_6_no_soma.swc"))
    assert [values[name] for name in ("N_bifs", "N_branch", "N_tips")] == [2, 5, 4]
    assert values["Length"] == approx(68.4679)
    assert np.isnan([values["Soma_Surface"], values["N_stems"]]).all()


def test_without_forks_their_measures_are_missing():
    values = lmeasure(read_neuron(TINY / "tiny_4_unbranched_spiral.swc"))
    assert values["N_bifs"] == 0
    assert np.isnan([values[name] for name in values if name.startswith(("Bif_", "Pk"))]).all()


def test_without_radii_their_measures_are_missing():
    neuron = y_neuron()
    values = lmeasure(Neuron(neuron.xyz, 0 * neuron.radius, neuron.type, neuron.parent))
    assert values["Length"] == approx(28)
    for name in ("Soma_Surface", "Diameter", "Surface", "Volume", "Taper_1", "Pk", "Rall_Power"):
        assert math.isnan(values[name]), name
