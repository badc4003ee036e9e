"""Complete downloads from a mirror with injected faults."""

import shutil
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import filelock
import pytest

from tests.mirror.layout import SIZE, XML, publish_export, publish_run
from tests.mirror.server import CorruptByte, Disconnect, Stall, Status, serve_directory
from wikidump.errors import UsageError, WikidumpError
from wikidump.mirror import client
from wikidump.mirror.job import LOCK_NAME
from wikidump.progress import Progress

NAME = f"xxwiki-20260101-{XML}"


class RecordingProgress(Progress):
    def __init__(self):
        self.notes, self.reports = [], []

    def log(self, message):
        self.notes.append(message)

    @contextmanager
    def track(self, label, total_bytes=None):
        yield lambda done: self.reports.append((done, total_bytes))


@pytest.fixture(autouse=True)
def run(root):
    return publish_run(root, "20260101").parent


def assert_copies(result, source, count=3):
    assert len(result.files) == count
    for path in result.files:
        assert path.read_bytes() == (source / path.name).read_bytes()
    assert not list(result.files[0].parent.glob("*.part"))


def get_range_headers(server):
    return [headers["Range"] for headers in server.get_requests(XML)]


def test_second_download_reuses_files(run, server, fetch):
    progress = RecordingProgress()
    first, second = fetch(progress=progress), fetch()
    assert_copies(second, run)
    assert (first.fetched_bytes, first.reused) == (3 * SIZE, 0)
    assert (second.fetched_bytes, second.reused) == (0, 3)
    assert progress.reports[-1] == (3 * SIZE, 3 * SIZE)
    assert get_range_headers(server) == [None]


def test_corrupt_local_file_is_replaced(run, directory, fetch):
    fetch()
    (directory / NAME).write_bytes(bytes(SIZE))
    result = fetch()
    assert_copies(result, run)
    assert (result.reused, NAME in result.notes[0]) == (2, True)


def test_disconnects_are_resumed_while_progress_is_made(run, server, fetch):
    server.inject_faults(XML, *[Disconnect(after=100)] * 20)
    result = fetch()
    assert_copies(result, run)
    assert result.fetched_bytes == 3 * SIZE
    assert get_range_headers(server) == [None, *(f"bytes={100 * n}-" for n in range(1, 21))]


def test_truncated_status_response_is_retried(run, server, fetch):
    server.inject_faults("dumpstatus", *[Disconnect(after=10)] * (client.MAX_RETRIES + 1))
    with pytest.raises(WikidumpError, match="json: the connection failed repeatedly"):
        fetch()
    assert_copies(fetch(), run)


def test_download_restarts_without_range_support(run, server, fetch):
    server.supports_ranges = False
    server.inject_faults(XML, Disconnect(after=1000))
    result = fetch()
    assert_copies(result, run)
    assert result.fetched_bytes == 3 * SIZE + 1000


def test_stalled_connection_times_out_and_resumes(run, server, fetch, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5)
    server.inject_faults(XML, Stall(after=1000))
    assert_copies(fetch(), run)
    assert "bytes=1000-" in get_range_headers(server)


def test_failed_download_is_resumed_by_next_run(run, directory, server, fetch):
    server.inject_faults(XML, Disconnect(after=1000), *[Disconnect(after=0)] * client.MAX_RETRIES)
    with pytest.raises(WikidumpError, match="failed repeatedly, at byte 1,000 of 5,000"):
        fetch()
    assert not (directory / NAME).exists()
    assert_copies(fetch(), run)
    assert get_range_headers(server)[-1] == "bytes=1000-"


@pytest.mark.parametrize("length", [0, 10, SIZE, SIZE + 1])
def test_invalid_part_file_is_discarded(run, directory, fetch, length):
    directory.mkdir()
    (directory / f"{NAME}.part").write_bytes(bytes(length))
    assert_copies(fetch(), run)


