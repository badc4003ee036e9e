"""A page as Wikimedia's section-topics pipeline reads it, with mwparserfromhell and its quirks.

Building mwparserfromhell's tree takes most of its time, so this walks its tokens instead, and
builds only headings and unusual link targets.
"""

import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from mwparserfromhell import parser
from mwparserfromhell.parser import Builder
from mwparserfromhell.parser import tokens as t
from mwparserfromhell.parser.tokenizer import Tokenizer

from topics.filters import LEAD

HTML_TAGS = (
    "abbr|b|bdi|bdo|big|blockquote|br|caption|center|cite|code|data|dd|del|dfn|div|dl|dt|em|font"
    "|h[1-6]|hr|i|ins|kbd|li|link|mark|meta|ol|p|pre|q|rb|rp|rt|rtc|ruby|s|samp|small|span|strike"
    "|strong|sub|sup|table|td|th|time|tr|tt|u|ul|var|wbr"
)
IMAGE_TYPES = "jpe?g|jpe|jps|a?png|svg|gif|tiff?|webp|bmp|xcf|djvu?"
DEPTH_CHANGE = dict.fromkeys(
    [t.TemplateOpen, t.ArgumentOpen, t.WikilinkOpen, t.ExternalLinkOpen, t.TagOpenOpen], 1
) | dict.fromkeys([t.TemplateClose, t.ArgumentClose, t.WikilinkClose, t.ExternalLinkClose], -1)
DEPTH_CHANGE |= {t.TagCloseSelfclose: -1, t.TagCloseClose: -1, t.HeadingStart: 1, t.HeadingEnd: -1}

# Applied to a heading in this order, they give the pipeline's approximation of its anchor.
ANCHOR_STEPS = [
    (re.compile(r"^(?P<run>={1,6}) \s* (.*?) \s* (?P=run)$", re.VERBOSE), r"\2"),
    (re.compile(rf"</?(?:{HTML_TAGS}) (?:\s[^>]*)? >", re.VERBOSE), ""),
    (re.compile(r"\[\[ (.+?) \]\]", re.VERBOSE), r"\1"),
    (re.compile(r"(?<!\[)\[ [^\[]*? (?=//).+? [ ] (.+?) \](?!\[)", re.VERBOSE), r"\1"),
    (re.compile(r"'{5} | '{2,3}", re.VERBOSE), ""),
    (re.compile(r"[ _]+ | \t", re.VERBOSE), "_"),
]
REFERENCE = re.compile(r"<ref.+/> | (?is:<ref[^>]*>.*?</ref>)", re.VERBOSE)
IMAGE_TYPE = re.compile(IMAGE_TYPES)
HAS_IMAGE_TYPE = re.compile(rf"\.(?i:{IMAGE_TYPES})")
FILE_NAME = re.compile(
    r"""
    (?: [=:\n] | \|(?!.+=) )          # a pipe counts only if no `=` follows on its line
    ( [^\r\n\#<>\[\]|:{}/]+ \. (\w+) )
    """,
    re.VERBOSE,
)
# The pipeline compares headings in Java, whose line ends and spaces differ from Python's.
LINE_END = r"\n\r\x85\u2028\u2029"
JAVA_END = rf"(?=(?:\r\n|[{LINE_END}])?\Z)"
TRIMMED = re.escape(string.punctuation.replace("()", " "))
NUMBER_SUFFIX = re.compile(rf"_[0-9]+{JAVA_END}")
PADDED = re.compile(rf"\A[{TRIMMED}]*([^{LINE_END}]*?)[{TRIMMED}]*{JAVA_END}")


class PublishedSection(NamedTuple):
    anchor: str | None  # None where the pipeline skips the section over a bad entity
    source: str | None  # all but the first heading; None where there is no heading
    links: list[str]


class _Heading(NamedTuple):
    start: int  # a token index
    end: int
    level: int
    is_nested: bool


