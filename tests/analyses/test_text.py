import json

import pyarrow as pa
import pytest

import wikidump
from tests.dump_builder import manifest_of, page, page_props, rows_of, save, xml_dump
from wikidump.analyses.text.extractor import TextExtractor
from wikidump.document.rules.loader import load_rules
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import BATCH_BYTES, COLUMNS, PageBatch, split_by_size
from wikidump.site.site import Site

ARTICLE = """{{Box|size=3|[[Rome]]}}\
It is {{Cvt2|10|km|mi}} to [[roma|the city]]{{mine|x}}{{odd}}.<ref>[[Red]]</ref>
== Way ==
See [[:Category:Roads]] and [[Away]] [https://example.org here].
[[Category:Roads]]"""


@pytest.fixture(scope="module")
def out(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("text")
    pages = [
        page(1, "A road", ARTICLE),
        page(2, "Rome"),
        page(3, "Roma", redirect="Rome"),
        page(4, "Template:Cvt2", ns=10, redirect="Template:Convert"),
        page(5, "Category:Roads", ns=14),
        page(6, "Away", redirect="wikt:away"),
    ]
    save(directory / "in/testwiki-20260101-pages-articles.xml", xml_dump(pages))
    save(directory / "in/testwiki-20260101-page_props.sql", page_props({1: "Q1", 2: "Q2"}))
    wikidump.run(directory / "in", directory / "out", spark=spark, stages="text", format="jsonl")
    return directory / "out"


def test_text(out):
    article, empty = sorted(rows_of(out, "text"), key=lambda row: row["page_id"])
    lead, way = "It is 10 kilometres (6.2 mi) to the city.", "See Category:Roads and Away here."
    assert (article["page_qid"], article["plaintext"]) == ("Q1", f"{lead}\n\nWay\n\n{way}")
    assert [tuple(section.values()) for section in article["sections"]] == [
        (0, None, lead),
        (1, "Way", way),
    ]
    assert article["templates"][0] == {
        "name": "Box",
        "arguments": [("size", "3"), ("1", "[[Rome]]")],
    }
    assert (article["external_links"], article["categories"]) == (
        ["https://example.org"],
        ["Roads"],
    )
    assert (empty["page_title"], empty["plaintext"]) == ("Rome", "")
    assert manifest_of(out, "text")["details"]["dropped_templates"]["Odd"] == 1


def test_links_are_resolved(out):
    columns = "target", "place", "target_namespace", "target_title", "target_page_id", "target_qid"
    assert rows_of(out, "links", *columns) == [
        (":Category:Roads", "prose", 14, "Roads", 5, None),
        ("Away", "prose", None, None, None, None),
        ("Red", "reference", 0, "Red", None, None),
        ("Rome", "template", 0, "Rome", 2, "Q2"),
        ("roma", "prose", 0, "Rome", 2, "Q2"),
    ]


def test_json_lines_have_wikiextractors_keys(out):
    [path] = out.glob("text_jsonl/*/*/*.jsonl")
    assert json.loads(path.read_text().splitlines()[1]) == {
        "id": "2",
        "revid": "1002",
        "url": "https://en.wikipedia.org/wiki?curid=2",
        "title": "Rome",
        "text": "",
    }


def test_batches_with_long_and_missing_text():
    texts = ["a" * (BATCH_BYTES + 1), None, "[[b]] {{c}}", "d" * BATCH_BYTES]
    ids, qids = range(len(texts)), [None, None, "Q1", None]
    pages = pa.table([ids, ids, list("ABCD"), texts, qids], [*COLUMNS, "page_qid"])
    assert [len(batch) for batch in split_by_size(pages)] == [1, 2, 1]
    assert not list(split_by_size(pages[:0]))
    site = Site.from_wiki_name("enwiki")
    extraction = TextExtractor(site, load_rules("en"), False, TitleIndex()).extract(
        PageBatch(pages)
    )
    assert extraction.tables["text"]["page_qid"].to_pylist() == qids
    assert extraction.tables["text"]["plaintext"].to_pylist()[1:3] == [None, "b"]
    assert extraction.unresolved.select(["page_title", "target"]).to_pylist() == [
        {"page_title": "C", "target": "b"}
    ]
