"""A converter for each kind of file. It writes Parquet files and returns the source's record."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import pyarrow as pa
from msgspec.structs import replace

from ingest.inputs import Input
from ingest.source import Source
from wikidump.dumps.compression import Chunk, FileSplit
from wikidump.dumps.lines import LineFormat, read_line_chunks
from wikidump.dumps.sql import SqlTable, read_insert_chunks
from wikidump.errors import WikidumpError
from wikidump.options import parse_date
from wikidump.spark.engine import Engine
from wikidump.spark.tuning import MB, SHORT_RUN_BYTES
from wikidump.store import parquet, schemas

# Of uncompressed content: a task should outweigh its fixed cost, and be quick to retry.
MIN_TASK_BYTES, MAX_TASK_BYTES = 4 * MB, 128 * MB
# Each task on an unsplittable file decompresses all of it, so more would gain nothing.
MAX_UNSPLITTABLE_TASKS = 4
MAX_SQL_THREADS = 8
SQL_TRAILER = re.compile(rb"^-- Dump completed on ([0-9]{4}-[0-9]{2}-[0-9]{2})", re.MULTILINE)
SAMPLES, RECORD_WORK = 6, 1500


def convert_site_info(source: Source, directory: str) -> Input:
    site = source.site
    assert site
    names = [(namespace, name, False) for namespace, name in site.names.items()]
    names += [(namespace, name, True) for name, namespace in (site.aliases or {}).items()]
    rows = [(*row, row[0] in site.case_sensitive) for row in names]
    table = parquet.build_table(rows, schemas.SITE_INFO)
    parquet.write_file(f"{directory}/0.parquet", table.schema, [table])
    return source.input


def convert_sql(source: Source, directory: str, report: Callable[[int], None]) -> Input:
    """On the driver's cores: gzip cannot be split, and Arrow parses faster than one core unzips."""
    table = source.file.format
    assert isinstance(table, SqlTable)

    def convert_chunk(index: int, chunk: Chunk) -> int:
        rows, undecodable_count = table.parse_rows(chunk, source.uri)
        parquet.write_file(f"{directory}/{index:06}.parquet", table.schema, [rows])
        return undecodable_count

    thread_count = min(os.process_cpu_count() or 1, MAX_SQL_THREADS)
    pending: deque[Future[int]] = deque()
    undecodable_count, completion_date = 0, None
    with ThreadPoolExecutor(thread_count) as pool:
        for index, chunk in enumerate(read_insert_chunks(source.file.split)):
            pending.append(pool.submit(convert_chunk, index, chunk))
            if len(pending) > thread_count:
                undecodable_count += pending.popleft().result()
            if trailer := SQL_TRAILER.search(chunk.data[-1000:]):
                with suppress(ValueError):
                    completion_date = parse_date(trailer[1].decode())
            report(chunk.offset)
        undecodable_count += sum(future.result() for future in pending)
    pa.default_memory_pool().release_unused()  # the workers need it next
    return replace(source.input, values_not_utf8=undecodable_count, completion_date=completion_date)


def estimate_jvm_work(sources: list[Source]) -> int:
    """In bytes of rows. XML costs Java by the record, since long text just passes through."""
    size = sum(source.content_bytes for source in sources)
    largest = max(sources, key=lambda source: source.content_bytes)
    if largest.file.table != "pages" or not SHORT_RUN_BYTES // 2 < size < 10 * SHORT_RUN_BYTES:
        return size
    # A dump's first pages are its longest, so samples come from all through it.
    with suppress(WikidumpError):  # corruption is for the reader to report
        firsts = (islice(split.read_chunks(), 1) for split in largest.file.split.split(SAMPLES))
        sample = b"".join(chunk.data for first in firsts for chunk in first)
        return RECORD_WORK * size * sample.count(b"<revision>") // max(1, len(sample))
    return size


def plan_splits(source: Source, engine: Engine) -> list[FileSplit]:
    task_count = engine.count_tasks(source.content_bytes, MIN_TASK_BYTES, MAX_TASK_BYTES)
    whole_file = source.file.split
    if whole_file.is_splittable or not isinstance(source.file.format, LineFormat):
        return whole_file.split(task_count)
    return [whole_file] * min(task_count, engine.core_count, MAX_UNSPLITTABLE_TASKS)


def convert_lines(source: Source, directory: str, splits: list[FileSplit], engine: Engine) -> Input:
    from wikidump.spark.frames import from_tasks, write_directory

    line_format, terminator = source.file.format, source.file.terminator
    assert isinstance(line_format, LineFormat)
    # The tasks on an unsplittable file take its chunks in turn.
    step = 1 if splits[0].is_splittable else len(splits)

    def read_split(task: tuple[int, FileSplit]) -> Iterator[pa.RecordBatch]:
        index, split = task
        chunks = islice(read_line_chunks(split, terminator=terminator), index % step, None, step)
        return line_format.parse_chunks(chunks, split)

    rows = from_tasks(engine.spark, list(enumerate(splits)), read_split, line_format.schema)
    write_directory(rows, directory)
    return source.input


def convert_xml(source: Source, directory: str, splits: list[FileSplit], engine: Engine) -> Input:
    from ingest.xml_conversion import write_revisions  # imports pyspark

    return write_revisions(source, directory, splits, engine.spark)
