"""Reading a user's own views, without Spark."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.dump_builder import save
from wikidump.analyses.views.events import Events
from wikidump.analyses.views.keys import compute_keys
from wikidump.analyses.views.timestamps import TimestampParser
from wikidump.errors import WikidumpError
from wikidump.lists import reader
from wikidump.site.site import Site
from wikidump.site.titles import TitleParser

PARSERS = {
    wiki: TitleParser(Site.from_wiki_name(wiki)) for wiki in ("enwiki", "dewiki", "enwiktionary")
}
TIMESTAMP = datetime(2024, 2, 13, 15, 30, tzinfo=UTC)
HEADER = "wiki,title,timestamp\n"


def read_events(*paths):
    events = Events(list(map(str, paths)))
    rows = (row for table in events.iter_tables(PARSERS) for row in table.to_pylist())
    return [{events.output_names.get(k, k): value for k, value in row.items()} for row in rows]


def read_event_text(directory, text, name="views.csv"):
    return read_events(save(directory / name, text.encode(errors="surrogateescape")))


@pytest.mark.parametrize(
    "text",
    [
        'wiki,title,timestamp,note\nenwiki,"Paris, Texas",2024-02-13 15:30,007',
        "\ufeffWiki;Page Title;TIMESTAMP;note\r\nENWIKI;paris, Texas;13.02.2024 15:30;007\r\n",
        "My views\n\nnote\twiki_db\ttitle\tdt\n\n\t\t\t\n007\ten\tParis,_Texas\t1707838200\t\n",
        "project|page|time|note\nproject|page|time|note\n# none\n"
        "en.m.wikipedia.org|https://en.wikipedia.org/wiki/Paris%2C_Texas|20240213153000|007\n",
        'wiki, title, timestamp, note\nenwiki, "Paris, Texas", 2024-02-13 15:30, 007\n',
        '"wiki"; "title"; "timestamp"; note\n"enwiki"; "Paris,_Texas"; "2024-02-13 15:30"; 007\n',
    ],
)
@pytest.mark.parametrize("name", ["views.csv", "views.csv.gz"])
def test_file_formats(tmp_path, text, name):
    [row] = read_event_text(tmp_path, text, name)
    expected = {"wiki": "enwiki", "key": "0:Paris,_Texas", "timestamp": TIMESTAMP, "note": "007"}
    assert expected.items() <= row.items()


@pytest.mark.parametrize(
    "time",
    [
        "2024-02-13T15:30:00Z",
        "2024-02-13T16:30:00+01:00",
        "2024-02-13 15:30:00.0",
        "2024-02-13 15:30:00 UTC",
        "2024-02-13 17:30 GMT+2",
        "2024/2/13 15:30",
        "2/13/2024 3:30 PM",
        "13/02/2024 15:30",
        "13 Feb 2024 15:30",
        "Tue, 13 Feb 2024 10:30:00 -0500",
        "1707838200000",
        "1707838200.0",
        "202402131530",
        "20240213T153000Z",
        "2024-02-13 15-30-00",
        "2024-02-13_15-30-00",
        "2024-02-13-15-30-00",
        "2024-02-13T10-30-00-05:00",
        "13.2.2024 15.30.00",
        "13 Feb 2024 15-30-00",
        "Feb 13, 2024, 3:30 p.m.",
        "Tue Feb 13 15:30:00 UTC 2024",
        "Tue Feb 13 2024 16:30:00 GMT+0100 (Central European Time)",
        "13/Feb/2024:21:00:00 +0530",
        "2024-W07-2T15:30",
        "2024W072T1530Z",
        "2024-02-13T24:00+08:30",
    ],
)
def test_timestamp_formats(tmp_path, time):
    assert read_event_text(tmp_path, f'{HEADER}enwiki,A,"{time}"\n')[0]["timestamp"] == TIMESTAMP


def test_later_batch_determines_day_month_order(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "TEXT_BATCH_VALUES", 9)
    rows = read_event_text(
        tmp_path, HEADER + "enwiki,A,01/02/2024\n" * 20 + "enwiki,A,02/13/2024\n"
    )
    assert [row["timestamp"].day for row in rows] == [2] * 20 + [13]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"{HEADER}enwiki,A,2024-01-01\nenwiki,A,01/02/2024\n",
            "line 3: '01/02/2024' is ambiguous",
        ),
        (f"{HEADER}enwiki,A,13/02/2024\nenwiki,A,02/13/2024\n", "both orders"),
        (f"{HEADER}enwiki,A,01/02/24\n", "four-digit year"),
        (f"{HEADER}enwiki,A,15:30\n", "is not a date"),
        (f"{HEADER}enwiki,A,45335.6\n", "is not a date"),
        (f"{HEADER}enwiki,A,2024-02-30\n", "is not a date"),
        (f"{HEADER}enwiki,A,2024-02-13 15:30 CST\n", "time zone"),
        *(
            (f"{HEADER}enwiki,A,{time}\n", "line 2: .* is not a date")
            for time in [
                "2024-02-13-15-30",
                "2024-02-13 15-05",
                "2024-02-13 15.30",
                "2024-02-13+01:00",
                "2024-02-13 15:30:00:123",
                "13 Feb 2024 15-05",
                "Tue 01/02/2024",
                "Feb 2024",
                "2024-02",
                "Tue 13 2024",
                "2024-13-02",
                "2024/13/02",
                "2024-02-13 24:30",
                "2024-W54-1",
            ]
        ),
        (f'note,{HEADER}"x,enwiki,A,2024-02-13\ny,enwiki,B,2024-02-13\n', "line 2: invalid row"),
        (f'{HEADER}enwiki,"A,2024-02-13\nenwiki,B",2024-02-13\n', "line 2: .*several rows"),
        (f'{HEADER}enwiki,"Weird Al" Yankovic,2024-02-13\n', "line 2: invalid row"),
        (f"{HEADER}https://[x,A,2024-02-13\n", "is not a wiki"),
        (f"{HEADER}my wiki,A,2024-02-13\n", "is not a wiki"),
        (f"{HEADER}enwiki,Paris, Texas,2024-02-13\n", "line 2: .*expected 3 values, got 4"),
        (f"{HEADER}enwiki,Caf\udce9,2024-02-13\n", "UTF-8"),
        ("wiki,title,date,time\nenwiki,A,2024-02-13,15:30\n", "date and time could each be"),
        ("wiki,title\nenwiki,A\n", "no column named timestamp"),
        ("", "no column named wiki or title or timestamp"),
    ],
)
def test_invalid_file_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(WikidumpError, match=f"views.csv.*{message}"):
        read_event_text(tmp_path, text)


def test_a_view_that_looks_like_a_comment_is_kept(tmp_path):
    [row] = read_event_text(tmp_path, f"rank,{HEADER}# top views\n# 1 ,enwiki,A,2024-02-13\n")
    assert row["rank"] == "# 1 "


def test_line_numbers_continue_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "TEXT_BATCH_VALUES", 9)
    rows = "enwiki,A,2024-02-13\n" * 20
    assert len(read_event_text(tmp_path, f"{HEADER}{rows}\n{rows}")) == 40
    for line in "enwiki,A,never", 'enwiki,"A,2024-02-13':
        with pytest.raises(WikidumpError, match="line 22: "):
            read_event_text(tmp_path, f"{HEADER}{rows}{line}\n{rows}")


def test_tsv_has_no_quoting(tmp_path):
    titles = ['"Foo', "B", '"Weird_Al"_Yankovic', '"Heroes"']
    lines = ["wiki\ttitle\ttimestamp", *(f"enwiki\t{title}\t2024-02-13" for title in titles)]
    assert [row["title"] for row in read_event_text(tmp_path, "\n".join(lines))] == titles


def test_quoted_value_may_span_lines(tmp_path):
    [row] = read_event_text(tmp_path, f'note,{HEADER}"a,\n""b""",enwiki,A,2024-02-13\n')
    assert row["note"] == 'a,\n"b"'


