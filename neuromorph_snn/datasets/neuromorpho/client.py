"""The three things asked of NeuroMorpho.Org: a field's values, a search, and an SWC file."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any
from urllib.parse import quote

from neuromorph_snn.datasets.neuromorpho.transport import PassingFault, ServiceError, Transport
from neuromorph_snn.parallel import progress

log = logging.getLogger(__name__)

BASE_URL = "https://neuromorpho.org"
PAGE_SIZE = 500


class NotFound(ServiceError):
    """The server has nothing at this address."""


class Client(Transport):
    """A connection to NeuroMorpho.Org, or to a server that answers like it."""

    def field_values(self, field: str) -> list[str]:
        """Every value that the service holds in `field`; empty if it does not say."""
        try:
            pages = list(self._pages(f"/api/neuron/fields/{field}?"))
        except NotFound:
            return []
        return [str(value) for page in pages for value in page.get("fields") or []]

    def search(self, conditions: Mapping[str, Sequence[str]]) -> Iterator[dict[str, Any]]:
        """Yield the record of every neuron that has one of the values given for each field."""
        path = "/api/neuron/select" if conditions else "/api/neuron"
        found = promised = 0
        pages = self._pages(f"{path}?sort=neuron_id,asc&", conditions or None)
        for page in progress(pages, "Searching"):
            records = (page.get("_embedded") or {}).get("neuronResources") or []
            found, promised = found + len(records), page["page"].get("totalElements", 0)
            yield from records
        if found < promised:
            log.warning("The search announced %d cells but listed only %d.", promised, found)

    def swc(self, archive: str, name: str) -> bytes:
        """The standardised SWC file of a neuron, byte for byte."""
        folder, stem = quote(archive.lower(), safe=""), quote(name, safe="")
        return self.request(f"/dableFiles/{folder}/CNG%20version/{stem}.CNG.swc", _read_file)

    def _pages(self, path: str, payload: Any = None) -> Iterator[dict[str, Any]]:
        for number in count():
            try:
                page = self.request(f"{path}page={number}&size={PAGE_SIZE}", _read_page, payload)
            except ServiceError as error:
                raise type(error)(f"Cannot search {self.base_url}: {error}.") from error
            if page is None:
                return
            yield page
            is_empty = not page.get("_embedded") and not page.get("fields")
            if is_empty or number + 1 >= page["page"].get("totalPages", 0):
                return


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _check_status(status: int, answer: dict[str, Any]) -> None:
    """Raise the error that the status stands for, also if it came inside a success."""
    if status == 200 and "error" in answer:
        status = answer["status"] if isinstance(answer.get("status"), int) else 500
    if status in (404, 410):
        raise NotFound(f"not found (HTTP {status})")
    if status != 200:
        kind = PassingFault if status in (408, 429) or status >= 500 else ServiceError
        raise kind(f"HTTP {status} {answer.get('message', '')}".strip())


def _read_page(status: int, body: bytes) -> dict[str, Any] | None:
    """One page of results, or None where the service says that nothing matches."""
    answer = _json_object(body)
    try:
        _check_status(status, answer)
    except NotFound as error:
        if "neuron" in str(answer.get("message")).lower():
            return None
        raise NotFound(f"{error}: the address is wrong, or the service is down") from error
    if isinstance(answer.get("page"), dict):
        return answer
    if "fields" in answer:
        return answer | {"page": {}}
    raise PassingFault("the answer is not a page of results; the service may be under maintenance")


def _read_file(status: int, body: bytes) -> bytes:
    start = body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    _check_status(status, _json_object(body) if start == b"{" else {})
    if start == b"<":
        raise PassingFault("a web page came in place of the file")
    return body
