"""Reading and writing a table's files with Arrow alone, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikidump import storage
from wikidump.errors import WikidumpError

MAX_ROWS_PER_GROUP = 250_000
MAX_READ_BYTES = 48 << 20


class RowGroup(NamedTuple):
    uri: str
    number: int
    size: int  # uncompressed bytes


def open_parquet(uri: str) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(storage.open_file(uri), coerce_int96_timestamp_unit="us")
    except (pa.ArrowInvalid, OSError) as error:
        raise WikidumpError(
            f"{uri} is not a readable Parquet file ({error}). Rebuild it from its source."
        ) from error


def count_rows(files: Iterable[str]) -> int:
    return sum(open_parquet(uri).metadata.num_rows for uri in files)


def get_column_bounds(files: Iterable[str], column: str) -> list[Any]:
    """The minimum and the maximum of each row group that has statistics for `column`."""
    statistics = (
        file.metadata.row_group(number).column(file.schema.names.index(column)).statistics
        for file in map(open_parquet, files)
        for number in range(file.num_row_groups)
    )
    return [bound for s in statistics if s and s.has_min_max for bound in (s.min, s.max)]


def list_row_groups(files: Iterable[str]) -> list[RowGroup]:
    footers = ((uri, open_parquet(uri).metadata) for uri in files)
    return [
        RowGroup(uri, index, metadata.row_group(index).total_byte_size)
        for uri, metadata in footers
        for index in range(metadata.num_row_groups)
    ]


def read_row_groups(
    groups: Iterable[RowGroup], columns: Sequence[str] | None
) -> Iterator[pa.Table]:
    opened = file = None
    for uri, index, size in groups:
        if file is None or uri != opened:
            opened, file = uri, open_parquet(uri)
        if size <= MAX_READ_BYTES:
            yield file.read_row_group(index, columns, use_threads=False)
            continue
        # Spark sizes a row group after compression, so one of repetitive text can be gigabytes.
        rows = file.metadata.row_group(index).num_rows * MAX_READ_BYTES // (2 * size)
        for batch in file.iter_batches(max(1, rows), [index], columns, use_threads=False):
            yield pa.Table.from_batches([batch])


def scan_files(files: Iterable[str], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """In order, a row group or a part of one at a time."""
    return read_row_groups(list_row_groups(files), columns)


def read_matching_rows(
    files: Sequence[str], key: str, values: pa.Array, columns: Sequence[str]
) -> pa.Table:
    """The rows whose `key` is in `values`: a semi-join that holds only its small side."""
    names = list(dict.fromkeys([key, *columns]))
    found = [open_parquet(files[0]).schema_arrow.empty_table().select(names)]
    buffer: list[pa.Table] = []
    pa.default_memory_pool().release_unused()
    for rows in chain(scan_files(files, names), [None]) if len(values) else ():
        buffer += [] if rows is None else [rows]
        # Each probe hashes `values` again, so it should cover more rows than that.
        if buffer and (rows is None or sum(map(len, buffer)) >= 2 * len(values)):
            probed, buffer = pa.concat_tables(buffer), []
            found.append(probed.filter(pc.is_in(probed[key], values, skip_nulls=True)))
            if len(probed) > MAX_ROWS_PER_GROUP:  # this is a task's peak memory
                pa.default_memory_pool().release_unused()
    return pa.concat_tables(found, promote_options="default").combine_chunks()


def align_rows(rows: pa.Table, key: str, values: pa.Array) -> pa.Table:
    """For each value, the first row that has it as its `key`, or a row of nulls."""
    return rows.take(pc.index_in(values, rows[key].combine_chunks(), skip_nulls=True))


def build_table(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def write_file(uri: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    # Text is unordered, so its minimum and maximum would cost time and let no reader skip rows.
    ordered = [field.name for field in schema if pa.types.is_primitive(field.type)]
    # A column that outgrows a small dictionary is faster to write, and smaller, without one.
    settings = {"write_statistics": ordered, "dictionary_pagesize_limit": 64 << 10}
    with (
        storage.create_atomically(uri) as file,
        pq.ParquetWriter(file, schema, compression="zstd", **settings) as writer,
    ):
        for table in filter(len, tables):
            writer.write_table(table.select(schema.names).cast(schema), MAX_ROWS_PER_GROUP)
