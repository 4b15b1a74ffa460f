"""Downloads that meet faults, and folders that are fetched into again."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import neuromorpho_fixtures
import numpy as np
import pytest
from neuromorpho_fixtures import TYPES, contents, cortex, table
from neuromorpho_server import make_cell, make_swc, worm_cell

from neuromorph_snn import InputError, load_collection
from neuromorph_snn.datasets.neuromorpho import ServiceError, transport
from neuromorph_snn.datasets.neuromorpho.folder import Folder

serve = neuromorpho_fixtures.serve
REAL_SPACING = transport.SECONDS_BETWEEN_REQUESTS
FAULTS = [429, 500, 503, "cut", "cut unannounced", "hang up", "stall", "web page", "error object"]


@pytest.fixture
def undisturbed(serve, tmp_path):
    serve().fetch(output=tmp_path / "undisturbed", cell_type=TYPES, per_class=4)
    return tmp_path / "undisturbed"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_killed_fetch_resumes_to_the_same_folder_and_compare_runs_on_it(
    serve, run, tmp_path, out
):
    labels = ["sensory", "motor", "interneuron"]
    cells = [worm_cell(n, labels[n % 3], make_swc(n, 1 + 2 * (n % 3))) for n in range(24)]
    server = serve(cells, faults={"dableFiles": [None] * 12 + ["stall"] * 8})
    words = ["fetch", "celegans", "--base-url", server.url, "-o"]
    with subprocess.Popen([sys.executable, "-m", "neuromorph_snn.cli", *words, out]) as process:
        deadline = time.monotonic() + 120
        while len(list(out.glob(".fetching/*.download"))) < 12 and time.monotonic() < deadline:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    with pytest.raises(InputError):
        load_collection(out)
    server.faults.clear()
    server.requests.clear()
    assert run(*words, out).exit_code == 0
    assert len(server.asked("dableFiles")) == 12
    assert run(*words, tmp_path / "undisturbed").exit_code == 0
    assert contents(out) == contents(tmp_path / "undisturbed")
    assert (
        run("compare", out, "--models", "lr", "--jobs", 1, "-o", tmp_path / "report").exit_code == 0
    )
    assert (tmp_path / "report" / "report.html").exists()


@pytest.mark.parametrize("step", [0, 1, 5, 9, 10])
def test_a_stop_while_files_move_into_place_resumes(serve, undisturbed, out, monkeypatch, step):
    server, moves, move = serve(), [], Path.replace

    def interrupted(source, target):
        if ".fetching" not in str(target):
            moves.append(target)
            if len(moves) == step + 1:
                raise KeyboardInterrupt
        return move(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        server.fetch(output=out, cell_type=TYPES, per_class=4)
    assert not (out / "labels.csv").exists()
    server.fetch(output=out, cell_type=TYPES, per_class=4)
    assert contents(out) == contents(undisturbed)
    assert len(server.asked("dableFiles")) == 8


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_changes_nothing(serve, undisturbed, out, monkeypatch, fault):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.5 if fault == "stall" else 60)
    server = serve(faults={"select": [fault], "dableFiles": [fault] * 2})
    server.fetch(output=out, cell_type=TYPES, per_class=4)
    assert not any(server.faults.values())
    assert contents(out) == contents(undisturbed)


@pytest.mark.parametrize("fault", [500, 403, "cut", "web page"])
def test_a_file_that_keeps_failing_keeps_its_place(serve, undisturbed, out, fault):
    number = table(undisturbed).index[0]
    server = serve(faults={f"/cell-{number}.": [fault] * 9})
    with pytest.raises(ServiceError, match=rf"(?s)1 of 8 files did not arrive.*NMO_0+{number}"):
        server.fetch(output=out, cell_type=TYPES, per_class=4)
    assert len(load_collection(out)) == len(list((out / "swc").iterdir())) == 7
    server.faults.clear()
    server.fetch(output=out, cell_type=TYPES, per_class=4)
    assert contents(out) == contents(undisturbed)


@pytest.mark.parametrize("body", [None, b"", b"Please wait.", b"1 1 0 0 0 1 -1\n2 3 1 nan"])
def test_a_lost_or_malformed_file_is_reported_and_replaced(serve, undisturbed, out, body):
    number = table(undisturbed).index[0]
    cells = [(record, body if record["neuron_id"] == number else swc) for record, swc in cortex()]
    result = serve(cells).fetch(output=out, cell_type=TYPES, per_class=4)
    assert result.counts == {"basket": 4, "pyramidal": 4}
    assert list(result.skipped) == [f"NMO_{number:05d}"]
    assert not (out / "swc" / f"NMO_{number:05d}.swc").exists()
    assert ".fetching" not in (out / "fetch.lock.json").read_text()


def test_a_lost_file_without_a_stand_in_is_tried_again(serve, tmp_path, out):
    server = serve(faults={"/cell-3.": [404]})
    assert list(server.fetch(output=out, cell_type=TYPES).skipped) == ["NMO_00003"]
    assert 3 not in table(out).index
    for folder in out, tmp_path / "whole":
        assert not server.fetch(output=folder, cell_type=TYPES).skipped
    assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.parametrize("fault", [404, 500, "web page"])
def test_an_outage_is_not_taken_for_lost_files(serve, out, fault):
    server = serve(cortex(60), faults={"dableFiles": [None] * 5 + [fault] * 999})
    with pytest.raises(ServiceError, match="in a row failed"):
        server.fetch(output=out, cell_type=TYPES)
    assert [path.name for path in out.iterdir()] == [".fetching"]


def test_a_plain_404_from_a_search_is_not_an_empty_result(serve):
    with pytest.raises(ServiceError, match="the address is wrong, or the service is down"):
        serve(faults={"select": [404]}).fetch(cell_type=TYPES, dry_run=True)


def test_requests_and_their_retries_stay_within_five_a_second(serve, out, monkeypatch):
    monkeypatch.setattr(transport, "SECONDS_BETWEEN_REQUESTS", REAL_SPACING)
    server = serve(faults={"dableFiles": [500] * 3}, seconds_for_a_file=0.5)
    start = time.monotonic()
    server.fetch(output=out, cell_type=TYPES, per_class=2)
    arrivals = np.array([moment for moment, _ in server.requests]) - start
    assert len(arrivals) == 10
    assert (arrivals >= np.arange(10) / 5).all()
    assert server.most_at_once > 1


def test_retry_after_is_heeded_unless_it_is_very_long(serve):
    server = serve(faults={"fields": [(429, {"Retry-After": 1})]})
    server.fetch(cell_type=TYPES, dry_run=True)
    assert server.requests[1][0] - server.requests[0][0] >= 1
    with pytest.raises(ServiceError, match="pause of 60 minutes"):
        serve(faults={"select": [(503, {"Retry-After": 3600})]}).fetch(
            cell_type=TYPES, dry_run=True
        )


def test_redirects_never_reach_a_jsp_page_or_another_server(serve, out):
    other = serve()
    places = {1: "/neuron_info.jsp?id=1", 2: f"{other.url}/cell.swc"}
    places[3] = "/dableFiles/lab%20a/CNG%20version/cell-3.CNG.swc?moved"
    server = serve(faults={f"/cell-{n}.": [(302, {"Location": to})] for n, to in places.items()})
    with pytest.raises(ServiceError, match="2 of 12 files"):
        server.fetch(output=out, cell_type=TYPES)
    assert server.asked("?moved")
    assert not other.requests


def test_an_endless_answer_is_refused(serve, monkeypatch):
    monkeypatch.setattr(transport, "MAX_BODY_BYTES", 1000)
    with pytest.raises(ServiceError, match="over 1,000 bytes"):
        serve().fetch(cell_type=TYPES, dry_run=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_certificates_are_verified(serve, tmp_path):
    pem = tmp_path / "server.pem"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *words.split(), "-keyout", pem, "-out", pem], check=True)
    server = serve(certificate=pem)
    with pytest.raises(ServiceError, match="certificate could not be verified"):
        server.fetch(cell_type=TYPES, dry_run=True)
    assert server.fetch(cell_type=TYPES, dry_run=True, ca_bundle=pem).counts["basket"] == 6


def test_names_from_the_server_stay_text(serve, tmp_path, out):
    names = ["../../outside", "a/b?c#d", "=1+1", "é ü"]
    cells = [make_cell(n, ["basket"], neuron_name=name) for n, name in enumerate(names)]
    serve(cells).fetch(output=out, cell_type="basket")
    files = sorted(str(path.relative_to(out)) for path in tmp_path.rglob("*.swc"))
    assert files == [f"swc/NMO_0000{n}.swc" for n in range(4)]
    assert list(table(out).neuron_name) == [*names[:2], "'=1+1", names[3]]


def test_a_lock_file_repeats_a_fetch_after_the_database_has_grown(serve, undisturbed, out):
    server = serve(cortex(40))
    server.fetch(undisturbed / "fetch.lock.json", out)
    assert contents(out) == contents(undisturbed)
    assert not server.asked("/api/")


def test_a_lock_file_refuses_a_file_that_has_changed(serve, undisturbed, out):
    number = table(undisturbed).index[0]
    cells = [(r, make_swc(99) if r["neuron_id"] == number else swc) for r, swc in cortex()]
    with pytest.raises(ServiceError, match="has changed since the lock file"):
        serve(cells).fetch(undisturbed / "fetch.lock.json", out)
    assert number not in table(out).index


def test_a_version_1_lock_file_opens_and_others_say_why_not(serve, tmp_path, out):
    digest = "1e55c941c7007cfb0a7da079f8df9e3154c20b5374cbbc809aee243f290f450d"
    cell = {
        "id": 7,
        "name": "x",
        "metadata": {"archive": ["Made Up"]},
        "label": "a",
        "sha256": digest,
    }
    lock = {"format": "neuromorph-snn fetch", "version": 1, "request": {"seed": 0}, "cells": [cell]}
    lock |= {"skipped": {}, "labels_sha256": None}
    server = serve([make_cell(7, [], b"1 1 0 0 0 1 -1\n2 3 5 0 0 1 1\n", neuron_name="x")])
    path = tmp_path / "lock.json"
    path.write_text(json.dumps(lock))
    assert server.fetch(path, out).counts == {"a": 1}
    for text, message in (
        (json.dumps(lock | {"version": 2}), "newer"),
        (json.dumps(lock)[:99], "damaged"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            server.fetch(path, out)


@pytest.mark.parametrize("change", [{"seed": 1}, {"per_class": 5}, {"cell_type": "basket"}])
def test_another_request_leaves_a_fetched_folder_alone(serve, undisturbed, change):
    before = contents(undisturbed)
    with pytest.raises(InputError, match="holds a fetch of other cells"):
        serve().fetch(output=undisturbed, **{"cell_type": TYPES, "per_class": 4} | change)
    assert contents(undisturbed) == before


def test_another_request_does_not_mix_with_an_interrupted_one(serve, undisturbed, out):
    server = serve(cortex(60), faults={"dableFiles": [None] * 20 + [404] * 99})
    with pytest.raises(ServiceError):
        server.fetch(output=out, cell_type=TYPES)
    serve().fetch(output=out, cell_type=TYPES, per_class=4)
    assert contents(out) == contents(undisturbed)


@pytest.mark.parametrize("name", ["labels.csv", "swc/mine.swc"])
def test_a_folder_of_other_cells_is_left_alone(serve, out, name):
    (out / "swc").mkdir(parents=True)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(InputError, match="fetch did not write"):
        serve().fetch(output=out, cell_type=TYPES)
    assert contents(out) == before


def test_a_rerun_restores_deleted_files_and_keeps_edits(serve, undisturbed):
    server = serve()
    first, second = sorted((undisturbed / "swc").iterdir())[:2]
    (undisturbed / "labels.csv").write_text("edited")
    before = contents(undisturbed)
    first.unlink()
    server.fetch(output=undisturbed, cell_type=TYPES, per_class=4)
    assert (contents(undisturbed), len(server.requests)) == (before, 1)
    second.write_text("edited")
    with pytest.raises(InputError, match=second.name):
        server.fetch(output=undisturbed, cell_type=TYPES, per_class=4)
    assert second.read_text() == "edited"


def test_two_fetches_do_not_share_a_folder(serve, out):
    with Folder(out).claimed(), pytest.raises(InputError, match="Another fetch"):
        serve().fetch(output=out, cell_type=TYPES)
