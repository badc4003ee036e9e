"""Finds the `mediawiki`, `page` and `revision` tags of an XML dump, from any offset.

A split that starts mid-file cannot know whether it is inside a comment, a CDATA section or a
processing instruction ("sections" below). It assumes that the first `<page` is a tag. The previous
split reads on to that `<page` and raises `SplitConflictError` if the assumption is false.
"""

import math
import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

from wikidump.dumps.compression import FileSplit
from wikidump.errors import WikidumpError

# MediaWiki saves at most 2 MiB of text, which escaping makes at most six times as long.
MAX_RECORD_BYTES = 64 << 20
MAX_TOKEN_BYTES = len(b"</mediawiki>")
PAGE_TAG = re.compile(rb"<page(?=[\s/>])")
MARKUP = re.compile(
    rb"""<(?:
        page(?=[\s/>]) | revision(?=[\s/>]) | mediawiki(?=[\s/>]) | text
        | /(?:page|revision|mediawiki)(?=[\s>]) | !-- | !\[CDATA\[ | \? | !DOCTYPE
    )""",
    re.VERBOSE,
)
SECTION = re.compile(
    rb"<(?: !--.*?(?:-->|\Z) | \?.*?(?:\?>|\Z) | !\[CDATA\[ (?P<cdata>.*?) (?:\]\]>|\Z) )",
    re.VERBOSE | re.DOTALL,
)
SECTION_DELIMITERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
NEXT_PATTERN = dict.fromkeys(SECTION_DELIMITERS.values(), MARKUP) | {
    opening: re.compile(re.escape(closing) + b"|" + PAGE_TAG.pattern)
    for opening, closing in SECTION_DELIMITERS.items()
}
NEXT_TAGS = {
    b"": (b"<page",),  # at the start of a split in mid-file
    b"<mediawiki": (b"<page", b"</mediawiki"),
    b"<page": (b"<revision", b"</page"),
    b"<revision": (b"</revision",),
    b"</revision": (b"<revision", b"</page"),
    b"</page": (b"<page", b"</mediawiki"),
    b"</mediawiki": (b"<mediawiki",),
}
START_TAGS = frozenset([b"<mediawiki", b"<page", b"<revision"])

# A tag up to the end of its name, its content offset, whether it is in the split, and the XML
# from the previous tag up to it (empty if that is an end tag).
type Tag = tuple[bytes, int, bool, bytes]


class SplitConflictError(Exception):
    """The file can only be read as a single split."""


def remove_sections(xml: bytes) -> bytes:
    """Removes comments and processing instructions, and replaces CDATA with escaped text."""
    return SECTION.sub(
        lambda section: escape((section["cdata"] or b"").decode("latin-1")).encode("latin-1"),
        normalize_newlines(xml),
    )


def normalize_newlines(xml: bytes) -> bytes:
    return xml.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def scan_tags(split: FileSplit) -> Iterator[Tag]:
    """Yields the tags from the split's first page to the end of the file."""
    buffer = bytearray()
    try:
        yield from _scan_tags(split, buffer)
    except WikidumpError as error:
        # MediaWiki escapes ">", so a closing delimiter suggests that the split began in a section.
        if split.start and any(closing in buffer for closing in SECTION_DELIMITERS.values()):
            raise SplitConflictError from error
        raise


def _scan_tags(split: FileSplit, buffer: bytearray) -> Iterator[Tag]:
    pattern, previous_tag = (PAGE_TAG, b"") if split.start else (MARKUP, b"</mediawiki")
    buffer_offset, split_end, has_section = split.content_offset, math.inf, False
    tag_index = search_index = 0
    for file_offset, data in split.read_chunks():
        if file_offset >= split.end:
            split_end = min(split_end, buffer_offset + len(buffer))
        buffer += data
        with memoryview(buffer) as view:
            while match := pattern.search(buffer, search_index):
                tag, (index, search_index) = match[0], match.span()
                offset = buffer_offset + index
                if (pattern is MARKUP and tag in NEXT_TAGS[previous_tag]) or not previous_tag:
                    xml = view[tag_index:index].tobytes() if previous_tag in START_TAGS else b""
                    xml = remove_sections(xml) if has_section else xml
                    yield tag, offset, offset < split_end, xml
                    pattern, previous_tag, tag_index, has_section = MARKUP, tag, index, False
                elif tag == b"<text":  # most of the bytes, which `find` skips faster than `search`
                    search_index = max(search_index, buffer.find(b"<", search_index))
                elif tag in NEXT_PATTERN:
                    pattern, has_section = NEXT_PATTERN[tag], True
                elif pattern is MARKUP:
                    problem = f"{tag.decode()}> follows {previous_tag.decode()}>"
                    raise split.make_content_error(offset, problem)
                elif offset >= split_end:
                    raise SplitConflictError
        search_index = max(search_index, len(buffer) - MAX_TOKEN_BYTES)
        if not previous_tag and buffer_offset + search_index >= split_end:
            return
        consumed = tag_index if previous_tag in START_TAGS else search_index
        del buffer[:consumed]
        buffer_offset, search_index, tag_index = (
            buffer_offset + consumed,
            search_index - consumed,
            0,
        )
        if len(buffer) > MAX_RECORD_BYTES:
            problem = f"{previous_tag.decode()}> exceeds the limit of {MAX_RECORD_BYTES >> 20} MB"
            raise split.make_content_error(buffer_offset, problem)
    if previous_tag and pattern is not MARKUP:
        raise split.make_truncation_error("a comment, CDATA section or instruction is not closed")
    if previous_tag not in (b"", b"</mediawiki"):
        raise split.make_truncation_error("it has no closing </mediawiki>")
