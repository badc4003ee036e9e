"""How many lines of each filter list matched, and the error for a list with no match."""

import shutil

import pytest

import wikidump
from tests.dump_builder import page, page_props, save, xml_dump
from topics.default_rules import DefaultRules
from topics.filters import Filters
from wikidump import WikidumpError
from wikidump.index.catalog import Catalog
from wikidump.options import TopicsOptions
from wikidump.store.warehouse import Warehouse

TEXT = f"[[B]]\n==Café==\n[[B]] {'x' * 500}\n==Short==\n[[A]]"


@pytest.fixture(scope="module")
def ingested(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("filters")
    wikis = {
        "awiki": [page(1, "A", "[[B]]"), page(2, "B")],
        "bwiki": [page(1, "A", TEXT), page(2, "B")],
    }
    for wiki, pages in wikis.items():
        save(directory / f"in/{wiki}-20260101-pages-articles.xml", xml_dump(pages, wiki=wiki))
        save(directory / f"in/{wiki}-20260101-page_props.sql", page_props({1: "Q1", 2: "Q2"}))
    wikidump.run(directory / "in", directory / "out", spark=spark)
    return directory / "out"


@pytest.fixture
def out(ingested, tmp_path):
    return shutil.copytree(ingested, tmp_path / "out")


def list_manifest_ids(out):
    return [manifest.id for manifest in Warehouse(out).list_partitions()]


@pytest.mark.parametrize("as_published", [False, True])
def test_summary_counts_the_matches_of_each_list(spark, out, tmp_path, as_published):
    texts = {
        "page_filter": "wiki,title\nawiki,A\nbwiki,Missing\nawiki,Missing",
        "section_title_filter": "short\nMissing\nCAFÉ",
        "table_filter": "A#Missing\nA#Café",
        "qid_filter": "Q2\nQ9",
    }
    lists = {name: save(tmp_path / name, text.encode()) for name, text in texts.items()}
    result = wikidump.topics(out, spark=spark, as_published=as_published, **lists)
    for expected in [
        "page_filter: 1 of 2 lines matched; first unmatched: line 4; 1 more for other wikis",
        "page_filter: 0 of 1 lines matched",
        "section_title_filter: 0 of 3 lines matched",
        "section_title_filter: 2 of 3 lines matched; first unmatched: line 2",
        "table_filter: 1 of 2 lines matched; first unmatched: line 1",
    ]:
        assert expected in result.summary
    # In bwiki, B is linked from the lead, which no filter drops.
    assert "qid_filter: 1 of 2 lines matched; first unmatched: line 2" in result.summary


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("page_filter", "page_namespace,page_title\n14,A"),
        ("page_filter", "wiki,title\ncwiki,A"),
        ("section_title_filter", "Missing"),
        ("table_filter", "A#Missing"),
        ("qid_filter", "Q9"),
    ],
)
def test_list_without_a_match_changes_no_table(spark, out, tmp_path, option, text):
    before = list_manifest_ids(out)
    with pytest.raises(WikidumpError, match=r"list\.txt: no line matched in awiki, bwiki"):
        wikidump.topics(out, spark=spark, **{option: save(tmp_path / "list.txt", text.encode())})
    assert list_manifest_ids(out) == before


def test_reused_partition_is_checked_for_matches(spark, out, tmp_path):
    headings = save(tmp_path / "list.txt", b"Short")
    wikidump.topics(out, spark=spark, section_title_filter=headings)
    with pytest.raises(WikidumpError, match=r"no line matched in awiki\."):
        wikidump.topics(out, spark=spark, section_title_filter=headings, wikis="awiki")


def test_sizes_list_must_match(spark, out, tmp_path):
    before = list_manifest_ids(out)
    with pytest.raises(WikidumpError, match=r"--pages .*none\.txt: no line matched"):
        wikidump.sizes(out, spark=spark, pages=save(tmp_path / "none.txt", b"Missing"))
    assert list_manifest_ids(out) == before
    result = wikidump.sizes(out, spark=spark, pages=save(tmp_path / "some.txt", b"A\nMissing"))
    assert "some.txt: 1 of 2 lines matched" in result.summary


def test_section_of_a_url_is_percent_decoded(ingested, tmp_path):
    lines = b"https://b.example/wiki/A#Caf%C3%A9\n[[B#100%25|label]]"
    filters = Filters(TopicsOptions(table_filter=[save(tmp_path / "list.txt", lines)]))
    warehouse = Warehouse(ingested)
    resolved = filters.resolve(
        Catalog.load(warehouse, warehouse.find("pages", "bwiki")), DefaultRules
    )
    assert resolved.table_sections.sort_by("page_id")["section_title"].to_pylist() == [
        "Café",
        "100%25",
    ]
