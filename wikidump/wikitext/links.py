"""The wikilink grammar: links to pages, files, categories and other wikis."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

from wikidump.site import facts
from wikidump.site.character_sets import compile_scanner
from wikidump.site.site import CATEGORY, FILE, MAIN
from wikidump.site.titles import SIMPLE_TITLE, SPACES, URL_SCHEME, Title, TitleParser
from wikidump.wikitext.braces import iter_parts, parse_nodes
from wikidump.wikitext.nodes import GALLERY_MARKER, Node, find_line_end

PIPE = r"(?: \| | \{\{!\}\} )"
# A label ends at the first `]]`, except that an external link may end it: `[[a|[//b c]]]`.
LABEL = r"[^\[\]]*+ (?: (?: \[[^\[\]]*+\](?=\]\]) | \[(?!\[) | \](?!\]) ) [^\[\]]*+ )*+"
# What follows `[[`. If another `[[` precedes the `]]`, as in a caption, `trail` is None.
LINK_BODY = rf"""
    (?! (?i:{URL_SCHEME.pattern}) )
    (?P<target> [^\[\]|\n{{]*+ (?: \{{ (?!\{{!\}}\}}) [^\[\]|\n{{]*+ )*+ )
    (?: (?: {PIPE} (?P<label>{LABEL}) )? \]\] (?P<trail>TRAIL|) | {PIPE} )
"""
# The fast path, for nine links in ten: an article's title, and a label that is already plain text.
PLAIN_LABEL = rf"(?![ ]) [^\[\]{{}}<&_\x00-\x1f{SPACES}]++ (?<![ ])"
SIMPLE_LINK_BODY = rf"""
    (?P<simple_target> {SIMPLE_TITLE} ) (?: \| (?P<simple_label> {PLAIN_LABEL} ) | )
    \]\] (?P<simple_trail>TRAIL|)
