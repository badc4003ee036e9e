"""The plain-text renderer. Its input is preprocessed wikitext whose templates are expanded."""

import re
from collections.abc import Iterator

from wikidump.document.elements import replace_tags
from wikidump.document.writer import LINE_BREAK, PARAGRAPH_BREAK, TextWriter
from wikidump.wikitext.blocks import iter_lines, mark_blocks
from wikidump.wikitext.headings import Heading, parse_heading
from wikidump.wikitext.inline import InlineParser
from wikidump.wikitext.nodes import BREAK, GAP

SPACES = " \r\t\xa0"
BLANK = SPACES + GAP + BREAK
# A line of these characters is what remains of a dropped citation or notice.
NO_TEXT = BLANK + ".,。"
WHITESPACE_RUN = re.compile(f"[{SPACES}\n]+")
NO_BREAK_SPACE = re.compile("&nbsp;")  # replaced before lines are stripped
INLINE_MARKUP = re.compile(rf"[\[\]{{}}<&{GAP}] | '' | __", re.VERBOSE)
# Between a sentence or a line and the following whitespace, there is no punctuation to repair.
REDUNDANT_GAP = re.compile(rf"{GAP} (?<=[.\n]{GAP}) {GAP}*+ (?=[ \n])", re.VERBOSE)
# The opening of a link or template that a typing error left unclosed, with its target or name.
UNMATCHED_OPENINGS = {
    "[]": re.compile(
        r"""\[\[ (?: [^\[\]|\x00-\x1f]{0,255}+ \| )?
        | \[ (?:https?:)?// [^\s\[\]\x00-\x1f]*+ (?=[^\[\]]*+$)""",
        re.VERBOSE,
    ),
    "{}": re.compile(r"\{\{ (?: [^{}|\x00-\x1f]{0,255}+ \| | (?=[^\W\d]{2}) )", re.VERBOSE),
}


def render_line(text: str, parser: InlineParser) -> str:
    """The plain text of a label or a heading, on one line."""
    if INLINE_MARKUP.search(text):
        writer = TextWriter()
        writer.write(_replace_inline_markup(text, parser))
        text = writer.finish()
    return WHITESPACE_RUN.sub(" ", text).strip()


def render_blocks(text: str, parser: InlineParser, marks_links: bool = False) -> TextWriter:
    """With `marks_links`, the writer records the offsets of links; that is slower."""
    text = _replace_inline_markup(mark_blocks(REDUNDANT_GAP.sub("", text)), parser, marks_links)
    writer = TextWriter()
    writer.write("".join(_iter_block_pieces(NO_BREAK_SPACE.sub(" ", text))))
    return writer


def _iter_block_pieces(text: str) -> Iterator[str]:
    """A blank line separates paragraphs and headings. Each list item has its own line."""
    headings: list[Heading] = []  # omitted unless text follows them
    separator = PARAGRAPH_BREAK
    for prefix, _, content in iter_lines(text):
        if content[:1] == "=" and not prefix and (heading := parse_heading(content.rstrip(BLANK))):
            headings = [*(outer for outer in headings if outer.level < heading.level), heading]
            continue
        is_item = prefix and prefix[0] != "-"
        if prefix and separator != PARAGRAPH_BREAK:
            separator = LINE_BREAK if is_item else PARAGRAPH_BREAK
        if content[:1] in NO_TEXT and not content.strip(NO_TEXT):
            separator = separator if is_item else PARAGRAPH_BREAK
            continue
        if headings:
            titles = (heading.text.strip(BLANK) for heading in headings)
            yield from (PARAGRAPH_BREAK + title for title in titles if title)
            headings, separator = [], PARAGRAPH_BREAK
        yield separator + GAP if GAP in prefix else separator
        yield content.strip(SPACES)
        separator = LINE_BREAK if is_item else " "


def _replace_inline_markup(text: str, parser: InlineParser, marks_links: bool = False) -> str:
    text = replace_tags(parser.replace_markup(parser.select_variants(text), marks_links))
    for pair in UNMATCHED_OPENINGS:
        if pair[0] in text or pair[1] in text:
            text = "\n".join([_remove_unmatched(line, pair) for line in text.split("\n")])
    return text


def _remove_unmatched(line: str, pair: str) -> str:
    """Brackets that pair up within `line`, as in `a[b[0]]` or `{{1, 2}, {3}}`, are text."""
    opener, closer = pair[0], pair[1]
    surplus = (opener in line or closer in line) and line.count(opener) - line.count(closer)
    if surplus > 0:
        return UNMATCHED_OPENINGS[pair].sub("", line)
    return line.replace(closer * 2, "") if surplus else line
