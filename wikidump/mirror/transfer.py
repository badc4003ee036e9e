"""Downloads one file with resumption, and renames it once it is verified."""

import hashlib
import os
from concurrent.futures import CancelledError
from http import HTTPStatus
from pathlib import Path

import requests
from urllib3.exceptions import HTTPError

from wikidump.errors import WikidumpError
from wikidump.mirror.client import MAX_RETRIES, TRY_AGAIN, Mirror
from wikidump.mirror.listing import RemoteFile

PART_SUFFIX = ".part"
CHUNK_BYTES = 1 << 20


class Transfer:
    """One thread runs a transfer, while another may read its counters."""

    def __init__(self, mirror: Mirror, file: RemoteFile, directory: Path) -> None:
        self.mirror, self.file, self.path = mirror, file, file.directory + file.name
        self.url = mirror.url + self.path
        self.target, self.part = directory / file.name, directory / (file.name + PART_SUFFIX)
        self.size = self._request_size() if file.size is None else file.size
        self.stored_bytes = self.checked_bytes = self.fetched_bytes = 0
        self.is_reused = False

    @property
    def missing_bytes(self) -> int:
        return max(self.size - self.part.stat().st_size, 0) if self.part.exists() else self.size

    @property
    def completed_bytes(self) -> int:
        """The progress of the download or, before it starts, of verifying an existing file."""
        return self.stored_bytes or self.checked_bytes

    def verify_target(self) -> None:
        self.is_reused = self.target.is_file() and self._verify_file(self.target)

    def fetch(self) -> None:
        self.checked_bytes = 0
        for _attempt in range(2):
            self._download_part()
            if self._verify_file(self.part):
                self.part.replace(self.target)
                return
            self.part.unlink()
        raise WikidumpError(
            f"{self.url} was fetched twice, and neither copy has the "
            f"published size and checksum. {TRY_AGAIN}"
        )

    def _request(self, method: str, start: int = 0) -> requests.Response:
        response = self.mirror.request(method, self.path, start, bool(self.file.checksum))
        if not response.ok:
            response.close()
            raise WikidumpError(f"{self.url} is not on the mirror. {TRY_AGAIN}")
        return response

    def _request_size(self) -> int:
        with self._request("HEAD") as response:
            if not (length := response.headers.get("Content-Length", "")).isdecimal():
                raise WikidumpError(f"{self.url}: the response has no Content-Length. {TRY_AGAIN}")
        return int(length)

    def _download_part(self) -> None:
        """Fails only after consecutive attempts that make no progress."""
        self.part.touch()
        self.stored_bytes = self.part.stat().st_size
        max_offset = failure_count = 0
        while self.stored_bytes < self.size and not self._receive_response():
            failure_count = 1 if self.stored_bytes > max_offset else failure_count + 1
            max_offset = max(max_offset, self.stored_bytes)
            if failure_count > MAX_RETRIES:
                raise WikidumpError(
                    f"{self.url}: the connection failed repeatedly, at byte "
                    f"{self.stored_bytes:,} of {self.size:,}. {TRY_AGAIN}"
                )
            self.mirror.back_off(failure_count, f"Connection lost while reading {self.file.name}")

    def _receive_response(self) -> bool:
        """Makes one request. Returns False if the file is still incomplete."""
        with self._request("GET", self.stored_bytes) as response:
            self.stored_bytes = self._get_range_start(response)
            with self.part.open("ab") as part:
                part.truncate(self.stored_bytes)
                try:
                    # read1 returns the bytes received before a disconnect. A .gz file stays
                    # compressed even if the response has a Content-Encoding.
                    while chunk := response.raw.read1(CHUNK_BYTES, decode_content=False):
                        self._raise_if_cancelled()
                        self.stored_bytes += part.write(chunk)
                        self.fetched_bytes += len(chunk)
                        if self.stored_bytes > self.size:
                            break
                except HTTPError:
                    return False
                part.flush()
                os.fsync(part.fileno())
        # A complete response of the wrong size fails verification; resuming would not fix it.
        is_complete = response.status_code == HTTPStatus.OK and "Content-Length" in response.headers
        return is_complete or self.stored_bytes >= self.size

    def _get_range_start(self, response: requests.Response) -> int:
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            return 0  # The mirror ignores ranges.
        if not response.headers.get("Content-Range", "").startswith(f"bytes {self.stored_bytes}-"):
            raise WikidumpError(
                f"{self.url}: Content-Range does not match the requested range. "
                f"Delete {self.part} to restart, or choose another --mirror."
            )
        return self.stored_bytes

    def _verify_file(self, path: Path) -> bool:
        if path.stat().st_size != self.size:
            return False
        if self.file.checksum is None:
            return True
        algorithm, expected = self.file.checksum
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with path.open("rb") as content:
            while chunk := content.read(CHUNK_BYTES):
                self._raise_if_cancelled()
                digest.update(chunk)
                self.checked_bytes = content.tell()
        return digest.hexdigest() == expected.lower()

    def _raise_if_cancelled(self) -> None:
        if self.mirror.cancellation.is_set():
            raise CancelledError
