"""The tag grammar: HTML tags, extension tags and their attributes."""

import re

from wikidump.site.entities import decode_entities
from wikidump.wikitext.nodes import ParentNode

FORMULA_TAGS = ("math", "chem", "ce")
CODE_TAGS = ("source", "syntaxhighlight")
# Extension tags whose content is not wikitext.
OPAQUE_TAGS = (
    *(*FORMULA_TAGS, *CODE_TAGS, "nowiki", "pre", "score", "timeline", "hiero", "graph"),
    *("templatedata", "templatestyles", "maplink", "mapframe", "inputbox", "categorytree"),
    *("section", "charinsert", "dynamicpagelist", "pages", "pagelist", "pagequality"),
    *("page-collection", "dpl", "rss", "youtube", "embedvideo", "tabbertransclude"),
)
# Extension tags whose content is a separate wikitext document: it has links, but no sections.
REFERENCE_TAGS = ("ref", "references")
FILE_TAGS = ("gallery", "imagemap")
CONTAINER_TAGS = (*REFERENCE_TAGS, *FILE_TAGS, "poem", "indicator", "quiz")
EXTENSION_TAGS = (*CONTAINER_TAGS, *OPAQUE_TAGS)
# The HTML that MediaWiki allows, and extension tags whose content is read as part of the page.
HTML_TAGS = (
    "abbr|b|bdi|bdo|big|blockquote|br|caption|center|cite|code|data|dd|del|dfn|div|dl|dt|em|font"
    "|h[1-6]|hr|i|ins|kbd|li|link|mark|meta|ol|p|pre|q|rb|rp|rt|rtc|ruby|s|samp|small|span|strike"
    "|strong|sub|sup|table|tbody|td|th|thead|time|tr|tt|u|ul|var|wbr"
    "|langconvert|languages|phonos|tabber|translate|tvar"
)

ATTRIBUTE = re.compile(
    r"""(?<![^\s"']) (?P<key> [^\s="'/]++ )
    (?: \s*+ = \s*+ (?: "([^"]*+)"? | '([^']*+)'? | (\S*+) ) )?""",
    re.VERBOSE,
)
FORMULA = re.compile(rf"<({'|'.join(FORMULA_TAGS)}) (?:\s[^<>]*+)? > ([^<]*+) </\1>", re.VERBOSE)


class Element(ParentNode):
    """An extension tag with its content."""

    name: str
    attributes: str  # for `parse_attributes`


def build_tag_pattern(names: str) -> str:
    """A verbose pattern for an opening, closing or self-closing tag that `names` matches."""
    return rf"< (?P<slash>/?) (?P<name>{names}) (?P<attributes> (?:[\s/\\][^<>]*+)? ) >"


# Anything else, such as `a < b` or `<stdio.h>`, is text.
TAG = re.compile(build_tag_pattern(f"(?ai:{'|'.join(EXTENSION_TAGS)}|{HTML_TAGS})"), re.VERBOSE)


def parse_attributes(attributes: str) -> dict[str, str]:
    """Decoded values by lower-case key. An attribute without a value has an empty one."""
    pairs = ATTRIBUTE.findall(attributes.removesuffix("/"))
    return {key.lower(): decode_entities("".join(values)) for key, *values in pairs}


def pair_tags(text: str, name: str) -> dict[int, re.Match[str]]:
    """The closing tag of each closed element called `name`, by the offset of its opening tag."""
    closing_tags = {}
    open_offsets: list[int] = []
    for tag in re.finditer(build_tag_pattern(f"(?ai:{name})"), text, re.VERBOSE):
        if tag["slash"]:
            if open_offsets:
                closing_tags[open_offsets.pop()] = tag
        elif not tag["attributes"].endswith("/"):
            open_offsets.append(tag.start())
    return closing_tags