def parse_sections(wikitext: str) -> Iterator[PublishedSection]:
    tokens = (parser.CTokenizer or Tokenizer)().tokenize(wikitext, 0, True)
    headings, links = _find_headings_and_links(tokens)
    texts = {h.start: str(Builder().build(tokens[h.start : h.end])) for h in headings}
    anchors = _build_anchors(list(texts.values()))
    top_level = [heading for heading in headings if not heading.is_nested]
    offsets = _find_heading_offsets(
        wikitext, tokens, [(top.start, texts[top.start]) for top in top_level]
    )
    # A heading outside every section still has an entry in `anchors`, which shifts the titles.
    anchor_index = 0
    for index, (start, end) in enumerate(_iter_section_spans(top_level, len(tokens))):
        try:
            targets = [_render_target(tokens, *link) for link in links if start <= link[0] < end]
        except KeyError:
            yield PublishedSection(None, None, [])
            continue
        if not (contained := [heading for heading in headings if start <= heading.start < end]):
            yield PublishedSection(LEAD, None, targets)
            continue
        if index:
            source = wikitext[offsets[start] + len(texts[start]) : offsets[end]]
        else:
            source = str(
                Builder().build(tokens[: contained[0].start] + tokens[contained[0].end : end])
            )
        yield PublishedSection(anchors[anchor_index], source, targets)
        anchor_index += len(contained)


def _find_headings_and_links(tokens: list[Any]) -> tuple[list[_Heading], list[tuple[int, int]]]:
    """Every heading, and the tokens of every link's target, in the order in which they start."""
    headings, links = [], []
    opened: list[int] = []
    token_types = list(map(type, tokens))
    for index in [
        index for index, token_type in enumerate(token_types) if token_type in DEPTH_CHANGE
    ]:
        token_type = token_types[index]
        if DEPTH_CHANGE[token_type] > 0:
            opened.append(index)
            continue
        start = opened.pop()
        if token_type is t.WikilinkClose:
            links.append((start + 1, index))
        elif token_type is t.HeadingEnd:
            headings.append(_Heading(start, index + 1, tokens[start]["level"], bool(opened)))
    return sorted(headings), sorted(links)


def _render_target(tokens: list[Any], start: int, end: int) -> str:
    depth = 0
    for index in range(start, end):
        token_type = type(tokens[index])
        if token_type is t.WikilinkSeparator and not depth:
            end = index
            break
        depth += DEPTH_CHANGE.get(token_type, 0)
    if end == start + 1 and "\n" not in tokens[start]["text"]:
        return str(tokens[start]["text"].replace(" ", "_"))
    # An entity can stand for half a surrogate pair, which UTF-8 cannot hold.
    text = Builder().build(tokens[start:end]).strip_code().replace(" ", "_")
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _iter_section_spans(top_level: list[_Heading], total: int) -> Iterator[tuple[int, int]]:
    yield 0, top_level[0].start if top_level else total
    breaks = [heading for heading in top_level if heading.level <= 2]
    for heading, end in zip(breaks, [*(h.start for h in breaks[1:]), total], strict=False):
        if heading.level == 2:
            yield heading.start, end


def _find_heading_offsets(
    wikitext: str, tokens: list[Any], top_level: list[tuple[int, str]]
) -> dict[int, int]:
    """Each top-level heading's offset in `wikitext`, by the index of its first token."""
    offsets, token, offset = {len(tokens): len(wikitext)}, 0, 0
    for start, text in top_level:
        found = wikitext.find(text, offset + bool(token))
        if found < 0 or wikitext.find(text, found + 1) >= 0:  # the text is not unique
            found = offset + len(str(Builder().build(tokens[token:start])))
        offsets[start] = offset = found
        token = start
    return offsets


def _build_anchors(headings: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    anchors = []
    for anchor in headings:
        for pattern, replacement in ANCHOR_STEPS:
            anchor = pattern.sub(replacement, anchor)
        seen[anchor] += 1
        anchors.append(anchor if seen[anchor] == 1 else f"{anchor}_{seen[anchor]}")
    return anchors


def find_images(source: str) -> list[str]:
    """Every substring that matches FILE_NAME and has an image extension."""
    lines = enumerate(source.split("\n"))
    candidates = "".join("\n" * bool(n) + line for n, line in lines if HAS_IMAGE_TYPE.search(line))
    found = FILE_NAME.findall(candidates)
    return [
        name.strip().replace(" ", "_") for name, end in found if IMAGE_TYPE.fullmatch(end.lower())
    ]


def normalize_heading(heading: str) -> str:
    spaced = re.sub(r"[\s_]", " ", NUMBER_SUFFIX.sub("", heading), flags=re.ASCII)
    return PADDED.sub(r"\1", spaced).lower()
