"""Which cells a manifest or a query selects."""

import tomllib

import neuromorpho_fixtures
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuromorpho_fixtures import TYPES, cortex, table
from neuromorpho_server import make_cell, recorded_cells, worm_cell

from neuromorph_snn import InputError, load_collection
from neuromorph_snn.datasets.neuromorpho import shipped_manifests
from neuromorph_snn.datasets.neuromorpho.manifest import manifest_from_query, read_manifest

serve = neuromorpho_fixtures.serve
ONE_CLASS = '[[classes]]\nlabel = "a"\ncell_type = "basket"\n'


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"case_sensitive": False},
        {"partial_values_match": True},
        {"commas_split_values": True},
        {"oversized_page_is_refused": True},
        {"largest_page": 2},
        {"largest_page": 2, "extra_pages_announced": 1},
        {"largest_page": 2, "extra_pages_announced": 1, "past_the_end_is_404": False},
        {"no_match_has_status_200": True},
        {"needs_user_agent": False},
        {"announces_length": False},
    ],
    ids=str,
)
def test_every_variant_of_the_service_gives_the_same_matches(serve, tmp_path, switches):
    decoys = [
        make_cell(50, ["pyramidal-like"]),
        make_cell(51, ["basket"], domain="Dendrites, Soma, Axon"),
        make_cell(52, ["mitral"], species="rat"),
    ]
    manifest = tmp_path / "mine.toml"
    manifest.write_text(
        '\ufeff[Query]\nSpecies = "MOUSE"\nRegion = " Layer  5"\n'
        'domain = "Dendrites, Soma, No Axon"\n'
        + "".join(f'[[classes]]\nlabel = "{t}"\ncell-type = "{t}"\n' for t in [*TYPES, "Mitral"]),
        encoding="utf-8",
    )
    result = serve(cortex() + decoys, **switches).fetch(manifest, dry_run=True)
    assert result.matches == {"pyramidal": 6, "basket": 6, "Mitral": 0}


def test_a_service_without_value_lists_is_still_searched(serve, caplog):
    result = serve(lists_field_values=False).fetch(cell_type=TYPES, dry_run=True)
    assert result.counts == {"basket": 6, "pyramidal": 6}
    assert "spelling is not checked" in caplog.text


def test_a_dry_run_prints_counts_and_touches_nothing(serve, run, tmp_path):
    server = serve()
    words = ["--cell-type", "basket", "--cell-type", "pyramidal", "--per-class", 4, "--dry-run"]
    result = run("fetch", *words, "-o", tmp_path / "out", "--base-url", server.url + "/api/")
    assert "basket: 4 of 6 matches" in result.output
    assert "8 cells would be fetched" in result.output
    assert not server.asked("dableFiles")
    assert not (tmp_path / "out").exists()


def test_misspelt_values_get_the_nearest_real_ones(serve):
    server = serve()
    with pytest.raises(InputError, match=r"(?s)'mose'\. Nearest: 'mouse'.*Nearest: 'pyramidal'"):
        server.fetch(species="mose", cell_type="piramidal", dry_run=True)
    with pytest.raises(InputError, match="not joined by commas"):
        server.fetch(cell_type="basket, pyramidal", dry_run=True)


def test_a_class_without_matches_stops_the_fetch(serve, tmp_path):
    server = serve([*cortex(), make_cell(50, ["mitral"], species="rat")])
    with pytest.raises(InputError, match="No cell matches the class 'mitral'"):
        server.fetch(output=tmp_path, species="mouse", cell_type=["basket", "mitral"])
    assert not server.asked("dableFiles")


