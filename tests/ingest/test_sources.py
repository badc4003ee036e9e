import os
from functools import partial
from pathlib import Path

import pytest

from ingest.sources import find_sources
from tests.dump_builder import page, page_props, save, xml_dump
from wikidump import WikidumpError
from wikidump.options import IngestOptions

XML = xml_dump([page(1, "A")])
RUN = "testwiki-20260101"


def list_sources(*locations, tables=None, notes=None, **options):
    log = [].append if notes is None else notes.append
    return find_sources(list(map(str, locations)), IngestOptions(**options), tables, log)


def test_the_combined_file_supersedes_its_parts_and_auxiliary_files_are_skipped(tmp_path, notes):
    for name in "-multistream.xml", ".xml", "-multistream1.xml-p1p9", "2.xml-p10p19":
        save(tmp_path / "deep" / f"{RUN}-pages-articles{name}.bz2", XML)
    for name in "pages-articles-multistream-index.txt.bz2", "sha1sums.txt", "page.sql.gz.part":
        save(tmp_path / f"{RUN}-{name}", b"1:1:A")
    save(tmp_path / "notes.txt", b"mine")
    assert [s.name for s in list_sources(tmp_path, notes=notes)] == [
        f"{RUN}-pages-articles-multistream.xml.bz2"
    ]
    assert "has not finished" in notes[0]
    assert "notes.txt" in notes[1]
    assert notes[2].count("-pages-articles") == 3


def test_an_unknown_file_is_an_error_when_named_explicitly_or_named_like_a_dump(tmp_path):
    with pytest.raises(WikidumpError, match=r"notes\.txt.*not a kind of dump"):
        list_sources(save(tmp_path / "notes.txt", b"mine"))
    (tmp_path / f"{RUN}-pages-articles.xml.bz2").write_text("<html>503</html>")
    with pytest.raises(WikidumpError, match="is a web page"):
        list_sources(tmp_path)


def test_files_that_are_not_needed_are_not_opened(tmp_path):
    save(tmp_path / f"{RUN}-pages-articles.xml", XML)
    save(tmp_path / f"{RUN}-stub-meta-history.xml", XML)
    (tmp_path / f"{RUN}-pagelinks.sql.gz").write_bytes(b"")
    assert [s.name for s in list_sources(tmp_path, tables={"pages"})] == [
        f"{RUN}-pages-articles.xml"
    ]


@pytest.mark.parametrize("pattern", ["*/*.xml", "**/a?.xml", "x [[]1]", "x [1]", "x [1]/a1.xml"])
def test_globs_and_names_that_look_like_them(tmp_path, pattern):
    save(tmp_path / "x [1]" / "a1.xml", XML)
    assert [source.name for source in list_sources(tmp_path / pattern)] == ["a1.xml"]


def test_a_missing_or_empty_source_says_so(tmp_path):
    with pytest.raises(WikidumpError, match="no such file or directory"):
        list_sources(tmp_path / "nothing")
    with pytest.raises(WikidumpError, match="holds no dump file"):
        list_sources(tmp_path)


@pytest.mark.parametrize(
    ("name", "xml", "option", "wiki"),
    [
        ("frwiki-x.xml", XML, "DEwiki", "dewiki"),
        ("frwiki-x.xml", XML, None, "testwiki"),
        ("frwiki-x.xml", XML.replace(b"testwiki", b""), None, "frwiki"),
        ("x.xml", XML.replace(b"testwiki", b""), None, "enwiki"),
        ("x.xml", XML.replace(b"testwiki", b"../My Wiki"), None, "my_wiki"),
    ],
    ids=range(5),
)
def test_a_files_wiki(tmp_path, name, xml, option, wiki):
    assert list_sources(save(tmp_path / name, xml), wiki=option)[0].wiki == wiki


def test_a_file_without_a_wiki_takes_that_of_the_other_files(tmp_path):
    props = save(tmp_path / "page_props.sql", page_props({1: "Q1"}))
    with pytest.raises(WikidumpError, match="--wiki"):
        list_sources(props)
    save(tmp_path / f"{RUN}-pages-articles.xml", XML)
    assert {source.wiki for source in list_sources(tmp_path)} == {"testwiki"}
    assert {s.snapshot for s in list_sources(tmp_path, snapshot="2025/3/4")} == {"2025-03-04"}


def test_snapshot_selects_among_dates_and_never_merges_them(tmp_path):
    for run in RUN, "testwiki-20260201", "testwiki-latest":
        save(tmp_path / f"{run}-pages-articles.xml", XML)
    save(tmp_path / "testwiki-20260201-page_props.sql", page_props({1: "Q1"}))
    assert [(s.name, s.snapshot) for s in list_sources(tmp_path, snapshot="20260101")] == [
        (f"{RUN}-pages-articles.xml", "2026-01-01"),
        ("testwiki-20260201-page_props.sql", "2026-02-01"),
    ]
    with pytest.raises(WikidumpError, match="of 2026-01-01, 2026-02-01"):
        list_sources(tmp_path, snapshot="20260301")


def test_a_decompressed_copy_is_not_read(tmp_path):
    for suffix in "", ".gz":
        save(tmp_path / f"export.xml{suffix}", XML)
        save(tmp_path / f"{RUN}-page_props.sql{suffix}", page_props({1: "Q1"}))
    assert [s.name for s in list_sources(tmp_path)] == ["export.xml.gz", f"{RUN}-page_props.sql.gz"]


def test_a_symbolic_link_is_dated_by_its_own_name(tmp_path):
    link = tmp_path / f"{RUN}-pages-articles.xml"
    link.symlink_to(save(tmp_path / "blobs/testwiki-20200101-other.xml", XML))
    assert [(s.uri, s.snapshot) for s in list_sources(link)] == [(str(link), "2026-01-01")]


@pytest.mark.timeout(20)
@pytest.mark.parametrize("kind", ["fifo", "dangling link", "Latin-1 name"])
def test_an_unreadable_entry_is_skipped_unless_it_is_named_like_a_dump(tmp_path, notes, kind):
    def create_entry(suffix):
        path = tmp_path / (("caf\udce9" if kind == "Latin-1 name" else "entry") + suffix)
        creators = {"fifo": os.mkfifo, "dangling link": partial(os.symlink, "nowhere")}
        creators.get(kind, Path.touch)(path)
        return path

    save(tmp_path / "a.xml", XML)
    save(tmp_path / "font.ttf", b"\0\1\0\0\xd8\0\0\0")
    save(tmp_path / "answer.json", b'{"query": {"pages": {}}}')
    path = create_entry(".txt")
    assert [source.name for source in list_sources(tmp_path, notes=notes)] == ["a.xml"]
    assert path.name in notes[0]
    create_entry(".xml")
    for location in path, tmp_path:
        with pytest.raises(WikidumpError, match=r"not a regular file|not valid UTF-8"):
            list_sources(location)


def test_a_broken_archive_in_a_directory_is_skipped_unless_it_is_named_like_a_dump(tmp_path):
    save(tmp_path / "a.xml", XML)
    (tmp_path / "photos.gz").write_bytes(b"\x1f\x8b\x08")
    assert [source.name for source in list_sources(tmp_path)] == ["a.xml"]
    (tmp_path / "photos.gz").rename(tmp_path / "b.xml.gz")
    with pytest.raises(WikidumpError, match=r"b\.xml\.gz"):
        list_sources(tmp_path)
