import codecs
import gzip
import re
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.dump_builder import manifest_of, rows_of, save, sql_dump
from wikidump import commands, storage
from wikidump.dumps import compression, sql
from wikidump.dumps.compression import Chunk
from wikidump.dumps.detect import detect_dump_file
from wikidump.errors import TruncatedFileError, WikidumpError
from wikidump.options import IngestOptions
from wikidump.progress import Progress
from wikidump.spark.engine import Engine

PROPS = {"pp_page": "int(10)", "pp_propname": "varbinary(60)", "pp_value": "blob", "pp_n": "float"}
CREATE = sql_dump("page_props", PROPS, [])
INSERT = b"INSERT INTO `page_props` VALUES "
ROWS = [(n, f"name ({n})", "a'),(b\\", n / 2) for n in range(1, 301)]
ESCAPES = {b"\0": b"0", b"\n": b"n", b"\r": b"r", b"\x1a": b"Z"}
UNESCAPES = {letter: byte for byte, letter in ESCAPES.items()}
SYNTAX = [b"),(", b");", b"'", b"\\", b"\0", b"\n", b"\r", b"\x1a", b'"', b"0", b"n", b",", b"NULL"]
SYNTAX += [b",0x", b"_binary ", b";" + INSERT, b"-- ", b"/*", b"\xff", "é".encode(), b" " * 20]
values = st.none() | st.lists(st.sampled_from(SYNTAX) | st.binary(max_size=2)).map(b"".join)


def read_rows(path):
    file = detect_dump_file(storage.get_entry(str(path)))
    tables = [
        file.format.parse_rows(chunk, str(path))[0] for chunk in sql.read_insert_chunks(file.split)
    ]
    return to_tuples(pa.concat_tables(tables))


def to_tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def build_dump(rows, row_per_line=True):
    inserts = b"".join(
        sql_dump("page_props", PROPS, rows[n : n + 7], row_per_line).removeprefix(CREATE)
        for n in range(0, len(rows), 7)
    )
    keys = b"/*!40000 ALTER TABLE `page_props` %sABLE KEYS */;\n"
    start = b"-- MariaDB dump 10.19\n" + CREATE + b"--\n-- It's (1),(2)\n" + keys % b"DIS"
    return start + inserts + keys % b"EN" + b"\n-- Dump completed on 2026-01-01\n"


def format_literal(value):
    if value is None:
        return b"NULL"
    special = rb"""[\0\n\r\x1a\\'"]"""
    return b"'%s'" % re.sub(special, lambda byte: b"\\" + ESCAPES.get(byte[0], byte[0]), value)


def test_string_may_contain_row_delimiter(tmp_path):
    for prefix, expected_prefix in (b"", ""), (b"\xff", "\\xff"):
        rows = b"(1,'x','%sa\\'),(b',NULL),(2,'wikibase_item','Q5',NULL);\n" % prefix
        assert read_rows(save(tmp_path / "t.sql", CREATE + INSERT + rows)) == [
            (1, "x", f"{expected_prefix}a'),(b", None),
            (2, "wikibase_item", "Q5", None),
        ]


def test_strings_are_not_coerced(tmp_path):
    texts = ["007", "1e3", "NaN", "null", "NULL", "true", "", " a\n\n", "é😀", "\ufeffa", None]
    dump = sql_dump("t", {"title": "varbinary(255)"}, [(text,) for text in texts])
    assert read_rows(save(tmp_path / "t.sql", dump)) == [(text,) for text in texts]


