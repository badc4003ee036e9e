"""Several stages in one pass."""

from contextlib import nullcontext

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.dump_builder import page, page_props, rows_of, save, xml_dump
from wikidump import commands
from wikidump.options import RUN_OPTIONS
from wikidump.pipeline.page_task import Output, TableWriter
from wikidump.pipeline.tasks import assign_row_groups
from wikidump.store.parquet import RowGroup

PAGES = [
    page(1, "A", "[[中國]] [[b]] [[Road]] [[Red]] [[:Category:C]] [[File:A.jpg]] {{T|[[A]]}}"),
    page(2, "中国", "[[A]]"),
    page(3, "B", redirect="中国"),
    page(4, "Road", redirect="Category:C"),
    page(5, "Category:C", ns=14),
]
TABLES = {
    "topics": ["section_topics", "section_images"],
    "text": ["text", "links"],
    "sizes": ["page_sizes"],
}


@pytest.fixture
def run(engine, tmp_path):
    """Returns the outcome and the first word of each progress label."""
    source = tmp_path / "in"
    save(source / "zhwiki-20260101.xml", xml_dump(PAGES, wiki="zhwiki", language="zh"))
    save(source / "zhwiki-20260101-page_props.sql", page_props({1: "Q1", 2: "Q2", 5: "Q5"}))

    def run_command(out, **options):
        steps = []

        def track(label, total_bytes=None):
            steps.append(label.split()[0])
            return nullcontext(lambda done: None)

        engine.progress.track = track
        picked = [declared.from_values(options) for declared in RUN_OPTIONS]
        return commands.run([str(source)], str(tmp_path / out), *picked, engine), steps

    return run_command


@pytest.mark.parametrize("options", [{}, {"by_title": True}, {"as_published": True}])
def test_one_pass_gives_the_rows_of_separate_passes(run, tmp_path, options):
    _, steps = run("combined", stages="topics,text,sizes", **options)
    assert (steps.count("Indexing"), steps.count("Scanning")) == (1, 1)
    for stage, tables in TABLES.items():
        run("separate", stages=stage, **options)
        for table in tables:
            actual, expected = (rows_of(tmp_path / out, table) for out in ("combined", "separate"))
            assert sorted(map(repr, actual)) == sorted(map(repr, expected))
    assert len(rows_of(tmp_path / "combined", "section_topics")) >= 4


def test_an_up_to_date_stage_is_skipped_while_the_others_run(run):
    run("out", stages="text")
    outcome, steps = run("out", stages="topics,text,sizes")
    built = {m.table for m in outcome.manifests if m.id not in outcome.unchanged}
    assert (built, steps.count("Scanning")) == ({*TABLES["topics"], "page_sizes"}, 1)
    assert not {"Indexing", "Scanning"} & set(run("out", stages="topics,text,sizes")[1])


def test_a_retried_task_replaces_its_own_files(tmp_path, monkeypatch):
    monkeypatch.setattr("wikidump.pipeline.page_task.MAX_BUFFERED_BYTES", 32)
    batches = [pa.table({"id": [index] * 3}) for index in range(5)]
    for completed in batches[:3], batches:
        writer = TableWriter(Output(str(tmp_path), batches[0].schema), "task")
        for batch in completed:
            writer.append(batch)
    writer.flush()
    files = [pq.read_table(path)["id"].to_pylist() for path in sorted(tmp_path.iterdir())]
    assert files == [[0, 0, 0, 1, 1, 1], [2, 2, 2, 3, 3, 3], [4, 4, 4]]


@given(st.lists(st.integers(0, 1000)), st.integers(1, 9))
def test_each_row_group_is_assigned_to_one_task(sizes, task_count):
    groups = [RowGroup("file", index, size) for index, size in enumerate(sizes)]
    tasks = assign_row_groups(groups, task_count)
    assert [group for task in tasks for group in task] == groups
    assert 1 <= len(tasks) <= task_count
    limit = sum(sizes) / task_count + max(sizes, default=0) + 1
    assert all(sum(group.size for group in task) <= limit for task in tasks)
