"""SQL over Parquet files, on an in-process DuckDB with bounded memory."""

import glob
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import duckdb

from wikidump import storage
from wikidump.errors import WikidumpError

type Connection = duckdb.DuckDBPyConnection
type Row = dict[str, Any]

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "memory_limit": "512MB",  # larger aggregates and sorts spill to temp_directory
    "threads": min(4, os.process_cpu_count() or 1),  # each needs its share of memory_limit
}


@contextmanager
def open_connection() -> Iterator[Connection]:
    with (
        tempfile.TemporaryDirectory(prefix="wikidump-") as directory,
        duckdb.connect(config={**SETTINGS, "temp_directory": directory}) as connection,
    ):
        yield connection


def run_query(
    connection: Connection, sql: str, tables: Mapping[str, Sequence[str]], **parameters: object
) -> Iterator[Row]:
    """Streams the result. `tables` maps names to files; if a table has none, there are no rows."""
    if not all(tables.values()):
        return
    try:
        with connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            for name, files in tables.items():
                _create_view(cursor, name, files)
            _execute_interruptibly(cursor, sql, parameters)
            names = [column[0] for column in cursor.description]
            yield from (dict(zip(names, row, strict=True)) for row in iter(cursor.fetchone, None))
    except (duckdb.Error, OSError, ValueError) as error:  # ValueError includes ArrowInvalid
        directories = ", ".join(files[0].rpartition("/")[0] for files in tables.values())
        raise WikidumpError(
            f"Cannot query {directories} ({str(error).splitlines()[0]}). "
            "If a Parquet file is damaged, rerun the command that wrote it."
        ) from error


def _execute_interruptibly(cursor: Connection, sql: str, parameters: dict[str, object]) -> None:
    """On the main thread, DuckDB handles SIGINT seconds late, and raises a RuntimeError for it."""
    with ThreadPoolExecutor(1) as executor:
        try:
            executor.submit(cursor.execute, sql, parameters).result()
        except BaseException:
            cursor.interrupt()
            raise


def _create_view(cursor: Connection, name: str, files: Sequence[str]) -> None:
    # DuckDB reads every path as a glob pattern, in which a backslash cannot be escaped.
    if all(storage.is_local(uri) and "\\" not in uri for uri in files):
        cursor.execute(f"SET VARIABLE {name} = ?", [list(map(glob.escape, files))])
        scan = f"read_parquet(getvariable('{name}'), hive_partitioning = false)"
        cursor.execute(f"CREATE TEMPORARY VIEW {name} AS FROM {scan}")
    else:
        from pyarrow.dataset import dataset  # slow, since it imports pandas

        file_systems, paths = zip(*map(storage.get_file_system, files), strict=True)
        cursor.register(name, dataset(list(paths), filesystem=file_systems[0]))
