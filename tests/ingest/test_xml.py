import bz2
import re
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lxml import etree

import wikidump
from tests.dump_builder import manifest_of, page, revision, rows_of, save, xml_dump
from wikidump import WikidumpError
from wikidump.store import parquet, schemas

NAME = "testwiki-20260101-pages-articles.xml"


def build_page_with_element(number, element):
    return page(
        number, f"T{number}", revisions=[f"<revision><id>{number}</id>{element}</revision>"]
    )


TITLES = ["007", "1e3", "NaN", "null", "true", "Dune: Part Two"]
TEXTS = [" a\n\n", "é😀", " \n", "null", "&amp;nbsp; a\r\nb", "<" * 100_001, "<" * 100_001 + "\r"]
ELEMENTS = {
    '<text bytes="0" />': "",
    '<text xml:space="preserve"></text>': "",
    '<text bytes="-1" deleted="deleted" />': None,
    '<text bytes="12" id="3" />': None,
    "<text><![CDATA[ <a> ]]>&apos;&#233; </text>": " <a> 'é ",
    "<new><id>9</id></new><text>main</text><content><text>other</text></content>": "main",
    '<text bytes="0" /><content><text>other</text></content>': "",
    "": None,
    "<text>a<!-- b --> c<?d e?>&#233;</text>": "a cé",
    "<text a='>' bytes = '2' > \n</text >": " \n",
    "<text><![CDATA[ ]]></text>": " ",
    "<text> &#10;&#13;</text>": " \n\r",
}
FULL_REVISION = """<revision><id>7</id><parentid>6</parentid>
<timestamp>2011-02-16T20:59:44Z</timestamp>
<contributor><username>1e3</username><id>5</id></contributor><minor /><comment> c </comment>
<origin>7</origin><model>wikitext</model><format>text/x-wiki</format>
<text bytes="19">#WEITERLEITUNG[[B]]</text><sha1>abc</sha1></revision>"""


@pytest.fixture(scope="module")
def out(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("a [b] {c} é%20")
    pages = [page(1 + n, title) for n, title in enumerate(TITLES)]
    pages += [page(101 + n, f"X{n}", text) for n, text in enumerate(TEXTS)]
    pages += [build_page_with_element(201 + n, element) for n, element in enumerate(ELEMENTS)]
    pages += [
        page(301, "Talk:A: b", ns=1, redirect="B", revisions=[FULL_REVISION]),
        page(302, "R2", redirect="Category:B c"),
        page(303, "R3", redirect="wikt:b"),
        page(304, "R4", redirect="Dune: Part Two"),
        page(305, "R5").replace("<revision>", "<redirect /><revision>"),
        page(306, "Other prefix:C", ns=14),
    ]
    save(directory / "in" / f"{NAME}.bz2", xml_dump(pages))
    result = wikidump.ingest(directory / "in", directory / "out", spark=spark)
    assert result.table("pages").count() == len(pages)
    return directory / "out"


def read_column(out, name, first, count):
    return [value for n, value in rows_of(out, "pages", "page_id", name) if 0 <= n - first < count]


def test_titles_are_not_coerced(out):
    assert read_column(out, "page_title", 1, 100) == [title.replace(" ", "_") for title in TITLES]


def test_text_is_preserved_exactly(out):
    assert read_column(out, "revision_text", 101, 100) == TEXTS


def test_empty_text_differs_from_null(out):
    assert read_column(out, "revision_text", 201, 100) == list(ELEMENTS.values())


def test_redirects(out):
    names = ["page_is_redirect", "page_redirect_namespace", "page_redirect_target"]
    assert list(zip(*(read_column(out, name, 302, 5) for name in names), strict=True)) == [
        (True, 14, "B_c"),
        (True, None, None),
        (True, 0, "Dune:_Part_Two"),
        (True, None, None),
        (False, None, None),
    ]
    assert read_column(out, "page_title", 306, 1) == ["C"]


def test_all_revision_fields(out):
    [row] = [row for row in rows_of(out, "pages") if row["page_id"] == 301]
    timestamp = datetime(2011, 2, 16, 20, 59, 44, tzinfo=UTC)
    assert list(row.values()) == [
        *(301, 1, "A:_b", True, "B", 0, "B", 7, 6, timestamp, 5, "1e3", None, True, " c ", 7),
        *("wikitext", "text/x-wiki", "abc", 19, "#WEITERLEITUNG[[B]]", "testwiki", "2026-01-01"),
    ]


def test_table_has_only_parquet_with_declared_schema(out):
    files = [path for path in (out / "pages").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".parquet"}
    assert all(pq.read_schema(path).types == schemas.PAGES.types for path in files)
    assert manifest_of(out, "pages")["rows_out"] == len(rows_of(out, "pages"))


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("<id>2</id>", "<id></id>", "'B' (id ''): <id> is missing"),
        ("<id>2</id>", "<id>two</id>", "(id 'two'): <id> is invalid"),
        ("<id>1002</id>", "<id>1.5</id>", "(id '2'): <id> is invalid"),
        ("<title>B</title>", "", "'' (id '2'): <title> is missing"),
        ("<ns>0</ns><id>2", "<id>2", "'B' (id '2'): <ns> is missing"),
        ("</title><ns>0</ns><id>2", "</titel><ns>0</ns><id>2", "<title> is invalid"),
        ('preserve">second', "pre\0\0>second", "<text> is invalid"),
        ('"6" xml:space="preserve">second', '"6x">second', "<text> is invalid"),
        ("<id>1002</id>", "<id a>1002</id>", "<revision> is invalid"),
        ("second", "a & b", "'B' (id '2'): <text> is invalid"),
        ("second", "a < b", "'B' (id '2'): <text> contains an unescaped"),
        ("second", "a\0\0b", "<text> is invalid"),
        ("1002</id><timestamp>2026", "1002</id><timestamp>never", "<timestamp> has an invalid"),
    ],
)
def test_invalid_record_error_names_page_field_and_offset(spark, tmp_path, old, new, problem):
    xml = xml_dump([page(1, "A", "x" * 2000), page(2, "B", "second")]).decode()
    source = save(tmp_path / NAME, xml.replace(old, new).encode())
    prefix = f"{source}, at byte {xml.rindex('<page>'):,}: page "
    with pytest.raises(WikidumpError, match=f"^{re.escape(prefix)}.*{re.escape(problem)}"):
        wikidump.ingest(source, tmp_path / "out", spark=spark)
    assert not (tmp_path / "out" / "pages").exists()


