"""A mirror on loopback with one finished run, for timing downloads."""

import gzip
import hashlib
import json
import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

HOST, DATE = "127.0.0.1", "20260101"


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, _target):
        self.connection.sendfile(source)  # leaves the cores to the client

    def log_message(self, *_):
        pass


def publish_run(root, wiki, dump, page_props):
    """Creates what `download` fetches by default, and returns those files."""
    (directory := root / wiki / DATE).mkdir(parents=True)
    site_info = root / "siteinfo"
    site_info.write_bytes(gzip.compress(b'{"query": {"namespaces": {}}}'))
    sources = {
        "articlesmultistreamdump": ("pages-articles-multistream.xml.bz2", dump),
        "pagepropstable": ("page_props.sql.gz", page_props),
        "namespaces": ("siteinfo-namespaces.json.gz", site_info),
    }
    jobs = {}
    for job, (suffix, source) in sources.items():
        (file := directory / f"{wiki}-{DATE}-{suffix}").symlink_to(source)
        with file.open("rb") as content:
            sha1 = hashlib.file_digest(content, "sha1").hexdigest()
        listed = {file.name: {"size": file.stat().st_size, "sha1": sha1}}
        jobs[job] = {"status": "done", "files": listed}
    (directory / "dumpstatus.json").write_text(json.dumps({"jobs": jobs}))
    return sorted(directory.glob(f"{wiki}-*"))


@contextmanager
def serve_directory(root):
    """Yields the URL."""
    os.environ["no_proxy"] = HOST  # for the clients, which inherit it
    with ThreadingHTTPServer((HOST, 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()
