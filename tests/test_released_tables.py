"""Tables written by commit 9901844 (format version 1) remain readable and can be updated.

data/tables-9901844.tar.xz was made with that commit's executable, and must not be regenerated with
a later one. DUMPS is the absolute path of that commit's wikidump/demo_wiki/dump:

    wikidump run $DUMPS -o out --stages topics,text,sizes
    rm -r out/_wikidump
    sed -i "s#$DUMPS/#/dumps/#" out/_manifests/*
    tar -C out --sort=name --owner=0 --group=0 --numeric-owner --mtime=2026-01-01 \\
        -cJf tables-9901844.tar.xz .
"""

import hashlib
import json
import shutil
from pathlib import Path

import pyarrow.dataset
import pytest

import wikidump
from benchmarks.compare_tables import compare_directories
from wikidump.demo_wiki import DIRECTORY as DEMO_DIRECTORY

ARCHIVE = Path(__file__).parent / "data" / "tables-9901844.tar.xz"
PARTITION = "wiki_db=demowiki/snapshot=2026-01-01"
STAGES = ["topics", "text", "sizes"]
ROW_COUNTS = {
    "links": 419,
    "page_sizes": 39,
    "pages": 60,
    "section_images": 6,
    "section_topics": 325,
    "site_info": 37,
    "sql_page": 60,
    "sql_page_props": 38,
    "sql_redirect": 19,
    "text": 39,
}


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path / "released")
    return tmp_path / "released"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, spark):
    """The tables that the current code writes to an empty output directory."""
    output_directory = tmp_path_factory.mktemp("fresh")
    wikidump.run(DEMO_DIRECTORY, output_directory, stages=STAGES, spark=spark)
    return output_directory


def read_stored_table(output_directory, table):
    return pyarrow.dataset.dataset(output_directory / table).to_table()


def get_manifest_path(output_directory, table):
    return output_directory / "_manifests" / f"{table}.demowiki.2026-01-01.json"


def rewrite_source_paths(output_directory):
    """Rewrites the tables as if the release had read the demo files at their current path."""
    for table in ROW_COUNTS:
        manifest_path = get_manifest_path(output_directory, table)
        manifest = json.loads(manifest_path.read_text())
        if "uri" not in (source := manifest["inputs"][0]):
            continue
        path, old_key = DEMO_DIRECTORY / Path(source["uri"]).name, source["key"]
        source.update(uri=str(path), size=path.stat().st_size, modified_ns=path.stat().st_mtime_ns)
        # The release prefixes each Parquet file's name with this hash of its source.
        hashed = {
            k: source[k] for k in ("uri", "size", "modified_ns", "options", "product_version")
        }
        new_key = hashlib.sha256(json.dumps(hashed).encode()).hexdigest()[:12]
        manifest_path.write_text(json.dumps(manifest).replace(old_key, new_key))
        for file in list((output_directory / table / PARTITION).iterdir()):
            file.rename(file.with_name(file.name.replace(old_key, new_key)))


def assert_no_stale_files(output_directory):
    for table in ROW_COUNTS:
        manifest = json.loads(get_manifest_path(output_directory, table).read_text())
        stored = {path for path in (output_directory / table).rglob("*") if path.is_file()}
        assert stored == {output_directory / table / PARTITION / name for name in manifest["files"]}
    assert not list(output_directory.glob("_wikidump/**/*.parquet"))


def test_tables_lists_every_table_with_its_row_count(released):
    assert {table.name: table.rows for table in wikidump.tables(released)} == ROW_COUNTS


@pytest.mark.parametrize("table", ROW_COUNTS)
def test_table_returns_every_stored_value(released, spark, table):
    expected = read_stored_table(released, table)
    actual = wikidump.table(released, table, spark=spark).select(expected.column_names).toArrow()
    assert len(actual) == ROW_COUNTS[table]
    assert actual.cast(expected.schema).to_pylist() == expected.to_pylist()


def test_show_returns_every_stored_topic(released):
    rows = read_stored_table(released, "section_topics").to_pylist()
    expected = {
        (row["page_title"], row["section_index"], row["topic_title"], row["topic_score"])
        for row in rows
    }
    actual = {
        (article.title, section.index, topic.title, topic.score)
        for title in {row["page_title"] for row in rows}
        for article in wikidump.show(released, title)
        for section in article.sections
        for topic in section.topics
    }
    assert actual == expected


def test_report_includes_every_article_with_topics(released):
    html = Path(wikidump.report(released)).read_text("utf-8")
    for title in read_stored_table(released, "section_topics")["page_title"].unique().to_pylist():
        assert title in html or title.replace("_", " ") in html


def test_stages_run_on_released_input_tables(released, fresh, spark):
    # Other options first, so that no stage is skipped as up to date.
    wikidump.topics(released, no_lead=True, spark=spark)
    assert 0 not in read_stored_table(released, "section_topics")["section_index"].to_pylist()
    wikidump.topics(released, spark=spark)
    for table in "text", "links", "page_sizes":
        shutil.rmtree(released / table)
        get_manifest_path(released, table).unlink()
    wikidump.text(released, spark=spark)
    wikidump.sizes(released, spark=spark)
    assert compare_directories(fresh, released, example_count=3)
    assert_no_stale_files(released)


@pytest.mark.parametrize("has_same_paths", [False, True], ids=["moved sources", "same sources"])
def test_run_leaves_no_duplicate_rows_or_stale_files(released, fresh, spark, has_same_paths):
    if has_same_paths:
        rewrite_source_paths(released)
    wikidump.run(DEMO_DIRECTORY, released, stages=STAGES, spark=spark)
    assert compare_directories(fresh, released, example_count=3)
    assert_no_stale_files(released)
