"""Detecting a file's format and wiki from its first bytes."""

import hashlib
import json
import re
from dataclasses import dataclass

from wikidump import storage
from wikidump.dumps import history, names, pageviews, wikidata
from wikidump.dumps.compression import FileSplit, detect_compression
from wikidump.dumps.lines import LineFormat
from wikidump.dumps.siteinfo import SiteInfo
from wikidump.dumps.sql import SqlTable
from wikidump.dumps.xml_header import XmlHeader, derive_wiki_from_url, has_root_tag
from wikidump.errors import WikidumpError

NOT_A_DUMP = "is not a kind of dump that wikidump reads (see docs/sources.md)"
HEAD_BYTES = 128 << 10
HTML = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|error)", re.IGNORECASE)
SITE_INFO = re.compile(rb'\s*\{.{0,2000}?"query"\s*:\s*\{.*?"namespaces"\s*:\s*\{', re.DOTALL)
DUMP_EXTENSION = re.compile(r"\.(?:xml|sql|json|tsv)\b", re.IGNORECASE)
SQL_DATABASE = re.compile(rb"^-- Host: .*Database: (\w+)", re.MULTILINE)
LINE_FORMATS = (wikidata.FORMAT, history.FORMAT, pageviews.FORMAT)  # in order of detection

Format = XmlHeader | SqlTable | SiteInfo | LineFormat


class UnknownFileError(WikidumpError):
    """The file is not of a kind that can be ingested."""


@dataclass(frozen=True)
class DumpFile:
    entry: storage.Entry
    split: FileSplit  # the whole file
    format: Format
    table: str
    wiki: str | None
    fingerprint: str  # of the first HEAD_BYTES after decompression
    terminator: bytes | None  # the line that must end the file


def get_table_by_name(name: str) -> str | None:
    """The table that a published file of this name fills."""
    if names.parse_xml_name(name):
        return "pages"
    if sql := names.SQL_DUMP.search(name):
        return f"sql_{sql[1]}" if names.parse_wiki(name) else None
    if names.SITE_INFO.search(name):
        return "site_info"
    return next((f.table for f in LINE_FORMATS if f.name_pattern.search(name)), None)


def detect_dump_file(entry: storage.Entry) -> DumpFile:
    try:
        split = FileSplit(entry.uri, detect_compression(entry.uri))
        head = _read_head(split)
    except WikidumpError as error:
        if DUMP_EXTENSION.search(entry.name):
            raise
        raise UnknownFileError(str(error)) from error  # such as an archive of photographs
    if (encoding := json.detect_encoding(head)).startswith(("utf-8-", "utf-16")):
        split = FileSplit(split.uri, split.compression, encoding)
        try:
            head = _read_head(split)
        except WikidumpError as error:  # zero bytes at the start, but no UTF-16
            raise _make_unknown_file_error(entry, NOT_A_DUMP) from error
    file_format, table, wiki = _detect_format(entry, split, head)
    terminator = file_format.get_terminator(head) if isinstance(file_format, LineFormat) else None
    fingerprint = hashlib.sha256(head[:HEAD_BYTES]).hexdigest()[:16]
    return DumpFile(entry, split, file_format, table, wiki, fingerprint, terminator)


def _detect_format(
    entry: storage.Entry, split: FileSplit, head: bytes
) -> tuple[Format, str, str | None]:
    """The format, the table that it fills, and the wiki."""
    named = names.parse_wiki(entry.name)
    if HTML.match(head):
        problem = "is a web page, probably a server's error message, and not a dump"
        raise _make_unknown_file_error(entry, problem)
    if has_root_tag(head):
        header = XmlHeader(entry.uri, head)
        return header, "pages", header.dbname or named or derive_wiki_from_url(header.base_url)
    if sql := SqlTable.from_create_statement(head):
        database = SQL_DATABASE.search(head)
        return sql, f"sql_{sql.name}", named or (database[1].decode() if database else None)
    if SITE_INFO.match(head):
        info = SiteInfo(split)
        return info, "site_info", info.dbname or named or derive_wiki_from_url(info.base_url)
    is_empty_stream = not head and split.compression != "none"
    for line_format in LINE_FORMATS:
        is_named = line_format.name_pattern.search(entry.name)
        wiki = line_format.detect_wiki(head)
        if wiki is not None or (is_empty_stream and line_format.allows_empty_file and is_named):
            return line_format, line_format.table, wiki or named
    raise _make_unknown_file_error(entry, NOT_A_DUMP if head.strip() else "is empty")


def _read_head(split: FileSplit) -> bytes:
    head = b""
    try:
        for _, data in split.read_chunks():
            head += data[:HEAD_BYTES]
            if len(head) >= HEAD_BYTES:
                break
    except WikidumpError:
        if not head:  # later corruption is for the reader to report
            raise
    return head


def _make_unknown_file_error(entry: storage.Entry, problem: str) -> UnknownFileError:
    return UnknownFileError(
        f"{entry.uri}, at byte 0: the file {problem}. Check the path, or download it again."
    )
