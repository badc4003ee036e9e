"""The parsed page. A section's nodes are parsed on first use, and shared by all extractors."""

from functools import cached_property

from msgspec import Struct

from wikidump.site.site import MAIN, Site
from wikidump.site.titles import TitleParser
from wikidump.wikitext.braces import Nodes, parse_nodes
from wikidump.wikitext.headings import MAX_SECTION_LEVEL, Heading, assign_anchors, find_headings
from wikidump.wikitext.inline import InlineParser
from wikidump.wikitext.links import LinkParser, WikiLink
from wikidump.wikitext.preprocess import preprocess_source
from wikidump.wikitext.tables import Table, find_tables


class Section(Struct, dict=True):
    """The lead, or a top-level section with its subsections. Its nodes are spans of `text`."""

    index: int  # 0 for the lead
    heading: Heading | None  # None for the lead, as is `anchor`
    anchor: str | None
    text: str  # preprocessed, including the heading
    source: str  # what follows the heading, exactly as saved
    link_parser: LinkParser

    @property
    def body_start(self) -> int:
        return self.heading.end - self.heading.start if self.heading else 0

    @cached_property
    def links(self) -> list[WikiLink]:
        return self.link_parser.find_links(self.text)

    @cached_property
    def nodes(self) -> Nodes:
        """The outermost templates, parameters and extension tags."""
        return parse_nodes(self.text)

    @cached_property
    def tables(self) -> list[Table]:
        return find_tables(self.text, self.nodes)

    def get_article_titles(self) -> list[str]:
        """The title of each link to an article, with repeats."""
        titles = (link.title for link in self.links)
        return [title.name for title in titles if title.namespace == MAIN and not title.interwiki]


class Page(Struct):
    headings: list[Heading]  # of every level, as spans of the whole preprocessed page
    sections: list[Section]


class Parser:
    """Parses the pages of one wiki. Every string is a valid page. Threads may share a parser."""

    def __init__(self, site: Site) -> None:
        self.titles = TitleParser(site)
        self.link_parser = LinkParser(self.titles)
        self.inline_parser = InlineParser(self.link_parser)

    def parse(self, wikitext: str) -> Page:
        page = preprocess_source(wikitext)
        headings = find_headings(page.text)
        assign_anchors(headings, self.inline_parser)
        top_headings = [heading for heading in headings if heading.level <= MAX_SECTION_LEVEL]
        ends = [*(heading.start for heading in top_headings), len(page.text)]
        sections = []
        for index, (heading, end) in enumerate(zip([None, *top_headings], ends, strict=True)):
            start, anchor = (heading.start, heading.anchor) if heading else (0, None)
            source_start = page.get_source_offset(heading.end - 1) + 1 if heading else 0
            source = wikitext[source_start : page.get_source_offset(end)]
            text = page.text[start:end]
            sections.append(Section(index, heading, anchor, text, source, self.link_parser))
        return Page(headings, sections)
