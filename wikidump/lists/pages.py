"""Resolves a list of titles, URLs, page ids and revision ids to the pages of one wiki."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.errors import WikidumpError
from wikidump.lists import values
from wikidump.lists.user_list import UserList
from wikidump.site.site import MAIN, WIKIMEDIA_URL, Site, normalize_prefix
from wikidump.site.titles import Title, TitleParser
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

# The most specific first.
PAGE_COLUMNS = {
    "revision_id": ("rev_id", "revid", "revision", "oldid"),
    "page_id": ("pageid", "id", "curid"),
    "page_title": ("title", "page", "article", "url"),
}
URL_PARAMETERS = {"oldid": "revision_id", "curid": "page_id"}
MAIN_NAMES = ("main", "(main)", "article", "(article)")

# The values by which a line can identify its page, by column. A bare number has all three.
type Keys = dict[str, str | int]
type Candidates = dict[int, dict[str, Page]]  # by line number, then by the column that matched


class Page(NamedTuple):
    page_id: int
    page_title: str
    page_is_redirect: bool


def require_wiki_column(user_list: UserList, wikis: Collection[str]) -> None:
    """An id identifies a different page on each wiki."""
    lines = user_list.columns["page_title"].values() if user_list.source.is_plain else []
    has_ids = any(map(values.SPREADSHEET_INTEGER.fullmatch, lines))
    has_ids |= "page_id" in user_list.columns or "revision_id" in user_list.columns
    if has_ids and len(wikis) > 1 and "wiki_db" not in user_list.columns:
        raise WikidumpError(
            f"{user_list.source.path} has ids and no wiki_db column, so they could be those of any "
            f"of {', '.join(sorted(wikis))}. Add the column, or select one wiki with --wikis. "
            "If the numbers are titles, add the header page_title."
        )


class PageFinder:
    """Looks up pages of `namespace` in the `pages` and `sql_page` partitions of one wiki."""

    def __init__(
        self, warehouse: Warehouse, tables: Sequence[Manifest], site: Site, namespace: int = MAIN
    ) -> None:
        self._warehouse, self._tables, self._namespace = warehouse, tables, namespace
        self.site, self.parser = site, TitleParser(site)

    def find_page_ids(self, user_list: UserList) -> dict[int, int | None]:
        """The article of each line that applies to this wiki. None if it is a redirect."""
        keys = user_list.parse_column("page_title", partial(self._parse_keys, user_list))
        for column in "page_id", "revision_id":
            keys |= user_list.parse_column(column, partial(_parse_id, column))
        is_foreign = user_list.parse_column("page_title", self._is_url_of_other_wiki)
        lines = [n for n in user_list.select_lines(self.site.wiki) if not is_foreign.get(n)]
        candidates = self.find_candidates(user_list, {n: keys.get(n, {}) for n in lines})
        numbers = {n: pages for n, pages in candidates.items() if len(keys.get(n, {})) > 1}
        candidates |= _resolve_ambiguity(user_list, numbers)
        # The line `"Heroes"` is the article with those quotes if there is one, else Heroes.
        originals = user_list.original_lines.items() if "page_title" in user_list.columns else []
        literal_keys = {n: _get_title_keys(self.parser.parse(text)) for n, text in originals}
        literals = self.find_candidates(user_list, literal_keys)
        found = {n: get_first_page(literals.get(n) or candidates[n]) for n in lines}
        return {n: page.page_id if page else None for n, page in found.items()}

    def find_candidates(self, user_list: UserList, keys: dict[int, Keys]) -> Candidates:
        """A line whose `page_namespace` is another namespace has none."""
        namespaces = user_list.parse_column("page_namespace", cache(self._parse_namespace))
        candidates: Candidates = {n: {} for n in keys}
        for column in PAGE_COLUMNS:
            line_keys = {n: each[column] for n, each in keys.items() if column in each}
            pages = self._scan_pages(column, set(line_keys.values()))
            for n, key in line_keys.items():
                if key in pages and namespaces.get(n) in (None, self._namespace):
                    candidates[n][column] = pages[key]
        return candidates

    def _scan_pages(self, column: str, keys: set[str | int]) -> dict[str | int, Page]:
        found: dict[str | int, Page] = {}
        for table in reversed(self._tables) if keys else ():
            key = "page_latest" if (table.table, column) == ("sql_page", "revision_id") else column
            files, columns = self._warehouse.list_files(table), [*Page._fields, "page_namespace"]
            rows = parquet.read_matching_rows(files, key, pa.array(keys), columns)
            for row in rows.filter(pc.field("page_namespace") == self._namespace).to_pylist():
                found[row[key]] = Page(*(row[name] for name in Page._fields))
        return found

    def _parse_keys(self, user_list: UserList, text: str) -> Keys:
        if (url := values.parse_url(text)) and not url.title:
            for parameter, column in URL_PARAMETERS.items():
                if parameter in url.query:
                    return _parse_id(column, url.query[parameter])
        if not (title := values.parse_title(text, self.parser)):
            raise ValueError("is not a page title")
        if user_list.source.is_plain and values.SPREADSHEET_INTEGER.fullmatch(text):
            return (
                _parse_id("revision_id", text) | _parse_id("page_id", text) | _get_title_keys(title)
            )
        return _get_title_keys(title)

    def _parse_namespace(self, text: str) -> int:
        name = normalize_prefix(text)
        if name.removeprefix("-")[:1].isdigit():
            return values.parse_integer(name.removeprefix("-")) * (-1 if name[0] == "-" else 1)
        if name not in self.site.namespaces and name not in MAIN_NAMES:
            raise ValueError(f"is not a namespace of {self.site.wiki}. Use its number")
        return self.site.namespaces.get(name, MAIN)

    def _is_url_of_other_wiki(self, text: str) -> bool:
        if not (url := values.parse_url(text)) or not WIKIMEDIA_URL.match(f"//{url.host}"):
            return False
        return not url.has_host_of(self.site) and values.parse_wiki(url.host) != self.site.wiki


def get_first_page(pages: dict[str, Page]) -> Page | None:
    """The match in the most specific column, unless that is a redirect."""
    page = next(iter(pages.values()), None)
    return page if page and not page.page_is_redirect else None


def _parse_id(column: str, text: str) -> Keys:
    return {column: values.parse_integer(text)}


def _get_title_keys(title: Title | None) -> Keys:
    is_article = title and title.namespace == MAIN and not title.interwiki
    return {"page_title": title.name} if title and is_article else {}


def _resolve_ambiguity(user_list: UserList, numbers: Candidates) -> Candidates:
    """If a bare number matches different pages, restricts all to the column that matches most."""
    line = next((line for line, pages in numbers.items() if len(set(pages.values())) > 1), None)
    if line is None:
        return numbers
    counts = Counter(column for pages in numbers.values() for column in pages)
    best = [column for column in counts if counts[column] == max(counts.values())]
    is_tie = any(len({pages.get(column) for column in best}) > 1 for pages in numbers.values())
    has_titles = len(numbers) < len(user_list.line_numbers)
    if is_tie or (has_titles and best != ["page_title"]):
        raise WikidumpError(
            f"{user_list.source.path}, line {line}: the number matches different pages as "
            f"{' and as '.join(numbers[line])}. Add a header line with one of those names, "
            "and put ids and titles in separate columns or files."
        )
    return {n: {c: pages[c] for c in best if c in pages} for n, pages in numbers.items()}
