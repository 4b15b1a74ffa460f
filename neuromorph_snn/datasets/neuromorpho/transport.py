"""Polite HTTP: one host, a few requests a second, retries, and whole bodies only."""

import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from neuromorph_snn import InputError, __version__

Value = TypeVar("Value")

CONNECTIONS = 8
# Five requests a second are the limit; the margin covers uneven delays on the way.
SECONDS_BETWEEN_REQUESTS = 0.21
TIMEOUT_SECONDS = 60.0
ATTEMPTS = 5
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 300
MAX_BODY_BYTES = 2**29
MAX_REDIRECTS = 3


class ServiceError(OSError):
    """NeuroMorpho.Org did not give what was asked for. The message says why."""


class PassingFault(ServiceError):
    """A failure that another attempt may not meet."""


class Transport:
    """Sends the requests of all threads to one server, retries and redirects included.

    Parameters
    ----------
    base_url
        The server, with or without a final ``/api``.
    ca_bundle
        Certificates to verify the server with, in place of the usual ones.
    """

    def __init__(self, base_url: str, ca_bundle: str | Path | None = None) -> None:
        self.base_url = base_url.strip().rstrip("/").removesuffix("/api")
        if not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", self.base_url):
            raise InputError(f"The base URL must be http(s)://HOST, not {base_url!r}.")
        if ca_bundle is not None and not Path(ca_bundle).exists():
            raise InputError(f"The certificate bundle {ca_bundle} does not exist.")
        self._verify = True if ca_bundle is None else str(ca_bundle)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = (
            f"neuromorph-snn/{__version__} (neuron morphology classification)"
        )
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._last_request = self._paused_until = -float("inf")

    def close(self) -> None:
        """Send nothing more, whichever thread asks."""
        self._closed.set()
        self._session.close()

    def request(self, path: str, read: Callable[[int, bytes], Value], payload: Any = None) -> Value:
        """GET `path`, or POST `payload` to it as JSON, and return ``read(status, body)``.

        `read` may raise `PassingFault` to have the request repeated.
        """

        def attempt() -> Value:
            status, body, delimited = self._follow(self.base_url + path, payload)
            # A body that ends by hanging up looks the same whole or cut, so it must come twice.
            if not delimited and self._follow(self.base_url + path, payload)[1] != body:
                raise PassingFault("the connection was cut")
            return read(status, body)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingFault),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_BACKOFF_SECONDS),
            reraise=True,
        )(attempt)

    def _follow(self, url: str, payload: Any) -> tuple[int, bytes, bool]:
        for _ in range(MAX_REDIRECTS + 1):
            if re.search(r"\.jsp\b(?!\.CNG)", urlsplit(url).path, re.IGNORECASE):
                raise ServiceError(f"the terms of use forbid programs to open {url}")
            response, body = self._send(url, payload)
            if not response.is_redirect:
                delimited = {"content-length", "transfer-encoding"} & {
                    name.lower() for name in response.headers
                }
                return response.status_code, body, bool(delimited)
            url = urljoin(url, response.headers["Location"])
            if not url.startswith(self.base_url + "/"):
                raise ServiceError(f"redirected to another site, {url}, which was not followed")
        raise ServiceError("redirected in a circle")

    def _send(self, url: str, payload: Any) -> tuple[requests.Response, bytes]:
        self._wait_for_turn()
        body = bytearray()

        def receive(response: requests.Response, **_: Any) -> None:
            with response:
                for chunk in response.iter_content(2**16):
                    body.extend(chunk)
                    if len(body) > MAX_BODY_BYTES:
                        raise ServiceError(f"the answer is over {MAX_BODY_BYTES:,} bytes long")

        try:
            response = self._session.request(
                "GET" if payload is None else "POST",
                url,
                json=payload,
                timeout=TIMEOUT_SECONDS,
                verify=self._verify,
                allow_redirects=False,
                stream=True,
                hooks={"response": receive},
            )
        except requests.Timeout as error:
            raise PassingFault(f"no answer within {TIMEOUT_SECONDS:g} s") from error
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ServiceError(
                    "its certificate could not be verified. If your network has its own "
                    f"certificate authority, name that with --ca-bundle ({error})"
                ) from error
            raise PassingFault(f"the connection failed or was cut ({error})") from error
        self._heed(response.headers.get("Retry-After"))
        return response, bytes(body)

    def _heed(self, retry_after: str | None) -> None:
        try:
            pause = Retry().parse_retry_after(retry_after or "0")
        except InvalidHeader:
            return
        if pause > LONGEST_PAUSE_SECONDS:
            self._closed.set()
            raise ServiceError(f"it asks for a pause of {pause / 60:.0f} minutes")
        self._paused_until = max(self._paused_until, time.monotonic() + pause)

    def _wait_for_turn(self) -> None:
        with self._turn:
            while not self._closed.is_set():
                due = max(self._last_request + SECONDS_BETWEEN_REQUESTS, self._paused_until)
                if due <= time.monotonic():
                    self._last_request = time.monotonic()
                    return
                self._closed.wait(due - time.monotonic())
        raise ServiceError("requests were stopped")
