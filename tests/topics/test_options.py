import json
import math
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wikidump
from tests.dump_builder import manifest_of, page, page_props, rows_of, save, sql_dump, xml_dump
from wikidump import WikidumpError

RUN = "testwiki-20260101"
LONG = "x" * 500
FIRST = f"""[[bar]] [[Baz]] [[Bar#x]] [[Red]] [[Foo]] [[Twice]] [[1984]] [[First]] [[File:Lead.jpg]]
==Long==
[[Bar]] [[Unlinked]] [[Media:A.ogg]] {LONG}
==Short==
[[Bar]]
==List==
* [[Bar]] {LONG}
==Cited<ref>a</ref>==
[[Bar]] {LONG}
==See also==
[[Bar]] [[File:Appendix.jpg]] {LONG}"""
PAGES = [
    page(1, "First", FIRST),
    page(2, "Bar", "[[First]] [[Apollo 11]]"),
    page(3, "Baz", redirect="Bar"),
    page(4, "Foo", redirect="Category:Bar"),
    page(5, "Twice", redirect="Baz"),
    page(6, "1984"),
    page(7, "Unlinked", "[[Bar]]"),
    page(8, "Talk:First", "[[Bar]]", ns=1),
]
QIDS = {1: "Q1", 2: "Q2", 3: "Q3", 6: "Q6"}
TITLES = {"First": 1, "Bar": 2, "1984": 6}
COLUMNS = "page_id", "section_title", "topic_title", "topic_qid", "topic_count"
DEFAULT_ROWS = [
    (1, None, "Bar", "Q2", 3),
    (1, None, "Baz", None, 1),
    (1, None, "First", "Q1", 1),
    (1, None, "Red", None, 1),
    (1, "Long", "Bar", "Q2", 1),
    (1, "Long", "Unlinked", None, 1),
    (2, None, "Apollo_11", None, 1),
    (2, None, "First", "Q1", 1),
    (7, None, "Bar", "Q2", 1),
]


