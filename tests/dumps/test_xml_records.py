import bz2
import gzip
import lzma
import random
import re
from itertools import pairwise

import py7zr
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dump_builder import header, page, quoted, revision, save, xml_dump
from wikidump import storage
from wikidump.dumps import bzip2, compression, xml_records, xml_scanner
from wikidump.dumps.compression import FileSplit
from wikidump.dumps.detect import detect_dump_file
from wikidump.dumps.xml_batches import read_batches
from wikidump.dumps.xml_records import read_records
from wikidump.errors import TruncatedFileError, WikidumpError


def generate_text(seed, size):
    return "".join(random.Random(seed).choices('abcdé😀<>&" \n', k=size))


# Some pages span several of the 100 kB blocks, and none has space before the next.
TEXTS = [generate_text(n, 70_000 if n % 12 == 5 else n * 17) for n in range(40)]
PAGES = [page(n + 1, f"P{n}", text).strip() for n, text in enumerate(TEXTS)]
XML = xml_dump(PAGES)
NO_FILE = FileSplit("", "none")
STREAMS = [header(), *("".join(PAGES[n : n + 7]) for n in range(0, 40, 7)), "</mediawiki>\n", ""]
VARIANTS = {
    "plain": XML,
    "single-stream": bz2.compress(XML, 1),
    "multistream": b"".join(bz2.compress(stream.encode(), 1) for stream in STREAMS),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("forms")
    return {variant: save(directory / variant, content) for variant, content in VARIANTS.items()}


def create_splits(uri, boundaries):
    file_split = detect_dump_file(storage.get_entry(uri)).split
    starts = sorted({0, *boundaries})
    ends = [*starts[1:], file_split.end]
    return [
        FileSplit(uri, file_split.compression, file_split.encoding, *e)
        for e in zip(starts, ends, strict=True)
    ]


def read_texts(splits):
    batches = (b for split in splits for b in read_batches(read_records(split), split))
    return [text or "" for batch in batches for text in batch["extracted_text"].to_pylist()]


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=25)
@given(data=st.data())
def test_any_split_size_yields_each_page_once(files, variant, data):
    size = len(VARIANTS[variant])
    step = data.draw(st.integers(size // 12, size + 1))
    boundaries = [*range(0, size, step), *data.draw(st.lists(st.integers(0, size - 1), max_size=3))]
    assert read_texts(create_splits(files[variant], boundaries)) == TEXTS


@pytest.mark.parametrize("compress", [bytes, bz2.compress])
@pytest.mark.parametrize("read_bytes", [1, 7, 4096])
def test_split_at_every_byte(tmp_path, monkeypatch, compress, read_bytes):
    monkeypatch.setattr(compression, "READ_BYTES", read_bytes)
    monkeypatch.setattr(bzip2, "READ_BYTES", read_bytes)
    xml = xml_dump([page(1, "A", "é1").strip(), page(2, "B", "é2").strip()], namespaces={})
    # Each stream ends inside a tag, or inside é.
    edges = [0, xml.index(b"<page>") + 3, xml.index("é".encode()) + 1, xml.rindex(b"<page>") + 1]
    parts = [xml[a:b] for a, b in zip(edges, [*edges[1:], None], strict=True)]
    content = b"".join(map(compress, parts))
    uri = save(tmp_path / "dump", content)
    compression_name = compression.detect_compression(uri)
    for boundary in range(
        1, len(content), 1 if compression_name == "none" and read_bytes > 1 else 11
    ):
        splits = [
            FileSplit(uri, compression_name, end=boundary),
            FileSplit(uri, compression_name, start=boundary),
        ]
        assert read_texts(splits) == ["é1", "é2"], boundary


def test_false_block_marker_is_skipped(files, monkeypatch):
    fill = bzip2.BitBuffer.fill

    def fill_with_false_markers(buffer):
        has_data, real = fill(buffer), list(buffer.markers)
        pairs = pairwise(real)
        false_markers = [bzip2.Marker(a.bit + 999, True) for a, b in pairs if b.bit - a.bit > 2000]
        buffer.markers.clear()
        buffer.markers.extend(sorted(real + false_markers) if not has_data else real)
        return has_data

    monkeypatch.setattr(
        bzip2.BitBuffer, "fill", lambda w: fill(w) and not fill_with_false_markers(w)
    )
    assert read_texts(create_splits(files["single-stream"], [100, 30_000])) == TEXTS


@pytest.mark.parametrize("variant", ["single-stream", "multistream"])
def test_random_corruption_yields_error_or_correct_pages(tmp_path, variant):
    content, errors = VARIANTS[variant], 0
    stream_offsets = [result.start() for result in re.finditer(b"BZh1", content)]
    for seed in range(100):
        rng, corrupted = random.Random(seed), bytearray(content)
        # Half of the corruptions are in a stream's header, trailer or first marker.
        near_marker = max(0, rng.choice(stream_offsets) + rng.randrange(-10, 14))
        index = near_marker if seed % 2 else rng.randrange(len(content))
        if seed % 5 == 4:
            del corrupted[index : index + rng.randrange(1, 9)]
        else:
            corrupted[index] ^= 1 << rng.randrange(8)
        uri = save(tmp_path / "corrupted", corrupted)
        try:
            result = read_texts(create_splits(uri, rng.sample(range(len(corrupted)), 2)))
        except WikidumpError as error:
            errors += 1
            assert re.match(rf"{re.escape(uri)}, at byte [\d,]+[: ]", str(error))
        else:
            assert result == TEXTS, seed
    assert errors > 60


def test_corrupt_block_marker_at_split_start_is_detected(tmp_path, files):
    with storage.open_file(files["single-stream"]) as file:
        offsets = [offset for offset, _ in bzip2.read_blocks(file, "", 0)]
    corrupted = bytearray(VARIANTS["single-stream"])
    corrupted[offsets[2] + 2] ^= 0xFF
    with pytest.raises(WikidumpError, match="checksum"):
        read_texts(create_splits(save(tmp_path / "corrupted", corrupted), [offsets[2]]))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("fraction", [0.3, 0.7, 0.999])
def test_truncated_file_is_error(tmp_path, variant, fraction):
    size = int(len(VARIANTS[variant]) * fraction)
    with pytest.raises(TruncatedFileError, match=f"at byte {size:,}: the file is truncated"):
        read_texts(
            create_splits(
                save(tmp_path / "truncated", VARIANTS[variant][:size]), [size // 2, size - 1]
            )
        )


def test_truncation_at_stream_boundary_is_detected(tmp_path):
    content = b"".join(bz2.compress(stream.encode()) for stream in STREAMS[:-2])
    with pytest.raises(TruncatedFileError, match="</mediawiki>"):
        read_texts(create_splits(save(tmp_path / "truncated", content), [len(content) - 5]))


def compress_7z(path):
    with py7zr.SevenZipFile(path, "w") as archive:
        archive.writestr(XML, "dump.xml")
    return path.read_bytes()


OTHER_VARIANTS = {
    "gzip": lambda path: gzip.compress(XML[:999]) + gzip.compress(XML[999:], 1),
    "xz": lambda path: lzma.compress(XML, preset=0),
    "lzma": lambda path: lzma.compress(XML, lzma.FORMAT_ALONE, preset=0),
    "7z": compress_7z,
    "bom": lambda path: b"\xef\xbb\xbf" + XML,
    "declaration": lambda path: b'<?xml version="1.0" encoding="UTF-8"?>\n' + XML,
    "crlf": lambda path: XML.replace(b"\n", b"\r\n"),
    "utf-16": lambda path: bz2.compress(XML.decode().encode("utf-16"), 1),
    "utf-16-be": lambda path: XML.decode().encode("utf-16-be"),
}


@pytest.mark.parametrize("variant", OTHER_VARIANTS)
def test_other_encodings_match_plain_file_and_detect_truncation(tmp_path, variant):
    content = OTHER_VARIANTS[variant](tmp_path / "archive")
    assert (
        read_texts(
            detect_dump_file(storage.get_entry(save(tmp_path / "complete", content))).split.split(3)
        )
        == TEXTS
    )
    with pytest.raises(WikidumpError, match="truncated, at byte"):
        uri = save(tmp_path / "truncated", content[: len(content) * 9 // 10])
        read_texts(detect_dump_file(storage.get_entry(uri)).split.split(3))


@given(st.lists(st.text(st.sampled_from('&<>";ltgampquo é\n'), min_size=1), min_size=1))
def test_unescaping_is_exact(texts):
    records = [xml_records.Record(0, b"<page>", revision(1, t).encode(), True) for t in texts]
    [batch] = read_batches(records, NO_FILE)
    assert batch["extracted_text"].to_pylist() == texts


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b"<page><title>P7", b"<pagx><title>P7", "<revision> follows </page>"),
        (b"</page><page><title>P7", b"</pagx><page><title>P7", "<page> follows </revision>"),
        (quoted(TEXTS[3]).encode(), b"\xff", r"page 'P3' \(id '4'\): <text> is not valid UTF-8"),
        (b"<title>P7", b"<title>\xc3P7", "<title> is not valid UTF-8"),
        (b"<mediawiki", b'<!DOCTYPE m [<!ENTITY a "a">]><mediawiki', "DOCTYPE"),
        (b"</dbname>", b"</db>", "header is not well-formed"),
        (XML, b"<!DOCTYPE html><html>404</html>", "is a web page"),
        (XML, b"", "is empty"),
        (XML, b"\x89PNG\0\0\1", "not a kind of dump"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_content_is_reported(tmp_path, old, new, problem):
    with pytest.raises(WikidumpError, match=f"bad.xml, at byte .*{problem}"):
        read_texts(create_splits(save(tmp_path / "bad.xml", XML.replace(old, new)), []))


def test_oversized_record_is_rejected(tmp_path):
    xml = xml_dump([page(1, "A", "x" * (xml_scanner.MAX_RECORD_BYTES + (2 << 20)))])
    with pytest.raises(WikidumpError, match="limit of 64 MB"):
        read_texts(create_splits(save(tmp_path / "long.xml", xml), []))


def test_batch_size_is_bounded_for_long_history(tmp_path):
    history = page(1, "A", revisions=[revision(n, "x" * 100_000) for n in range(1, 101)])
    [split] = create_splits(save(tmp_path / "history.xml", xml_dump([history])), [])
    batches = list(read_batches(read_records(split), split))
    assert sum(map(len, batches)) == 100
    assert max(batch.nbytes for batch in batches) < 3 << 20


@pytest.mark.parametrize(
    "texts", [["a&#38;", "&lt;"], ["&l", "t;"], ["&", "lt;"], ["&ltx;", "b"], ["&amp", "&lt;"]]
)
def test_text_with_other_entities_stays_in_record(texts):
    revisions = [f"<revision><text>{text}</text></revision>".encode() for text in texts]
    [batch] = read_batches([xml_records.Record(0, b"<page>", r, True) for r in revisions], NO_FILE)
    assert batch["extracted_text"].to_pylist() == [None, texts[1].replace("&lt;", "<")]
    assert f"<text>{texts[0]}</text>" in batch["record"][0].as_py()
