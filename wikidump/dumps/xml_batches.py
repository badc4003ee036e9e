"""Converts records to Arrow batches for spark-xml, with each revision's text in its own column.

The text is most of the bytes and, as MediaWiki writes it, has no markup but four entities.
Unescaping those in bulk is several times as fast as an XML parser, and preserves white space.
Text with any other entity stays in the record for spark-xml to read.

The nesting is inverted, to a `<revision>` that contains its `<page>`, since spark-xml reads the
fields of the outer element fastest. A page with no revision is wrapped in `<none>`.
"""

import html
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from wikidump.dumps.compression import FileSplit
from wikidump.dumps.xml_records import Record, describe_page
from wikidump.dumps.xml_scanner import normalize_newlines
from wikidump.errors import WikidumpError

SCHEMA = pa.schema(
    [
        ("offset", pa.int64()),
        ("record", pa.string()),
        ("extracted_text", pa.string()),
        ("declared_bytes", pa.string()),  # the `bytes` attribute of the extracted text
        ("offset_description", pa.string()),
    ]
)
BATCH_BYTES = 2 << 20
NUL, CARRIAGE_RETURN = b"\0\r"  # text with a NUL is left for spark-xml to reject

# A tag in MediaWiki's canonical form gives only the size, so it is removed with the text.
TEXT_TAG = re.compile(
    rb"""<(?:
        text (?> \ bytes="(?P<size>\d{1,18})" | \ (?:sha1|id|xml:space)="\w*+" )*+ (?P<canonical>>)
        | text (?: \s (?> [^<>"']++ | "[^<"]*+" | '[^<']*+' )*+ )? > | (?P<slot> content[\s>] )
    )""",
    re.VERBOSE,
)
START_TAG = re.compile(rb"<(\w+)")
OTHER_ENTITY = re.compile(rb"&(?!lt;|gt;|quot;|amp;)")
MAX_ENTITY_BYTES = len(b"quot;")
# Lookup tables indexed by the letter after the ampersand. Names are little-endian integers.
CHARACTER, EXTRA_BYTES = np.zeros(256, np.uint8), np.zeros(256, np.int32)
ENCODED_NAME, MASK = np.ones(256, np.uint64), np.zeros(256, np.uint64)
for entity, character in {b"lt;": b"<", b"gt;": b">", b"quot;": b'"', b"amp;": b"&"}.items():
    CHARACTER[entity[0]], EXTRA_BYTES[entity[0]] = character[0], len(entity)
    ENCODED_NAME[entity[0]] = int.from_bytes(entity, "little")
    MASK[entity[0]] = 256 ** len(entity) - 1


def read_batches(records: Iterable[Record], split: FileSplit) -> Iterator[pa.RecordBatch]:
    pending: list[Record] = []
    size = 0
    for record in records:
        pending.append(record)
        size += len(record.page) + len(record.revision)
        if size >= BATCH_BYTES:
            yield _build_batch(pending, split)
            pending, size = [], 0
    if pending:
        yield _build_batch(pending, split)


def _build_batch(
    records: list[Record], split: FileSplit, check_entities: bool = False
) -> pa.RecordBatch:
    rows = [_build_row(record, split, check_entities) for record in records]
    offsets, markup, escaped_texts, sizes = zip(*rows, strict=True)
    if (texts := _unescape_texts(escaped_texts)) is None:
        return _build_batch(records, split, check_entities=True)
    columns = [offsets, pa.array(markup, pa.binary()), texts, pa.array(sizes, pa.binary())]
    columns.append(pa.repeat(split.offset_description, len(rows)))
    try:
        # The cast validates the UTF-8, whereas Spark would substitute U+FFFD.
        return pa.record_batch(columns, names=SCHEMA.names).cast(SCHEMA)
    except pa.ArrowInvalid:
        for record in records:
            _validate_utf8(record, split)
        raise


def _validate_utf8(record: Record, split: FileSplit) -> None:
    try:
        (record.page + record.revision).decode()
    except UnicodeDecodeError as error:
        field = START_TAG.findall(error.object, 0, error.start)[-1].decode()
        raise _make_record_error(record, split, f"<{field}> is not valid UTF-8") from error


def _make_record_error(record: Record, split: FileSplit, problem: str) -> WikidumpError:
    return split.make_content_error(record.offset, f"{describe_page(record.page)}: {problem}")


def _build_row(
    record: Record, split: FileSplit, check_entities: bool
) -> tuple[int, bytes, bytes | None, bytes | None]:
    revision, text, size = record.revision, None, None
    if not revision:
        return record.offset, b"<none>%b</page></none>" % record.page, None, None
    if (tag := TEXT_TAG.search(revision)) and not tag["slot"] and not tag[0].endswith(b"/>"):
        start = tag.end()
        end = revision.find(b"<", start)
        if not revision.startswith(b"</text", end):
            raise _make_record_error(record, split, '<text> contains an unescaped "<"')
        text = revision[start:end]
        text = normalize_newlines(text) if CARRIAGE_RETURN in text else text
        if check_entities and OTHER_ENTITY.search(text):
            # spark-xml would read text of only white space as null.
            text = html.unescape(text.decode("latin-1")).encode()
            text = text if text.isspace() else None
        if not text or NUL in text:
            text = None
        else:
            if tag["canonical"] and revision.startswith(b"</text>", end):
                start, end, size = tag.start(), end + len(b"</text>"), tag["size"]
            revision = revision[:start] + revision[end:]
    markup = b"%b%b</page></revision>" % (revision.removesuffix(b"</revision>"), record.page)
    return record.offset, markup, text, size


def _unescape_texts(texts: Iterable[bytes | None]) -> pa.BinaryArray | None:
    """Returns None if any text has an entity other than the four."""
    # The padding lets eight bytes be read after any ampersand.
    padded = pa.array([*texts, bytes(8)], pa.binary())
    validity, offset_buffer, data_buffer = padded.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(padded))
    data = np.frombuffer(data_buffer, np.uint8, offsets[-1] + 8)  # a private copy, so mutable
    ampersands = np.flatnonzero(data == ord("&"))
    words = np.ndarray(len(data) - 8, "<u8", data, 1, (1,))[ampersands]
    letters = words.astype(np.uint8)
    extra_bytes = EXTRA_BYTES[letters]
    removed_before = np.concatenate(([0], extra_bytes.cumsum()))[ampersands.searchsorted(offsets)]
    keep = np.ones(len(data), bool)
    for step in range(1, MAX_ENTITY_BYTES + 1):
        keep[ampersands + np.minimum(step, extra_bytes)] = False
    # An entity must not continue into the next text.
    if (words & MASK[letters] != ENCODED_NAME[letters]).any() or not keep[offsets].all():
        return None
    data[ampersands] = CHARACTER[letters]
    bits = [None, pa.py_buffer(np.packbits(keep, bitorder="little"))]
    kept = pa.array(data).filter(pa.Array.from_buffers(pa.bool_(), len(data), bits)).buffers()[1]
    buffers = [validity, pa.py_buffer((offsets - removed_before).astype(np.int32)), kept]
    return pa.Array.from_buffers(pa.binary(), len(padded) - 1, buffers)
