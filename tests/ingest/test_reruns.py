import bz2
import shutil
from pathlib import Path

import pytest

import wikidump
from ingest import conversion
from tests.dump_builder import manifest_of, page, page_props, revision, rows_of, save, xml_dump
from wikidump import WikidumpError


def save_part(directory, name, texts, run="20260101", timestamp="2026-01-01T00:00:00Z"):
    pages = [page(n, f"P{n}", revisions=[revision(n, t, timestamp)]) for n, t in texts.items()]
    return save(Path(directory, f"testwiki-{run}-pages-articles{name}.bz2"), xml_dump(pages))


def read_texts(out):
    return dict(rows_of(out, "pages", "page_id", "revision_text"))


def test_parts_add_up_replace_themselves_and_are_superseded_by_the_combined_file(spark, tmp_path):
    out = tmp_path / "out"
    wikidump.ingest(save_part(tmp_path, "1.xml-p1p2", {1: "a", 2: "b"}), out, spark=spark)
    wikidump.ingest(save_part(tmp_path, "2.xml-p3p4", {3: "c"}), out, spark=spark)
    assert read_texts(out) == {1: "a", 2: "b", 3: "c"}
    wikidump.ingest(save_part(tmp_path / "moved", "1.xml-p1p2", {1: "A"}), out, spark=spark)
    assert read_texts(out) == {1: "A", 3: "c"}
    wikidump.ingest(save_part(tmp_path, ".xml", {1: "x", 3: "z", 4: "w"}), out, spark=spark)
    assert rows_of(out, "pages", "revision_text") == [("w",), ("x",), ("z",)]


def test_undated_parts_of_one_run_share_a_snapshot(spark, tmp_path):
    out = tmp_path / "out"
    wikidump.ingest(save_part(tmp_path, "1.xml-p1p2", {1: "a"}, "latest"), out, spark=spark)
    later = save_part(tmp_path, "2.xml-p3p4", {3: "c"}, "latest", "2026-01-03T00:00:00Z")
    props = save(tmp_path / "testwiki-latest-page_props.sql.gz", page_props({1: "Q1"}))
    wikidump.ingest([later, props], out, spark=spark)
    assert rows_of(out, "pages", "page_id", "snapshot") == [(1, "2026-01-01"), (3, "2026-01-01")]
    assert manifest_of(out, "sql_page_props")["snapshot"] == "2026-01-01"


def test_unchanged_work_is_skipped_and_a_damaged_replacement_changes_nothing(spark, tmp_path):
    source = Path(save_part(tmp_path, ".xml", {1: "[[P2]]", 2: "b"}))
    (tmp_path / "text").mkdir()
    mine = save(tmp_path / "text" / "mine.txt", b"mine")
    first = wikidump.run(tmp_path, tmp_path, spark=spark)
    again = wikidump.run(tmp_path, tmp_path, spark=spark)
    assert [m.id for m in again.manifests] == [m.id for m in first.manifests]
    assert again.summary.count("(unchanged)") == 3

    content = bytearray(source.read_bytes())
    content[60] ^= 1
    source.write_bytes(content)
    with pytest.raises(WikidumpError, match="at byte 4: bzip2 block checksum mismatch"):
        wikidump.run(tmp_path, tmp_path, spark=spark)
    assert read_texts(tmp_path) == {1: "[[P2]]", 2: "b"}
    assert source.exists()
    assert Path(mine).read_bytes() == b"mine"


def test_nothing_is_published_until_all_is_read_and_a_rerun_resumes(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("wikidump.spark.scheduler.MAX_CONCURRENT_JOBS", 1)
    out = tmp_path / "out"
    save_part(tmp_path / "in", "1.xml-p1p2", {1: "a"})
    second = Path(save_part(tmp_path / "in", "2.xml-p3p4", {3: "c"}))
    whole = second.read_bytes()
    second.write_bytes(bz2.compress(bz2.decompress(whole).removesuffix(b"</mediawiki>\n")))
    with pytest.raises(WikidumpError, match=f"^{second}, at byte .* truncated"):
        wikidump.ingest(tmp_path / "in", out, spark=spark)
    assert not (out / "pages").exists()

    converted, convert = [], conversion.convert_xml

    def spy(source, *arguments, **keywords):
        converted.append(source.name)
        return convert(source, *arguments, **keywords)

    monkeypatch.setattr(conversion, "convert_xml", spy)
    second.write_bytes(whole)
    wikidump.ingest(tmp_path / "in", out, spark=spark)
    assert converted == [second.name]
    assert read_texts(out) == {1: "a", 3: "c"}


def test_a_stub_dump_takes_no_text_away(spark, tmp_path):
    save_part(tmp_path / "in", ".xml", {1: "a"})
    stub = revision(5, "123456789", "2027-01-01T00:00:00Z").replace(">123456789</text>", "/>")
    pages = [page(n, f"P{n}", revisions=[stub]) for n in (1, 2)]
    save(tmp_path / "in/testwiki-20260101-stub-meta-history.xml.gz", xml_dump(pages))
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "a", 2: None}
    assert rows_of(tmp_path / "out", "revisions", "revision_text_bytes") == [(9,), (9,)]


