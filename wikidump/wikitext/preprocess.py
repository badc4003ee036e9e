"""MediaWiki's first pass: comments and extension tags, which hide or change their content.

In the result, every remaining bracket, brace and heading is markup:

- Comments and `<includeonly>` elements are removed.
- An extension tag is `<name attributes>content</name>` or `<name attributes/>`, in lower case.
- Markup is escaped as character references in attributes, opaque content and unclosed tags.
- The lines of a gallery or an image map are links.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct

from wikidump.wikitext.galleries import rewrite_gallery, rewrite_image_map
from wikidump.wikitext.nodes import replace_markers
from wikidump.wikitext.tags import EXTENSION_TAGS, OPAQUE_TAGS

ELEMENT_TAGS = (*EXTENSION_TAGS, "includeonly")
IGNORED_TAGS = ("noinclude", "/noinclude", "onlyinclude", "/onlyinclude")
# `re` rejects an alternative by its first letter at once, but not under IGNORECASE.
TAG_NAME = re.sub(
    "[a-z]",
    lambda letter: f"[{letter[0]}{letter[0].upper()}]",
    "|".join([*ELEMENT_TAGS, *IGNORED_TAGS]),
)
COMMENT_OR_TAG = re.compile(
    rf"""
    <(?: !--
       # Most references need no edit, and are skipped.
       | (?! /ref> | ref (?:\ [^<>\[{{\n]*+)? > (?: (?<=/>) | [^<]*+ </ref> ) )
         (?P<name> {TAG_NAME} ) (?= \s | /?> )
    )""",
    re.VERBOSE | re.ASCII,
)
CLOSING_TAGS = {name: re.compile(rf"</{name}\s*+>", re.I | re.ASCII) for name in ELEMENT_TAGS}
REST_OF_BLANK_LINE = re.compile(r"[ \t]*+\n")
TAB_LABEL = re.compile(r"(?: (<tabber>) | \|-\| ) (\s*+ [^=|<{\[\n]++) =", re.VERBOSE)
CONTENT_MARKUP, ATTRIBUTE_MARKUP = "[]{}<>|='*:_-\n", "[{<"
# Displays nothing, and prevents a following `=` from starting a heading.
EMPTY_ELEMENT = "<nowiki></nowiki>"


class PreprocessedText(Struct, gc=False):
    text: str
    edit_ends: list[int]  # the offset in `text` after each edit
    shifts: list[int]  # the source offset minus the offset in `text`, before and after each edit

    def get_source_offset(self, offset: int) -> int:
        return offset + self.shifts[bisect_right(self.edit_ends, offset)]


def preprocess_source(source: str) -> PreprocessedText:
    # These substitutions preserve offsets.
    source = replace_markers(source)
    if "<tabber>" in source:  # each `|-|Label=` becomes a paragraph
        source = TAB_LABEL.sub(lambda tab: (tab[1] or "\n\n\n") + tab[2] + "\n", source)
    pieces: list[str] = []
    edit_ends, shifts = [], [0]
    position = length = 0
    for start, end, replacement in _iter_edits(source):
        pieces += source[position:start], replacement
        length += start - position + len(replacement)
        edit_ends.append(length)
        shifts.append(end - length)
        position = end
    pieces.append(source[position:])
    return PreprocessedText("".join(pieces), edit_ends, shifts)


def _iter_edits(source: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and replacement of each span to edit, in order."""
    unclosed_names: set[str] = set()  # searching again for their closing tags would be quadratic
    last_tag_end = source.rfind(">")
    end = 0
    while opening := COMMENT_OR_TAG.search(source, end):
        start, end = opening.span()
        if not opening["name"]:
            end, replacement = _parse_comment(source, start)
        elif end > last_tag_end:
            continue
        else:
            end, replacement = _parse_element(opening, unclosed_names)
        yield start, end, replacement


def _parse_comment(source: str, start: int) -> tuple[int, str]:
    """A comment's end and replacement. An unclosed comment hides the rest of the page."""
    closing = source.find("-->", start + len("<!--"))
    end = len(source) if closing < 0 else closing + len("-->")
    if start and source[start - 1] != "\n":
        return end, ""
    if blank := REST_OF_BLANK_LINE.match(source, end):
        return blank.end(), ""
    return end, EMPTY_ELEMENT if source.startswith("=", end) else ""


def _parse_element(opening: re.Match[str], unclosed_names: set[str]) -> tuple[int, str]:
    """An element's end and replacement. Attributes extend to the first `>`, and may contain `<`."""
    source, name = opening.string, opening["name"].lower()
    end = source.index(">", opening.end()) + 1
    attributes = source[opening.end() : end - 1]
    if name in IGNORED_TAGS:
        return end, ""
    if attributes.endswith("/"):
        return end, _rewrite_element(name, attributes, None)
    if name not in unclosed_names and (closing := CLOSING_TAGS[name].search(source, end)):
        return closing.end(), _rewrite_element(name, attributes, source[end : closing.start()])
    if name == "includeonly":
        return len(source), ""
    unclosed_names.add(name)
    return end, _escape_markup(source[opening.start() : end], "<")


def _rewrite_element(name: str, attributes: str, content: str | None) -> str:
    if name == "includeonly":
        return ""
    opening = f"<{name}{_escape_markup(attributes, ATTRIBUTE_MARKUP).replace('\n', ' ')}>"
    if content is None:
        return opening
    if name in OPAQUE_TAGS:
        return f"{opening}{_escape_markup(content, CONTENT_MARKUP)}</{name}>"
    # An element cannot contain its own closing tag, which bounds this recursion.
    content = preprocess_source(content).text if "<" in content else content
    if name == "gallery":
        content = rewrite_gallery(attributes, content)
    elif name == "imagemap":
        content = rewrite_image_map(content)
    return f"{opening}{content.replace('\n=', f'\n{EMPTY_ELEMENT}=')}</{name}>"


def _escape_markup(text: str, characters: str) -> str:
    for character in characters:  # several times as fast as `str.translate`
        if character in text:
            text = text.replace(character, f"&#{ord(character)};")
    return text
