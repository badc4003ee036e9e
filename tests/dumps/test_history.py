from datetime import UTC, datetime

import pytest

from tests.dump_builder import save
from tests.traffic_builder import build_history_line, parse_line_file
from wikidump import storage
from wikidump.dumps.detect import detect_dump_file, get_table_by_name
from wikidump.errors import WikidumpError

NOON = datetime(2020, 5, 1, 12, tzinfo=UTC)
EDIT = build_history_line("edit", NOON, 7, "Rome", 0, (70, 500, -3))


@pytest.mark.parametrize("fields", [70, 74, 76, 78])
@pytest.mark.parametrize("title", ["NA", '"Heroes"', "null", "C:\\temp", "東京"])
def test_each_layout_yields_same_columns(tmp_path, fields, title):
    lines = build_history_line("edit", NOON, 7, title, 4, (70, 500, -3), "furwiki", fields)
    lines += build_history_line("delete", NOON, None, "Gone", wiki="furwiki", fields=fields)
    path = save(tmp_path / "any name.bz2", lines)
    file = detect_dump_file(storage.get_entry(path))
    assert (file.table, file.wiki) == ("mediawiki_history", "furwiki")
    edit, deletion = parse_line_file(path)
    assert {name: value for name, value in edit.items() if value is not None} == {
        "event_entity": "revision",
        "event_type": "create",
        "event_timestamp": NOON,
        "page_id": 7,
        "page_title_historical": title,
        "page_title": "Title_today",
        "page_namespace_historical": 4,
        "page_namespace": 118,
        "page_is_redirect": False,
        "revision_id": 70,
        "revision_text_bytes": 500,
        "revision_text_bytes_diff": -3,
    }
    assert (deletion["event_type"], deletion["page_id"]) == ("delete", None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EDIT + EDIT[:60], "not a history event"),
        (EDIT + EDIT.replace(b"\t500\t", b"\tmany\t"), "not a history event"),
        (EDIT.replace(b"\n", b"\t\n"), "71 fields"),
        (EDIT + EDIT.replace(b"enwiki", b"dewiki"), "mixes the histories of enwiki and dewiki"),
    ],
)
def test_invalid_file_is_reported(tmp_path, content, message):
    with pytest.raises(WikidumpError, match=f"history.tsv, at byte 0: .*{message}"):
        parse_line_file(save(tmp_path / "history.tsv", content))


@pytest.mark.parametrize("bucket", ["all-time", "2019", "2019-04"])
def test_published_file_names(bucket):
    assert get_table_by_name(f"2026-01.enwiki.{bucket}.tsv.bz2") == "mediawiki_history"


def test_real_rows(shared):
    rows = parse_line_file(shared / "data/history/mediawiki_history-enwiki-2rows.tsv")
    columns = "page_title_historical", "revision_id", "revision_text_bytes_diff"
    assert [tuple(map(row.get, columns)) for row in rows] == [
        ("HomePage", 908493298, 26),
        ("Dmitry_Bukhman", 1136732310, -3),
    ]