def test_pages_that_two_files_share_survive_a_change_to_one(spark, tmp_path):
    for name, numbers in ("a", [1, 2]), ("b", [2, 3]), ("b", [3]):
        save(tmp_path / f"in/{name}.xml", xml_dump([page(n, f"P{n}", name) for n in numbers]))
        wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "a", 2: "a", 3: "b"}


def test_latest_dumps_in_two_directories_are_two_snapshots(spark, tmp_path):
    for month in "01", "02":
        save_part(
            tmp_path / "in" / month, ".xml", {1: month}, "latest", f"2026-{month}-01T00:00:00Z"
        )
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    rows = rows_of(tmp_path / "out", "pages", "snapshot", "revision_text")
    assert rows == [("2026-01-01", "01"), ("2026-02-01", "02")]


def test_an_export_added_to_a_directory_joins_the_others(spark, tmp_path):
    for number, day in (1, "05"), (2, "07"), (3, "02"):
        edit = revision(number, "a", f"2026-01-{day}T00:00:00Z")
        save(tmp_path / f"in/{number}.xml", xml_dump([page(number, day, revisions=[edit])]))
        [pages] = wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark).manifests
    assert (pages.snapshot, pages.rows_out) == ("2026-01-07", 3)


def test_latest_xml_keeps_its_snapshot_when_a_dated_file_joins_it(spark, tmp_path):
    save_part(tmp_path / "in", "1.xml-p1p1", {1: "a"}, "latest", "2026-01-03T00:00:00Z")
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    save(tmp_path / "in/testwiki-20260101-page_props.sql.gz", page_props({1: "Q1"}))
    save_part(tmp_path / "in", "2.xml-p2p2", {2: "b"}, "latest")
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert rows_of(tmp_path / "out", "pages", "snapshot") == [("2026-01-03",)] * 2


@pytest.mark.parametrize("damage", ["truncate", "delete"])
def test_a_rerun_rebuilds_stale_partitions(spark, tmp_path, damage):
    save_part(tmp_path / "in", ".xml", {1: "[[P2]]", 2: "b"})
    save(tmp_path / "in/testwiki-20260101-page_props.sql", page_props({1: "Q1", 2: "Q2"}))
    out = tmp_path / "out"
    wikidump.run(tmp_path / "in", out, spark=spark)
    for table in "section_topics", "sql_page_props", "pages":
        expected, path = rows_of(out, table), next(out.glob(f"{table}/*/*/*"))
        path.write_bytes(b"PAR1") if damage == "truncate" else path.unlink()
        with pytest.raises(WikidumpError, match="is stale"):
            wikidump.table(out, table, spark=spark)
        wikidump.run(tmp_path / "in", out, spark=spark)
        assert rows_of(out, table) == expected


def test_a_stale_part_is_read_again_from_its_source_or_else_is_an_error(spark, tmp_path):
    out, first = tmp_path / "out", save_part(tmp_path, "1.xml-p1p2", {1: "a"})
    wikidump.ingest(first, out, spark=spark)
    next(out.glob("pages/*/*/*")).unlink()
    second = save_part(tmp_path, "2.xml-p3p4", {3: "c"})
    wikidump.ingest(second, out, spark=spark)
    assert read_texts(out) == {1: "a", 3: "c"}
    for path in Path(first), *out.glob("pages/*/*/*"):
        path.unlink()
    with pytest.raises(WikidumpError, match=f"has lost rows of {first}"):
        wikidump.ingest(second, out, spark=spark)


def test_parquet_files_that_the_manifest_does_not_list_are_not_read(spark, tmp_path):
    source, out = save_part(tmp_path, ".xml", {1: "a"}), tmp_path / "out"
    wikidump.ingest(source, out, spark=spark)
    [path] = out.glob("pages/*/*/*")
    shutil.copy(path, path.with_name("copy.parquet"))
    result = wikidump.ingest(source, out, spark=spark)
    assert result.table("pages").count() == 1
    assert "does not list, such as copy.parquet" in result.summary


