"""The record reader against lxml, on XML that MediaWiki itself does not write."""

import bz2
import gzip
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.dump_builder import header, page, save, xml_dump
from wikidump.dumps import compression
from wikidump.dumps.compression import FileSplit, detect_compression
from wikidump.dumps.xml_batches import read_batches
from wikidump.dumps.xml_header import XmlHeader, has_root_tag
from wikidump.dumps.xml_records import find_page_id, read_records
from wikidump.dumps.xml_scanner import SplitConflictError
from wikidump.errors import TruncatedFileError, WikidumpError

HIDDEN_PAGE = "<page><title>Hidden</title><revision><text>h</text></revision></page>"
FRAGMENTS = [HIDDEN_PAGE, "<page>", "</page >", "</revision>", "</mediawiki>", "<text>", "&", "é"]


def join_lists(strategy):
    return st.lists(strategy, max_size=3).map("".join)


def wrap_fragments(opening, closing, *other_fragments):
    fragments = join_lists(st.sampled_from([*FRAGMENTS, *other_fragments]))
    return fragments.map(lambda content: opening + content + closing)


IGNORED = wrap_fragments("<!--", "-->", "<![CDATA[", "?>", "<?", "]]>") | wrap_fragments(
    "<?a ", "?>", "<!--", "-->", "<![CDATA["
)
CDATA = wrap_fragments("<![CDATA[", "]]>", "<!--", "-->", "<?", "\r\n", "] ")
TEXT = st.sampled_from(["a", " ", "\r", "\n", "&lt;page&gt;", "&#233;", "-->", "?>"])
CONTENT, GAP = join_lists(IGNORED | CDATA | TEXT), join_lists(IGNORED | st.just("\n"))


@st.composite
def generate_element(draw, name, *children):
    attributes = draw(st.sampled_from(["", "", " ", "\n", ' a=">"', " a='/>' "]))
    space = draw(st.sampled_from(["", "", " "]))
    return f"<{name}{attributes}>{''.join(map(draw, children))}</{name}{space}>"


REVISION = generate_element("revision", GAP, generate_element("text", CONTENT), GAP)
PAGE = generate_element(
    "page", GAP, generate_element("title", CONTENT), GAP, REVISION, GAP, join_lists(REVISION)
)
DUMP = generate_element("mediawiki", GAP, PAGE, GAP, PAGE, GAP, join_lists(PAGE))


def create_splits(uri, boundaries):
    starts = sorted({0, *boundaries})
    ranges = zip(starts, [*starts[1:], float("inf")], strict=True)
    return [FileSplit(uri, detect_compression(uri), start=start, end=end) for start, end in ranges]


def read_fields(splits):
    fields = []
    for split in splits:
        for batch in read_batches(list(read_records(split)), split):
            for row in batch.to_pylist():
                record = etree.fromstring(row["record"])
                text = row["extracted_text"] or record.findtext("text")
                fields.append((record.findtext("page/title"), text))
    return fields


def read_page_ids(uri, boundaries=()):
    records = (record for split in create_splits(uri, boundaries) for record in read_records(split))
    return [int(find_page_id(record.page)) for record in records]


@settings(max_examples=150)
@given(st.tuples(GAP, DUMP, GAP), st.sampled_from([1, 5, 4096]), st.data())
def test_records_match_lxml_for_any_splits(tmp_path, monkeypatch, parts, read_bytes, data):
    monkeypatch.setattr(compression, "READ_BYTES", read_bytes)
    xml = "".join(parts).encode()
    expected = [
        (revision.getparent().xpath("string(title)"), revision.xpath("string(text)"))
        for revision in etree.fromstring(xml).iter("revision")
    ]
    uri = save(tmp_path / "dump.xml", xml)
    assert read_fields(create_splits(uri, [])) == expected
    boundaries = data.draw(st.lists(st.integers(0, len(xml) - 1), min_size=1, max_size=3))
    with suppress(SplitConflictError):  # ingest then reads a single split, as above
        assert read_fields(create_splits(uri, boundaries)) == expected


