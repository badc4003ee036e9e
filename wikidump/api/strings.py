"""The wikitext functions, on a string. None of them needs Spark, and all are thread-safe.

`wiki` is a database name, such as dewiki. It determines the namespace names and the case rules.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import astuple

from wikidump.document.model import Document, PageLink
from wikidump.document.rules.loader import load_rules
from wikidump.document.templates import TemplateResolver
from wikidump.options import require_wiki_name
from wikidump.site.site import Site
from wikidump.wikitext.page import Parser

__all__ = ["Link", "Section", "links", "normalize_title", "plain_text", "sections"]

SURROGATE = re.compile(r"[\ud800-\udfff]")


class Section(NamedTuple):
    number: int  # the lead is 0
    title: str | None  # the anchor; None for the lead
    wikitext: str  # what follows the heading
    links: list[str]  # the articles that it links to, once for each link

    @property
    def section_index(self) -> int:
        """`number`, under the name that `Link` and the tables use."""
        return self.number


class Link(NamedTuple):
    section_index: int
    section_title: str | None
    label: str
    place: str  # prose, caption, reference, template or table
    target: str  # as written
    namespace: int
    title: str


def sections(wikitext: str, wiki: str = "enwiki") -> list[Section]:
    """The lead and the top-level sections, before any filter."""
    return [
        Section(section.index, section.anchor, section.source, section.get_article_titles())
        for section in _get_parser(wiki).parse(wikitext).sections
    ]


def links(wikitext: str, wiki: str = "enwiki") -> list[Link]:
    """The links to the wiki's own pages. Redirects are not followed."""
    return list(map(_convert_link, _build_document(wikitext, wiki, "").links))


def plain_text(wikitext: str, wiki: str = "enwiki", title: str = "") -> str:
    """Readable prose. `title` is for templates that display the page's name."""
    return _build_document(wikitext, wiki, title).plain_text


def normalize_title(target: str, wiki: str = "enwiki") -> str | None:
    """The title that `[[target]]` leads to, with its prefix. None if it is not a valid title."""
    titles = _get_parser(wiki).titles
    title = titles.parse_link_target(target)
    return titles.format_title(title) or None if title else None


def _convert_link(page_link: PageLink) -> Link:
    section, link, label, context = astuple(page_link)
    title = link.title
    return Link(
        section.index, section.anchor, label, context, link.target, title.namespace, title.name
    )


def _build_document(wikitext: str, wiki: str, title: str) -> Document:
    # A string can contain an unpaired surrogate, but UTF-8 cannot.
    wikitext, title = (SURROGATE.sub("\ufffd", text) for text in (wikitext, title))
    parser = _get_parser(wiki)
    return Document(parser.parse(wikitext), title, parser, _get_resolver(wiki))


@lru_cache(maxsize=32)
def _get_parser(wiki: str) -> Parser:
    return Parser(Site.from_wiki_name(require_wiki_name(wiki)))


@lru_cache(maxsize=32)
def _get_resolver(wiki: str) -> TemplateResolver:
    titles = _get_parser(wiki).titles
    return TemplateResolver(titles, load_rules(titles.site.language), {})
