"""CSV, TSV and plain text: locating the header, and reading the rows below it."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from wikidump.errors import WikidumpError

DELIMITERS = "\t,;|"
MAX_HEADER_LINE = 20
MAX_HEADER_LENGTH = 10_000
# Article titles that are also column names, such as "Wiki" and "Page, Arizona".
TITLE_LIKE_HEADER = re.compile(r"(?i: wiki | database | namespace | ns ) | Page,\ .*", re.VERBOSE)
QUOTING_REMEDY = 'Enclose the value in quotes, and write each quote inside it as "".'

type NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    line_number: int  # 0 for a plain list, which has no header
    names: list[str]
    delimiter: str = ","
    has_quoting: bool = True
    is_padded: bool = False  # a space follows each delimiter


def normalize_column_name(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def find_header(lines: Sequence[str], known_names: Collection[str]) -> Header | None:
    """The line and delimiter that give the most `known_names`.

    `csv.Sniffer` does not serve: it takes the commas of a list of titles for delimiters.
    """
    best, best_count = None, 0
    for index, line in enumerate(lines):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            reader = csv.reader(
                [line[:MAX_HEADER_LENGTH]], delimiter=delimiter, skipinitialspace=True
            )
            names = [name.strip() for name in next(reader, [])]
            keys = [key for key in map(normalize_column_name, names) if key in known_names]
            is_padded = f"{delimiter} " in line or any(f'{delimiter} "' in row for row in lines)
            # A TSV has no quoting, unless its header shows that the writer quoted every value.
            has_quoting = delimiter != "\t" or line.startswith('"')
            header = Header(index + 1, names, delimiter, has_quoting, is_padded)
            if len(keys) > best_count and (len(keys) > 1 or _is_header(header, keys[0], lines)):
                best, best_count = header, len(keys)
    return best


def _is_header(header: Header, key: str, lines: Sequence[str]) -> bool:
    """Whether a line whose only known name is `key` is a header, not a value of a plain list."""
    index = header.line_number - 1
    above = [line.strip(f'{DELIMITERS}"\r\n ') for line in lines[:index]]
    rows = [line for line in lines[index + 1 :] if line.strip()]
    has_columns = len(header.names) > 1
    if "_" in key and has_columns:  # such as page_id
        return True
    is_first = all(line[:1] in ("", "#") for line in above)
    is_below_caption = is_first or above[-1] in ("", "sep=")
    if TITLE_LIKE_HEADER.fullmatch(lines[index].strip()):
        return False
    if has_columns:
        return is_below_caption and 2 * sum(header.delimiter in row for row in rows) >= len(rows)
    return is_below_caption if "_" in key else is_first


def iter_lines(lines: Iterable[str], header: Header) -> Iterator[NumberedRow]:
    """The rows of a single-column file. Quotes and delimiters stay in the value."""
    for number, line in enumerate(map(str.strip, lines), header.line_number + 1):
        is_header = header.line_number and [line.strip('"')] == header.names
        if line.strip(f'{DELIMITERS}" ') and not line.startswith("# ") and not is_header:
            yield number, [line]


def iter_rows(path: str, lines: Iterable[str], header: Header) -> Iterator[NumberedRow]:
    """Rows as wide as `header`, without blank rows, comments and repeats of the header."""
    # Arrow's reader accepts an unclosed quote, and takes the following rows for one value.
    reader = csv.reader(
        lines,
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if header.has_quoting else csv.QUOTE_NONE,
        skipinitialspace=header.is_padded,
        strict=True,
    )
    width, start = len(header.names), header.line_number + 1
    number = start
    try:
        for row in reader:
            if (next_number := start + reader.line_num) > number + 1:
                _reject_enclosed_rows(row, header)
            if row and (row[0][:1].isalnum() or _is_data(row, width)) and row != header.names:
                yield number, row if len(row) == width else _resize_row(row, width)
            number = next_number
    except csv.Error as error:
        remedy = QUOTING_REMEDY if header.has_quoting else "A value in a TSV cannot contain a tab."
        raise WikidumpError(f"{path}, line {number}: invalid row ({error}). {remedy}") from error


def _reject_enclosed_rows(row: list[str], header: Header) -> None:
    """Two stray quotes are valid CSV: one multi-line value, with the delimiters of whole rows."""
    delimiter_count = len(header.names) - 1
    for index, value in enumerate(row):
        first, *others = (line.count(header.delimiter) for line in re.split("[\r\n]", value))
        completes_rows = first >= delimiter_count - index and sum(others) >= index
        if others and (
            completes_rows or sum(others) >= delimiter_count or len(row) <= delimiter_count
        ):
            raise csv.Error("a quoted value spans several rows")


def _is_data(row: list[str], width: int) -> bool:
    """Neither blank nor a comment. A row may start with a rank or a hashtag, such as `#1`."""
    if "".join(row[1:]).strip():
        return len(row) == width or not row[0].startswith("# ")
    return bool(row[0].strip()) and not row[0].startswith("#")


def _resize_row(row: list[str], width: int) -> list[str]:
    if "".join(row[width:]).strip():
        raise csv.Error(f"expected {width} values, got {len(row)}")
    return (row + [""] * width)[:width]
