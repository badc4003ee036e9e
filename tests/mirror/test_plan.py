import hashlib
import shutil
from contextlib import closing

import pytest

from tests.mirror.layout import XML, publish_export, publish_file, publish_run
from wikidump.errors import UsageError, WikidumpError
from wikidump.mirror.client import Mirror
from wikidump.mirror.plan import make_plan
from wikidump.options import DownloadOptions
from wikidump.progress import Progress

SITEINFO, PROPS = "siteinfo-namespaces.json.gz", "page_props.sql.gz"
PARTS = [
    "pages-articles-multistream1.xml-p1p9.bz2",
    "pages-articles-multistream2.xml-p10p99.bz2",
    "pages-articles-multistream2.xml-p100p120.bz2",
]
SPLIT = {
    "articlesmultistreamdump": [*PARTS, "pages-articles-multistream-index1.txt-p1p9.bz2"],
    "articlesmultistreamdumprecombine": [XML],
}
NO_XML = {"articlesmultistreamdump": None, "articlesdump": None}


def get_names(result):
    return [path.name for path in result.files]


def get_suffixes(result):
    return {name.split("-", 2)[2] for name in get_names(result)}


def get_sql_names(tables):
    return {f"{table}.sql.gz" for table in tables.split()}


@pytest.mark.parametrize(
    ("wiki", "jobs", "expected"),
    [
        ("xxwiki", "topics", {XML, PROPS, SITEINFO}),
        ("xxwiki", "text sizes topics", {XML, PROPS, SITEINFO} | get_sql_names("externallinks")),
        ("xxwiki", "sizes", {XML} | get_sql_names("externallinks")),
        (
            "xxwiki",
            "commons",
            get_sql_names("page page_props image imagelinks pagelinks linktarget"),
        ),
        ("commonswiki", "commons", get_sql_names("page category categorylinks linktarget")),
    ],
)
def test_each_job_selects_its_files(root, fetch, wiki, jobs, expected):
    publish_run(root, "20260101", wiki)
    result = fetch(wiki, jobs=tuple(jobs.split()))
    assert get_suffixes(result) == expected
    assert len(result.files) == len(expected)


def test_newest_run_with_required_jobs_is_selected(root, fetch):
    publish_run(root, "20251201")
    publish_run(root, "20260101", pagelinkstable="failed")
    publish_run(root, "20260201", pagepropstable="in-progress")
    (root / "xxwiki/20260301").mkdir()
    (root / "xxwiki/latest").mkdir()
    result = fetch()
    assert result.date == "2026-01-01"
    assert "2026-03-01, 2026-02-01" in result.notes[0]
    assert fetch(jobs=("sizes",)).date == "2026-02-01"
    assert fetch(date="2025-12-01").date == "2025-12-01"
    with pytest.raises(WikidumpError, match="not finished page_props for xxwiki of 2026-02-01"):
        fetch(date="2026-02-01")


def test_linktarget_is_required_only_if_run_has_job(root, fetch):
    publish_run(root, "20260101", linktargettable=None)
    publish_run(root, "20260201", linktargettable="waiting")
    assert fetch(jobs=("commons",)).date == "2026-01-01"


def test_single_stream_xml_is_fallback_for_multistream(root, fetch):
    publish_run(root, "20260101", articlesmultistreamdump="in-progress")
    assert get_suffixes(fetch()) == {"pages-articles.xml.bz2", PROPS, SITEINFO}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ((), set(PARTS)),
        ((1, 2), set(PARTS)),
        ((2, 2), set(PARTS[1:]) | get_sql_names("page redirect")),
    ],
)
def test_only_shard_needs_page_and_redirect(root, fetch, parts, expected):
    publish_run(root, "20260101", **SPLIT)
    assert get_suffixes(fetch(parts=parts)) == expected | {PROPS, SITEINFO}


def test_local_combined_file_is_preferred_to_parts(root, directory, fetch):
    publish_run(root, "20260101", **SPLIT)
    directory.mkdir()
    shutil.copy(root / f"xxwiki/20260101/xxwiki-20260101-{XML}", directory)
    result = fetch()
    assert (get_suffixes(result), result.reused) == ({XML, PROPS, SITEINFO}, 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"date": "2020-01-01"}, WikidumpError, "Available dates: 2026-02-01, 2026-01-01"),
        ({"wiki": "xywiki"}, WikidumpError, "no dumps of xywiki. Similar names: xxwiki"),
        ({"wiki": "french"}, WikidumpError, "Available wikis: xxwiki"),
        ({"parts": (1, 3)}, UsageError, "no part 3. It has parts 1 to 2"),
        ({"parts": (2,), "date": "2026-01-01"}, UsageError, "It has only part 1"),
        ({"wiki": "../xxwiki"}, UsageError, "such as enwiki"),
        ({"jobs": ()}, UsageError, "--for"),
        ({"jobs": ("pictures",)}, UsageError, "topics"),
        ({"jobs": ("commons",), "parts": (1,)}, UsageError, "--parts"),
        ({"days": ("2026-01-01",)}, UsageError, "--for views"),
        ({"jobs": ("views",)}, WikidumpError, "no complete edit history of xxwiki"),
    ],
)
def test_unavailable_request_is_reported(root, directory, fetch, options, error, message):
    publish_run(root, "20260101")
    publish_run(root, "20260201", **SPLIT)
    with pytest.raises(error, match=message):
        fetch(**options)
    assert not directory.exists()