@given(
    st.lists(st.tuples(values, values), min_size=1, max_size=20),
    st.sampled_from([b",", b",\n", b",\r\n  ", b";\n" + INSERT, b";" + INSERT]),
    st.sampled_from(
        [format_literal, lambda v: b"_binary " + format_literal(v) if v else format_literal(v)]
    )
    | st.just(lambda v: b"0x" + v.hex().encode() if v else format_literal(v)),
)
def test_arbitrary_bytes_round_trip(rows, separator, format_value):
    table = sql.SqlTable.from_create_statement(
        sql_dump("page_props", {"cl_sortkey": "blob", "b": "blob"}, [])
    )
    text = separator.join(
        b"(%s,%s)" % (format_value(key), format_value(name)) for key, name in rows
    )
    parsed, invalid_count = table.parse_rows(Chunk(0, INSERT + text + b";\n"), "t.sql")
    names = [None if name is None else name.decode(errors="backslashreplace") for _, name in rows]
    assert to_tuples(parsed) == [(key, name) for (key, _), name in zip(rows, names, strict=True)]
    assert invalid_count == sum(n.encode() != r[1] for n, r in zip(names, rows, strict=True) if n)


def test_columns_come_from_create_statement(tmp_path):
    for order in 1, -1:
        columns = dict(list(PROPS.items())[::order])
        path = save(tmp_path / "t.sql", sql_dump("t", columns, [ROWS[0][::order]]))
        assert detect_dump_file(storage.get_entry(path)).format.schema.names == list(columns)
        assert read_rows(path) == [ROWS[0][::order]]


def test_keys_comments_and_defaults_are_not_columns():
    table = sql.SqlTable.from_create_statement(
        b"CREATE TABLE `t` (\n `a` enum('x);','y') DEFAULT 'x);' COMMENT 'see, `z` too',\n"
        b" `b` bigint(20) unsigned,\n KEY `k` (`a`,`b` DESC)\n) ENGINE=InnoDB COMMENT='(c)';\n"
    )
    assert table.schema == pa.schema([("a", pa.string()), ("b", pa.int64())])


@pytest.mark.parametrize("row_per_line", [True, False])
@pytest.mark.parametrize("name", ["t.sql", "t.sql.gz", "t.sql.bz2"])
@pytest.mark.parametrize(
    "reencode",
    [
        bytes,
        lambda dump: codecs.BOM_UTF8 + dump,
        lambda dump: dump.replace(b"\n", b"\r\n"),
        lambda dump: dump.decode().encode("utf-16"),
        bytes.rstrip,
    ],
)
def test_layouts_and_encodings(tmp_path, row_per_line, name, reencode):
    assert read_rows(save(tmp_path / name, reencode(build_dump(ROWS, row_per_line)))) == ROWS


@pytest.mark.parametrize("row_per_line", [True, False])
@pytest.mark.parametrize("size", [1, 7, 64, 1000])
def test_chunk_boundary_at_any_offset(tmp_path, monkeypatch, row_per_line, size):
    monkeypatch.setattr(compression, "READ_BYTES", size)
    monkeypatch.setattr(sql, "CHUNK_BYTES", 400 + size)
    monkeypatch.setattr(sql, "SLICE_BYTES", size)
    assert read_rows(save(tmp_path / "t.sql", build_dump(ROWS, row_per_line))) == ROWS


def test_dump_on_single_line(tmp_path):
    dump = build_dump(ROWS, row_per_line=False)
    statements = dump[dump.index(b"/*") : dump.index(b"-- Dump")].replace(b"\n", b"")
    assert read_rows(save(tmp_path / "t.sql", CREATE.replace(b"\n", b"") + statements)) == ROWS


@pytest.mark.parametrize("row_per_line", [True, False])
def test_truncation_within_rows_is_error(tmp_path, row_per_line):
    dump = build_dump(ROWS[:9], row_per_line)
    for end in range(dump.index(CREATE) + len(CREATE), dump.index(b"ENABLE")):
        with pytest.raises(TruncatedFileError, match=rf"t\.sql, at byte {end}:"):
            read_rows(save(tmp_path / "t.sql", dump[:end]))


