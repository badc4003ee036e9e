"""Which snapshot each file goes to. Planning is pure, so only the last tests need Spark."""

import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from msgspec.structs import replace

import wikidump
from ingest.plan import StoredPartition, plan_ingest
from ingest.sources import find_sources
from tests.dump_builder import page, page_props, revision, rows_of, save, xml_dump
from wikidump import WikidumpError
from wikidump.options import IngestOptions
from wikidump.store.manifest import Manifest

LATEST, JANUARY = "testwiki-latest-", "testwiki-20240120-"
XML, PROPS = "pages-articles.xml", "page_props.sql"
PART_1, PART_2 = "pages-articles1.xml-p1p10", "pages-articles2.xml-p11p20"
MODIFIED = "2025-05-05"


class Planner:
    """Applies plans to an in-memory OUT."""

    def __init__(self, directory):
        self._directory, self._statistics, self._stored = directory, {}, {}

    def save(self, name, content_date=None, page_ids=(1, 10)):
        version = len(self._statistics) + sum(map(ord, content_date or ""))
        if name.endswith(".sql"):
            content, statistics = page_props({version: "Q1"}), {"completion_date": content_date}
        else:
            content = xml_dump([page(version, name)])
            statistics = {"newest_revision": content_date, "page_ids": page_ids}
        path = save(self._directory / name, content)
        os.utime(path, (0, datetime.fromisoformat(MODIFIED).replace(tzinfo=UTC).timestamp()))
        self._statistics[path] = statistics
        return path

    def ingest(self, *paths, **options):
        sources = find_sources(paths, IngestOptions(**options), None, [].append)
        inputs = {
            source: replace(source.input, **self._statistics[source.uri]) for source in sources
        }
        plans = plan_ingest(inputs, self._stored)
        for plan in plans:
            manifest = Manifest(**plan.key._asdict())
            self._stored[plan.key] = StoredPartition(manifest, plan.inputs, set(), set())
        return plans

    def list_inputs(self, table="pages"):
        return {
            key.snapshot: sorted(str(Path(r.uri).relative_to(self._directory)) for r in each.inputs)
            for key, each in self._stored.items()
            if key.table == table
        }


@pytest.fixture
def planner(tmp_path):
    return Planner(tmp_path)


def test_latest_xml_is_dated_by_its_content_beside_dated_files(planner):
    planner.ingest(planner.save(JANUARY + PROPS), planner.save(JANUARY + XML, "2024-01-20"))
    planner.ingest(planner.save(LATEST + XML, "2024-02-01"))
    assert planner.list_inputs() == {"2024-01-20": [JANUARY + XML], "2024-02-01": [LATEST + XML]}


@pytest.mark.parametrize("is_one_command", [True, False])
@pytest.mark.parametrize(("second_date", "count"), [("2024-01-22", 1), ("2024-02-01", 2)])
def test_latest_parts_share_a_snapshot_only_within_a_run(
    planner, is_one_command, second_date, count
):
    first = planner.save(LATEST + PART_1, "2024-01-20")
    second = planner.save(LATEST + PART_2, second_date, (11, 20))
    for paths in [(first, second)] if is_one_command else [(first,), (second,)]:
        planner.ingest(*paths)
    assert len(planner.list_inputs()) == count
    assert all(plan.is_unchanged for plan in planner.ingest(first, second))


def test_two_latest_files_with_the_same_pages_are_two_dumps(planner):
    planner.ingest(planner.save(LATEST + XML, "2024-01-20"))
    planner.ingest(planner.save(LATEST + XML, "2024-01-23"))
    assert sorted(planner.list_inputs()) == ["2024-01-20", "2024-01-23"]


def test_a_latest_combined_file_supersedes_only_the_parts_of_its_run(planner):
    stale = planner.save(LATEST + PART_1, "2024-01-01")
    current = planner.save(LATEST + PART_2, "2024-01-20", (11, 20))
    planner.ingest(stale, current, planner.save(LATEST + XML, "2024-01-21", (1, 20)))
    assert planner.list_inputs() == {"2024-01-01": [LATEST + PART_1], "2024-01-21": [LATEST + XML]}


