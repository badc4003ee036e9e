"""The mediawiki_history TSV: every edit, move and deletion, under the title that it had then."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv

from wikidump.dumps.compression import Chunk
from wikidump.dumps.lines import LineFormat
from wikidump.errors import make_corruption_error

# The files have no header, and fields were inserted in the middle three times. By field count,
# the index of the first field of each group:
LAYOUTS = {
    70: {"event": 1, "page": 23, "revision": 52},
    74: {"event": 1, "page": 25, "revision": 56},
    76: {"event": 1, "page": 26, "revision": 58},
    78: {"event": 2, "page": 28, "revision": 60},
}
# Each column's type, its group, and its index in the group.
COLUMNS = {
    "event_entity": (pa.string(), "event", 0),
    "event_type": (pa.string(), "event", 1),
    "event_timestamp": (pa.timestamp("us"), "event", 2),
    "page_id": (pa.int64(), "page", 0),
    "page_title_historical": (pa.string(), "page", 1),
    "page_title": (pa.string(), "page", 2),
    "page_namespace_historical": (pa.int32(), "page", 3),
    "page_namespace": (pa.int32(), "page", 5),
    "page_is_redirect": (pa.bool_(), "page", 7),
    "page_is_deleted": (pa.bool_(), "page", 8),
    "revision_id": (pa.int64(), "revision", 0),
    "revision_parent_id": (pa.int64(), "revision", 1),
    "revision_text_bytes": (pa.int64(), "revision", 5),
    "revision_text_bytes_diff": (pa.int64(), "revision", 6),
    "revision_text_sha1": (pa.string(), "revision", 7),
    "revision_is_deleted_by_page_deletion": (pa.bool_(), "revision", 10),
    "revision_is_from_before_page_creation": (pa.bool_(), "revision", 16),
}
SCHEMA = pa.schema(
    (name, pa.timestamp("us", "UTC") if name == "event_timestamp" else data_type)
    for name, (data_type, _, _) in COLUMNS.items()
)
FIRST_FIELDS = re.compile(
    rb"""\s* (?P<wiki>[a-z][a-z0-9_]*) \t (?:[^\t\n]*\t)? (?:revision|page|user) \t [a-z-]* \t
    (?:[0-9]{4}-[0-9]{2}-[0-9]{2}\ |\t)""",
    re.VERBOSE,
)
FIRST_LINE = re.compile(rb"[^\r\n]+")


def detect_wiki(head: bytes) -> str | None:
    return match["wiki"].decode() if (match := FIRST_FIELDS.match(head)) else None


def parse_chunk(chunk: Chunk, uri: str) -> Iterator[pa.RecordBatch]:
    if not (line := FIRST_LINE.search(chunk.data)):
        return
    if (field_count := line[0].count(b"\t") + 1) not in LAYOUTS:
        problem = f"a line has {field_count} fields, expected one of {list(LAYOUTS)}"
        remedy = "Download the file again or, if its layout is new, upgrade wikidump."
        raise make_corruption_error(uri, chunk.offset, problem, remedy)
    rows = _parse_tsv(chunk.data, field_count)
    if len(wikis := rows["wiki_db"].unique()) > 1:
        problem = f"it mixes the histories of {wikis[0]} and {wikis[1]}"
        raise make_corruption_error(uri, chunk.offset, problem, "Use one file for each wiki.")
    yield from rows.select(SCHEMA.names).cast(SCHEMA).to_batches()


def _parse_tsv(data: bytes, field_count: int) -> pa.Table:
    layout = LAYOUTS[field_count]
    names = {layout[group] + index: name for name, (_, group, index) in COLUMNS.items()}
    names[0] = "wiki_db"
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=[names.get(index, str(index)) for index in range(field_count)],
            block_size=len(data) + 1,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(
            include_columns=list(names.values()),
            column_types={name: data_type for name, (data_type, _, _) in COLUMNS.items()},
            null_values=[""],  # "NA" and "Null" are titles
            strings_can_be_null=True,
        ),
    )


FORMAT = LineFormat(
    table="mediawiki_history",
    schema=SCHEMA,
    name_pattern=re.compile(r"^[0-9]{4}-[0-9]{2}\.\w+\.(?:all-time|[0-9-]+)\.tsv"),
    detect_wiki=detect_wiki,
    parse_chunk=parse_chunk,
    record_name="a history event",
)
