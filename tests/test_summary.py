"""What the summary says about replaced results, skipped snapshots and empty tables."""

import pytest

import wikidump
from tests.dump_builder import manifest_of, page, save, xml_dump
from wikidump.commands import Outcome
from wikidump.store.manifest import Manifest
from wikidump.summary import format_summary


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(spark, tmp_path, out):
    def run_stages(pages, dates=("20260101",), **options):
        files = [save(tmp_path / f"testwiki-{date}.xml", xml_dump(pages)) for date in dates]
        return wikidump.run(files, out, spark=spark, **options).summary

    return run_stages


def get_reasons(summary):
    """The reason that follows the line of each empty table."""
    lines = [line.strip() for line in summary.splitlines()]
    return {
        lines[index - 1].split()[0]: line.removeprefix("no rows: ")
        for index, line in enumerate(lines)
        if line.startswith("no rows: ")
    }


def test_replaced_options_are_named_with_both_values(run, out, spark, tmp_path):
    assert "replaces" not in run([page(1, "A", "[[A]]")], stages="topics,sizes")
    options = {"level": "article", "length_filter": 0, "no_lead": True}
    assert (
        "replaces a result made with --level section (now article), --length-filter 500 (now 0), "
        "--no-lead off (now on)\n"
    ) in wikidump.topics(out, spark=spark, **options).summary
    assert "replaces" not in wikidump.topics(out, spark=spark, **options).summary
    pages = save(tmp_path / "mine.txt", b"A\n")
    assert "--pages unset (now mine)" in wikidump.sizes(out, spark=spark, pages=pages).summary


def test_skipped_snapshots_are_named(run, out, spark):
    expected = "only the newest snapshot of testwiki, 2026-02-01. Select 2026-01-01 with --snapshot"
    assert expected in run([page(1, "A", "[[A]]")], dates=["20260101", "20260201"])
    for command in wikidump.topics, wikidump.text:
        assert expected in command(out, spark=spark).summary
    assert "newest" not in wikidump.topics(out, spark=spark, snapshot="2026-02-01").summary
    assert "newest" not in wikidump.sizes(out, spark=spark).summary


def test_a_wiki_without_articles(run):
    options = {"stages": "topics,text,sizes", "format": "jsonl", "handle_media": True}
    tables = "section_topics section_images section_media text links text_jsonl page_sizes"
    reasons = get_reasons(run([page(1, "Talk:A", "[[B]]", ns=1)], **options))
    assert reasons == dict.fromkeys(tables.split(), "there are no articles")


def test_articles_with_empty_text(run, out):
    summary = run([page(1, "A"), page(2, "B")], stages="topics,text,sizes")
    tables = "section_topics", "section_images", "links", "page_sizes"
    assert get_reasons(summary) == dict.fromkeys(tables, "no article was read: 2 empty")
    assert "articles  0 read; dropped: 2 empty" in summary
    assert "articles with empty text: 2" in summary
    assert manifest_of(out, "section_topics")["details"]["pages"] == {"empty": 2}


def test_articles_without_links(run):
    assert get_reasons(run([page(1, "A", "a")], stages="topics,text", handle_media=True)) == {
        "section_topics": "no kept section links to an article",
        "section_images": "no kept section has an image",
        "section_media": "no kept section links to a file",
        "links": "no article has a link",
    }


def test_dropped_sections_and_links(run, out, spark):
    reasons = get_reasons(run([page(1, "A", "[[1984]]\n==B==\n[[A]] [[File:A.jpg]]")]))
    assert reasons == {
        "section_topics": "every link was dropped: 1 date or number",
        "section_images": "no kept section has an image; dropped: 1 too short",
    }
    reasons = get_reasons(wikidump.topics(out, spark=spark, no_lead=True).summary)
    assert set(reasons.values()) == {"every section was dropped: 1 lead, 1 too short"}


@pytest.mark.parametrize(
    ("rows_in", "rows_dropped", "expected"),
    [
        (0, {}, "its input has no rows"),
        (3, {"other_namespace": 3}, "every input row was dropped: 3 other namespace"),
        (3, {"icon": 1}, "none of the 3 input rows produced one; dropped: 1 icon"),
    ],
)
def test_other_empty_tables(rows_in, rows_dropped, expected):
    manifest = Manifest(table="other", wiki="testwiki", snapshot="2026-01-01")
    manifest.rows_in, manifest.rows_dropped = rows_in, rows_dropped
    summary = "\n".join(format_summary(Outcome("out", [manifest], set(), {}, [], 0)))
    assert get_reasons(summary) == {"other": expected}
