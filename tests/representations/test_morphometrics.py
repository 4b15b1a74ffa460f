import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from trees import (
    chain,
    from_rows,
    neurons,
    random_neuron,
    rotation,
    shifted,
    shuffled,
    subdivided,
    transformed,
    y_neuron,
)

from neuromorph_snn import InputError
from neuromorph_snn.morphology import Neuron, make_arbor
from neuromorph_snn.representations.morphometrics import (
    columns_for,
    describe_feature,
    feature_names,
    measure,
    mirror,
    to_log_scale,
)
from neuromorph_snn.representations.morphometrics.distributions import profile, quantiles

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NAMES = np.array(feature_names())
SOMA = (1, 1, 0, 0, 0, 4, -1)


def vector(neuron):
    return measure(make_arbor(neuron))


def named(neuron):
    return dict(zip(NAMES, vector(neuron), strict=True))


def differing(first, second, columns=slice(None), tolerance=0.0):
    close = np.isclose(first, second, tolerance, tolerance, equal_nan=True)
    return NAMES[columns][~close[columns]].tolist()


def pyramid():
    """An axon of 200 um down y; an apical trunk of 300 um up y with an oblique and a tuft."""
    return from_rows(
        SOMA,
        (2, 2, 0, -200, 0, 0.25, 1),
        (3, 4, 0, 100, 0, 2, 1),
        (4, 4, 75, 100, 0, 1, 3),
        (5, 4, 0, 300, 0, 2, 3),
        (6, 4, 0, 400, 0, 1, 5),
        (7, 4, 0, 300, 50, 1, 5),
    )


def test_parts_are_measured_apart():
    values = named(pyramid())
    expected = {
        "cell_length": 725,
        "axon_length": 200,
        "apical_length": 525,
        "apical_stems": 1,
        "apical_tips": 3,
        "apical_max_order": 2,
        "apical_strahler": 2,
        "apical_stem_length": 100,
        "apical_terminal_length": 75,
        "apical_angle": 90,
        "apical_asymmetry": 0.5,
        "apical_reach_100": 400,
        "apical_path_100": 400,
        "apical_radius": (300 * 2 + 225 * 1) / 525,
        "axon_surface": 2 * math.pi * 0.25 * 200,
        "axon_volume": math.pi * 0.25**2 * 200,
        "axon_reach_25": 50,
        "axon_y_position_10": -180,
        "axon_y_growth": -1,
        "axon_x_travel": 0,
        "axon_spread_1": 200 / math.sqrt(12),
        "axon_offset": 100,
        "axon_apical_length_ratio": 200 / 525,
        "cell_y_extent_100": 600,
    }
    assert {name: values[name] for name in expected} == approx(expected, rel=1e-5)
    assert values["cell_y_aside_100"] == approx(75, abs=5)
    assert values["main_axis_y"] == approx(1, abs=0.01)


def test_a_missing_part_has_no_cable_and_no_other_values():
    values = named(pyramid())
    basal = {name: value for name, value in values.items() if "basal" in name}
    defined = {name: value for name, value in basal.items() if not math.isnan(value)}
    assert defined == {"basal_length": 0, "basal_stems": 0, "basal_tips": 0}


def test_sholl_profile_counts_crossings():
    stems = [(2, 3, 80, 0, 0, 1, 1), (3, 3, 0, 80, 0, 1, 1), (4, 3, 0, 0, -45, 1, 1)]
    values = named(from_rows(SOMA, *stems))
    crossings = [values[f"basal_sholl_{level}"] for level in (25, 38, 75)]
    assert crossings == approx([3, 3, 2], rel=0.05)


def test_persistence_bars_run_from_a_fork_to_the_farthest_tip():
    values = named(pyramid())
    bars = [values[f"apical_bar_{rank}"] for rank in (2, 3, 4)]
    assert bars == approx([125 - 100, math.hypot(300, 50) - 300, 0])
    assert values["apical_bars_0_to_100"] == approx(1)


def test_hull_of_a_solid_a_flat_and_a_straight_cell():
    stems = [(2, 3, 6, 0, 0, 1, 1), (3, 3, 0, 6, 0, 1, 1), (4, 3, 0, 0, 6, 1, 1)]
    hulls = [named(from_rows(SOMA, *stems[:count])) for count in (3, 2, 1)]
    assert [hull["cell_hull_volume"] for hull in hulls] == approx([36, 0, 0])
    assert [hull["cell_hull_area"] for hull in hulls] == approx([54 + 18 * math.sqrt(3), 36, 0])


def test_a_flat_cell_has_no_profile_across_its_plane():
    values = named(transformed(y_neuron(), rotation(3)))
    assert math.isnan(values["cell_thin_density_50"])
    assert values["cell_thin_extent_100"] == approx(0, abs=1e-4)


def test_without_a_soma_the_offset_from_the_centre_is_undefined():
    assert math.isnan(named(random_neuron(soma=False))["cell_offset"])