def test_malformed_url_is_an_invalid_title(tmp_path):
    [row] = read_event_text(tmp_path, f"{HEADER}enwiki,https://[x,2024-02-13\n")
    assert row["key"] == "invalid_title"


@given(st.datetimes(datetime(2001, 9, 10), datetime(2032, 1, 1)))
def test_formatted_timestamps_round_trip(value):
    parser, expected = TimestampParser([]), value.replace(microsecond=0, tzinfo=UTC)
    for pattern in "%F %H-%M-%S", "%Y%m%d%H%M%S", "%d.%m.%Y %T", "%b %d, %Y %I:%M:%S %p", "%c":
        assert parser.parse(expected.strftime(pattern)) == expected
    assert parser.parse(str(int(expected.timestamp()))) == expected


def test_header_only_file_has_no_rows(tmp_path):
    assert read_event_text(tmp_path, HEADER) == []


def test_namespace_column_overrides_title_prefix(tmp_path):
    views = "enwiki,User:Box,2024-02-13,10\nenwiki,Template:Box,2024-02-13,10\n"
    rows = read_event_text(tmp_path, f"wiki,title,timestamp,ns\n{views}")
    assert [row["key"] for row in rows] == ["10:User:Box", "10:Box"]


def test_titles_use_the_rules_of_their_wiki(tmp_path):
    views = "dewiki,diskussion:köln,\nenwiktionary,cat,\nenwiki,Diskussion:X,\nenwiki,rome,1\n"
    rows = read_event_text(
        tmp_path, "wiki,title,ns,timestamp\n" + views.replace("\n", ",2024-02-13\n")
    )
    assert {row["key"] for row in rows} == {"1:Köln", "0:cat", "0:Diskussion:X", "1:Rome"}


@given(st.lists(st.text("Aa1 _.:('é", min_size=1, max_size=6), min_size=1))
def test_fast_path_agrees_with_title_parser(texts):
    views = pa.record_batch({"title": texts, "timestamp": [TIMESTAMP] * len(texts)})
    keys = compute_keys(views, PARSERS["enwiki"]).to_pylist()
    titles = map(PARSERS["enwiki"].parse, texts)
    expected = [f"0:{t.name}" if t and not t.interwiki else None for t in titles]
    assert [key if ":" in key else None for key in keys] == expected


def test_parquet_keeps_its_types_beside_another_file(tmp_path):
    local = pa.array(
        [TIMESTAMP.astimezone(ZoneInfo("Asia/Tokyo"))], pa.timestamp("ns", "Asia/Tokyo")
    )
    columns = {
        "Title": ["A"],
        "timestamp": local,
        "page_id": pa.array([7], pa.uint32()),
        "tags": [["x"]],
    }
    pq.write_to_dataset(
        pa.table(columns | {"wiki_db": ["enwiki"]}), tmp_path / "views", ["wiki_db"]
    )
    short_row = save(tmp_path / "more.csv", b"wiki,title,timestamp,note\nenwiki,B,2024-02-13\n")
    first, second = read_events(tmp_path / "views", short_row, short_row)
    assert (first["timestamp"], first["view_page_id"], first["tags"]) == (TIMESTAMP, 7, ["x"])
    assert (second["key"], second["note"], second["tags"]) == ("0:B", None, None)
