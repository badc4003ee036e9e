import shutil
import signal
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.browse.tables import publish_solar_wiki
from wikidump import storage
from wikidump.browse import lookup
from wikidump.browse.report import write_report
from wikidump.store import database


def assert_same_results(actual_out, expected_out, tmp_path):
    assert lookup.find_article(actual_out, "Terra") == lookup.find_article(expected_out, "Terra")
    assert lookup.find_topic(actual_out, "Q1") == lookup.find_topic(expected_out, "Q1")
    actual = Path(write_report(actual_out, tmp_path / "actual.html")).read_bytes()
    assert actual == Path(write_report(expected_out, tmp_path / "expected.html")).read_bytes()


@pytest.mark.parametrize("name", ["a*", "a?", ".a[b]", "a'\"{b,c}:d", "a\\[b]", "page_id=9", "語"])
def test_special_characters_in_the_path(out, tmp_path, name):
    for pattern_match in "ab", ".ab":
        shutil.copytree(out, tmp_path / pattern_match)
    assert_same_results(shutil.copytree(out, tmp_path / name), out, tmp_path)


def test_tables_on_s3(out, tmp_path, monkeypatch):
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    try:
        s3 = pa.fs.S3FileSystem(
            access_key="test",
            secret_key="test",
            region="us-east-1",
            endpoint_override=endpoint,
            allow_bucket_creation=True,
        )
        monkeypatch.setattr(storage, "_connect_file_system", lambda root: s3)
        for file in filter(Path.is_file, out.rglob("*")):
            with storage.create_file(f"s3://bucket/out/{file.relative_to(out)}") as target:
                target.write(file.read_bytes())
        assert_same_results("s3://bucket/out", out, tmp_path)
    finally:
        server.stop()


def test_files_outside_the_manifest_are_not_read(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    for file in list(copy.rglob("*.parquet")):
        shutil.copy(file, file.with_stem(f"copy-{file.stem}"))
    assert_same_results(copy, out, tmp_path)


@pytest.mark.parametrize("name", ["out", "back\\slash"])  # DuckDB's reader, and pyarrow's
@pytest.mark.parametrize("damaged", [slice(None), slice(4, 400)], ids=["footer", "data"])
def test_a_damaged_file_is_an_error(wikidump, tmp_path, name, damaged):
    out = publish_solar_wiki(tmp_path / name)
    file = min((out / "section_topics").rglob("*.parquet"))
    content = bytearray(file.read_bytes())
    content[damaged] = b"\xff" * len(content[damaged])
    file.write_bytes(content)
    for arguments in ["show", out, "Earth"], ["report", out]:
        code, _, message = wikidump(*arguments)
        assert code == 1
        assert str(file.parent) in message
        assert "rerun the command that wrote it" in message


@pytest.mark.parametrize(
    "name", ["autoinstall_known_extensions", "autoload_known_extensions", "enable_progress_bar"]
)
def test_extension_loading_and_progress_are_disabled(name):
    with database.open_connection() as connection:
        rows = database.run_query(
            connection, "SELECT current_setting($name) AS value", {}, name=name
        )
        assert list(rows) == [{"value": False}]


def test_a_large_aggregate_spills_to_a_directory_that_is_removed(tmp_path, monkeypatch):
    monkeypatch.setitem(database.SETTINGS, "memory_limit", "64MB")
    monkeypatch.setitem(database.SETTINGS, "threads", 1)
    file = str(tmp_path / "numbers.parquet")
    pq.write_table(pa.table({"number": pa.arange(0, 1_000_000)}), file)
    sql = """
        SELECT number || repeat('x', 80) AS title, current_setting('temp_directory') AS path
        FROM numbers GROUP BY ALL ORDER BY title"""
    with database.open_connection() as connection:
        rows = database.run_query(connection, sql, {"numbers": [file]})
        directory = Path(next(rows)["path"])
        assert any(directory.iterdir())
        rows.close()
    assert not directory.exists()


@pytest.mark.timeout(60, method="thread")
def test_sigint_cancels_a_query(request):
    # A background process inherits SIG_IGN.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    sql = "SELECT sum(hash(range)) FROM range(1_000_000_000_000)"
    with database.open_connection() as connection, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        list(database.run_query(connection, sql, {}))