def test_unmeasured_radii_are_left_out():
    neuron = pyramid()
    radius = np.where(neuron.radius == 2, 2, np.nan)
    values = named(Neuron(neuron.xyz, radius, neuron.type, neuron.parent))
    assert [values["apical_radius"], values["apical_trunk_radius"]] == approx([2, 2])
    assert np.isnan([values["axon_radius"], values["axon_surface"]]).all()


def test_registered_columns_come_last_and_follow_the_cell():
    relative = columns_for("oriented")
    assert relative.tolist() == list(range(len(relative)))
    values = named(shifted(pyramid(), (1, 1000, 3)))
    assert [values["centre_y"], values["axon_y_coordinate_50"]] == approx([1000, 900])


@given(neurons())
def test_no_value_depends_on_row_order_or_position(neuron):
    values = vector(neuron)
    assert not np.isinf(values).any()
    np.testing.assert_array_equal(values[:43], measure(make_arbor(neuron), "lmeasure"))
    assert not differing(values, vector(shifted(shuffled(neuron))), columns_for("oriented"))


@given(neurons(lattice=False), st.integers(0, 2))
def test_mirror_gives_the_vector_of_the_mirrored_cell(neuron, axis):
    matrix = np.diag(np.where(np.arange(3) == axis, -1, 1))
    mirrored = vector(transformed(neuron, matrix))
    assert not differing(mirror(vector(neuron), axis), mirrored, tolerance=1e-5)


@given(neurons(lattice=False), st.integers(0, 100), st.sampled_from([1, -1]))
def test_frame_any_ignores_rotation_and_mirroring(neuron, seed, hand):
    turned = vector(transformed(neuron, hand * rotation(seed)))
    assert not differing(vector(neuron), turned, columns_for("any"), 2e-3)


@given(neurons(lattice=False, soma=True, max_pieces=1))
def test_robust_columns_ignore_further_nodes(neuron):
    even = Neuron(neuron.xyz, np.ones(neuron.n_nodes), neuron.type, neuron.parent)
    before, after = vector(even), vector(subdivided(even))
    assert not differing(before, after, columns_for("registered", "robust"), 0.02)
    assert "Fragmentation" in differing(before, after)


def test_jitter_of_the_tracing_adds_little_cable():
    along = np.arange(1001.0)
    xyz = np.column_stack([along, 0.5 * (along % 2), 0 * along])
    values = named(Neuron(xyz, np.ones(1001), np.r_[1, np.full(1000, 3)], along.astype(int) - 1))
    assert values["Length"] == approx(1000 * math.hypot(1, 0.5))
    assert values["cell_length"] == approx(1000, rel=1e-3)


def test_long_chains_and_wide_stars_are_measured():
    assert named(chain(200_000))["cell_tips"] == 1
    xyz = np.r_[[[0, 0, 0], [0, 5, 0]], np.random.default_rng(0).normal(20, 3, (50_000, 3))]
    star = Neuron(xyz, np.ones(50_002), np.r_[1, np.full(50_001, 3)], np.r_[-1, 0, [1] * 50_000])
    assert named(star)["N_bifs"] == 49_999


def test_each_frame_has_43_lmeasure_columns():
    assert columns_for("oriented", "lmeasure").tolist() == list(range(43))
    replaced = set(NAMES[columns_for("any", "lmeasure")]) - set(NAMES[:43])
    assert replaced == {"Width_pca", "Height_pca", "Depth_pca", "Helix_abs"}
    assert len(columns_for("any", "lmeasure")) == 43


def test_every_column_has_its_own_name_and_description():
    assert len(set(NAMES)) == len(set(map(describe_feature, NAMES))) == len(NAMES)
    assert describe_feature("axon_length") == "cable length of the axon (µm)"


def test_log_scale_keeps_order_and_missing_values():
    table = np.array([vector(random_neuron(seed, soma=seed > 2)) for seed in range(8)])
    scaled = to_log_scale(table)
    np.testing.assert_array_equal(np.isfinite(scaled), np.isfinite(table))
    assert not (np.diff(scaled, axis=0) * np.diff(table, axis=0) < 0).any()
    columns = columns_for("any", "lmeasure")
    np.testing.assert_array_equal(to_log_scale(table[:, columns], columns), scaled[:, columns])
    length = NAMES.tolist().index("Length")
    assert scaled[:, length] == approx(np.log1p(table[:, length]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: feature_names("most"),
        lambda: columns_for("atlas"),
        lambda: describe_feature("colour"),
        lambda: mirror(np.zeros(len(NAMES)), 3),
    ],
)
def test_unknown_choices_are_refused(call):
    with pytest.raises(InputError):
        call()


@given(st.integers(0, 1000))
def test_profiles_keep_their_weight_and_quantiles_match_sorting(seed):
    rng = np.random.default_rng(seed)
    start, end, weight = rng.random((3, 2000))
    assert profile(start, end, weight, 0.2, 0.7, 5).sum() == approx(weight.sum())
    levels = np.array([0, 0.1, 0.5, 0.9, 1])
    exact = np.quantile(start, levels, weights=weight, method="inverted_cdf")
    assert quantiles(start, start, weight, levels) == approx(exact, abs=2 / 512)
