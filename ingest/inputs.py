"""A source's record in a manifest, and when one record supersedes another."""

from typing import Any, Literal, Self

import msgspec

from wikidump.dumps import names
from wikidump.dumps.detect import LINE_FORMATS, get_table_by_name
from wikidump.dumps.pageviews import FILE_NAME as PAGEVIEWS_NAME

# Where a snapshot's date comes from: --snapshot, the file's name, other files, or the file itself.
type DatedBy = Literal["option", "name", "sibling", "content"]

MULTIPART_TABLES = {"pages", "revisions", *(f.table for f in LINE_FORMATS if f.is_multipart)}


class Input(msgspec.Struct, frozen=True, kw_only=True):
    uri: str
    size: int
    modified_ns: int
    options: dict[str, Any]
    product_version: str
    key: str  # a hash of all that decides the rows, and the prefix of their files' names
    fingerprint: str | None = None
    source_wiki: str | None = None  # the wiki that the file names, whatever --wiki says
    dated_by: DatedBy = "option"

    row_count: int = msgspec.field(default=0, name="rows")
    rows_dropped: dict[str, int] = {}
    is_truncated: bool = msgspec.field(default=False, name="cut")
    # SQL
    values_not_utf8: int = 0
    completion_date: str | None = None
    # XML
    newest_revision: str | None = None  # a date
    page_ids: tuple[int, int] | None = None  # the lowest and the highest
    is_ascending: bool = msgspec.field(default=True, name="ascending")
    is_history: bool = msgspec.field(default=False, name="history")
    is_stub: bool = False
    empty_article_count: int | None = None
    overlaps: bool = False  # whether its rows were deduplicated against another input's
    lacks_rows: bool = False  # whether that other input has been replaced since

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        # Version 0.1 recorded neither of these.
        name = record["uri"].rpartition("/")[2]
        defaults = {
            "is_stub": "stub" in name,
            "dated_by": "content" if names.is_latest(name) else "option",
        }
        return msgspec.convert(defaults | record, cls)

    def to_record(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def directory(self) -> str:
        return self.uri.rpartition("/")[0]

    @property
    def xml_name(self) -> names.XmlName | None:
        return names.parse_xml_name(self.name)

    @property
    def content_date(self) -> str | None:
        return self.newest_revision or self.completion_date

    def is_same_file(self, other: Input) -> bool:
        first, second = ((each.uri, each.size, each.modified_ns) for each in (self, other))
        return first == second and other.fingerprint in (None, self.fingerprint)

    def is_copy_of(self, other: Input) -> bool:
        """Whether both have the same content, under any name and compression."""
        first, second = (
            (each.fingerprint, each.row_count, each.content_date, each.page_ids)
            for each in (self, other)
        )
        return first == second and _get_period(self.name) == _get_period(other.name)

    def has_pages_in_range_of(self, other: Input) -> bool:
        if not self.page_ids or not other.page_ids:
            return False
        return self.page_ids[0] <= other.page_ids[1] and other.page_ids[0] <= self.page_ids[1]

    def supersedes(self, other: Input, table: str) -> bool:
        """Whether this input takes the other's place in one partition of `table`."""
        if table not in MULTIPART_TABLES or self.uri == other.uri or self.is_copy_of(other):
            return True
        if (own := self.xml_name) and (others := other.xml_name):
            if own.job == names.CONTENT_EXPORT:  # history and current exports share their names
                return own == others and self.is_history == other.is_history
            return own == others or (own.covers(others) and not self.is_truncated)
        # Any other published name means the same file in every directory and compression.
        stems = {names.strip_compression_suffix(each.name) for each in (self, other)}
        return len(stems) == 1 and get_table_by_name(self.name) == table


def _get_period(name: str) -> str | None:
    """Only its name says which hours a page view file counts."""
    match = PAGEVIEWS_NAME.search(name)
    return match[0] if match else None
