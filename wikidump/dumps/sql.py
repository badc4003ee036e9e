"""One table's mysqldump or mariadb-dump output, as Arrow tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import csv

from wikidump.dumps.compression import Chunk, FileSplit
from wikidump.dumps.lines import read_line_chunks
from wikidump.dumps.sql_rows import STRING, compile_preamble, convert_to_csv, restore_escapes
from wikidump.errors import make_corruption_error

CHUNK_BYTES = 16 << 20
# A chunk is parsed in slices that fit the processor's cache.
SLICE_BYTES = 512 << 10
MARGIN_BYTES = 4096
DECODE_BATCH_SIZE = 256
CREATE_TABLE = re.compile(
    rb"""
    ^CREATE[ ]TABLE[ ] (?:IF[ ]NOT[ ]EXISTS[ ])? `(?P<name>\w+)`[ ]
    \( (?P<body> (?>%s|[^';]++)*+ ) ;
    """
    % STRING,
    re.MULTILINE | re.VERBOSE,
)
COLUMN = re.compile(rb"(?:^|,) \s* `([^`]+)` [ ]+ (?!ASC|DESC) ([A-Za-z]+)", re.VERBOSE)
# A file that has mysqldump's header must also have its footer.
DUMP_HEADER = re.compile(
    rb"^(?: --[ ](?:MySQL|MariaDB)[ ]dump | /\*.*DISABLE[ ]KEYS )", re.MULTILINE | re.VERBOSE
)
DUMP_FOOTER = re.compile(rb"\n(?: --[ ]Dump[ ]completed | /\*.*ENABLE[ ]KEYS )", re.VERBOSE)
INTEGER_TYPES = ("tinyint", "smallint", "mediumint", "int", "integer", "bigint")
BINARY_COLUMNS = ("cl_sortkey",)


@dataclass(frozen=True)
class SqlTable:
    name: str
    schema: pa.Schema

    @classmethod
    def from_create_statement(cls, head: bytes) -> SqlTable | None:
        if not (create := CREATE_TABLE.search(head)):
            return None
        declared = COLUMN.findall(re.sub(STRING, b"", create["body"]))
        columns = [(n.decode(errors="replace"), t.decode().lower()) for n, t in declared]
        schema = pa.schema((name, _get_arrow_type(name, sql_type)) for name, sql_type in columns)
        return cls(create["name"].decode(), schema) if columns else None

    def parse_rows(self, chunk: Chunk, uri: str) -> tuple[pa.Table, int]:
        """Returns the rows in a chunk of complete lines, and the count of non-UTF-8 values."""
        preamble = compile_preamble(self.name, self.schema.names)
        try:
            tables = [self._parse_lines(lines, preamble) for lines in _slice_lines(chunk.data)]
        except ValueError as error:
            problem = f"the rows of `{self.name}` after this offset are corrupt ({error!s:.200})"
            raise make_corruption_error(uri, chunk.offset, problem) from error
        batches = [batch for table in tables for batch in table.to_batches()]
        columns, invalid_count = [], 0
        for field in self.schema:
            arrays = (batch[field.name] for batch in batches)
            parts = [part for array in arrays for part in _decode_column(array, field.type)]
            columns.append(pa.chunked_array([values for values, _ in parts], field.type))
            invalid_count += sum(count for _, count in parts)
        return pa.table(columns, schema=self.schema), invalid_count

    def _parse_lines(self, lines: bytes, preamble: re.Pattern[bytes]) -> pa.Table:
        text, count = convert_to_csv(lines, preamble)
        types = {f.name: pa.binary() if f.type == pa.string() else f.type for f in self.schema}
        rows = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(quote_char="'", escape_char="\\", newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types,
                null_values=["NULL"],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        if len(rows) != count:
            raise ValueError(f"{count:,} pairs of parentheses contain {len(rows):,} rows")
        return rows


def _get_arrow_type(column: str, declared: str) -> pa.DataType:
    if declared in INTEGER_TYPES:
        return pa.int64()
    if declared in ("float", "double"):
        return pa.float64()
    return pa.binary() if column in BINARY_COLUMNS else pa.string()


def read_insert_chunks(split: FileSplit) -> Iterator[Chunk]:
    """Yields the lines after CREATE TABLE. The last statement must be complete."""
    tail, needs_footer = None, False
    for offset, data in read_line_chunks(split, CHUNK_BYTES):
        if tail is None:
            if not (create := CREATE_TABLE.search(data)):
                raise make_corruption_error(split.uri, offset, "CREATE TABLE is incomplete")
            needs_footer = bool(DUMP_HEADER.search(data, 0, create.end() + MARGIN_BYTES))
            data, tail = data[create.end() :], b""
        tail = (tail + data[-MARGIN_BYTES:])[-MARGIN_BYTES:]
        if not data.endswith(b"\n") and not _is_complete(tail, needs_footer):
            break
        yield Chunk(offset, data)
    if tail is None or not _is_complete(tail, needs_footer):
        raise split.make_truncation_error("its INSERT statements are incomplete")


def _is_complete(tail: bytes, needs_footer: bool) -> bool:
    if needs_footer and not DUMP_FOOTER.search(tail):
        return False
    last_line = tail.rstrip().rpartition(b"\n")[2]
    return not last_line or last_line.endswith(b";") or last_line.startswith(b"--")


def _slice_lines(lines: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(lines):
        end = lines.find(b"\n", start + SLICE_BYTES) + 1 or len(lines)
        yield lines[start:end]
        start = end


def _decode_column(column: pa.Array, data_type: pa.DataType) -> list[tuple[pa.Array, int]]:
    """Returns slices of the column, each with the count of its non-UTF-8 values."""
    if column.type != pa.binary():
        return [(column, 0)]
    column = restore_escapes(column)
    try:
        return [(column.cast(data_type), 0)]
    except pa.ArrowInvalid:
        starts = range(0, len(column), DECODE_BATCH_SIZE)
        return [_decode_utf8(column.slice(start, DECODE_BATCH_SIZE)) for start in starts]


def _decode_utf8(column: pa.Array) -> tuple[pa.Array, int]:
    try:
        return column.cast(pa.string()), 0
    except pa.ArrowInvalid:
        values = column.to_pylist()
        texts = [None if v is None else v.decode(errors="backslashreplace") for v in values]
        invalid_count = sum(t.encode() != v for t, v in zip(texts, values, strict=True) if t)
        return pa.array(texts, pa.string()), invalid_count
