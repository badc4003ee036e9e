"""Wikidata's JSON dump, reduced to what the stages use: sitelinks, classes and images."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow as pa

from wikidump.dumps.compression import Chunk
from wikidump.dumps.lines import LineFormat

SCHEMA = pa.schema(
    [
        ("item_id", pa.string()),
        ("sitelinks", pa.list_(pa.struct([("site", pa.string()), ("title", pa.string())]))),
        ("instance_of", pa.list_(pa.string())),  # P31
        ("images", pa.list_(pa.string())),  # P18
        ("commons_categories", pa.list_(pa.string())),  # P373
    ]
)
FIRST_ENTITY = re.compile(
    rb"""
    \s* (?:\[\s*\n\s*)? \{ [^\n]*?
    "(?: id"\s*:\s*"[QP][0-9]+ | type"\s*:\s*"(?:item|property) )"
    """,
    re.VERBOSE,
)


# The decoder skips every key that these do not name, which is nearly all of an entity.
class Item(msgspec.Struct, rename={"number": "numeric-id"}):
    id: str = ""  # Older dumps have only the number.
    number: int = 0


class Value(msgspec.Struct):
    value: str | Item | None = None


class Snak(msgspec.Struct):
    datavalue: Value | None = None


class Statement(msgspec.Struct):
    mainsnak: Snak
    rank: str = "normal"


class Claims(msgspec.Struct):
    P31: list[Statement] = []
    P18: list[Statement] = []
    P373: list[Statement] = []


class Sitelink(msgspec.Struct):
    title: str


class Entity(msgspec.Struct):
    id: str
    # PHP writes an empty map as [].
    claims: Claims | tuple[()] = ()
    sitelinks: dict[str, Sitelink] | tuple[()] = ()


def parse_chunk(chunk: Chunk, uri: str) -> Iterator[pa.RecordBatch]:
    decode = msgspec.json.Decoder(Entity).decode
    lines = (line.strip(b", \t\r") for line in chunk.data.split(b"\n"))
    entities = [decode(line) for line in lines if line not in (b"", b"[", b"]")]
    if rows := [_build_row(entity) for entity in entities if entity.id.startswith("Q")]:
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=SCHEMA)


def _build_row(entity: Entity) -> tuple[Any, ...]:
    claims = entity.claims or Claims()
    sitelinks = (entity.sitelinks or {}).items()
    return (
        entity.id,
        [(site, link.title.replace(" ", "_")) for site, link in sitelinks],
        *(_extract_values(statements) for statements in (claims.P31, claims.P18, claims.P373)),
    )


def _extract_values(statements: list[Statement]) -> list[str]:
    """Returns the values that are not deprecated: items as QIDs, names with underscores."""
    snaks = (s.mainsnak.datavalue for s in statements if s.rank != "deprecated")
    return [_format_value(snak.value) for snak in snaks if snak and snak.value]


def _format_value(value: str | Item) -> str:
    if isinstance(value, str):
        return value.replace(" ", "_")
    if not value.id and not value.number:
        raise ValueError("a value is neither a name nor an item")
    return value.id or f"Q{value.number}"


FORMAT = LineFormat(
    table="wikidata_items",
    schema=SCHEMA,
    name_pattern=re.compile(r"(?:wikidata-\d+|latest)-all\.json"),
    detect_wiki=lambda head: "wikidatawiki" if FIRST_ENTITY.match(head) else None,
    parse_chunk=parse_chunk,
    record_name="a Wikidata entity",
    is_multipart=False,
    get_terminator=lambda head: b"]" if head.lstrip().startswith(b"[") else None,
)
