"""The page task: read a batch, run each extractor on it, resolve link targets, write."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import msgspec
import pyarrow as pa

from wikidump import storage
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import read_batches
from wikidump.pipeline.extractor import Counters, Extraction, Extractor, Tables
from wikidump.store import parquet

MAX_BUFFERED_BYTES = 48 << 20  # of one table's rows


class Output(NamedTuple):
    directory: str
    schema: pa.Schema | None  # None for JSON Lines


@dataclass(frozen=True)
class PageTask:
    wiki: str
    title_index: TitleIndex
    factories: list[Callable[[TitleIndex], Extractor]]
    outputs: dict[str, Output]  # by table name; rows of other tables are discarded
    max_buffered_links: int

    def __call__(self, task_index: int, groups: Sequence[parquet.RowGroup]) -> list[Counters]:
        extractors = [create_extractor(self.title_index) for create_extractor in self.factories]
        prefix = f"{self.wiki}-{task_index:05}"
        writers = {table: TableWriter(output, prefix) for table, output in self.outputs.items()}
        for tables in self._extract_tables(groups, extractors):
            for table in tables.keys() & writers.keys():
                writers[table].append(tables[table])
        for writer in writers.values():
            writer.flush()
        return [extractor.get_counters() for extractor in extractors]

    def _extract_tables(
        self, groups: Sequence[parquet.RowGroup], extractors: list[Extractor]
    ) -> Iterator[Tables]:
        pending: list[tuple[Extractor, Extraction]] = []
        for batch in read_batches(groups, self.title_index):
            for extractor in extractors:
                extraction = extractor.extract(batch)
                yield extraction.tables
                if len(extraction.targets):
                    pending.append((extractor, extraction._replace(tables={})))
            if sum(len(extraction.targets) for _, extraction in pending) >= self.max_buffered_links:
                yield from _resolve_links(pending)
                pending = []
        yield from _resolve_links(pending)


def _resolve_links(pending: list[tuple[Extractor, Extraction]]) -> Iterator[Tables]:
    targets = pa.chunked_array([extraction.targets for _, extraction in pending], pa.string())
    resolve_targets = cache(lambda title_index: title_index.resolve(targets.unique()))
    for extractor in dict(pending):
        unresolved = [extraction.unresolved for owner, extraction in pending if owner is extractor]
        yield from extractor.resolve_links(pa.concat_tables(unresolved), resolve_targets)


class TableWriter:
    """Writes at least one file, and never splits the rows of one `append` across files.

    File names are deterministic and writes are atomic, so a retried task replaces its own files.
    """

    def __init__(self, output: Output, prefix: str) -> None:
        self._schema, self._prefix = output.schema, f"{output.directory}/{prefix}"
        self._buffer: list[pa.Table] = []
        self._buffered_bytes = self._file_count = 0

    def append(self, rows: pa.Table) -> None:
        self._buffer.append(rows)
        self._buffered_bytes += rows.nbytes
        if self._buffered_bytes >= MAX_BUFFERED_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._file_count and not self._buffer:
            return
        path = f"{self._prefix}-{self._file_count:05}"
        rows = pa.concat_tables(self._buffer) if self._buffer else pa.table({})
        if self._schema is None:
            lines = msgspec.json.Encoder().encode_lines(rows.to_pylist())
            storage.write_atomically(f"{path}.jsonl", lines)
        else:
            parquet.write_file(f"{path}.parquet", self._schema, [rows])
        self._buffer, self._buffered_bytes, self._file_count = [], 0, self._file_count + 1
