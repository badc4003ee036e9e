"""The interface of a rule set: how pages become sections, and link targets become topics."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

import pyarrow as pa
from msgspec import Struct

from topics.filters import LEAD, WikiFilters
from wikidump.index.title_index import TitleIndex
from wikidump.options import TopicsOptions
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import TargetResolver
from wikidump.site.site import Site
from wikidump.site.titles import normalize_underscores

LIST_ITEM, TABLE = re.compile(r"\n[*#]"), re.compile(r"\{\|")
STATUSES_WITH_IMAGES = ("kept", "heading_filter", "table_filter")


class Section(Struct, gc=False):
    index: int
    title: str | None
    status: str  # `kept`, or the reason why the section has no topics
    links: Sequence[str] = ()
    images: Sequence[str] = ()
    media: Sequence[str] = ()


class Rules(ABC):
    name: ClassVar[str]  # as recorded in the manifest
    requires_qids: ClassVar[bool] = False  # drops articles without a QID, merges those sharing one
    has_default_filters: ClassVar[bool] = True
    task_bytes: ClassVar[int] = 256 << 20

    def __init__(self, site: Site, options: TopicsOptions, filters: WikiFilters) -> None:
        self.site, self.options, self.filters = site, options, filters

    @abstractmethod
    def read_sections(self, batch: PageBatch, indices: list[int]) -> Sequence[list[Section] | None]:
        """The sections of the pages at `indices`. None for a page on which the parser fails."""

    @abstractmethod
    def resolve_topics(
        self, sections: pa.Table, title_index: TitleIndex, resolve_targets: TargetResolver
    ) -> tuple[pa.Table, dict[str, pa.Array]]:
        """Rows of `target`, `name` and `qid`, and a mask for each reason to drop a row."""

    @staticmethod
    @abstractmethod
    def normalize_heading(heading: str) -> str:
        """The key by which a heading is compared with the heading filters."""

    @staticmethod
    def parse_section_title(text: str, is_parquet: bool) -> str | None:
        """The `section_title` that a value in a --table-filter file refers to."""
        anchor = normalize_underscores(unicodedata.normalize("NFC", text))
        return anchor if anchor and text != LEAD else None

    @staticmethod
    def format_rows(topics: pa.Table) -> pa.Table:
        """The rows of `section_topics`, from one scored row for each section and topic."""
        return topics

    @staticmethod
    def list_warnings() -> Iterable[str]:
        return ()

    def get_drop_reason(self, source: str | None, has_reference: bool) -> str | None:
        """`source` is the wikitext after the section's heading, or None for the lead."""
        if source is None:
            return "lead" if self.options.no_lead else None
        if len(source) < self.options.length_filter:
            return "too_short"
        if not self.options.keep_lists_and_tables and (
            source.startswith(("*", "#")) or LIST_ITEM.search(source) or TABLE.search(source)
        ):
            return "list_or_table"
        return "reference_in_heading" if has_reference else None