def test_checksum_mismatch_is_retried_once(run, directory, server, fetch):
    server.inject_faults(XML, *[CorruptByte(at=7)] * 3)
    with pytest.raises(WikidumpError, match=f"{NAME} was fetched twice"):
        fetch()
    assert not list(directory.glob(f"{NAME}*"))
    assert_copies(fetch(), run)
    assert len(get_range_headers(server)) == 4


@pytest.mark.parametrize("length", [SIZE - 1, SIZE + 1])
def test_size_mismatch_is_rejected(run, fetch, length):
    (run / NAME).write_bytes((run / NAME).read_bytes().ljust(length)[:length])
    with pytest.raises(WikidumpError, match="published size and checksum"):
        fetch()


def test_export_checksum_is_verified(root, server, fetch):
    publish_export(root, "2026-03-01")
    server.inject_faults("p1p9", CorruptByte(), CorruptByte())
    with pytest.raises(WikidumpError, match="fetched twice"):
        fetch()


def test_unexpected_content_range_is_rejected(server, fetch):
    server.extra_headers = {"Content-Range": f"bytes 5-{SIZE - 1}/{SIZE}"}
    server.inject_faults(XML, Disconnect(after=1000))
    with pytest.raises(WikidumpError, match="Content-Range does not match"):
        fetch()


def test_retry_after_header_is_respected(run, server, fetch, monkeypatch):
    waits = []
    cancellation = SimpleNamespace(wait=waits.append, is_set=lambda: False)
    monkeypatch.setattr(client, "threading", SimpleNamespace(Event=lambda: cancellation))
    monkeypatch.setattr(client, "INITIAL_BACKOFF_SECONDS", 1)
    server.inject_faults("dumpstatus", Status(503, retry_after="7"))
    server.inject_faults(
        XML, Status(429), Status(503, retry_after="soon"), Status(429, retry_after="90")
    )
    progress = RecordingProgress()
    assert_copies(fetch(progress=progress), run)
    assert waits == [7, 1, 2, 90]
    assert progress.notes[-1] == "The mirror returned HTTP 429; retrying in 90 s."


@pytest.mark.parametrize(
    ("code", "message"), [(429, "HTTP 429"), (403, "WIKIDUMP_CONTACT"), (404, "not on the mirror")]
)
def test_persistent_http_error_is_reported(server, fetch, code, message):
    server.inject_faults(XML, *[Status(code)] * 20)
    with pytest.raises(WikidumpError, match=f"{NAME}.*{message}"):
        fetch()


def test_failure_cancels_backoff_of_other_transfers(server, fetch):
    server.inject_faults(XML, Status(429, retry_after="3600"))
    server.inject_faults("page_props", Status(404))
    with pytest.raises(WikidumpError, match="page_props"):
        fetch()


def test_concurrency_is_three_connections(run, server, fetch):
    # No table is sent until three requests are waiting at the barrier.
    counts = []
    barrier = threading.Barrier(
        3, lambda: counts.append(len(server.get_requests(".gz"))), timeout=30
    )

    def wait_at_barrier():
        if server.get_requests(".gz"):
            barrier.wait()

    server.before_file = wait_at_barrier
    assert_copies(fetch(jobs=("commons",)), run, count=6)
    assert counts == [3, 6]


def test_user_agent_has_product_and_contact(server, fetch, monkeypatch):
    monkeypatch.setenv("WIKIDUMP_CONTACT", "me@example.org")
    fetch()
    (agent,) = {headers["User-Agent"] for headers in server.get_requests("")}
    assert agent.startswith("wikidump/")
    assert "; me@example.org) python-requests/" in agent
    monkeypatch.setenv("WIKIDUMP_CONTACT", "two\nlines")
    with pytest.raises(UsageError, match="WIKIDUMP_CONTACT"):
        fetch()