@pytest.mark.parametrize(
    ("newest", "expected"),
    [("2024-01-21", "2024-01-20"), ("2023-06-01", "2024-01-20"), ("2024-03-01", "2024-03-01")],
)
def test_a_borrowed_date_is_checked_against_the_newest_revision(planner, newest, expected):
    planner.save(JANUARY + PROPS)
    planner.ingest(planner.save("dump.xml", newest))
    assert planner.list_inputs() == {expected: ["dump.xml"]}


def test_an_old_export_does_not_join_the_dump_beside_it(planner):
    dump, export = planner.save(JANUARY + XML, "2024-01-20"), planner.save("a.xml", "2017-01-01")
    planner.ingest(dump, export)
    assert planner.list_inputs() == {"2024-01-20": [JANUARY + XML], "2017-01-01": ["a.xml"]}


@pytest.mark.parametrize(
    ("name", "newest", "options"),
    [
        ("other/export.xml", "2024-01-20", {}),
        ("other/dump.xml", "2017-01-01", {"snapshot": "2024-01-20"}),
        ("testwiki-20231201-" + XML, "2023-12-01", {"snapshot": "2024-01-20"}),
        ("misnamed/" + JANUARY + XML, "2025-01-01", {}),
    ],
)
def test_another_dump_is_refused_a_stored_snapshot(planner, name, newest, options):
    planner.ingest(planner.save(JANUARY + XML, "2024-01-20"))
    with pytest.raises(WikidumpError, match="is from another dump than"):
        planner.ingest(planner.save(name, newest), **options)


def test_parts_under_one_given_date_add_up(planner):
    planner.ingest(planner.save(LATEST + PART_1, "2024-01-20"), snapshot="2024-01-20")
    planner.ingest(planner.save(LATEST + PART_2, "2023-01-01", (11, 20)), snapshot="2024-01-20")
    assert planner.list_inputs() == {"2024-01-20": [LATEST + PART_1, LATEST + PART_2]}


@pytest.mark.parametrize(("completed", "expected"), [("2024-02-02",) * 2, (None, MODIFIED)])
def test_a_latest_side_table_does_not_overwrite_a_stored_one(planner, completed, expected):
    planner.ingest(planner.save(JANUARY + PROPS), planner.save(JANUARY + XML, "2024-01-20"))
    planner.ingest(planner.save(LATEST + PROPS, completed))
    assert planner.list_inputs("sql_page_props") == {
        "2024-01-20": [JANUARY + PROPS],
        expected: [LATEST + PROPS],
    }


@pytest.mark.parametrize("completed", ["2024-02-03", None])
def test_a_latest_side_table_takes_the_date_of_its_runs_xml(planner, completed):
    dumps = planner.save(JANUARY + XML, "2024-01-20"), planner.save(LATEST + XML, "2024-02-01")
    planner.ingest(*dumps, planner.save(LATEST + PROPS, completed))
    assert planner.list_inputs("sql_page_props") == {"2024-02-01": [LATEST + PROPS]}


def test_an_edited_side_table_replaces_its_earlier_version(planner):
    xml = planner.save(JANUARY + XML, "2024-01-20")
    for _ in range(2):
        plans = planner.ingest(xml, planner.save(PROPS))
    assert [plan.key.table for plan in plans if not plan.is_unchanged] == ["sql_page_props"]
    assert planner.list_inputs("sql_page_props") == {"2024-01-20": [PROPS]}


def test_a_given_date_before_the_newest_revision_is_refused(spark, tmp_path):
    revisions = [revision(n, "a", f"200{n}-06-01T00:00:00Z") for n in (2, 4)]
    source = save(tmp_path / "history.xml", xml_dump([page(1, "A", revisions=revisions)]))
    with pytest.raises(WikidumpError, match="revisions of 2004-06-01, so it is not a dump of 2003"):
        wikidump.ingest(source, tmp_path / "out", spark=spark, snapshot="2003-01-01")
    assert not (tmp_path / "out/_manifests").exists()


def test_a_latest_sql_dump_is_dated_by_its_trailer(tmp_path):
    trailer = b"-- Dump completed on 2024-02-02  9:56:01\n"
    wikidump.ingest(save(tmp_path / (LATEST + PROPS), page_props({1: "Q1"}) + trailer), tmp_path)
    assert rows_of(tmp_path, "sql_page_props", "snapshot") == [("2024-02-02",)]