def test_a_removed_source_keeps_its_rows_and_the_summary_names_it(spark, tmp_path):
    first = save_part(tmp_path / "in", "1.xml-p1p2", {1: "a"})
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    Path(first).unlink()
    save_part(tmp_path / "in", "2.xml-p3p4", {3: "c"})
    result = wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "a", 3: "c"}
    assert f"keeps the rows of removed sources: {first}" in result.summary


def test_an_overlapping_source_is_read_again_though_the_command_omits_it(spark, tmp_path):
    for name, numbers in ("a", [1, 2]), ("b", [2, 3]), ("b", [3]):
        source = save(tmp_path / f"{name}.xml", xml_dump([page(n, f"P{n}", name) for n in numbers]))
        wikidump.ingest(source, tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "a", 2: "a", 3: "b"}


@pytest.mark.parametrize("stub_name", ["a.xml", "z.xml"])
def test_a_stub_dump_is_detected_by_its_content(spark, tmp_path, stub_name):
    save(tmp_path / "in/stubborn.xml", xml_dump([page(1, "A", "text")]))
    stub = revision(1001, "text").replace(">text</text>", "/>")
    save(tmp_path / "in" / stub_name, xml_dump([page(1, "A", revisions=[stub])]))
    wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "text"}
    assert rows_of(tmp_path / "out", "revisions", "revision_text") == [(None,)]


@pytest.mark.parametrize("commands", ["both", "current history", "history current"])
def test_a_history_export_and_a_current_export_of_one_name_are_both_read(spark, tmp_path, commands):
    name, revisions = "testwiki-2026-01-01-p1p9.xml.bz2", [revision(1, "old"), revision(2, "new")]
    current = [page(1, "A", revisions=revisions[1:]), page(2, "B", "only current")]
    save(tmp_path / "both/current" / name, xml_dump(current))
    save(tmp_path / "both/history" / name, xml_dump([page(1, "A", revisions=revisions)]))
    for directory in commands.split():
        wikidump.ingest(tmp_path / "**" / directory, tmp_path / "out", spark=spark)
    assert read_texts(tmp_path / "out") == {1: "new", 2: "only current"}
    assert rows_of(tmp_path / "out", "revisions", "revision_text") == [("new",), ("old",)]


def test_copies_of_a_page_view_file_count_once_and_equal_hours_twice(spark, tmp_path):
    for name in "010000.gz", "010000", "010000 (1).gz", "020000.gz":
        save(tmp_path / f"in/pageviews-20260101-{name}", b"en A 5 0\n")
    save(tmp_path / "backup/pageviews-20260101-020000 copy", b"en A 5 0\n")
    for directory in "in", "backup":
        wikidump.ingest(tmp_path / directory, tmp_path / "out", spark=spark)
        assert rows_of(tmp_path / "out", "pageviews", "views") == [(5,), (5,)]


def test_wiki_never_gives_one_name_to_two_wikis(spark, tmp_path):
    xml = save_part(tmp_path / "in", ".xml", {1: "a"})
    sql = save(tmp_path / "in/frwiki-20260101-page_props.sql", page_props({1: "Q1"}))
    with pytest.raises(wikidump.UsageError, match="frwiki, testwiki would be stored under one"):
        wikidump.ingest(tmp_path / "in", tmp_path / "out", spark=spark, wiki="testwiki")
    wikidump.ingest(xml, tmp_path / "out", spark=spark, wiki="mywiki")
    with pytest.raises(wikidump.UsageError, match="frwiki, testwiki"):
        wikidump.ingest(sql, tmp_path / "out", spark=spark, wiki="mywiki")


@pytest.mark.parametrize("has_history", [False, True])
def test_empty_articles_are_counted(spark, tmp_path, has_history):
    lost = revision(9, "lost").replace(">lost</text>", "/>")
    pages = [page(1, "A"), page(2, "B", revisions=[lost]), page(3, "Talk:C", ns=1)]
    pages += [page(4, "D", revisions=[revision(1, "")] * has_history + [revision(2, "text")])]
    result = wikidump.ingest(save(tmp_path / "a.xml", xml_dump(pages)), tmp_path, spark=spark)
    assert manifest_of(tmp_path, "pages")["details"]["empty_article_count"] == 2
    assert "2 article(s) have empty or missing text" in result.summary


@pytest.mark.parametrize("stage", ["topics", "text"])
def test_a_stub_dump_alone_is_refused_where_text_is_needed(spark, tmp_path, stage):
    stub = '<revision><id>5</id><text bytes="9" id="1" /></revision>'
    source = save(tmp_path / "stub.xml", xml_dump([page(1, "A", revisions=[stub])]))
    with pytest.raises(WikidumpError, match="as in a stub dump"):
        wikidump.run(source, tmp_path / "out", spark=spark, stages=stage)