def test_offset_in_compressed_file_is_described(spark, tmp_path):
    xml = xml_dump([page(1, "A"), page("x", "B", revisions=[])])
    message = f"at byte {xml.rindex(b'<page>')} of the decompressed content: page 'B'"
    with pytest.raises(WikidumpError, match=message):
        wikidump.ingest(save(tmp_path / f"{NAME}.gz", xml), tmp_path / "out", spark=spark)


def test_xml_syntax_variants_in_every_field(spark, tmp_path):
    xml = xml_dump([page(12, "Ab", "[[C]]", redirect="C")]).decode()
    expected_source = save(tmp_path / "plain" / NAME, xml.encode())
    xml = re.sub(r">(\w)([^<]*)<", r"><![CDATA[\1]]><!-- <page> -->\2<?a b?><", xml)
    xml = re.sub(r"</(\w+)>", r"</\1\n>", re.sub(r"<(\w+)>(?!\s-->)", r"<\1 a='>' >", xml))
    source = save(tmp_path / NAME, f"<!-- <mediawiki> {' ' * 5000} -->{xml}".encode())
    wikidump.ingest(expected_source, tmp_path / "expected", spark=spark)
    wikidump.ingest(source, tmp_path / "out", spark=spark)
    assert rows_of(tmp_path / "out", "pages") == rows_of(tmp_path / "expected", "pages")


def test_comment_across_task_boundaries(spark, tmp_path):
    pages = [page(n, f"P{n}", "x" * 500_000) for n in range(1, 25)]
    xml = xml_dump([pages[0], "<!--", *pages[1:-1], "-->", pages[-1]])
    wikidump.ingest(save(tmp_path / NAME, xml), tmp_path / "out", spark=spark)
    assert rows_of(tmp_path / "out", "pages", "page_id") == [(1,), (24,)]


def test_missing_revision_id_is_null(spark, tmp_path):
    history = [revision("", text, f"202{n}-01-01T00:00:00Z") for n, text in enumerate("abc")]
    history[-1] = history[-1].replace(">c<", ">[[B]]<")
    xml = xml_dump([page(1, "A", revisions=history), page(2, "B", "[[A]]")])
    source, out = save(tmp_path / NAME, xml.replace(b"<id></id>", b"", 2)), tmp_path / "out"
    overlap = xml_dump([page(1, "A", revisions=history[:1])])
    wikidump.ingest(
        [source, save(tmp_path / NAME.replace("articles", "meta-history1"), overlap)],
        out,
        spark=spark,
    )
    assert rows_of(out, "revisions", "revision_id") == [(None,)] * 3 + [(1002,)]
    wikidump.run(source, out, spark=spark, stages="topics,text,sizes")
    for table in "pages", "section_topics", "text":
        assert rows_of(out, table, "page_id", "revision_id") == [(1, None), (2, 1002)]


