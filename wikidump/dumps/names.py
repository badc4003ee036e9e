"""Parsing the file names that Wikimedia publishes."""

import re
from datetime import date
from functools import cache
from typing import NamedTuple

WIKI = r"[a-z][a-z0-9_]*?wik[a-z]+"
LEADING_WIKI = re.compile(rf"(?:[0-9]{{4}}-[0-9]{{2}}\.)?({WIKI})[-._]", re.IGNORECASE)
DAY = re.compile(r"(?<![0-9A-Za-z])(20[0-9]{2})(-?)([0-9]{2})\2([0-9]{2})(?![0-9])")
MONTH = re.compile(r"(20[0-9]{2})-([0-9]{2})\.|pageviews-(20[0-9]{2})([0-9]{2})-")
LATEST = re.compile(r"(?:^|-)latest-")
COMPRESSION_SUFFIX = re.compile(r"\.(?:bz2|gz|xz|lzma|7z)$", re.IGNORECASE)
XML_DUMP = re.compile(
    rf"""
    {WIKI}-(?:[0-9]{{8}}|latest|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})-
    (?:
        (?P<job> (?:pages|stub)-(?:articles|meta-current|meta-history) ) (?:-multistream)?
        (?P<number>[0-9]*) \.xml (?:-(?P<range>p[0-9]+p[0-9]+))?
      | (?P<export_range> p[0-9]+(?:p[0-9]+|r[0-9]+r[0-9]+) ) \.xml
    )
    """,
    re.VERBOSE,
)
SQL_DUMP = re.compile(r"-(\w+)\.sql(?:\.(?:bz2|gz|xz))?$")
SITE_INFO = re.compile(r"-siteinfo2?-namespaces(?:v2)?\.json(?:\.gz)?$")
INCOMPLETE_DOWNLOAD = re.compile(r"\.(?:part|partial|crdownload)$")
# Published beside the dumps, or written by a download in progress.
AUXILIARY_FILE = re.compile(
    rf"""
    multistream-index | (?:md5|sha1|sha256)sums | dumpstatus\.json | dumpruninfo | -rss\.xml$
    | -abstract[0-9]*\.xml | -pages-logging | \.(?:aria2|torrent)$ | {INCOMPLETE_DOWNLOAD.pattern}
    """,
    re.VERBOSE | re.IGNORECASE,
)
CONTENT_EXPORT = "export"


class XmlName(NamedTuple):
    job: str  # such as pages-articles, or CONTENT_EXPORT
    part: str  # empty for a combined file

    def covers(self, other: XmlName) -> bool:
        """Whether, within one run, this file has every page of the other."""
        return self.job == other.job and self.part in ("", other.part)

    @property
    def is_history(self) -> bool:
        return "history" in self.job or "stub" in self.job


@cache  # planning compares names pair by pair
def parse_xml_name(name: str) -> XmlName | None:
    if not (match := XML_DUMP.fullmatch(strip_compression_suffix(name))):
        return None
    part = (match["number"] or "") + (match["range"] or match["export_range"] or "")
    return XmlName(match["job"] or CONTENT_EXPORT, part)


def parse_wiki(name: str) -> str | None:
    match = LEADING_WIKI.match(name)
    return match[1].lower() if match and match[1].lower() != "mediawiki" else None


@cache
def parse_date(name: str) -> str | None:
    """As YYYY-MM-DD. A monthly file gives the first of its month."""
    day, month = DAY.search(name), MONTH.match(name)
    if not day and not month:
        return None
    parts = day.group(1, 3, 4) if day else (*filter(None, month.groups() if month else ()), "1")
    try:
        return date(*map(int, parts)).isoformat()
    except ValueError:
        return None


def is_latest(name: str) -> bool:
    return bool(LATEST.search(name))


def strip_compression_suffix(name: str) -> str:
    return COMPRESSION_SUFFIX.sub("", name)