@pytest.mark.parametrize(
    ("run_day", "export_date", "expected_date", "expected_note"),
    [
        ("20260101", "2026-01-01", "2026-01-01", "legacy run of 2026-01-01 instead of"),
        ("20251201", "2026-01-01", "2025-12-01", "legacy run of 2025-12-01 instead of"),
        ("20251120", "2026-01-01", "2026-01-01", "XML is the content file export"),
        ("20250101", "2026-01-01", "2026-01-01", "XML is the content file export"),
    ],
)
def test_recent_legacy_run_is_preferred_to_export(
    root, fetch, run_day, export_date, expected_date, expected_note
):
    publish_run(root, run_day)
    publish_export(root, export_date)
    publish_export(root, "2026-03-01", is_finished=False)
    result = fetch()
    assert result.date == expected_date
    assert (XML in get_suffixes(result)) == ("instead" in expected_note)
    [note] = result.notes
    assert expected_note in note and "empty text" in note


def test_older_export_has_no_note(root, fetch):
    publish_run(root, "20260201")
    publish_export(root, "2026-01-01")
    assert fetch().notes == []


@pytest.mark.parametrize("suffix", ["", ".part"])
@pytest.mark.parametrize("date", [None, "2026-01-01"])
def test_local_export_is_not_duplicated_by_legacy_run(root, directory, fetch, suffix, date):
    publish_run(root, "20251001")
    publish_export(root, "2026-01-01")
    export = fetch().files[0]
    export.rename(f"{export}{suffix}")
    publish_run(root, "20260101")
    assert fetch(date=date).files[0] == export
    assert not list(directory.glob(f"*{XML}*"))
    publish_run(root, "20260201")
    assert get_names(fetch())[0] == f"xxwiki-20260201-{XML}"


@pytest.mark.parametrize(
    ("local_name", "run_changes", "export_date", "layout"),
    [
        (f"xxwiki-20260120-{PARTS[0]}.part", NO_XML, "2026-01-01", "legacy run"),
        ("xxwiki-2026-01-01-p1p9.xml.bz2", {}, "2025-01-01", "content file export"),
    ],
)
def test_duplicate_of_month_no_longer_on_mirror_is_error(
    root, directory, fetch, local_name, run_changes, export_date, layout
):
    publish_run(root, "20260101", **run_changes)
    publish_export(root, export_date)
    directory.mkdir()
    (directory / local_name).touch()
    with pytest.raises(WikidumpError, match=f"has the {layout} of xxwiki for 2026-01"):
        fetch()
    (directory / local_name).rename(directory / local_name.replace("xxwiki", "yywiki"))
    assert fetch().date == "2026-01-01"


def publish_history(root, snapshot, buckets, wiki="xxwiki"):
    for bucket in buckets.split():
        directory = f"other/mediawiki_history/{snapshot}/{wiki}"
        publish_file(root, f"{directory}/{snapshot}.{wiki}.{bucket}.tsv.bz2")


@pytest.mark.parametrize(
    ("older", "newer", "missing"),
    [
        ("2023 2024 2025", "2023 2025 2026", "2024"),
        ("2023 2024 2025", "2023 2024 2025", "2026"),
        ("2023 2024 2025", "2025 2026", "2023, 2024"),
        ("2025-10 2025-11 2025-12", "2025-10 2025-12 2026-01 2026-02", "2025-11"),
        ("2025-10 2025-11 2025-12", "2025-10 2025-11", "2025-12, 2026-01"),
    ],
)
def test_incomplete_history_snapshot_is_skipped(root, fetch, older, newer, missing):
    publish_run(root, "20260101")
    publish_history(root, "2026-01", newer)
    if not newer.startswith("2025 "):  # a missing start shows only beside another snapshot
        with pytest.raises(WikidumpError, match=f"2026-01 is incomplete: no {missing}"):
            fetch(jobs=("views",))
    publish_history(root, "2025-12", older)
    result = fetch(jobs=("views",))
    assert get_names(result)[1:] == [f"2025-12.xxwiki.{b}.tsv.bz2" for b in older.split()]
    assert f"incomplete: no {missing}. Using the snapshot 2025-12" in result.notes[0]