def test_history_fills_revisions_and_pages(spark, tmp_path):
    old, new = "2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"
    first = [revision(3, "newest", new), revision(9, "imported", old), revision(1, "oldest", old)]
    save(tmp_path / "in/a.xml", xml_dump([page(1, "A", revisions=first), page(2, "B", "only")]))
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert rows_of(tmp_path / "out", "pages", "revision_text") == [("newest",), ("only",)]
    assert rows_of(tmp_path / "out", "revisions", "revision_id") == [(1,), (3,), (9,), (1002,)]
    assert manifest_of(tmp_path / "out", "pages")["snapshot"] == "2026-01-01"


def test_partial_keeps_complete_pages(spark, tmp_path):
    history = [revision(1, "a"), revision(2, "b"), revision(3, "truncated")]
    xml = xml_dump([page(1, "A", "whole"), page(2, "B", revisions=history)])
    source = save(tmp_path / NAME, xml[: xml.index(b"truncated")])
    result = wikidump.ingest(source, tmp_path / "out", spark=spark, partial=True)
    assert rows_of(tmp_path / "out", "pages", "revision_text") == [("whole",)]
    assert manifest_of(tmp_path / "out", "pages")["partial"] is True
    assert "partial" in result.summary


def test_legacy_schema_derives_namespace_and_redirect(spark, tmp_path):
    pages = [page(1, "Talk:A", "#redirect [[b_c#d]]"), page(2, "Dune: Two", "# [[A]]")]
    xml = xml_dump(pages, schema="0.4").replace(b"<ns>0</ns>", b"")
    wikidump.ingest(save(tmp_path / NAME, xml), tmp_path / "out", spark=spark)
    columns = "page_namespace", "page_title", "page_redirect_target"
    assert rows_of(tmp_path / "out", "pages", *columns) == [(0, "Dune:_Two", None), (1, "A", "B_c")]


def test_namespaces(spark, tmp_path):
    source = save(tmp_path / NAME, xml_dump([page(1, "A"), page(2, "Talk:A", ns=1)]))
    wikidump.ingest(source, tmp_path / "out", spark=spark, namespaces="1, 14")
    assert rows_of(tmp_path / "out", "pages", "page_id") == [(2,)]
    assert manifest_of(tmp_path / "out", "pages")["rows_dropped"] == {"other_namespace": 1}
    summary = wikidump.ingest(source, tmp_path / "out", spark=spark).summary
    assert "replaces a result made with --namespaces 1,14 (now unset)" in summary


def test_many_pages_of_two_megabytes(spark, tmp_path):
    pages = [page(n, f"P{n}", f"[[P1]] {n} " + "x" * 2_000_000) for n in range(1, 121)]
    wikidump.run(save(tmp_path / NAME, xml_dump(pages)), tmp_path / "out", spark=spark)
    assert len(rows_of(tmp_path / "out", "section_topics")) == 120
    files = map(str, (tmp_path / "out/pages").rglob("*.parquet"))
    assert max(rows.nbytes for rows in parquet.scan_files(files)) < parquet.MAX_READ_BYTES


@pytest.mark.parametrize(
    "name",
    [
        "xml/bgwiki-latest-pages-articles-shortened.xml.bz2",
        "xml/enwiktionary-20150224-pages-articles-multistream.xml.bz2",
        "xml/commons-special-export.xml",
        "xml/enwiki-test-extract.xml.bz2",
        "xml/zulko-tiny_dump.xml.bz2",
        "history/MediawikiDumperOutputTest.Commonswiki.Sample.xml",
        "heads/itwiki-20130620-head.xml.bz2",
    ],
)
def test_real_dumps_match_lxml(spark, shared, tmp_path, name):
    source = Path(shared, "data", name)
    content = source.read_bytes()
    root = etree.fromstring(bz2.decompress(content) if name.endswith("bz2") else content)
    revisions = root.iterfind("{*}page/{*}revision")
    expected = [(int(r.findtext("{*}id")), r.findtext("{*}text")) for r in revisions]
    wikidump.ingest(source, tmp_path, spark=spark, wiki="realwiki")
    table = "revisions" if (tmp_path / "revisions").exists() else "pages"
    assert rows_of(tmp_path, table, "revision_id", "revision_text") == sorted(expected)