def test_truncated_statement_without_dump_header_is_error(tmp_path):
    dump = sql_dump("page_props", PROPS, ROWS[:3])
    for end in range(len(CREATE) + 1, len(dump) - 1):
        with pytest.raises(WikidumpError, match=r"t\.sql, at byte"):
            read_rows(save(tmp_path / "t.sql", dump[:end]))


@pytest.mark.parametrize("row_per_line", [True, False])
def test_corrupt_byte_never_drops_row(tmp_path, row_per_line):
    dump, outcomes = build_dump(ROWS[:3], row_per_line), Counter()
    for index in range(dump.index(CREATE) + len(CREATE), len(dump)):
        for byte in b"x", b"'", b"\n", b"(", b")", b"\\":
            path = save(tmp_path / "t.sql", dump[:index] + byte + dump[index + 1 :])
            try:
                outcomes[len(read_rows(path))] += 1
            except WikidumpError as error:
                outcomes["error"] += 1
                assert f"{path}, at byte" in str(error)
    assert set(outcomes) == {3, "error"}


@pytest.mark.parametrize(
    "statement",
    [
        INSERT + b"(1,'a','b');",
        INSERT + b"(1,'a\0\0\0\0b','c',1);",
        INSERT + b"('one','a','b',1);",
        INSERT + b"(18446744073709551615,'a','b',1);",
        b"INSERT INTO `other` VALUES (1,'a','b',1);",
        b"INSERT INTO `page_props` (`pp_page`,`pp_value`,`pp_propname`,`pp_n`) VALUES (1,'','',1);",
    ],
)
def test_rows_not_matching_schema_are_rejected(tmp_path, statement):
    with pytest.raises(WikidumpError, match=r"t\.sql, at byte 0: the rows of `page_props`"):
        read_rows(save(tmp_path / "t.sql", CREATE + statement))


def test_ingest_is_atomic(tmp_path):
    def ingest_content(content):
        path = tmp_path / "testwiki-20260101-page_props.sql.gz"
        path.write_bytes(content)
        commands.ingest([str(path)], str(tmp_path / "out"), IngestOptions(), Engine(Progress()))

    compressed = gzip.compress(build_dump(ROWS * 50))
    for corrupted in (
        compressed[:-1],
        compressed[: len(compressed) // 2],
        compressed[:-8] + bytes(4) + compressed[-4:],
    ):
        with pytest.raises(WikidumpError, match=r"page_props\.sql\.gz, at byte"):
            ingest_content(corrupted)
        assert not (tmp_path / "out" / "sql_page_props").exists()
    ingest_content(gzip.compress(build_dump([])))
    assert rows_of(tmp_path / "out", "sql_page_props") == []
    ingest_content(gzip.compress(build_dump(ROWS).replace(b"name (1)", b"\xff")))
    assert rows_of(tmp_path / "out", "sql_page_props", *PROPS)[1:] == ROWS[1:]
    assert manifest_of(tmp_path / "out", "sql_page_props")["inputs"][0]["values_not_utf8"] == 1


def tokenize_values(dump):
    """A slow reference parser that shares no code with the product."""
    for statement in re.findall(
        rb"INSERT INTO `\w+` VALUES(.*?\);)(?=$|/\*|INSERT)", dump, re.S | re.M
    ):
        for token in re.findall(rb"'(?:[^'\\]|\\.)*'|[-+.\w]+", statement, re.S):
            if token.startswith(b"'"):
                yield re.sub(rb"\\(.)", lambda e: UNESCAPES.get(e[1], e[1]), token[1:-1])
            else:
                yield None if token == b"NULL" else float(token)


def test_real_dumps(shared):
    paths = sorted((shared / "data").rglob("*.sql*"))
    assert len(paths) >= 20
    for path in paths:
        dump = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        actual = [value for row in read_rows(path) for value in row]
        assert actual == [
            expected.decode(errors="backslashreplace") if isinstance(value, str) else expected
            for value, expected in zip(actual, tokenize_values(dump), strict=True)
        ], path
        assert actual
