"""The HTTP client for one mirror, with retries and backoff."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from http import HTTPStatus

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader
from urllib3.util import parse_url

from wikidump.errors import UsageError, WikidumpError
from wikidump.mirror.redirects import MirrorSession, format_user_agent
from wikidump.progress import Progress

MAX_CONNECTIONS = 3  # Wikimedia's limit for one IP address.
TIMEOUT_SECONDS = 60.0
MAX_RETRIES = 8
INITIAL_BACKOFF_SECONDS = 1.0
MAX_BACKOFF_SECONDS = 60.0
CONTACT_VARIABLE = "WIKIDUMP_CONTACT"
TRY_AGAIN = "Run the command again later, or choose another --mirror."


class Mirror:
    """Paths are relative to the mirror's URL. Several threads may share one instance."""

    def __init__(self, url: str, progress: Progress) -> None:
        self.url = _parse_base_url(url)
        self.cancellation = threading.Event()
        self._progress = progress
        retry = _make_retry(self.back_off)
        self._adapter = HTTPAdapter(pool_maxsize=MAX_CONNECTIONS, max_retries=retry)
        self._sessions = {flag: MirrorSession(self.url, flag) for flag in (False, True)}
        headers = {"User-Agent": format_user_agent(_get_contact()), "Accept-Encoding": "identity"}
        for session in self._sessions.values():
            session.headers.update(headers)
            session.mount("http://", self._adapter)
            session.mount("https://", self._adapter)

    def close(self) -> None:
        self._adapter.close()

    def request(
        self, method: str, path: str, start: int = 0, has_checksum: bool = False
    ) -> requests.Response:
        """Requests the bytes from `start` on. Returns a success or a 404, with its body unread."""
        url = self.url + path
        headers = {"Range": f"bytes={start}-"} if start else {}
        try:
            response = self._sessions[has_checksum].request(
                method, url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS
            )
        except (requests.RequestException, ValueError) as error:  # the latter for an invalid URL
            raise WikidumpError(
                f"Cannot fetch {url}: {_get_root_cause(error)!r}. Check the network. {TRY_AGAIN}"
            ) from error
        if response.ok or response.status_code == HTTPStatus.NOT_FOUND:
            return response
        response.close()
        remedy = TRY_AGAIN
        if response.status_code == HTTPStatus.FORBIDDEN:
            remedy = f"Set {CONTACT_VARIABLE} to your e-mail address, or choose another --mirror."
        raise WikidumpError(f"{url}: the mirror returned HTTP {response.status_code}. {remedy}")

    def read(self, path: str) -> bytes | None:
        """Returns the content of a small file, or None for a 404."""
        for failure_count in range(1, MAX_RETRIES + 1):
            # urllib3 retries only until the headers have arrived.
            with self.request("GET", path) as response, suppress(requests.RequestException):
                return response.content if response.ok else None
            self.back_off(failure_count, f"Connection lost while reading /{path}")
        raise WikidumpError(f"{self.url}{path}: the connection failed repeatedly. {TRY_AGAIN}")

    def back_off(self, failure_count: int, reason: str, retry_after: float | None = None) -> None:
        """Waits for `retry_after` seconds, or else with exponential backoff."""
        backoff = min(INITIAL_BACKOFF_SECONDS * 2 ** (failure_count - 1), MAX_BACKOFF_SECONDS)
        seconds = retry_after or backoff
        self._progress.log(f"{reason}; retrying in {seconds:.0f} s.")
        if self.cancellation.wait(seconds):
            raise CancelledError


def _make_retry(back_off: Callable[[int, str, float | None], None]) -> Retry:
    class InterruptibleRetry(Retry):
        """urllib3's own sleep is silent, and Ctrl-C cannot interrupt it in a worker thread."""

        def sleep(self, response: BaseHTTPResponse | None = None) -> None:
            reason, retry_after = "No response from the mirror", None
            if response is not None:
                reason = f"The mirror returned HTTP {response.status}"
                with suppress(InvalidHeader):
                    retry_after = self.get_retry_after(response)
            back_off(len(self.history), reason, retry_after)

    return InterruptibleRetry(
        total=MAX_RETRIES,
        connect=3,
        other=1,  # such as an invalid certificate, which is not transient
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
    )


def _parse_base_url(url: str) -> str:
    with suppress(ValueError):
        parts = parse_url(url.strip().rstrip("/") + "/")
        has_extras = parts.auth or parts.query or parts.fragment
        if parts.scheme in ("http", "https") and parts.host and not has_extras:
            return requests.utils.requote_uri(parts.url)
    # The value is not repeated, since it may contain a password.
    raise UsageError(
        "--mirror must be an http:// or https:// URL with no password or query, "
        "such as https://dumps.wikimedia.org."
    )


def _get_contact() -> str:
    contact = os.environ.get(CONTACT_VARIABLE, "").strip()
    if not (contact.isascii() and contact.isprintable()):
        raise UsageError(f"{CONTACT_VARIABLE}: expected one line of ASCII, such as me@example.org.")
    return contact


def _get_root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