def test_free_space_check_counts_missing_bytes(run, directory, fetch, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 * SIZE - 1000))
    with pytest.raises(WikidumpError, match=r"needs 15\.0 kB, but .* has 14\.0 kB free"):
        fetch()
    (directory / f"{NAME}.part").write_bytes((run / NAME).read_bytes()[:1000])
    assert fetch().fetched_bytes == 3 * SIZE - 1000


def test_locked_directory_is_rejected(directory, fetch):
    directory.mkdir()
    with filelock.FileLock(directory / LOCK_NAME), pytest.raises(WikidumpError, match="Another"):
        fetch()


def test_file_at_directory_path_is_reported(directory, fetch):
    directory.touch()
    with pytest.raises(WikidumpError, match="Cannot write to"):
        fetch()


@pytest.mark.parametrize("name", ["../escaped", "xxwiki-20260101-/../../escaped", "notes.txt"])
def test_unexpected_name_in_status_file_is_rejected(run, directory, fetch, name):
    status = run / "dumpstatus.json"
    status.write_text(status.read_text().replace('"xxwiki-20260101-page_props.sql.gz', f'"{name}'))
    with pytest.raises(WikidumpError, match="not the name of a dump file"):
        fetch()
    assert [path.name for path in directory.parent.iterdir()] == ["mirror"]


def test_unexpected_name_in_checksum_list_is_rejected(root, fetch):
    sums = publish_export(root, "2026-03-01")
    sums.write_text(sums.read_text().replace("  ", "  ../"))
    with pytest.raises(WikidumpError, match="not the name of a dump file"):
        fetch()


@pytest.mark.parametrize(
    "template",
    [
        *("", "{host}", "http://me:secret@{host}", "http://{host}?a", "ftp://{host}", "http://"),
        *("http://[x", "http://127.0.0.1:99999", "http://127.0.0.1:x", "http://127.0.0.1 :1"),
    ],
)
def test_invalid_mirror_url_is_usage_error(server, fetch, template):
    with pytest.raises(UsageError, match="--mirror") as error:
        fetch(mirror=template.format(host=server.url.removeprefix("http://")))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "path",
    ["é", "caf\udce9", "%zz", "%", "a b", "[x", "a\nb", "x" * 70_000],
    ids=lambda path: ascii(path[:9]),
)
def test_unusual_mirror_path_is_reported(server, fetch, path):
    with pytest.raises(WikidumpError, match="--mirror"):
        fetch(mirror=f"{server.url}/{path}")


@pytest.mark.parametrize(
    "wiki",
    ["", "../xxwiki", "é", "caf\udce9", "a\0", "(", "x" * 70_000],
    ids=lambda wiki: ascii(wiki[:9]),
)
def test_invalid_wiki_name_is_reported(fetch, wiki):
    with pytest.raises(WikidumpError, match=r"enwiki|--mirror"):
        fetch(wiki)


def test_case_white_space_and_invalid_dates_are_tolerated(root, run, server, fetch):
    (root / "xxwiki/20269999").mkdir()
    assert_copies(fetch(" XXwiki", mirror=f" {server.url.upper()}// "), run)


def test_refused_connection_is_reported(fetch):
    with socket.socket() as unconnected:
        unconnected.bind(("127.0.0.1", 0))
        with pytest.raises(WikidumpError, match=r"Cannot fetch .*Connection refused"):
            fetch(mirror=f"http://127.0.0.1:{unconnected.getsockname()[1]}")


def test_corrupt_status_file_is_reported(run, fetch):
    (run / "dumpstatus.json").write_text('{"jobs": {')
    with pytest.raises(WikidumpError, match=r"dumpstatus\.json is corrupt"):
        fetch()


def test_real_wiki_without_range_support(shared, fetch):
    with serve_directory(shared / "data/mirror", supports_ranges=False) as server:
        result = fetch("furwiki", mirror=server.url, jobs=("topics", "sizes", "commons"))
    assert result.date == "2017-04-20"
    assert_copies(result, shared / "data/mirror/furwiki/20170420", count=7)
