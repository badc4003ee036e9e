"""A mirror on loopback that serves a directory, with fault injection.

with serve_directory(directory) as mirror:
    mirror.inject_faults("page_props", Status(429, retry_after="1"), Disconnect(after=100))
    download(..., DownloadOptions(mirror=mirror.url), ...)
"""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Disconnect:
    """Close the connection after this many bytes of the body."""

    after: int


@dataclass
class Stall:
    """Send this many bytes of the body, and then nothing until the client disconnects."""

    after: int


@dataclass
class CorruptByte:
    """Change one byte of the body."""

    at: int = 0


@dataclass
class Status:
    """Respond with this code and no body."""

    code: int
    retry_after: str | None = None
    location: str | None = None


class LoopbackMirror(ThreadingHTTPServer):
    def __init__(self, directory, supports_ranges):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=directory))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.supports_ranges = supports_ranges
        self.extra_headers = {}
        self.requests = []  # The path and headers of each GET.
        self.before_file = lambda: None  # Called before each file is sent, in its thread.
        self.redirect_url = None  # The base URL to which requests for dump files are redirected.
        self._faults = {}

    def inject_faults(self, fragment, *faults):
        """Injects these faults, one each, into the next GETs whose path contains `fragment`."""
        self._faults.setdefault(fragment, []).extend(faults)

    def get_requests(self, fragment):
        return [headers for path, headers in self.requests if fragment in path]

    def pop_fault(self, path):
        matching = (
            faults for fragment, faults in self._faults.items() if fragment in path and faults
        )
        return next(matching, [None]).pop(0)


class Handler(SimpleHTTPRequestHandler):
    def do_HEAD(self):
        if self.server.redirect_url and self.path.endswith((".bz2", ".gz")):
            self.send_headers(302, {"Location": self.server.redirect_url + self.path})
        else:
            super().do_HEAD()

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        fault = self.server.pop_fault(self.path)
        if self.server.redirect_url and self.path.endswith((".bz2", ".gz")):
            fault = Status(302, location=self.server.redirect_url + self.path)
        path = Path(self.translate_path(self.path))
        if isinstance(fault, Status):
            headers = {"Retry-After": fault.retry_after, "Location": fault.location}
            self.send_headers(fault.code, headers | {"Content-Length": 0})
        elif path.is_file():
            self.server.before_file()
            with suppress(ConnectionError):
                self.send_file(path.read_bytes(), fault)
        else:
            super().do_GET()

    def send_file(self, content, fault):
        code, headers, start = 200, dict(self.server.extra_headers), 0
        if self.server.supports_ranges and "Range" in self.headers:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            if start >= len(content):
                self.send_headers(416, {"Content-Length": 0})
                return
            code = 206
            headers.setdefault("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        body = bytearray(content[start:])
        self.send_headers(code, headers | {"Content-Length": len(body)})
        if isinstance(fault, CorruptByte):
            body[fault.at] ^= 0xFF
        self.wfile.write(body[: fault.after] if isinstance(fault, Disconnect | Stall) else body)
        if isinstance(fault, Stall):
            self.rfile.read(1)

    def send_headers(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serve_directory(directory, supports_ranges=True, tls_context=None):
    with LoopbackMirror(directory, supports_ranges) as mirror:
        if tls_context:
            mirror.socket = tls_context.wrap_socket(mirror.socket, server_side=True)
            mirror.url = mirror.url.replace("http:", "https:")
        thread = threading.Thread(target=mirror.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield mirror
        finally:
            mirror.shutdown()
            thread.join()