@pytest.mark.parametrize(
    ("wiki", "snapshots", "buckets"),
    [
        ("xxwiki", ["2026-01"], "all-time"),
        ("xxwiki", ["2026-01"], "2025-12 2026-01 2026-02"),
        ("xxwiki", ["2009-01", "2009-02"], "2001 2008 2009"),
        ("commonswiki", ["2004-10"], "2003-01 2004-09 2004-10"),
    ],
)
def test_complete_history_snapshot_is_accepted(root, fetch, wiki, snapshots, buckets):
    publish_run(root, "20260101", wiki)
    for snapshot in snapshots:
        publish_history(root, snapshot, buckets, wiki)
    expected = [f"{snapshots[-1]}.{wiki}.{bucket}.tsv.bz2" for bucket in buckets.split()]
    assert get_names(fetch(wiki, jobs=("views",)))[1:] == expected


def test_export_parts_are_ordered_numerically_with_nearest_tables(root, fetch):
    for day in ("20251101", "20260120", "20260401"):
        publish_run(root, day, **NO_XML)
    publish_export(root, "2026-01-01", ["p2p9", "p10r5r80", "p10r100r200", "p11p1000"])
    assert get_names(fetch(date="2026-01-01", parts=(1, 3))) == [
        "xxwiki-2026-01-01-p2p9.xml.bz2",
        "xxwiki-2026-01-01-p10r100r200.xml.bz2",
        *(
            f"xxwiki-20260120-{name}"
            for name in ("page.sql.gz", PROPS, "redirect.sql.gz", SITEINFO)
        ),
    ]


def test_export_without_tables_is_error(root, fetch):
    publish_export(root, "2026-01-01")
    with pytest.raises(WikidumpError, match=r"no run with the required tables .*page_props"):
        fetch()


def test_views_select_one_history_snapshot_and_requested_days(root, fetch):
    publish_run(root, "20260101")
    history = ["2025-12.xxwiki.2024.tsv.bz2", "2025-12.xxwiki.2025.tsv.bz2"]
    for name in [*history, "2025-11.xxwiki.2024.tsv.bz2", "2026-01.yywiki.all-time.tsv.bz2"]:
        publish_file(root, "other/mediawiki_history/{}/{}/".format(*name.split(".")) + name)
    for name in ("20251230-user", "20251231-user", "20251231-automated"):
        publish_file(root, f"other/pageview_complete/2025/2025-12/pageviews-{name}.bz2")
    result = fetch(jobs=("views",))
    assert get_names(result) == [f"xxwiki-20260101-{SITEINFO}", *history]
    assert "--days" in result.notes[0]
    result = fetch(jobs=("views",), days=("2025-12-31",))
    assert (get_names(result)[3:], result.reused) == (["pageviews-20251231-user.bz2"], 3)
    assert result.notes == ["Files checked by size alone, as no checksum is published: 3."]
    with pytest.raises(WikidumpError, match="2025-12-30, 2025-12-31"):
        fetch(jobs=("views",), days=("2025-12-01",))


def test_newest_entity_dump_is_selected(root, fetch):
    entities = "wikidatawiki/entities"
    publish_file(root, f"{entities}/20251229/wikidata-20251229-all.json.bz2")
    publish_file(root, f"{entities}/20260107/wikidata-20260107-lexemes.json.bz2")
    name = "wikidata-20260105-all.json.bz2"
    sha1 = hashlib.sha1(publish_file(root, f"{entities}/20260105/{name}")).hexdigest()
    (root / entities / "20260105/wikidata-20260105-sha1sums.txt").write_text(f"{sha1}  {name}\n")
    result = fetch("wikidatawiki", jobs=("commons",))
    assert (result.date, get_names(result), result.notes) == ("2026-01-05", [name], [])
    assert fetch("wikidatawiki", jobs=("commons",), date="2026-01-01").date == "2025-12-29"
    with pytest.raises(WikidumpError, match="2026-01-05, 2025-12-29"):
        fetch("wikidatawiki", jobs=("commons",), date="2020-01-01")


@pytest.mark.parametrize(("parts", "xml_files", "tables"), [((), 67, 2), ((1, 11), 3, 4)])
def test_real_enwiki_status_file(shared, root, server, parts, xml_files, tables):
    status = root / "enwiki/20240801/dumpstatus.json"
    status.parent.mkdir(parents=True)
    shutil.copy(shared / "data/metadata/enwiki-20240801-dumpstatus.json", status)
    options = DownloadOptions(date=None, parts=parts, mirror=server.url)
    with closing(Mirror(server.url, Progress())) as mirror:
        files = make_plan(mirror, "enwiki", options, local_names=()).files
    assert sum("multistream" in file.name and ".xml-p" in file.name for file in files) == xml_files
    assert len(files) == xml_files + tables
    assert all(file.size and file.checksum for file in files)
