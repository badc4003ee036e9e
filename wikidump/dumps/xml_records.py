"""Splits an XML dump into records: each is one revision with its page's own elements.

A page belongs to the split in which its start tag begins.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from wikidump.dumps.compression import FileSplit
from wikidump.dumps.xml_header import XmlHeader
from wikidump.dumps.xml_scanner import scan_tags

PAGE_ID = re.compile(rb"<id(?:\s[^<>]*)?> \s* ([0-9]+)", re.VERBOSE)
PAGE_TITLE = re.compile(rb"<title(?:\s[^<>]*)?> ([^<]{0,255})", re.VERBOSE)
SEPARATE_FILES = "Ingest each dump from a separate file."


class Record(Struct, gc=False):
    """Has no comments, CDATA sections or processing instructions."""

    offset: int  # content offset of the page or, after its first revision, of the revision
    page: bytes  # from <page> up to the first <revision>
    revision: bytes  # empty if the page has none
    ends_page: bool


def read_records(split: FileSplit) -> Iterator[Record]:
    previous_tag = page = revision = header = b""
    record_offset, is_page_in_split, is_concatenated = 0, True, False
    for tag, offset, is_in_split, xml in scan_tags(split):
        if previous_tag == b"<page":
            page = xml
            if header:
                _check_concatenated_dump(split, record_offset, header, page)
                header = b""
            if not is_page_in_split:
                return
            if tag == b"</page":
                yield Record(record_offset, page, b"", True)
        elif previous_tag == b"<revision":
            revision = xml + b"</revision>"
        elif previous_tag == b"</revision":
            yield Record(record_offset, page, revision, tag == b"</page")
            record_offset = offset
        elif tag == b"<page":
            record_offset, is_page_in_split = offset, is_in_split
            header = xml if is_concatenated else b""
        elif tag == b"</mediawiki":
            is_concatenated = True
        previous_tag = tag


def find_page_id(page: bytes) -> bytes:
    return match[1] if (match := PAGE_ID.search(page)) else b""


def describe_page(page: bytes) -> str:
    title = match[1].decode(errors="replace") if (match := PAGE_TITLE.search(page)) else ""
    return f"page {title!r} (id {find_page_id(page).decode()!r})"


def _check_concatenated_dump(split: FileSplit, offset: int, header: bytes, page: bytes) -> None:
    """Raises unless the dump with this header and first page is another part of the first dump."""
    tags = scan_tags(FileSplit(split.uri, split.compression, split.encoding))
    _, first_header, first_page = (xml for *_, xml in islice(tags, 3))
    first, current = (XmlHeader(split.uri, xml + b"<page>") for xml in (first_header, header))
    for name, expected in first.identity.items():
        if expected and (actual := current.identity[name]) and actual != expected:
            problem = f"a second dump begins, whose {name} is {actual!r} and not {expected!r}"
            raise split.make_content_error(offset, problem, SEPARATE_FILES)
    if find_page_id(page) == find_page_id(first_page):
        problem = f"a second dump of the same pages begins, with {describe_page(page)}"
        raise split.make_content_error(offset, problem, SEPARATE_FILES)
