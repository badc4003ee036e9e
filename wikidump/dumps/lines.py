"""Formats with one record on each line, and reading a split as chunks of complete lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from wikidump.dumps.compression import Chunk, FileSplit
from wikidump.errors import make_corruption_error

# mariadb-dump writes lines of 1 MB, and the largest Wikidata entity has a few.
MAX_LINE_BYTES = 256 << 20


@dataclass(frozen=True)
class LineFormat:
    table: str
    schema: pa.Schema
    name_pattern: re.Pattern[str]  # matches Wikimedia's file names
    # Takes the first bytes. Returns the wiki, "" if they name none, or None for another format.
    detect_wiki: Callable[[bytes], str | None]
    # Takes a chunk of complete lines and the file's URI. Raises ValueError for an invalid line.
    parse_chunk: Callable[[Chunk, str], Iterator[pa.RecordBatch]]
    record_name: str  # for error messages
    is_multipart: bool = True  # whether a snapshot can consist of several files
    # Takes the first bytes. Returns the line that must end the file, if any.
    get_terminator: Callable[[bytes], bytes | None] = lambda head: None
    allows_empty_file: bool = False  # whether an empty compressed stream is a file with no rows

    def parse_chunks(self, chunks: Iterable[Chunk], split: FileSplit) -> Iterator[pa.RecordBatch]:
        for chunk in chunks:
            try:
                yield from self.parse_chunk(chunk, split.uri)
            except (ValueError, RecursionError) as error:
                problem = f"a line after this offset is not {self.record_name} ({error!s:.200})"
                raise make_corruption_error(split.uri, chunk.offset, problem) from error


def read_line_chunks(
    split: FileSplit, chunk_bytes: int = 4 << 20, terminator: bytes | None = None
) -> Iterator[Chunk]:
    """Yields the lines from the split's first line feed to the first one past its end.

    With `terminator`, a file that ends in any other line is truncated.
    """
    pending: list[bytes] = []
    size = line_size = first_offset = 0
    is_skipping, tail = split.start > 0, b""
    chunks, is_at_eof = split.read_chunks(), True
    for offset, data in chunks:
        if offset >= split.end and (is_skipping or b"\n" in data):
            line, line_feed, after = data.partition(b"\n")
            if not is_skipping:
                pending.append(line + line_feed)
                tail += line
            # If no line follows, no later split sees how the file ends.
            rest_of_file = chain([after], (chunk.data for chunk in chunks))
            is_at_eof = not is_skipping and not any(map(bytes.strip, rest_of_file))
            break
        if is_skipping:
            _, line_feed, data = data.partition(b"\n")
            is_skipping = not line_feed
        tail = (tail + data[-64:])[-64:]
        if not pending:
            first_offset = offset
        line_end = data.rfind(b"\n") + 1
        line_size = len(data) - line_end + (0 if line_end else line_size)
        if line_size > MAX_LINE_BYTES:
            problem = f"one line is longer than the limit of {MAX_LINE_BYTES >> 20} MB"
            raise make_corruption_error(split.uri, offset, problem)
        size += len(data)
        if line_end and size >= chunk_bytes:
            yield Chunk(first_offset, b"".join([*pending, data[:line_end]]))
            pending, size, first_offset = [data[line_end:]], line_size, offset
        else:
            pending.append(data)
    last_line = tail.rstrip().rpartition(b"\n")[2]
    if is_at_eof and terminator and (last_line or not split.start) and last_line != terminator:
        raise split.make_truncation_error(f"its last line is not {terminator.decode()}")
    if remainder := b"".join(pending):
        yield Chunk(first_offset, remainder)