"""
# The same links, capturing only the displayed text.
SIMPLE_LINK_LABEL = rf"\[\[ (?: {SIMPLE_TITLE} \| ({PLAIN_LABEL}) | ({SIMPLE_TITLE}) ) \]\]"
CAPTION_BRACKETS = re.compile(r"\[\[ | \]\] | \[ [^\[\]]*+ \] (?!\](?!\]))", re.VERBOSE)
MARKUP_IN_FRAGMENT = re.compile(r"[{}<>]")
TITLE_CACHE_SIZE = 100_000
MAX_CAPTION_DEPTH = 4  # bounds how often unclosed file links rescan the same text


# "page" is a page of the same wiki in any namespace, and "option" the target of a file's `link=`.
# "file" embeds a file, "category" sets a category, and "language" adds to the language menu.
type LinkKind = Literal["page", "interwiki", "option", "file", "category", "language"]

INVISIBLE_KINDS = frozenset(["file", "category", "language"])


class WikiLink(Node):
    kind: LinkKind
    title: Title
    target: str  # as written
    label: str = ""  # wikitext, with the link prefix and trail
    is_simple: bool = False  # it matches SIMPLE_LINK_BODY


class LinkParser:
    """One wiki's link rules."""

    def __init__(self, titles: TitleParser) -> None:
        self.titles = titles
        prefix, trail = facts.get_link_affixes(titles.site.language)
        simple_pattern = SIMPLE_LINK_BODY.replace("TRAIL", trail)
        self.general_pattern = LINK_BODY.replace("TRAIL", trail)
        # MediaWiki splits the text at every `[[`, so one that starts no link is consumed too.
        self._wikilink = compile_scanner(rf"\[\[ (?: {simple_pattern} | {self.general_pattern} | )")
        self._prefix = re.compile(prefix)
        # A few pages and categories are the targets of a large share of all links.
        self._parse_target = lru_cache(TITLE_CACHE_SIZE)(titles.parse_link_target)
        self._parse_simple_target = lru_cache(TITLE_CACHE_SIZE)(
            lambda target: titles.parse_simple(target) or titles.parse(target)
        )
        aliases = {word.partition("$1")[0] for word in titles.site.magic_words["img_link"]} - {""}
        self._link_option = re.compile(rf"\|\s*+(?:{'|'.join(map(re.escape, aliases))})")

    def find_links(self, text: str) -> list[WikiLink]:
        """The valid links in preprocessed `text` in order, then the files' `link=` options."""
        links = []
        for match in self._wikilink.finditer(text):
            target, label, trail, _, _, _ = match.groups()
            if target and (title := self._parse_simple_target(target)):
                (start, end), label = match.span(), (label or target) + trail
                links.append(WikiLink(start, end, "page", title, target, label, True))
            elif link := self.build_link(match):
                links.append(link)
        files = [link for link in links if link.kind == "file"]
        if self._prefix.pattern:
            self._add_prefixes(text, links)
        return links + [option for file in files for option in self._find_options(text, file)]

    def build_link(self, match: re.Match[str]) -> WikiLink | None:
        """The link for a match of LINK_BODY, or None if it is invalid or within the page."""
        target, label, trail = match.group("target", "label", "trail")
        if not target:
            return None
        if target[0] == GALLERY_MARKER:
            title = self.parse_file_name(target[1:])
        else:
            title = self._parse_target(target)
        if not title or not (title.name or title.interwiki) or MARKUP_IN_FRAGMENT.search(target):
            return None
        kind, start = _classify_title(title), match.start("target") - len("[[")
        if kind == "file":
            end = _find_file_end(match) if trail is None else match.start("trail")
            return WikiLink(start, end, kind, title, target)
        if trail is None or label == "":
            return None
        if kind in INVISIBLE_KINDS:
            return WikiLink(start, match.start("trail"), kind, title, target)
        return WikiLink(start, match.end(), kind, title, target, get_label(target, label) + trail)

    def find_prefix(self, preceding_text: str) -> str:
        """The letters at the end of `preceding_text` that belong to the next link's label."""
        prefix = self._prefix.match(preceding_text[::-1])
        return prefix[0][::-1] if prefix else ""

    def parse_file_name(self, name: str) -> Title | None:
        """The file that `name` refers to, with or without a namespace prefix."""
        title = self.titles.parse_link_target(name) if ":" in name else None
        if ":" not in name or (title and title.namespace == MAIN):
            title = self.titles.parse_link_target("File:" + name)
        return Title(FILE, title.name) if title and title.namespace == FILE else None

    def _add_prefixes(self, text: str, links: list[WikiLink]) -> None:
        position = 0
        for link in links:
            link.label = self.find_prefix(text[position : link.start]) + link.label
            position = link.start if link.kind == "file" else link.end

    def _find_options(self, text: str, file: WikiLink) -> Iterator[WikiLink]:
        start, end = file.start + len("[["), file.end - len("]]")
        if not self._link_option.search(text, start, end) or not text.startswith("]]", end):
            return
        children = parse_nodes(text, start, end, is_nested=True)
        for part_start, _, part_end in iter_parts(text, start, end, children):
            if keyword := self._link_option.match(text, part_start - 1, part_end):
                target = text[keyword.end() : part_end].strip()
                title = self.titles.parse_link_target(target)
                if title and title.name and not title.interwiki:
                    yield WikiLink(part_start, part_end, "option", title, target)


def get_label(target: str, label: str | None) -> str:
    """The wikitext that a link displays, without its prefix and trail."""
    if label:
        return label
    if target.lstrip().startswith(":"):
        target = target.lstrip()[1:]
    decoded = unquote(target) if "%" in target else target
    return target if "\ufffd" in decoded or not decoded.isprintable() else decoded


def _classify_title(title: Title) -> LinkKind:
    if title.interwiki:
        is_language = not title.escaped and title.interwiki in facts.get_language_prefixes()
        return "language" if is_language else "interwiki"
    if title.escaped or title.namespace not in (FILE, CATEGORY):
        return "page"
    return "file" if title.namespace == FILE else "category"


def _find_file_end(opening: re.Match[str]) -> int:
    """The end of a file link whose caption has links. If it is unclosed, the end of its line."""
    text, depth = opening.string, 1
    for brackets in CAPTION_BRACKETS.finditer(text, opening.end()):
        depth += {"[[": 1, "]]": -1}.get(brackets[0], 0)
        if depth == 0:
            return brackets.end()
        if depth > MAX_CAPTION_DEPTH:
            return find_line_end(text, opening.end(), brackets.start())
    return find_line_end(text, opening.end())