def test_a_sample_is_seeded_and_drawn_from_every_page(serve, tmp_path):
    server = serve(cortex(1200))
    samples = []
    for name, seed in ("a", 0), ("b", 0), ("c", 1):
        server.fetch(
            output=tmp_path / name, species="mouse", label_by="species", per_class=24, seed=seed
        )
        samples.append(set(table(tmp_path / name).index))
    assert samples[0] == samples[1] != samples[2]
    in_text_order = sorted(range(1, 1201), key=str)
    assert {in_text_order.index(number) // 500 for number in samples[0]} == {0, 1, 2}


@pytest.mark.parametrize(
    ("query", "counts"),
    [
        ({"species": "mouse"}, {"interneuron": 6, "principal cell": 6}),
        ({"archive": ["Lab A", "Lab B"], "cell_type": "basket"}, {"Lab A": 2, "Lab B": 2}),
        ({"cell_type": TYPES, "label_by": "Region"}, {"neocortex": 12}),
    ],
)
def test_what_a_query_is_labelled_by(serve, query, counts):
    alone = make_cell(50, ["pyramidal"], species="rat", brain_region=["retina"])
    assert serve([*cortex(), alone]).fetch(**query, dry_run=True).counts == counts


def test_a_cell_of_two_classes_follows_the_rule(serve, tmp_path, caplog):
    types = [
        ["interneuron", "somatic", "Motoneuron"],
        ["interneuron", "Motoneuron"],
        ["interneuron"],
    ]
    cells = [
        (worm_cell(n, "x")[0] | {"cell_type": t}, make_cell(n, t)[1]) for n, t in enumerate(types)
    ]
    server = serve(cells)
    server.fetch("CElegans", tmp_path)
    assert list(table(tmp_path).label) == ["somatic", "motor", "interneuron"]
    assert "'motor' has only 1 of 64" in caplog.text
    result = server.fetch(cell_type=["interneuron", "motoneuron"], dry_run=True)
    assert result.counts == {"interneuron": 1, "motoneuron": 0}
    assert "2 cells fit several classes" in caplog.text


def test_groups_are_archives_where_a_class_spans_enough(serve, tmp_path):
    server = serve(cortex() + [make_cell(n, ["mitral"]) for n in (50, 51)])
    server.fetch(output=tmp_path / "all", cell_type=[*TYPES, "mitral"])
    groups = table(tmp_path / "all").group
    assert list(groups[[1, 2, 3, 4]]) == ["Lab B", "Lab C", "Lab A", "Lab B"]
    assert groups[50] != groups[51]
    server.fetch(output=tmp_path / "one", cell_type=TYPES, archive="Lab A")
    assert load_collection(tmp_path / "one").groups is None


def test_real_records_are_fetched_and_cited(serve, shared, tmp_path, caplog):
    folder = shared / "data" / "neuromorpho_api"
    server = serve(recorded_cells(folder))
    archives = ["allen cell types", "Ascoli", "Goldman-Rakic", "Kuddannaya", "OpenWorm", "Wong_H"]
    server.fetch(output=tmp_path, archive=archives)
    rows = table(tmp_path)
    assert rows.neuron_name[81115] == "BN_1_v'pda_Mem_MT"
    assert server.asked("/dableFiles/allen%20cell%20types/CNG%20version/H17-03")
    assert (tmp_path / "swc/NMO_10000.swc").read_bytes() == (folder / "AS2.CNG.swc").read_bytes()
    assert len(load_collection(tmp_path, skip_bad=True)) == len(rows) - 2
    assert "--skip-bad: Goldman-Rakic, Wong_H" in caplog.text
    cited = (tmp_path / "CITATIONS.txt").read_text()
    for text in (
        "SCR_002145",
        "fba.2024-00048",
        "PMID:12629166",
        "doi:10.1016/j.neuron.2017.07.016 ",
    ):
        assert text in cited
    assert "PMID:-4" not in cited


@pytest.mark.parametrize(
    ("name", "classes", "cells"),
    [("celegans", 3, 192), ("zebrafish", 4, 212), ("neumorph", 7, 1931)],
)
def test_shipped_manifests_select_the_papers_counts(serve, name, classes, cells):
    document = tomllib.loads(shipped_manifests()[name].read_text())
    assert {"verified", "inferred", "overlap"} <= set(document)
    types = [kind["cell_type"] for kind in document["classes"] for _ in range(kind["count"] + 1)]
    records = [make_cell(n, [t], b"", **document.get("query", {})) for n, t in enumerate(types)]
    counts = serve(records).fetch(name, dry_run=True).counts
    assert (len(counts), sum(counts.values())) == (classes, cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("classes: [a]", "not a TOML manifest"),
        ("", "give each class"),
        ("version = 2\n" + ONE_CLASS, "upgrade"),
        ('overlap = "last"\n' + ONE_CLASS, "overlap must be"),
        ('species = "rat"\n' + ONE_CLASS, "unknown key 'species'"),
        (ONE_CLASS + 'speceis = "rat"', "Use species"),
        (ONE_CLASS + "count = 0", "at least 1"),
        (ONE_CLASS + "archive = []", "a list of texts"),
        (ONE_CLASS + ONE_CLASS.replace('"a"', '"A "'), "same label"),
        ('[[classes]]\nlabel = "a"', "needs a condition"),
    ],
)
def test_a_bad_manifest_says_why(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a manifest"),
        (["worm"], "celegans, neumorph, zebrafish"),
        (["celegans"], "Name the folder"),
        (["celegans", "--species", "rat"], "not both"),
    ],
)
def test_a_bad_command_says_why(serve, run, words, message):
    server = serve()
    result = run("fetch", *words, "--base-url", server.url)
    assert (result.exit_code, server.requests) == (1, [])
    assert message in result.output


@given(st.lists(st.text("abc ", min_size=1).filter(str.strip), min_size=1), st.randoms())
def test_order_and_case_do_not_change_what_a_query_asks(values, rng):
    retyped = [f" {value.upper()}" for value in rng.sample(values, len(values))]
    first, second = (manifest_from_query({"cell_type": given}) for given in (values, retyped))
    assert first.identity() == second.identity()
