"""The page model: the text, links, templates and categories of a parsed page."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from wikidump.document.plain_text import render_blocks, render_line
from wikidump.document.templates import TemplateExpander, TemplateResolver
from wikidump.document.writer import TextWriter
from wikidump.wikitext.braces import Arguments, Template, flatten_nodes
from wikidump.wikitext.links import INVISIBLE_KINDS, WikiLink
from wikidump.wikitext.nodes import GALLERY_MARKER, Node, replace_markers
from wikidump.wikitext.page import Page, Parser, Section
from wikidump.wikitext.tags import FILE_TAGS, REFERENCE_TAGS, Element
from wikidump.wikitext.urls import find_urls

# The markup around a link. If several apply, the later one takes precedence.
CONTEXTS = ("prose", "table", "template", "caption", "reference")


class PageLink(Struct, gc=False):
    section: Section
    link: WikiLink
    label: str  # plain text
    context: str


class Document:
    """Each attribute is computed on first use."""

    def __init__(self, page: Page, title: str, parser: Parser, resolver: TemplateResolver) -> None:
        self.page = page
        self._title = replace_markers(title).replace("_", " ")
        self._parser, self._resolver = parser, resolver
        self._expander = TemplateExpander(resolver, self._title)

    @cached_property
    def section_texts(self) -> list[str]:
        """The plain text of each section, without its heading."""
        return [self.render_section(section).finish() for section in self.page.sections]

    @cached_property
    def plain_text(self) -> str:
        """The sections that have text, each after its heading."""
        blocks = []
        for section, text in zip(self.page.sections, self.section_texts, strict=True):
            if text and section.heading:
                blocks.append(self._render_label(section.heading.text))
            blocks.append(text)
        return "\n\n".join(filter(None, blocks))

    @cached_property
    def dropped_templates(self) -> Counter[str]:
        """The templates in the prose that have no rule."""
        return self._expander.dropped if self.section_texts else Counter()

    @cached_property
    def links(self) -> list[PageLink]:
        """The links to pages of the same wiki, except those that embed a file or set a category."""
        return [link for section in self.page.sections for link in self._iter_links(section)]

    @cached_property
    def wikilinks(self) -> list[str]:
        """The prefixed title of every `[[...]]`."""
        format_title = self._parser.titles.format_title
        return [
            link.title.name if link.is_simple else format_title(link.title)
            for section in self.page.sections
            for link in section.links
            if link.kind != "option" and link.target[0] != GALLERY_MARKER
        ]

    @cached_property
    def categories(self) -> list[str]:
        links = (link for section in self.page.sections for link in section.links)
        return [*dict.fromkeys(link.title.name for link in links if link.kind == "category")]

    @cached_property
    def external_links(self) -> list[str]:
        return [url for section in self.page.sections for url in find_urls(section.text)]

    @cached_property
    def templates(self) -> list[tuple[str, Arguments]]:
        """The name and arguments of each template, in preorder. Parser functions are excluded."""
        templates = []
        for section in self.page.sections:
            text = section.text.replace(GALLERY_MARKER, " ")  # an argument may contain a gallery
            for node in flatten_nodes(section.nodes):
                if isinstance(node, Template):
                    callee = self._resolver.resolve(node.get_name(text))
                    if callee.is_template:
                        templates.append((callee.name, node.get_arguments(text)))
        return templates

    def render_section(self, section: Section, marks_links: bool = False) -> TextWriter:
        invisible_links = (link for link in section.links if link.kind in INVISIBLE_KINDS)
        nodes = sorted([*section.nodes, *section.tables, *invisible_links], key=attrgetter("start"))
        text = section.text
        text = self._expander.expand_span(text, nodes, section.body_start, len(text))
        return render_blocks(text, self._parser.inline_parser, marks_links)

    def _render_label(self, text: str) -> str:
        if "{{" in text or "<" in text:  # with another expander, so that nothing is counted twice
            text = TemplateExpander(self._resolver, self._title).expand(text)
        return render_line(text, self._parser.inline_parser)

    def _iter_links(self, section: Section) -> Iterator[PageLink]:
        contexts = _map_contexts(section)
        for link in section.links:
            if link.kind in ("page", "option"):
                label = link.label
                if not link.is_simple or "''" in label or "  " in label:
                    label = self._render_label(label)
                yield PageLink(section, link, label, CONTEXTS[contexts[link.start]])


def _map_contexts(section: Section) -> bytearray:
    """For each character of `section.text`, the index of its context in CONTEXTS."""
    text = section.text
    parents = [node for node in section.nodes if text.find("[[", node.start, node.end) >= 0]
    elements = [node for node in flatten_nodes(parents) if isinstance(node, Element)]
    files = [link for link in section.links if link.kind == "file"]
    layers: list[list[Node]] = [
        [*section.tables],
        [node for node in parents if not isinstance(node, Element)],
        [*files, *(element for element in elements if element.name in FILE_TAGS)],
        [element for element in elements if element.name in REFERENCE_TAGS],
    ]
    contexts = bytearray(len(section.text))
    for index, nodes in enumerate(layers, 1):
        code = bytes([index])
        for node in nodes:
            contexts[node.start : node.end] = code * (node.end - node.start)
    return contexts