@pytest.mark.parametrize("template", ["<!--{}-->", "<?a {}?>", "<![CDATA[{}]]>"])
def test_conflict_only_if_first_page_after_boundary_is_hidden(tmp_path, template):
    xml = xml_dump([page(1, "A"), template.format(page(2, "B")), page(3, "C")], namespaces={})
    uri = save(tmp_path / "dump.xml", xml)
    first, hidden, _ = (match.start() for match in re.finditer(b"<page>", xml))
    for boundary in range(1, len(xml)):
        if first < boundary <= hidden:
            with pytest.raises(SplitConflictError):
                read_page_ids(uri, [boundary])
        else:
            assert read_page_ids(uri, [boundary]) == [1, 3]


def test_split_that_starts_in_cdata_reports_conflict_instead_of_corruption(tmp_path):
    xml = xml_dump([page(1, "A", "x").replace(">x<", "><![CDATA[<page>]]><")])
    _, second = create_splits(save(tmp_path / "dump.xml", xml), [xml.index(b"CDATA")])
    with pytest.raises(SplitConflictError):
        list(read_records(second))


@pytest.mark.parametrize("opening", ["<!--", "<![CDATA[", "<?a"])
def test_unclosed_section_is_truncation(tmp_path, opening):
    xml = xml_dump([page(1, "A")]) + opening.encode() + xml_dump([page(2, "B")])
    with pytest.raises(TruncatedFileError, match="not closed"):
        read_page_ids(save(tmp_path / "dump.xml", xml))


def test_header_ignores_comments():
    hidden = f"<!-- <!DOCTYPE a> {header('otherwiki')} <page> -->"
    head = (hidden + header().replace("<dbname>test", hidden + "<dbname>te<!---->st")).encode()
    assert has_root_tag(head) and not has_root_tag(hidden.encode())
    assert XmlHeader("", head).dbname == "testwiki"


@pytest.mark.parametrize("compress", [bytes, bz2.compress])
def test_concatenated_parts_in_any_order(tmp_path, compress):
    parts = [xml_dump([page(n, f"P{n}") for n in ids]) for ids in ([3, 4], [], [1, 2], [5])]
    content = b"".join(compress(b'<?xml version="1.0"?>' + part) for part in parts)
    uri = save(tmp_path / "dump", content)
    for boundary in range(0, len(content), 37):
        assert read_page_ids(uri, [boundary]) == [3, 4, 1, 2, 5]


@pytest.mark.parametrize(
    ("second_dump", "problem"),
    [
        (xml_dump([page(3, "C")], wiki="dewiki"), "dbname is 'dewiki' and not 'testwiki'"),
        (xml_dump([page(3, "C")], wiki="", language="de"), "site is 'dewiki' and not 'enwiki'"),
        (xml_dump([page(3, "C")], schema="0.4"), "schema version is '0.4'"),
        (xml_dump([page(1, "A", "newer"), page(3, "C")]), "second dump of the same pages"),
        (b"<!DOCTYPE a>" + xml_dump([page(3, "C")]), "DOCTYPE> follows </mediawiki>"),
        (page(3, "C").encode(), "<page> follows </mediawiki>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_concatenated_dumps_are_rejected_for_any_splits(tmp_path, second_dump, problem):
    xml = xml_dump([page(1, "A"), page(2, "B")]) + second_dump
    uri = save(tmp_path / "dump.xml", xml)
    for boundary in range(0, len(xml), 13):
        with pytest.raises(WikidumpError, match=problem):
            read_page_ids(uri, [boundary])


def test_error_offset_locates_page(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "READ_BYTES", 100)
    first = (header() + page(1, "A")).encode()
    rest = (page(2, "B") + page(3, "C", "x").replace(">x<", "><<") + "</mediawiki>").encode()
    offset, first_stream = rest.rindex(b"<page>"), bz2.compress(first)
    block = f"from the first bzip2 block at or after byte {len(first_stream)}"
    for content, start, encoding, position in [
        (first + rest, len(first), "utf-8", f"{len(first) + offset:,}"),
        (b"\xef\xbb\xbf" + first + rest, 0, "utf-8-sig", f"{3 + len(first) + offset:,}"),
        (
            gzip.compress(first + rest),
            0,
            "utf-8",
            f"{len(first) + offset:,} of the decompressed content",
        ),
        (
            first_stream + bz2.compress(rest),
            len(first_stream),
            "utf-8",
            f"{offset} of the decompressed content {block}",
        ),
    ]:
        uri = save(tmp_path / "dump", content)
        with pytest.raises(WikidumpError, match=f"at byte {position}: page 'C'"):
            read_fields([FileSplit(uri, detect_compression(uri), encoding, start)])
