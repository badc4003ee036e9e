"""The heading grammar, and the anchors that lead to headings."""

import re

from wikidump.site.entities import decode_entities
from wikidump.site.titles import normalize_underscores
from wikidump.wikitext.braces import is_balanced, parse_nodes
from wikidump.wikitext.inline import InlineParser
from wikidump.wikitext.nodes import GAP, Node, mask_nodes
from wikidump.wikitext.tags import FORMULA, TAG

MAX_LEVEL = 6
MAX_SECTION_LEVEL = 2  # deeper headings do not start a section
MAX_ANCHOR_LENGTH = 1024
# The closing `=` is on this line, or follows a template or reference that starts on it.
CANDIDATE_LINE = re.compile(r"\n (= [^\n={<]*+ [={<] [^\n]*+)", re.VERBOSE)
INLINE_MARKUP = re.compile(r"[\[{<] | '' | __", re.VERBOSE)
INVISIBLE_MARKUP = re.compile(f"{FORMULA.pattern} | {TAG.pattern} | {GAP}", re.VERBOSE)
ASCII_LOWER_CASE = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class Heading(Node):
    """The span ends at the last `=`."""

    level: int
    text: str  # the wikitext between the runs of `=`
    name: str = ""  # the displayed text, with underscores; set by `assign_anchors`
    anchor: str = ""  # the name, with a suffix if it is repeated


def parse_heading(line: str, start: int = 0) -> Heading | None:
    """The level is that of the shorter run of `=`, and the surplus is text."""
    line = line.rstrip(" \t\r")
    run_length = len(line) - max(len(line.lstrip("=")), len(line.rstrip("=")))
    level = min(run_length, MAX_LEVEL, (len(line) - 1) // 2)
    return Heading(start, start + len(line), level, line[level:-level]) if level > 0 else None


def find_headings(text: str) -> list[Heading]:
    """The headings of every level in preprocessed `text`, outside templates and extension tags."""
    spans = _find_candidate_lines(text)
    if not _are_outside_nodes(text, spans):
        spans = _find_candidate_lines(mask_nodes(text, parse_nodes(text)))
    return [heading for start, end in spans if (heading := parse_heading(text[start:end], start))]


def _find_candidate_lines(text: str) -> list[tuple[int, int]]:
    return [(line.start(), line.end() - 1) for line in CANDIDATE_LINE.finditer("\n" + text)]


def _are_outside_nodes(text: str, spans: list[tuple[int, int]]) -> bool:
    position = 0
    for start, end in spans:
        # A subheading only reserves an anchor, which it also does inside a template.
        if text.startswith("===", start) and text.endswith("===", start + 4, end):
            continue
        if not is_balanced(text, position, start) or not is_balanced(text, start, end):
            return False
        position = start
    return True


def _get_name(text: str, parser: InlineParser) -> str:
    """What a heading displays, with underscores for spaces. Templates are not expanded."""
    if INLINE_MARKUP.search(text):
        text = parser.replace_markup(mask_nodes(text, parse_nodes(text)))
        text = INVISIBLE_MARKUP.sub("", text)
    text = decode_entities(text.lstrip(" _\t\n")).replace("\t", " ").replace("\n", " ")
    # MediaWiki normalizes it as a title's `#fragment`, so a leading no-break space stays as `_`.
    return normalize_underscores("#" + text)[1 : MAX_ANCHOR_LENGTH + 1]


def assign_anchors(headings: list[Heading], parser: InlineParser) -> None:
    """A repeated name, ignoring ASCII case, gets the first unused suffix from `_2`."""
    next_suffixes: dict[str, int] = {}
    for heading in headings:
        name = heading.name = _get_name(heading.text, parser)
        key = name.lower() if name.isascii() else name.translate(ASCII_LOWER_CASE)
        if key in next_suffixes:
            suffix = next_suffixes[key]
            while f"{key}_{suffix}" in next_suffixes:
                suffix += 1
            next_suffixes[key] = suffix + 1
            name, key = f"{name}_{suffix}", f"{key}_{suffix}"
        next_suffixes[key] = 2
        heading.anchor = name
