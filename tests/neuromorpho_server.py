"""A stand-in for NeuroMorpho.Org on loopback, for tests and tutorials.

    with Server(example_cells()) as server:
        fetch("celegans", "cells/", base_url=server.url)

Each behaviour of the real service that is unconfirmed is a switch of `Server`.
"""

import csv
import json
import math
import random
import ssl
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

WEB_PAGE = b"\n<!DOCTYPE html><html><body>Down for maintenance</body></html>"


def make_swc(seed, stretch=1.0):
    """A small random tree, `stretch` times as long in x as it is wide."""
    rng = random.Random(seed)
    rows = [(1, 1, 0.0, 0.0, 0.0, 2.0, -1)]
    for number in range(2, 30):
        parent = rng.choice(rows[-3:])
        x, y, z = (
            at + rng.uniform(1, 6) * by for at, by in zip(parent[2:5], (stretch, 1, 1), strict=True)
        )
        rows.append((number, 3, round(x, 2), round(y, 2), round(z, 2), 0.5, parent[0]))
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def make_cell(number, cell_type, swc=None, **fields):
    """A made-up record and its file."""
    record = {
        "neuron_id": number,
        "neuron_name": f"cell-{number}",
        "archive": "Made Up",
        "species": "mouse",
        "brain_region": ["neocortex", "layer 5"],
        "cell_type": cell_type,
        "domain": "Dendrites, Soma, No Axon",
        "strain": None,
        "reference_pmid": ["-4"],
        "reference_doi": None,
    }
    return record | fields, make_swc(number) if swc is None else swc


def worm_cell(number, label, swc=None, **fields):
    """A made-up record that the manifest ``celegans`` puts in the class `label`."""
    types = {"sensory": ["somatic", "principal cell"], "motor": ["principal cell", "Motoneuron"]}
    worm = {
        "archive": "OpenWorm",
        "species": "C. elegans",
        "brain_region": ["somatic nervous system"],
    }
    return make_cell(number, types.get(label, [label]), swc, **worm | fields)


def example_cells():
    """The bundled C. elegans cells, under made-up ids."""
    from neuromorph_snn import example_path

    files = {path.name: path for path in example_path().rglob("*.swc")}
    with (example_path() / "labels.csv").open(encoding="utf-8") as stream:
        rows = [(files[row["file"].split("/")[-1]], row["label"]) for row in csv.DictReader(stream)]
    return [
        worm_cell(number, label, path.read_bytes(), neuron_name=path.stem)
        for number, (path, label) in enumerate(rows, 1)
    ]


def recorded_cells(folder):
    """The real records in the recordings in `folder`. Most get a made-up file."""
    records = json.loads((folder / "awkward_records_2019.json").read_bytes())
    for path in sorted(folder.glob("*page*.json")):
        records += json.loads(path.read_bytes())["_embedded"]["neuronResources"]
    files = {path.name.split(".")[0]: path.read_bytes() for path in folder.glob("*.CNG.swc")}
    by_id = {record["neuron_id"]: record for record in records}
    return [(record, files.get(record["neuron_name"], make_swc(n))) for n, record in by_id.items()]


