"""A user's file as record batches, whether it is Parquet, CSV, TSV or plain text."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.lists import delimited
from wikidump.store.manifest import describe_file

# Each column's groups of space-separated aliases. The first group that the header has is used.
type Columns = Mapping[str, Sequence[str]]
# A batch, and each row's line number (its row number in Parquet).
type NumberedBatch = tuple[pa.RecordBatch, Sequence[int]]

PARQUET_BATCH_ROWS, TEXT_BATCH_VALUES = 1 << 18, 1 << 19


class FileReader:
    def __init__(self, path: str, columns: Columns) -> None:
        self.path, self.uri = path, storage.normalize_uri(path)
        if not (entry := storage.get_entry(self.uri)):
            raise WikidumpError(f"{path}: there is no such file. Check the path.")
        self.inputs = [describe_file(entry)]  # for a manifest
        self.is_plain = False  # whether it is text without a header
        self.is_parquet = entry.is_directory or _has_parquet_signature(self.uri)
        groups = {name: [name, *aliases] for name, aliases in columns.items()}
        with self._translate_errors():
            self.schema = self._open_dataset() if self.is_parquet else self._read_header(groups)
        indexes = {name: self._find_column(name, aliases) for name, aliases in groups.items()}
        self.column_indexes = {name: index for name, index in indexes.items() if index is not None}

    def iter_batches(self) -> Iterator[NumberedBatch]:
        """An empty value of a text file is null."""
        with self._translate_errors():
            yield from self._iter_parquet() if self.is_parquet else self._iter_text()

    def describe_position(self, number: int) -> str:
        return f"{'row' if self.is_parquet else 'line'} {number}"

    def make_value_error(self, number: int, value: str, error: ValueError) -> WikidumpError:
        position = self.describe_position(number)
        return WikidumpError(f"{self.path}, {position}: {value[:300]!r} {error}.")

    def _find_column(self, name: str, groups: Sequence[str]) -> int | None:
        keys = list(map(delimited.normalize_column_name, self.schema.names))
        matches = ([i for i, key in enumerate(keys) if key in group.split()] for group in groups)
        indexes: list[int] = next(filter(None, matches), [])
        if len(indexes) > 1:
            raise WikidumpError(
                f"{self.path}: the columns {' and '.join(self.schema.names[i] for i in indexes)} "
                f"could each be the {name}. Put the complete value in one column named {name}."
            )
        return indexes[0] if indexes else None

    def _open_dataset(self) -> pa.Schema:
        from pyarrow.dataset import dataset  # slow to import, and only Parquet needs it

        file_system, path = storage.get_file_system(self.uri)
        root = path.partition("/wiki_db=")[0]
        self._dataset = dataset(
            path, filesystem=file_system, partitioning="hive", partition_base_dir=root
        )
        entries = (storage.get_entry(self.uri + f.removeprefix(path)) for f in self._dataset.files)
        self.inputs = [describe_file(entry) for entry in entries if entry]
        # Arrow takes the first file's schema, and would read another's columns as nulls.
        if len({frozenset(f.physical_schema.names) for f in self._dataset.get_fragments()}) > 1:
            raise WikidumpError(
                f"{self.path}: its files have different columns. Pass each by itself."
            )
        return self._dataset.schema

    def _iter_parquet(self) -> Iterator[NumberedBatch]:
        start = 1
        for batch in self._dataset.to_batches(
            batch_size=PARQUET_BATCH_ROWS, batch_readahead=1, fragment_readahead=1
        ):
            yield batch, range(start, start + len(batch))
            start += len(batch)

    def _open_text(self) -> io.TextIOWrapper:
        file_system, path = storage.get_file_system(self.uri)
        stream = file_system.open_input_stream(path, compression="detect")
        return io.TextIOWrapper(io.BufferedReader(stream), "utf-8-sig", newline="")

    def _read_header(self, groups: Columns) -> pa.Schema:
        known_names = " ".join(map(" ".join, groups.values())).split()
        with self._open_text() as text:
            header = delimited.find_header(
                list(islice(text, delimited.MAX_HEADER_LINE)), known_names
            )
        self._header, self.is_plain = header or delimited.Header(0, [""]), not header
        return pa.schema((name, pa.string()) for name in self._header.names)

    def _iter_text(self) -> Iterator[NumberedBatch]:
        with self._open_text() as text:
            header, width = self._header, len(self.schema)
            lines = islice(text, header.line_number, None)
            rows = delimited.iter_rows(self.path, lines, header)
            rows = rows if width > 1 else delimited.iter_lines(lines, header)
            while True:
                numbers, values = [], []  # flat: a list for each row slows the garbage collector
                for number, row in islice(rows, TEXT_BATCH_VALUES // width):
                    numbers.append(number)
                    values += row
                if not numbers:
                    return
                cells = pa.array(values, pa.string())
                cells = pc.if_else(pc.equal(cells, ""), None, cells)
                columns = [cells[index::width] for index in range(width)]
                yield pa.record_batch(columns, schema=self.schema), numbers

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            message = f"{self.path} is neither Parquet nor UTF-8 text. Save it as CSV in UTF-8."
            raise WikidumpError(message) from error
        except (pa.ArrowException, OSError) as error:
            raise WikidumpError(
                f"{self.path} cannot be read ({str(error)[:500]}). Expected an intact file, or a "
                "directory of Parquet files only."
            ) from error


def _has_parquet_signature(uri: str) -> bool:
    with storage.open_file(uri) as file:
        return file.read(4) == b"PAR1"
