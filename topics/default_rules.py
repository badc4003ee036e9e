"""The default rules: sections, links and titles as MediaWiki reads them."""

import re
import unicodedata
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from topics.filters import LEAD
from topics.rules import STATUSES_WITH_IMAGES, Rules, Section
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import TargetResolver
from wikidump.wikitext.images import find_images, find_media_links
from wikidump.wikitext.page import Parser
from wikidump.wikitext.page import Section as ParsedSection

HEADING_PADDING = " _.:。、,;!?*'\"-–—"
REFERENCE = re.compile(r"<ref[\s/>]")


class DefaultRules(Rules):
    name = "default"

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.site)

    @staticmethod
    def normalize_heading(heading: str) -> str:
        """Ignores case, spacing and surrounding punctuation."""
        if heading == LEAD:
            return heading
        folded = unicodedata.normalize("NFKC", heading.replace("İ", "i")).casefold()
        return " ".join(folded.strip(HEADING_PADDING).replace("_", " ").split())

    def read_sections(self, batch: PageBatch, indices: list[int]) -> list[list[Section]]:
        pages = batch.parse_pages(self._parser)
        return [list(map(self._read_section, pages[index].sections)) for index in indices]

    def _read_section(self, parsed: ParsedSection) -> Section:
        section = Section(parsed.index, parsed.anchor, self._get_status(parsed))
        if section.status in STATUSES_WITH_IMAGES:
            section.links, section.images = parsed.get_article_titles(), find_images(parsed)
            section.media = find_media_links(parsed) if self.options.handle_media else ()
        return section

    def _get_status(self, section: ParsedSection) -> str:
        heading = section.heading
        has_reference = bool(heading and REFERENCE.search(heading.text))
        if reason := self.get_drop_reason(section.source if heading else None, has_reference):
            return reason
        names = {heading.anchor, heading.name} if heading else {LEAD}
        is_kept = self.filters.headings.isdisjoint(map(self.normalize_heading, names))
        return "kept" if is_kept else "heading_filter"

    def resolve_topics(
        self, sections: pa.Table, title_index: TitleIndex, resolve_targets: TargetResolver
    ) -> tuple[pa.Table, dict[str, pa.Array]]:
        topics = resolve_targets(title_index)
        masks = {
            "not_an_article": pc.match_substring(topics["name"], "|").fill_null(True),
            "page_filter": pc.is_in(topics["page_id"], self.filters.page_ids),
        }
        if pattern := self.filters.date_pattern:
            masks["date_or_number"] = pc.match_substring_regex(topics["name"], f"^{pattern}$")
        return topics, masks
