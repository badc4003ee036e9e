import json
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from tests.browse.tables import LINKS, publish_pages, publish_solar_wiki, publish_table
from wikidump import commands, demo_wiki
from wikidump.browse import lookup, report, statistics
from wikidump.browse.report import write_report
from wikidump.browse.wiki_snapshot import open_snapshots
from wikidump.options import IngestOptions, RunOptions, Selection, TextOptions, TopicsOptions


def render_report(out, file=None):
    return html.fromstring(Path(write_report(out, file)).read_text("utf-8"))


def get_text(node):
    return " ".join(" ".join(node.itertext()).split())


def get_rows(page, kind):
    return [get_text(row) for row in page.xpath(f"//*[@class='{kind}']//tr")]


def get_sample(page):
    return json.loads(page.xpath("//script[@type='application/json']")[0].text)["articles"]


@pytest.mark.parametrize("rules", ["default", "as-published"])
def test_statistics(tmp_path, rules):
    no_articles = [("Moon", 0, None, title, None, 20) for title in ("File:A.jpg", "Sun#Core")]
    page = render_report(
        publish_solar_wiki(tmp_path, rules, LINKS + no_articles * (rules == "as-published"))
    )
    assert get_rows(page, "funnel")[:6] == [
        "Articles 8 61.5%",
        "Redirects 3 23.1%",
        "Other namespaces 2 15.4%",
        "Kept 7 35.0%",
        "Too short 12 60.0%",
        "With a list or table 1 5.0%",
    ]
    assert get_rows(page, "most-linked")[:3] == ["Sun Q1 6", "Earth Q2 3", "Moon Q3 1"]
    assert get_rows(page, "missing") == ["Theia 5", "Vulcan 1"]  # Stub exists, without a QID
    scores, sizes = map(get_text, page.xpath("//figure"))
    assert "median is about 1.5," in scores
    assert "4 links from 1.3 to 1.8" in scores
    assert "median is about 2 kB" in sizes
    lead = [None, [["Sun", "Q1", 1.5], ["Moon", "Q3", 0.5]], 0]
    orbit = ["Orbit_&_tilt", [["Sun", "Q1", 0.25]], 0]
    assert get_sample(page)[0] == ["Earth", "Q2", [lead, orbit], 0]


def test_by_title_a_missing_page_is_also_a_topic(tmp_path):
    page = render_report(publish_solar_wiki(tmp_path, "by-title"))
    assert get_rows(page, "most-linked")[:3] == ["Stub 9", "Sun 6", "Theia 5"]
    assert get_rows(page, "missing") == ["Theia 5", "Vulcan 1"]


def test_a_page_in_the_sql_table_is_not_missing(tmp_path):
    publish_table(
        publish_solar_wiki(tmp_path), "sql_page", [{"page_namespace": 0, "page_title": "Theia"}]
    )
    assert get_rows(render_report(tmp_path), "missing") == ["Vulcan 1"]


def test_page_sizes_without_topics_table(tmp_path):
    publish_pages(tmp_path)
    publish_table(tmp_path, "page_sizes", [{"page_id": 1, "page_length": 9, "page_bytes": 50_000}])
    text = get_text(render_report(tmp_path).body)
    assert "no topics yet" in text
    assert "median is about 50 kB" in text


def test_without_pages_table(tmp_path):
    shutil.rmtree(publish_solar_wiki(tmp_path) / "pages")
    page = render_report(tmp_path)
    assert get_rows(page, "most-linked")[0] == "Sun Q1 6"
    assert "missing pages" not in get_text(page)


def test_empty_topics_table(tmp_path):
    assert get_rows(render_report(publish_solar_wiki(tmp_path, links=[])), "most-linked") == [
        "None."
    ]


def test_sources_are_named_without_their_directories(tmp_path):
    dump = tmp_path / "enwiki.xml"
    dump.write_text("changed since")
    options = {"length_filter": 0, "no_lead": True, "qid_filter": [str(tmp_path / "qids.txt")]}
    out = publish_solar_wiki(tmp_path / "out", options=options, partial=True)
    publish_pages(out, inputs=[{"uri": str(dump), "size": 2_100_000}])
    text = get_text(render_report(out))
    assert "enwiki.xml 2.1 MB" in text
    assert "OUT --length-filter 0 --no-lead --qid-filter qids.txt" in text
    assert "is older than enwiki.xml" in text
    assert "is partial" in text
    assert str(tmp_path) not in text


def test_report_size_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "SAMPLE_BYTES", 5_000)
    sizes = []
    for count in 200, 2_000:
        ids = {f"Page_{n}": n for n in range(count)}
        links = [(page, 0, None, topic, 1.0, 1) for page in ids for topic in (page, "Page_7")]
        page = render_report(publish_solar_wiki(tmp_path / str(count), links=links, ids=ids))
        assert get_rows(page, "most-linked")[0] == f"Page 7 Q7 {count + 1:,}"
        assert 30 < len(get_sample(page)) < 200
        sizes.append((tmp_path / str(count) / "report.html").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_tables_that_spark_wrote_as_published(tmp_path, engine):
    out = str(tmp_path / "out")
    options = RunOptions(), IngestOptions(), TopicsOptions(as_published=True), TextOptions()
    commands.run([str(demo_wiki.DIRECTORY)], out, *options, engine)
    page = render_report(out, (tmp_path / "new directory" / "report.html").as_uri())
    *title, qid, links = get_rows(page, "most-linked")[0].split()
    [topic] = lookup.find_topic(out, qid, top=None)
    assert topic.title == "_".join(title)
    assert sum(section.links for section in topic.sections) == topic.links == int(links)
    assert lookup.find_article(out, "earth")[0].sections[0].title is None
    assert "OUT --as-published" in get_text(page)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.floats(0.001, 50), st.integers(1, 9)), min_size=1))
def test_histogram_quantiles_are_within_one_percent(out, weighted):
    values = sorted(value for value, weight in weighted for _ in range(weight))
    sql = "VALUES (NULL, 5), " + ", ".join(map(str, weighted))
    with open_snapshots(out, Selection()) as [source]:
        histogram = statistics.compute_histogram(source, sql, minimum=1e-4)
    assert histogram.total() == len(values)
    for fraction in 0.5, 0.9:
        expected = values[math.ceil(fraction * len(values)) - 1]
        assert histogram.get_quantile(fraction) == pytest.approx(expected, rel=0.01)
