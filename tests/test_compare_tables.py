import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.compare_tables import compare_directories

ROW = {"page_id": 1, "section_index": 0, "topic_title": "A", "topic_qid": "Q1", "topic_score": 0.5}
OTHER_ROW = ROW | {"topic_title": None, "topic_qid": None, "topic_score": None}


def write_table(output_directory, rows, table="section_topics"):
    partition = output_directory / table / "wiki_db=enwiki" / "snapshot=2026-01-01"
    partition.mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), partition / "0.parquet")
    return output_directory


@pytest.mark.parametrize("table", ["section_topics", "sql_without_declared_key"])
def test_row_order_and_float_rounding_are_ignored(tmp_path, table):
    expected = write_table(tmp_path / "expected", [ROW, ROW, OTHER_ROW], table)
    rows = [OTHER_ROW, ROW | {"topic_score": 0.5 + 1e-13}, ROW]
    assert compare_directories(expected, write_table(tmp_path / "actual", rows, table), 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW], "1 rows only in expected"),
        ([ROW, ROW, OTHER_ROW], "1 rows only in actual"),
        ([ROW | {"topic_qid": "Q2"}, OTHER_ROW], '1 rows differ in "topic_qid"'),
        ([ROW | {"topic_score": 0.5 + 1e-11}, OTHER_ROW], '1 rows differ in "topic_score"'),
        ([ROW | {"topic_score": float("nan")}, OTHER_ROW], '1 rows differ in "topic_score"'),
        ([ROW, OTHER_ROW | {"topic_score": 0.0}], '1 rows differ in "topic_score"'),
        ([ROW | {"topic_count": 1}, OTHER_ROW], "column topic_count: expected None, got BIGINT"),
    ],
)
def test_a_difference_is_reported(tmp_path, capsys, rows, message):
    expected = write_table(tmp_path / "expected", [ROW, OTHER_ROW])
    assert not compare_directories(expected, write_table(tmp_path / "actual", rows), 3)
    assert message in capsys.readouterr().out


def test_a_missing_table_is_reported(tmp_path, capsys):
    expected = write_table(write_table(tmp_path / "expected", [ROW]), [ROW], "links")
    assert not compare_directories(expected, write_table(tmp_path / "actual", [ROW]), 3)
    assert "links/wiki_db=enwiki/snapshot=2026-01-01: only in expected" in capsys.readouterr().out
