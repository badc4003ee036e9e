"""The user's own views, validated and keyed on the driver and written as Parquet for Spark."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.analyses.views.keys import compute_keys
from wikidump.analyses.views.timeline import REVISION_COLUMNS
from wikidump.analyses.views.timestamps import TIMESTAMP, TimestampParser, cast_timestamps
from wikidump.errors import WikidumpError
from wikidump.lists.reader import FileReader
from wikidump.lists.values import parse_wiki
from wikidump.site.titles import TitleParser

EVENT_COLUMNS = {
    "wiki": ("wiki_db", "dbname database", "project domain site"),
    "title": ("page_title pagetitle", "page article", "url"),
    "timestamp": ("event_timestamp time_stamp datetime date_time", "dt ts date time"),
    "page_namespace": ("namespace_id namespaceid", "namespace ns"),
}
REQUIRED_TYPES = {"wiki": pa.string(), "title": pa.string(), "timestamp": TIMESTAMP}
# An extra column with one of these names gets the prefix `view_`.
RESERVED_NAMES = {*REQUIRED_TYPES, *REVISION_COLUMNS, "wiki_db", "snapshot", "unmatched_reason"}


class Events:
    """`schema` numbers the user's extra columns, since Spark misreads some names."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._readers = list({r.uri: r for r in map(_open_event_file, paths)}.values())
        self.inputs = [file for reader in self._readers for file in reader.inputs]
        fields: dict[str, pa.Field] = {}
        for reader in self._readers:
            for name, index in _find_extra_columns(reader).items():
                field = pa.field(name, _to_spark_type(reader.schema.types[index]))
                if fields.setdefault(name.lower(), field).type != field.type:
                    raise WikidumpError(
                        f"{reader.path}: the column {name} has the type {field.type}, but "
                        f"{fields[name.lower()].type} in an earlier file. Rename or convert one."
                    )
        self._fields = {f"extra_{n}": field for n, field in enumerate(fields.values())}
        types = REQUIRED_TYPES | {name: field.type for name, field in self._fields.items()}
        self.schema = pa.schema(types | {"key": pa.string()})
        self.output_names = {n: self._fields[n].name if n in self._fields else n for n in types}

    def iter_tables(self, parsers: Mapping[str, TitleParser]) -> Iterator[pa.Table]:
        """Every view, under `schema`. Those of a wiki that is not in `parsers` get a null key."""
        for views in chain.from_iterable(map(self._iter_parsed_batches, self._readers)):
            keys = pa.nulls(len(views), pa.string())
            for wiki in parsers.keys() & set(views["wiki"].unique().to_pylist()):
                mask = pc.equal(views["wiki"], wiki).fill_null(False)
                wiki_keys = compute_keys(views.filter(mask), parsers[wiki])
                keys = pc.replace_with_mask(keys, mask, wiki_keys)
            yield pa.table(views.drop_columns("namespace").append_column("key", keys))

    def _iter_parsed_batches(self, reader: FileReader) -> Iterator[pa.RecordBatch]:
        indexes = reader.column_indexes
        extra_indexes = {name.lower(): i for name, i in _find_extra_columns(reader).items()}
        parser = TimestampParser(batch[indexes["timestamp"]] for batch, _ in reader.iter_batches())
        for batch, numbers in reader.iter_batches():
            parse = partial(_parse_distinct_values, reader, batch, numbers)
            try:
                columns = {
                    "wiki": parse("wiki", parse_wiki, pa.string()),
                    "title": batch[indexes["title"]].cast(pa.string()),
                    "timestamp": cast_timestamps(batch[indexes["timestamp"]])
                    or parse("timestamp", parser.parse, TIMESTAMP),
                    "namespace": parse("page_namespace", _parse_namespace, pa.int64()),
                }
                for name, field in self._fields.items():
                    values = _get_column(batch, extra_indexes.get(field.name.lower()))
                    options = pc.CastOptions(field.type, allow_time_truncate=True)
                    columns[name] = values.cast(options=options)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise WikidumpError(f"{reader.path}: {error}. Store the column as text.") from error
            yield pa.record_batch(columns)


def _open_event_file(path: str) -> FileReader:
    reader = FileReader(path, EVENT_COLUMNS)
    if missing := " or ".join(name for name in REQUIRED_TYPES if name not in reader.column_indexes):
        raise WikidumpError(f"{path} has no column named {missing}. Add it to the header.")
    return reader


def _get_column(batch: pa.RecordBatch, index: int | None) -> pa.Array:
    return pa.nulls(len(batch)) if index is None else batch[index]


def _parse_distinct_values(
    reader: FileReader,
    batch: pa.RecordBatch,
    numbers: Sequence[int],
    name: str,
    parse: Callable[[str], Any],
    data_type: pa.DataType,
) -> pa.Array:
    values = _get_column(batch, reader.column_indexes.get(name))
    if pa.types.is_floating(values.type):  # as text it would have an exponent
        values = pc.floor(values).cast(pa.int64(), safe=False)
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    encoded, parsed = texts.dictionary_encode(), []
    for text in encoded.dictionary.to_pylist():
        try:
            parsed.append(parse(text) if text else None)
        except ValueError as error:
            raise reader.make_value_error(
                numbers[pc.index(texts, text).as_py()], text, error
            ) from None
    return pa.array(parsed, data_type).take(encoded.indices)


def _parse_namespace(text: str) -> int:
    if not (match := re.fullmatch(r"(-?[0-9]{1,9})(?:\.0+)?", text)):
        raise ValueError("is not a namespace number. Use the number, or rename the column")
    return int(match[1])


def _find_extra_columns(reader: FileReader) -> dict[str, int]:
    """Their indexes, by output names that are unique in any letter case."""
    indexes: dict[str, int] = {}
    required = {reader.column_indexes[name] for name in REQUIRED_TYPES}
    for index, name in enumerate(reader.schema.names):
        if index not in required:
            name = (
                f"view_{name}" if name.lower() in RESERVED_NAMES else name or f"column_{index + 1}"
            )
            candidates = (f"{name}_{n}" if n > 1 else name for n in count(1))
            indexes[next(c for c in candidates if c.lower() not in map(str.lower, indexes))] = index
    return indexes


def _to_spark_type(data_type: pa.DataType) -> pa.DataType:
    """The nearest type that Spark supports."""
    if pa.types.is_dictionary(data_type):
        return _to_spark_type(data_type.value_type)
    if pa.types.is_timestamp(data_type):
        return pa.timestamp("us", data_type.tz and "UTC")
    if pa.types.is_unsigned_integer(data_type):
        return pa.decimal128(20) if data_type == pa.uint64() else pa.int64()
    is_text = data_type in (pa.null(), pa.large_string(), pa.string_view())
    if is_text or pa.types.is_time(data_type) or pa.types.is_duration(data_type):
        return pa.string()
    return pa.float32() if data_type == pa.float16() else data_type
