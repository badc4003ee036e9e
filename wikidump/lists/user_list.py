"""A filter list in memory, and how many of its lines matched."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TypedDict

import pyarrow as pa

from wikidump.errors import WikidumpError
from wikidump.lists.delimited import DELIMITERS
from wikidump.lists.reader import Columns, FileReader
from wikidump.lists.values import parse_wiki

QUALIFIER_COLUMNS = {
    "wiki_db": ("wiki", "dbname", "database"),
    "page_namespace": ("namespace_id", "namespace", "ns"),
}
HEADERLESS_COLUMNS = re.compile(r'.*\t | "? [a-z_]+wik[a-z]+ "? \s* [,;|]', re.VERBOSE | re.I)
QUOTED_VALUE = re.compile(r'" (?P<content> (?: [^"] | "" )*+ ) "', re.VERBOSE)


class ListMatches(TypedDict):
    """One list against one wiki, as a manifest stores it in details["list_matches"]."""

    label: str  # the option and the file
    wiki: str
    line_count: int  # without those of other wikis
    matched_count: int
    other_wiki_count: int
    first_unmatched: str | None


class UserList:
    """The file that `option` names. A plain list's lines are values of the last of `columns`."""

    def __init__(self, option: str, path: str, columns: Columns) -> None:
        self.option, self.source = option, FileReader(path, {**QUALIFIER_COLUMNS, **columns})
        indexes = {[*columns][-1]: 0} if self.source.is_plain else self.source.column_indexes
        if indexes.keys().isdisjoint(columns):
            raise WikidumpError(f"{path} has none of the columns {', '.join(columns)}. Rename one.")
        self.line_numbers: list[int] = []
        # Each column's non-null values, by line number.
        self.columns: dict[str, dict[int, str]] = {name: {} for name in indexes}
        for batch, numbers in self.source.iter_batches():
            self.line_numbers += numbers
            for name, index in indexes.items():
                values = zip(numbers, self._cast_to_strings(batch, index), strict=True)
                self.columns[name] |= {n: value for n, value in values if value is not None}
        if not self.line_numbers:
            raise WikidumpError(f"{path} is empty. Create the list again, or omit the option.")
        self.original_lines: dict[int, str] = {}  # where quotes or delimiters were stripped
        if not self.source.is_parquet and len(self.source.schema) == 1:
            [(name, lines)] = self.columns.items()
            self.columns[name] = self.parse_column(name, _unquote_line)
            self.original_lines = dict(lines.items() - self.columns[name].items())

    def parse_column[Value](self, name: str, parse: Callable[[str], Value]) -> dict[int, Value]:
        """The non-empty values by line number. `parse` raises ValueError for an invalid one."""
        values = {}
        for number, text in self.columns.get(name, {}).items():
            try:
                if text:
                    values[number] = parse(text)
            except ValueError as error:
                raise self.source.make_value_error(number, text, error) from error
        return values

    def select_lines(self, wiki: str) -> list[int]:
        """The numbers of the lines that apply to `wiki`."""
        is_wiki = self.parse_column("wiki_db", cache(lambda text: wiki in (text, parse_wiki(text))))
        return [number for number in self.line_numbers if is_wiki.get(number, True)]

    def count_matches(self, wiki: str, matches: Mapping[int, object]) -> ListMatches:
        """`matches` has each line that applies to `wiki`, with a true value if it matched."""
        unmatched = [number for number, match in matches.items() if not match]
        return ListMatches(
            label=f"{self.option} {self.source.uri}",
            wiki=wiki,
            line_count=len(matches),
            matched_count=len(matches) - len(unmatched),
            other_wiki_count=len(self.line_numbers) - len(matches),
            first_unmatched=self.source.describe_position(unmatched[0]) if unmatched else None,
        )

    def _cast_to_strings(self, batch: pa.RecordBatch, index: int) -> list[str | None]:
        try:
            values: list[str | None] = batch[index].cast(pa.string()).to_pylist()
        except pa.ArrowException as error:
            raise WikidumpError(
                f"{self.source.path}: the column {batch.schema.names[index]} has the type "
                f"{batch[index].type}; expected a string or a number."
            ) from error
        return values if self.source.is_parquet else [value and value.strip() for value in values]


def _unquote_line(line: str) -> str:
    """A spreadsheet saves one column with CSV quoting, and with delimiters for empty columns."""
    value = line.strip(f"{DELIMITERS} ")
    if HEADERLESS_COLUMNS.match(value):
        raise ValueError("has several columns, but no header. docs/commands.md lists the names")
    quoted = QUOTED_VALUE.fullmatch(value)
    return quoted["content"].replace('""', '"') if quoted else value


def describe_matches(matches: ListMatches) -> str:
    text = "{label}: {matched_count:,} of {line_count:,} lines matched".format_map(matches)
    if matches["first_unmatched"]:
        text += f"; first unmatched: {matches['first_unmatched']}"
    if matches["other_wiki_count"]:
        text += f"; {matches['other_wiki_count']:,} more for other wikis"
    return text


def require_matches(run_matches: Iterable[ListMatches]) -> None:
    """Each list must match in at least one of the run's wikis."""
    by_label = defaultdict(list)
    for matches in run_matches:
        by_label[matches["label"]].append(matches)
    for label, group in by_label.items():
        if not any(matches["matched_count"] for matches in group):
            wikis = ", ".join(dict.fromkeys(matches["wiki"] for matches in group))
            applies = any(matches["line_count"] for matches in group)
            cause = "" if applies else " (every line is for another wiki)"
            raise WikidumpError(
                f"{label}: no line matched in {wikis}{cause}. Check the list's values and header, "
                "or omit the option."
            )
