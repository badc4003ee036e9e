import errno
import json
import os
import shutil
import socket
from itertools import count

import pyarrow as pa
import pytest

from tests.dump_builder import rows_of, save
from wikidump import WikidumpError, storage
from wikidump.progress import Progress
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

TABLES = ("one", "two")


def publish(out, value, snapshot="2026-01-01"):
    writer = Writer(str(out), Progress())
    with writer.lock():
        drafts = []
        for table in TABLES:
            directory, rows = writer.allocate_directory(), pa.table({"value": [value]})
            for name in "ab":
                parquet.write_file(f"{directory}/{name}.parquet", rows.schema, [rows])
            drafts.append(
                Draft.from_directory(Manifest(table=table, wiki="w", snapshot=snapshot), directory)
            )
        writer.publish(drafts)


def read_values(out, table):
    return [value for (value,) in rows_of(out, table, "value")]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("failure", ["killed", "disk full"])
def test_a_failure_at_any_step_leaves_tables_whole_and_the_next_run_recovers(tmp_path, failure):
    for step_index in count():
        out = tmp_path / str(step_index)
        publish(out, "old")
        if not (child := os.fork()):
            inject_failure(step_index, failure)
            try:
                publish(out, "new")
                os._exit(0)
            finally:
                os._exit(1)
        finished = not os.waitpid(child, 0)[1]
        assert all(read_values(out, table) in (["old"] * 2, ["new"] * 2) for table in TABLES)
        writer = Writer(str(out), Progress())
        with writer.lock():
            assert [m.rows_out for m in writer.list_partitions()] == [2, 2]
        assert read_values(out, "one") == read_values(out, "two")
        if finished:
            break
    assert step_index > 20
    assert read_values(out, "one") == ["new"] * 2


def inject_failure(step_index, failure):
    steps = count()

    def wrap(function):
        def call(*arguments):
            if next(steps) >= step_index:
                if failure == "killed":
                    os._exit(9)
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return call

    storage.move_path, storage.create_file = (
        wrap(storage.move_path),
        wrap(storage.create_file),
    )


def test_a_rerun_replaces_only_its_own_partition(tmp_path):
    publish(tmp_path, "january")
    publish(tmp_path, "february", "2026-02-01")
    publish(tmp_path, "again", "2026-02-01")
    assert read_values(tmp_path, "one") == ["again", "again", "january", "january"]


@pytest.mark.parametrize("has_manifest", [False, True])
def test_files_that_no_manifest_lists_are_kept_and_not_read(tmp_path, has_manifest):
    if has_manifest:
        publish(tmp_path, "old")
    directory = tmp_path / "two/wiki_db=w/snapshot=2026-01-01"
    names = ["a.parquet", "b.jsonl", ".hidden/file", "nested.parquet/file", "notes.txt"]
    for name in names:
        save(directory / name, b"user data")
    publish(tmp_path, "new")
    writer = Writer(str(tmp_path), Progress())
    manifest = writer.find("two", "w")
    assert all((directory / name).read_bytes() == b"user data" for name in names)
    assert len(list(directory.iterdir())) == len(names) + 2
    tables = parquet.scan_files(writer.list_files(manifest))
    assert pa.concat_tables(tables)["value"].to_pylist() == ["new", "new"]
    assert (
        "has 4 file(s) that its manifest does not list"
        in writer.describe_unlisted_files(manifest)[0]
    )


def test_a_second_run_on_a_busy_directory_is_refused(tmp_path):
    with Writer(str(tmp_path), Progress()).lock(), pytest.raises(WikidumpError, match="is busy"):
        publish(tmp_path, "second")
    publish(tmp_path, "after")


def test_another_machines_lock_holds_until_its_heartbeat_stops(tmp_path):
    owner = {"host": socket.gethostname() + "-other", "pid": 1, "started": 0}
    lock = save(tmp_path / "_wikidump/locks/other.json", json.dumps(owner).encode())
    with pytest.raises(WikidumpError, match="-other"):
        publish(tmp_path, "second")
    os.utime(lock, (0, 0))
    publish(tmp_path, "after")


def test_a_newer_format_is_refused(tmp_path):
    publish(tmp_path, "value")
    path = tmp_path / "_manifests/one.w.2026-01-01.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(WikidumpError, match="Upgrade wikidump"):
        Writer(str(tmp_path), Progress()).list_partitions()


@pytest.mark.parametrize("damage", ["delete one", "delete all", "truncate"])
def test_a_partition_with_a_missing_or_resized_file_is_stale(tmp_path, damage):
    publish(tmp_path, "value")
    paths = sorted(tmp_path.glob("one/*/*/*"))
    for path in paths if damage == "delete all" else paths[:1]:
        path.write_bytes(b"PAR1") if damage == "truncate" else path.unlink()
    writer = Writer(str(tmp_path), Progress())
    with pytest.raises(WikidumpError, match=f"is stale: .*{paths[0].name}"):
        writer.list_files(writer.find("one", "w"))
    publish(tmp_path, "rebuilt")
    assert read_values(tmp_path, "one") == ["rebuilt"] * 2


def test_a_partition_whose_directory_was_deleted_is_absent(tmp_path):
    publish(tmp_path, "value")
    shutil.rmtree(tmp_path / "one")
    assert Writer(str(tmp_path), Progress()).find("one", "w") is None


def test_matching_finds_rows_to_the_end_of_a_row_group_that_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "MAX_READ_BYTES", 1000)
    rows, uri = pa.table({"n": range(2000)}), str(tmp_path / "rows.parquet")
    parquet.write_file(uri, rows.schema, [rows])
    expected = list(range(1, 2000, 3))
    assert (
        parquet.read_matching_rows([uri], "n", pa.array(expected), [])["n"].to_pylist() == expected
    )