@pytest.fixture(scope="module")
def xml_only(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("xml")
    source = save(directory / f"{RUN}-pages-articles1.xml-p1p5000.bz2", xml_dump(PAGES))
    wikidump.ingest(source, directory / "out", spark=spark)
    return directory / "out"


@pytest.fixture
def xml_out(xml_only, tmp_path):
    return shutil.copytree(xml_only, tmp_path / "out")


@pytest.fixture
def ingest_file(spark, xml_out, tmp_path):
    return lambda name, content: wikidump.ingest(
        save(tmp_path / name, content), xml_out, spark=spark
    )


@pytest.fixture
def out(xml_out, ingest_file):
    ingest_file(f"{RUN}-page_props.sql.gz", page_props(QIDS))
    return xml_out


@pytest.fixture
def topics(spark, xml_out):
    def run_topics(*columns, **options):
        wikidump.topics(xml_out, spark=spark, **options)
        return rows_of(xml_out, "section_topics", *(columns or COLUMNS))

    return run_topics


def test_default_rules(out, topics):
    assert topics(handle_media=True) == DEFAULT_ROWS
    scores = [score for *_, score in rows_of(out, "section_topics", *COLUMNS, "topic_score")]
    assert scores[:4] == pytest.approx([3 / 4 * math.log(4 / 3), None, math.log(4 / 2) / 4, None])
    assert rows_of(out, "section_images", "page_qid", "image") == [
        ("Q1", "Appendix.jpg"),
        ("Q1", "Lead.jpg"),
    ]
    assert rows_of(out, "section_media", "link") == [("A.ogg",), ("Lead.jpg",)]
    manifest = manifest_of(out, "section_topics")
    reasons = "too_short", "list_or_table", "reference_in_heading", "heading_filter"
    assert manifest["rows_dropped"] == dict.fromkeys(reasons, 1)
    assert manifest["details"]["links"] == {
        "scored": 7,
        "unresolved": 4,
        "not_an_article": 1,
        "date_or_number": 1,
    }


def test_as_published(out, topics, spark):
    rows = topics(as_published=True, handle_media=True)
    lead = [row[2:] for row in rows if row[:2] == (1, "### zero ###")]
    assert lead == [
        *[("1984", "Q6", 1), ("Bar", "Q2", 1), ("Bar", "Q2", 1), ("Bar#x", None, 1)],
        *[("Baz", None, 1), ("Category:Bar", None, 1), ("First", "Q1", 1), ("Red", None, 1)],
    ]
    assert {row[0] for row in rows} == {1, 2}
    assert rows_of(out, "section_media", "link") == [
        ("File:Appendix.jpg",),
        ("File:Lead.jpg",),
        ("Media:A.ogg",),
    ]
    assert "made with --as-published on (now off)" in wikidump.topics(out, spark=spark).summary


def test_as_published_reports_the_slow_tokenizer(out, spark, monkeypatch):
    monkeypatch.setattr("mwparserfromhell.parser.CTokenizer", None)
    assert "slow tokenizer" in wikidump.topics(out, spark=spark, as_published=True).summary
    assert "slow tokenizer" not in wikidump.topics(out, spark=spark).summary


def test_as_published_matches_titles_in_either_case(spark, tmp_path):
    pages = [page(1, "A", "[[Polish]] [[A]]"), page(2, "polish", "x"), page(3, "Polish", "x")]
    save(tmp_path / f"in/{RUN}-pages-articles.xml", xml_dump(pages, case="case-sensitive"))
    save(tmp_path / f"in/{RUN}-page_props.sql", page_props(QIDS))
    wikidump.run(tmp_path / "in", tmp_path / "out", spark=spark, as_published=True)
    assert rows_of(tmp_path / "out", "section_topics", "topic_qid") == [("Q1",), ("Q2",), ("Q3",)]


def test_section_options(out, topics):
    options = {"length_filter": 0, "keep_lists_and_tables": True, "no_default_filters": True}
    titles = topics("section_title", no_lead=True, **options)
    assert sorted(set(titles)) == [("List",), ("Long",), ("See_also",), ("Short",)]


@pytest.mark.parametrize("has_qids", [False, True])
def test_by_title(xml_out, ingest_file, topics, has_qids):
    if has_qids:
        ingest_file(f"{RUN}-page_props.sql.gz", page_props(QIDS))
    rows = topics(*COLUMNS, "topic_score", by_title=has_qids)
    assert [row[:5] for row in rows] == [(*row[:3], None, row[4]) for row in DEFAULT_ROWS]
    assert rows[3][5] == pytest.approx(math.log(4 / 1) / 6)


def test_a_shard_needs_the_page_and_redirect_tables(xml_out, ingest_file, topics):
    ingest_file(
        f"{RUN}-page_props.sql.gz", page_props(QIDS | {n: f"Q{n}" for n in range(6000, 6020)})
    )
    with pytest.raises(WikidumpError, match=r"page\.sql\.gz and .*redirect\.sql\.gz.*--by-title"):
        topics()
    columns = {"page_id": "int", "page_namespace": "int", "page_title": "blob"}
    columns |= {"page_is_redirect": "int", "page_latest": "int"}
    outside = [(6001, 0, "Blue", 0, 1), (6002, 0, "Red", 1, 2), (6003, 0, "Apollo_11", 0, 3)]
    outside += [(n, 0, f"P{n}", 0, n) for n in range(6004, 6020)]
    ingest_file("testwiki-20260102-page.sql", sql_dump("page", columns, outside))
    columns = {"rd_from": "int", "rd_namespace": "int", "rd_title": "blob", "rd_interwiki": "blob"}
    ingest_file(f"{RUN}-redirect.sql", sql_dump("redirect", columns, [(6002, 0, "Blue", "")]))
    rows = topics()
    assert {(1, None, "Blue", "Q6001", 1), (2, None, "Apollo_11", "Q6003", 1)} < set(rows)
    assert len(rows) == len(DEFAULT_ROWS)


def test_a_later_years_pages_do_not_make_a_whole_wiki_a_shard(out, ingest_file, topics):
    columns = {"page_id": "int", "page_namespace": "int", "page_title": "blob"}
    later = [(n, 0, f"P{n}", 0) for n in range(10, 30)] + [(30, 0, "Red", 1)]
    ingest_file(
        "testwiki-20300101-page.sql", sql_dump("page", columns | {"page_is_redirect": "int"}, later)
    )
    columns = {"rd_from": "int", "rd_namespace": "int", "rd_title": "blob", "rd_interwiki": "blob"}
    ingest_file(
        "testwiki-20300101-redirect.sql", sql_dump("redirect", columns, [(30, 0, "Bar", "")])
    )
    assert topics() == DEFAULT_ROWS


def test_a_run_on_side_tables_leaves_other_wikis_alone(xml_out, ingest_file, spark, tmp_path):
    ingest_file("frwiki.xml", xml_dump([page(1, "A")], wiki="frwiki"))
    props = save(tmp_path / f"{RUN}-page_props.sql", page_props(QIDS))
    assert {m.wiki for m in wikidump.run(props, xml_out, spark=spark).manifests} == {"testwiki"}


def test_a_little_drift_is_not_a_shard(xml_out, ingest_file, topics):
    ingest_file(f"{RUN}-page_props.sql.gz", page_props(QIDS | {9: "Q9"}))
    assert topics() == DEFAULT_ROWS


def test_qids_from_wb_items_per_site(ingest_file, topics):
    columns = {"ips_item_id": "int", "ips_site_id": "blob", "ips_site_page": "blob"}
    links = [(n, "testwiki", title) for title, n in TITLES.items()] + [(9, "frwiki", "Red")]
    ingest_file(
        "wikidatawiki-20260101-wb_items_per_site.sql", sql_dump("wb_items_per_site", columns, links)
    )
    assert topics() == DEFAULT_ROWS


def test_qids_and_classes_from_wikidata_json(ingest_file, topics):
    def build_entity(title, number):
        year = [{"mainsnak": {"datavalue": {"value": {"id": "Q577"}}}}]
        sitelinks = {"testwiki": {"title": title}}
        claims = {"P31": year} if title == "First" else []
        return json.dumps(
            {"type": "item", "id": f"Q{number}", "claims": claims, "sitelinks": sitelinks}
        )

    lines = ",\n".join(build_entity(*item) for item in TITLES.items())
    ingest_file("wikidata-20260105-all.json.gz", f"[\n{lines}\n]\n".encode())
    assert topics(class_filter="dates") == [row for row in DEFAULT_ROWS if row[3] != "Q1"]


def test_filters_as_parquet(out, topics, tmp_path):
    def write_parquet(name, **columns):
        pq.write_table(pa.table(columns), tmp_path / name)
        return tmp_path / name

    wikis = ["testwiki", "frwiki"]
    assert topics(
        page_filter=write_parquet("p", wiki_db=wikis, revision_id=[1002, 1001]),
        table_filter=write_parquet("t", wiki_db=wikis, page_id=[1, 1], section_title=["Long", "x"]),
        qid_filter=[write_parquet("q", topic_qid=["Q1"])],
    ) == [(1, None, "Baz", None, 1), (1, None, "Red", None, 1)]


def test_filters_as_people_type_them(out, topics, tmp_path):
    assert topics(
        page_filter=save(tmp_path / "p.txt", b"\xef\xbb\xbfunlinked\r\n\r\n"),
        section_title_filter=save(tmp_path / "s.csv", b"Mine\n\nWiki;Heading\nTestwiki;LONG:\n"),
        table_filter=save(tmp_path / "t.txt", b"Bar#\n"),
        qid_filter=save(tmp_path / "q.txt", b"http://www.wikidata.org/build_entity/Q5\nq1\n"),
    ) == [row for row in DEFAULT_ROWS if row[:2] == (1, None) and row[3] != "Q1"]


def test_a_mistake_in_a_filter_is_named(out, topics, tmp_path):
    with pytest.raises(WikidumpError, match=r"q\.txt, line 2: 'Paris' is not a QID"):
        topics(qid_filter=save(tmp_path / "q.txt", b"Q1\nParis\n"))


def test_article_level_counts_links_across_wikis_and_rarity_within_each(out, ingest_file, topics):
    pages = [page(1, "Un", "[[Deux]] [[Deux]] [[Un]]"), page(2, "Deux", "[[Un]]")]
    ingest_file("frwiki-20260101-pages-articles.xml", xml_dump(pages, wiki="frwiki", language="fr"))
    ingest_file("frwiki-20260101-page_props.sql", page_props({1: "Q1", 2: "Q2"}))
    rows = topics("wiki_db", "page_id", "topic_qid", "topic_score", level="article")
    scores = {row[:3]: row[3] for row in rows}
    # Q1's pages link to Q2 four times here and twice in French, and to Q1 once in each.
    assert scores["frwiki", 1, "Q2"] == pytest.approx(6 / 8 * math.log(2 / 1))
    assert scores["testwiki", 1, "Q2"] == pytest.approx(6 / 8 * math.log(3 / 2))


@pytest.mark.parametrize(
    ("language", "title", "link"), [("zh", "中国", "中國"), ("sr", "Љиг", "Ljig")]
)
def test_a_link_in_the_other_script_resolves(spark, tmp_path, language, title, link):
    pages = [page(1, "A", f"[[{link}]] [[{title}]]"), page(2, title)]
    source = save(tmp_path / "dump.xml", xml_dump(pages, wiki=f"{language}wiki", language=language))
    wikidump.run(source, tmp_path / "out", spark=spark)
    assert rows_of(tmp_path / "out", "section_topics", "topic_title", "topic_count") == [(title, 2)]


def test_the_site_info_file_wins(spark, xml_out, ingest_file, topics):
    spaces = {"0": {"id": 0, "case": "case-sensitive", "*": ""}, "6": {"id": 6, "*": "File"}}
    info = {"query": {"namespaces": spaces, "namespacealiases": []}}
    ingest_file(f"{RUN}-siteinfo-namespaces.json.gz", json.dumps(info).encode())
    assert ("bar",) in topics("topic_title")


def test_a_wiki_without_articles_gives_empty_tables(spark, tmp_path):
    source = save(tmp_path / f"{RUN}-pages-articles.xml", xml_dump([]))
    result = wikidump.run(
        source, tmp_path / "out", spark=spark, stages="topics,text", level="article"
    )
    assert [result[table].count() for table in ("section_topics", "section_images", "links")] == [
        0
    ] * 3


def test_a_qid_that_only_text_links_to_does_not_match_the_filter(spark, tmp_path):
    pages = [page(1, "A", "[[A]]\n==Short==\n[[B]]"), page(2, "B", "b")]
    save(tmp_path / f"in/{RUN}-pages-articles.xml", xml_dump(pages))
    save(tmp_path / f"in/{RUN}-page_props.sql", page_props({1: "Q1", 2: "Q2"}))
    options = {"stages": "topics,text", "qid_filter": save(tmp_path / "q.txt", b"Q1\nQ2\n")}
    result = wikidump.run(tmp_path / "in", tmp_path / "out", spark=spark, **options)
    assert "1 of 2 lines" in result.summary