@dataclass
class Server:
    """Serves `cells`, pairs of a record and a file (None if that is lost).

    `faults` maps part of a URL to what the next requests for it meet, in turn: an HTTP status,
    a pair of status and headers, "cut", "cut unannounced", "hang up", "stall", "web page",
    "error object", or None for no fault.
    """

    cells: list
    case_sensitive: bool = True
    partial_values_match: bool = False
    commas_split_values: bool = False
    largest_page: int = 500
    oversized_page_is_refused: bool = False
    past_the_end_is_404: bool = True
    no_match_has_status_200: bool = False
    lists_field_values: bool = True
    needs_user_agent: bool = True
    announces_length: bool = True
    extra_pages_announced: int = 0
    seconds_for_a_file: float = 0
    certificate: str | None = None
    faults: dict = field(default_factory=dict)

    def __enter__(self):
        self.requests = []  # (time, URL)
        self.most_at_once = self._at_once = 0
        self._guard = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 64
        self._http.server_bind()
        self._http.server_activate()
        self._http.service = self
        self._http.handle_error = self._note_error
        self._errors = []
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate)
            self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        scheme = "https" if self.certificate else "http"
        self.url = f"{scheme}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        assert not self.asked(".jsp"), "the terms of use forbid requests for .jsp pages"
        assert not self._errors

    def asked(self, part):
        """The URLs requested so far that contain `part`."""
        return [url for _, url in self.requests if part in url]

    def _note_error(self, *_):
        if not isinstance(error := sys.exception(), OSError):  # Clients may hang up.
            self._errors.append(error)

    def arrive(self, url):
        with self._guard:
            self.requests.append((time.monotonic(), url))
            due = [queue for part, queue in self.faults.items() if part in url and queue]
            return due[0].pop(0) if due else None

    def answer(self, url, conditions):
        path, query = urlsplit(url).path, parse_qs(urlsplit(url).query)
        number, size = int(query.get("page", [0])[0]), int(query.get("size", [50])[0])
        if path.startswith("/dableFiles/"):
            return self._file(unquote(path))
        if size > 500 and self.oversized_page_is_refused:
            return 400, {"status": 400, "error": "Bad Request"}
        size = min(size, self.largest_page)
        records = sorted((record for record, _ in self.cells), key=lambda r: str(r["neuron_id"]))
        if path.startswith("/api/neuron/fields/") and self.lists_field_values:
            name = path.rsplit("/", 1)[1]
            values, page = _page(
                sorted({v for r in records for v in _values(r, name)}), number, size
            )
            return 200, {"field_name": name, "fields": values, "page": page}
        if path == "/api/neuron" or (path == "/api/neuron/select" and conditions):
            return self._search(path, records, conditions or {}, number, size)
        return 404, WEB_PAGE

    def _search(self, path, records, conditions, number, size):
        matches = [r for r in records if all(self._fits(r, *pair) for pair in conditions.items())]
        shown, page = _page(matches, number, size)
        page["totalPages"] += self.extra_pages_announced
        if not matches or (not shown and self.past_the_end_is_404):
            message = "Requested neuron(s) not found"
            error = {"status": 404, "error": "Not Found", "message": message, "path": path}
            return 200 if self.no_match_has_status_200 else 404, error
        # Links lead back here, whatever a recording says.
        links = {"_links": {"self": {"href": f"{self.url}/neuron_info.jsp"}}, "png_url": self.url}
        embedded = {"_embedded": {"neuronResources": [record | links for record in shown]}}
        return 200, (embedded if shown else {}) | {"page": page}

    def _fits(self, record, name, wanted):
        case = str if self.case_sensitive else str.lower
        if self.commas_split_values:
            wanted = [part for value in wanted for part in value.split(",")]
        fits = str.__contains__ if self.partial_values_match else str.__eq__
        return any(fits(case(has), case(want)) for has in _values(record, name) for want in wanted)

    def _file(self, path):
        with self._guard:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.seconds_for_a_file)
        with self._guard:
            self._at_once -= 1
        for record, swc in self.cells:
            folder, name = record["archive"].lower(), record["neuron_name"]
            if path == f"/dableFiles/{folder}/CNG version/{name}.CNG.swc" and swc is not None:
                return 200, swc
        return 404, WEB_PAGE


def _values(record, name):
    value = record.get(name)
    return value if isinstance(value, list) else [value] * (value is not None)


def _page(items, number, size):
    pages = math.ceil(len(items) / size)
    page = {"size": size, "totalElements": len(items), "totalPages": pages, "number": number}
    return items[number * size :][:size], page


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        service = self.server.service
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault, headers = service.arrive(self.path), {}
        status, body = service.answer(self.path, json.loads(sent) if sent else None)
        agent = self.headers.get("User-Agent", "python")
        if service.needs_user_agent and agent.lower().startswith("python"):
            status, body = 403, WEB_PAGE
        if isinstance(fault, tuple):
            fault, headers = fault
        if isinstance(fault, int):
            status, body = fault, WEB_PAGE
        elif fault == "web page":
            status, body = 200, WEB_PAGE
        elif fault == "error object":
            status, body = 200, {"status": 500, "error": "Internal Server Error"}
        elif fault in ("stall", "hang up"):
            if fault == "stall":
                self.rfile.read(1)  # Returns when the client gives up.
            self.close_connection = True
            return
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._reply(status, headers, body, fault)

    do_POST = do_GET

    def _reply(self, status, headers, body, fault):
        announce = self.server.service.announces_length and fault != "cut unannounced"
        self.send_response(status)
        framing = {"Content-Length": len(body)} if announce else {"Connection": "close"}
        for name, value in (headers | framing).items():
            self.send_header(name, str(value))
        self.end_headers()
        if fault in ("cut", "cut unannounced"):
            body = body[: body.rfind(b"\n", 0, len(body) // 2) + 1]  # Whole rows still parse.
            self.close_connection = True
        self.wfile.write(body)

    def log_message(self, *_):
        pass
