"""Write the demo wiki's dump files from pages.txt: `python scripts/demo_wiki/build.py`."""

import bz2
import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from numpy import base_repr

from wikidump.demo_wiki import DIRECTORY

SOURCE_DIRECTORY = Path(__file__).parent
PAGES_PER_STREAM = 20  # Wikimedia uses 100, which would put all demo pages in one stream.
NAMESPACES = {
    -2: "Media", -1: "Special", 0: "", 1: "Talk", 2: "User", 3: "User talk",
    4: "Project", 5: "Project talk", 6: "File", 7: "File talk", 8: "MediaWiki",
    9: "MediaWiki talk", 10: "Template", 11: "Template talk", 12: "Help", 13: "Help talk",
    14: "Category", 15: "Category talk",
}  # fmt: skip
GENERAL_SITE_INFO = {
    "sitename": "Demo Wiki",
    "wikiid": "demowiki",
    "base": "https://demo.example/wiki/Main_Page",
    "generator": "MediaWiki 1.45.0",
    "case": "first-letter",
    "lang": "en",
    "server": "//demo.example",
    "articlepath": "/wiki/$1",
    "linktrail": "/^([a-z]+)(.*)$/sD",
}
REDIRECT = re.compile(r"\#REDIRECT \s \[\[ (?P<title>[^\#\]]+) \#? (?P<fragment>[^\]]*) \]\]", re.X)

Row = tuple[int | float | str | None, ...]


@dataclass(frozen=True)
class Page:
    id: int
    title: str
    qid: str
    text: str

    @property
    def namespace(self) -> int:
        matching_ids = (
            key for key, name in NAMESPACES.items() if self.title.startswith(f"{name}:")
        )
        return next(matching_ids, 0)

    @property
    def db_key(self) -> str:
        return self.title.removeprefix(f"{NAMESPACES[self.namespace]}:").replace(" ", "_")

    @property
    def revision_id(self) -> int:
        return 1000 + self.id

    @property
    def redirect(self) -> re.Match[str] | None:
        return REDIRECT.match(self.text)


def read_pages() -> Iterator[Page]:
    _preamble, *entries = (SOURCE_DIRECTORY / "pages.txt").read_text("utf-8").split("\n@@ ")
    for page_id, entry in enumerate(entries, start=1):
        heading, _, text = entry.partition("\n")
        title, _, qid = heading.partition(" | ")
        yield Page(page_id, title, qid, text.rstrip())


def render_header_xml() -> str:
    namespaces = "".join(
        f'      <namespace key="{key}" case="first-letter"'
        + (f">{name}</namespace>\n" if name else " />\n")
        for key, name in NAMESPACES.items()
    )
    schema = "http://www.mediawiki.org/xml/export-0.11"
    return f"""\
<mediawiki xmlns="{schema}/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" \
xsi:schemaLocation="{schema}/ {schema}.xsd" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>{GENERAL_SITE_INFO["sitename"]}</sitename>
    <dbname>{GENERAL_SITE_INFO["wikiid"]}</dbname>
    <base>{GENERAL_SITE_INFO["base"]}</base>
    <generator>{GENERAL_SITE_INFO["generator"]}</generator>
    <case>first-letter</case>
    <namespaces>
{namespaces}    </namespaces>
  </siteinfo>
"""


def render_page_xml(page: Page) -> str:
    content = page.text.encode()
    sha1 = base_repr(int(hashlib.sha1(content).hexdigest(), 16), 36).lower().zfill(31)
    redirect = (
        f"    <redirect title={quoteattr(page.redirect['title'])} />\n" if page.redirect else ""
    )
    text = escape(page.text, {'"': "&quot;"})
    return f"""\
  <page>
    <title>{escape(page.title)}</title>
    <ns>{page.namespace}</ns>
    <id>{page.id}</id>
{redirect}    <revision>
      <id>{page.revision_id}</id>
      <timestamp>2025-12-31T12:00:00Z</timestamp>
      <contributor>
        <ip>192.0.2.1</ip>
      </contributor>
      <origin>{page.revision_id}</origin>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="{len(content)}" sha1="{sha1}" xml:space="preserve">{text}</text>
      <sha1>{sha1}</sha1>
    </revision>
  </page>
"""


def compress_multistream(pages: list[Page]) -> bytes:
    streams = [
        "".join(map(render_page_xml, pages[start : start + PAGES_PER_STREAM]))
        for start in range(0, len(pages), PAGES_PER_STREAM)
    ]
    return b"".join(
        bz2.compress(xml.encode()) for xml in [render_header_xml(), *streams, "</mediawiki>\n"]
    )


def format_sql_value(value: int | float | str | None) -> str:
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "NULL" if value is None else str(value)


def build_sql_dump(table: str, rows: Iterable[Row]) -> bytes:
    dump = (SOURCE_DIRECTORY / "sql" / "dump.sql").read_text("utf-8")
    text = dump.format(
        table=table,
        create=(SOURCE_DIRECTORY / "sql" / f"{table}.sql").read_text("utf-8").rstrip(),
        rows=",".join(f"({','.join(map(format_sql_value, row))})" for row in rows),
    )
    return gzip.compress(text.encode(), mtime=0)


def build_page_row(page: Page) -> Row:
    touched = "20251231120000"
    is_redirect, is_new, random = int(bool(page.redirect)), 1, page.id / 1000
    return (
        *(page.id, page.namespace, page.db_key, is_redirect, is_new, random, touched, touched),
        *(page.revision_id, len(page.text.encode()), "wikitext", None),
    )


def iter_redirect_rows(pages: list[Page]) -> Iterator[Row]:
    for page in pages:
        if target := page.redirect:
            yield page.id, 0, target["title"].replace(" ", "_"), "", target["fragment"]


def build_siteinfo() -> bytes:
    namespaces = {
        key: {"id": key, "case": "first-letter", "*": name}
        | ({"canonical": name} if name else {"content": ""})
        for key, name in NAMESPACES.items()
    }
    aliases = [{"id": 6, "*": "Image"}, {"id": 7, "*": "Image talk"}]
    magic_words = [{"name": "redirect", "aliases": ["#REDIRECT"]}]
    query = {"namespaces": namespaces, "namespacealiases": aliases, "magicwords": magic_words}
    response = {"batchcomplete": "", "query": query | {"general": GENERAL_SITE_INFO}}
    return gzip.compress(json.dumps(response, separators=(",", ":")).encode(), mtime=0)


def write_dump_files(directory: Path) -> None:
    pages = list(read_pages())
    page_props_rows = [(page.id, "wikibase_item", page.qid, None) for page in pages if page.qid]
    files = {
        "pages-articles-multistream.xml.bz2": compress_multistream(pages),
        "page.sql.gz": build_sql_dump("page", map(build_page_row, pages)),
        "redirect.sql.gz": build_sql_dump("redirect", iter_redirect_rows(pages)),
        "page_props.sql.gz": build_sql_dump("page_props", page_props_rows),
        "siteinfo-namespaces.json.gz": build_siteinfo(),
    }
    for name, content in files.items():
        (directory / f"demowiki-20260101-{name}").write_bytes(content)


if __name__ == "__main__":
    write_dump_files(DIRECTORY)
