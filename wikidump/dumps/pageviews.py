"""Hourly pageviews and pageview_complete files, as one row for each title and hour or day."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikidump.dumps.compression import Chunk
from wikidump.dumps.lines import LineFormat
from wikidump.dumps.projects import parse_domain_code, resolve_project_domain

type Columns = dict[str, Any]

SCHEMA = pa.schema(
    [
        ("wiki", pa.string()),
        ("title", pa.string()),  # as requested, with its namespace's prefix
        ("timestamp", pa.timestamp("us", "UTC")),  # the period's start
        ("period_hours", pa.int32()),
        ("views", pa.int64()),
        ("access", pa.string()),
        ("agent", pa.string()),
        ("logged_page_id", pa.int64()),
    ]
)
HOUR = timedelta(hours=1)
FILE_NAME = re.compile(
    r"""pageviews- (?P<year>20[0-9]{2}) (?P<month>[0-9]{2}) (?P<day>[0-9]{2})? (?![0-9])
    (?: -(?P<end>[0-9]{2})[0-9]{4} | -(?P<agent>user|automated|spider) )?""",
    re.VERBOSE,
)
# These run in Arrow, whose patterns have no verbose form.
HOURLY_LINE = r"^(?P<code>[^ ]*) (?P<title>.*) (?P<total>[0-9]{1,15}) [0-9]+$"
COMPLETE_LINE = (
    r"^(?P<code>[^ ]*) (?P<title>.*?) (?:(?P<page_id>[0-9]{1,15}) |null )?"  # some have no id field
    r"(?P<access>desktop|mobile-web|mobile-app) (?P<total>[0-9]{1,15})"
    r'(?: "?(?P<counts>(?:[A-_]+[0-9]{1,15})*)"?)?$'
)
QUOTED_TITLE = r'^".*\\".*"$'
FIRST_LINE = re.compile(
    rb"""\s* (?:""|[a-z][a-z0-9.-]*) \ \S* \ (?:
        [0-9]+\ 0 | (?:\w+\ )? (?:desktop|mobile-web|mobile-app) \ [0-9]+ (?:\ \S*)?
    ) \r? (?:\n|\Z)""",
    re.VERBOSE,
)
LETTERS = [chr(ord("A") + index) for index in range(31)]


class Period(NamedTuple):
    """The time range and agent type of a file, which only its name gives."""

    start: datetime | None
    hours: int
    agent: str

    @classmethod
    def from_file_name(cls, uri: str) -> Period:
        if not (name := FILE_NAME.search(uri.rpartition("/")[2])):
            return cls(None, 24, "user")
        try:
            parts = name["year"], name["month"], name["day"] or 1, name["end"] or 0
            year, month, day, hour = map(int, parts)
            start = datetime(year, month, day, hour, tzinfo=UTC)
        except ValueError:
            return cls(None, 24, "user")
        if name["end"]:  # an hourly file is named for its hour's end
            return cls(start - HOUR, 1, "user")
        end = start + 24 * HOUR if name["day"] else (start + timedelta(31)).replace(day=1)
        return cls(start, (end - start) // HOUR, name["agent"] or "user")


def parse_chunk(chunk: Chunk, uri: str) -> Iterator[pa.RecordBatch]:
    # A title is whatever was requested, so bytes that are not UTF-8 are not an error.
    text = pa.array([chunk.data.decode(errors="replace")])
    lines = pc.utf8_rtrim(pc.split_pattern(text, "\n").flatten(), " \r")
    if not len(lines := lines.filter(pc.not_equal(lines, ""))):
        return
    is_complete = re.match(COMPLETE_LINE, lines[0].as_py())
    fields = pc.extract_regex(lines, COMPLETE_LINE if is_complete else HOURLY_LINE)
    if fields.null_count:
        raise ValueError(repr(lines.filter(fields.is_null())[0].as_py()))
    convert = _convert_complete if is_complete else _convert_hourly
    yield from convert(fields, Period.from_file_name(uri))


def _convert_hourly(fields: pa.StructArray, period: Period) -> Iterator[pa.RecordBatch]:
    codes = fields.field("code")
    columns = {
        "wiki": _map_distinct(codes, lambda code: parse_domain_code(code)[0]),
        "title": _unquote_titles(fields.field("title")),
        "views": fields.field("total").cast(pa.int64()),
        "access": _map_distinct(codes, lambda code: parse_domain_code(code)[1]),
        "logged_page_id": pa.nulls(len(fields), pa.int64()),
    }
    yield _build_batch(columns, period, period.hours if period.start else 1)


def _convert_complete(fields: pa.StructArray, period: Period) -> Iterator[pa.RecordBatch]:
    page_ids = fields.field("page_id")
    columns = {
        "wiki": _map_distinct(fields.field("code"), resolve_project_domain),
        "title": _unquote_titles(fields.field("title")),
        "access": fields.field("access"),
        "logged_page_id": pc.if_else(pc.equal(page_ids, ""), None, page_ids).cast(pa.int64()),
    }
    lines, steps, views = _parse_letter_counts(fields.field("counts"))
    step_hours = 24 if period.hours > 24 else 1
    if period.start and len(steps) and steps.max() * step_hours >= period.hours:
        raise ValueError("it has counts beyond the period in the file's name")
    expanded = {name: column.take(lines) for name, column in columns.items()}
    yield _build_batch(expanded | {"views": views}, period, step_hours, steps)

    # Views that no letter assigns to an hour or day belong to the file's whole period.
    assigned = np.bincount(lines, views, len(fields)).astype(np.int64)
    remainder = fields.field("total").cast(pa.int64()).to_numpy() - assigned
    if len(lines := np.flatnonzero(remainder > 0)):
        unassigned = {name: column.take(lines) for name, column in columns.items()}
        yield _build_batch(unassigned | {"views": remainder[lines]}, period, period.hours)


def _parse_letter_counts(counts: pa.Array) -> tuple[Any, Any, Any]:
    """Returns the line index, letter index and count of each pair in strings such as A3C12."""
    pairs = pc.split_pattern(pc.replace_substring_regex(counts, "[A-_]+", r" \0"), " ")
    pairs = pc.list_slice(pairs, 1)
    flat = pairs.flatten()
    steps = pc.index_in(pc.utf8_slice_codeunits(flat, 0, 1), pa.array(LETTERS)).cast(pa.int64())
    views = pc.ascii_ltrim(flat, "".join(LETTERS)).cast(pa.int64())
    return pc.list_parent_indices(pairs).to_numpy(), steps.to_numpy(), views.to_numpy()


def _build_batch(columns: Columns, period: Period, hours: int, steps: Any = 0) -> pa.RecordBatch:
    """Each row lasts `hours`, and starts `steps` such intervals after `period.start`."""
    row_count = len(columns["views"])
    seconds = np.broadcast_to(steps * hours * 3600, row_count)
    start = pa.scalar(period.start, SCHEMA.field("timestamp").type)
    columns = columns | {
        "timestamp": pc.add(start, pa.array(seconds, pa.duration("s"))),
        "period_hours": pa.repeat(pa.scalar(hours, pa.int32()), row_count),
        "agent": pa.repeat(period.agent, row_count),
    }
    return pa.record_batch(columns, schema=SCHEMA)


def _map_distinct(codes: pa.Array, convert: Callable[[str], str]) -> pa.Array:
    encoded = codes.dictionary_encode()
    names = [convert(code.strip('"')) or None for code in encoded.dictionary.to_pylist()]
    return pa.array(names, pa.string()).take(encoded.indices)


def _unquote_titles(titles: pa.Array) -> pa.Array:
    """Newer files quote a title that contains a quotation mark. Older files do not."""
    quoted = pc.match_substring_regex(titles, QUOTED_TITLE)
    inner = pc.utf8_slice_codeunits(titles.filter(quoted), 1, -1)
    return pc.replace_with_mask(titles, quoted, pc.replace_substring_regex(inner, r"\\(.)", r"\1"))


FORMAT = LineFormat(
    table="pageviews",
    schema=SCHEMA,
    name_pattern=FILE_NAME,
    detect_wiki=lambda head: "" if FIRST_LINE.match(head) else None,
    parse_chunk=parse_chunk,
    record_name="a count of page views",
    allows_empty_file=True,
)
