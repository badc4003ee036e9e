"""The user's filter lists: their values for one wiki, and how many of their lines matched."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from wikidump.errors import WikidumpError
from wikidump.index.catalog import Catalog
from wikidump.lists.pages import PAGE_COLUMNS, PageFinder, require_wiki_column
from wikidump.lists.user_list import ListMatches, UserList
from wikidump.lists.values import parse_qid, parse_url, strip_wikilink
from wikidump.options import TopicsOptions
from wikidump.pipeline.extractor import Counters
from wikidump.site.appendices import get_appendix_headings
from wikidump.site.dates import get_date_or_number_pattern
from wikidump.store.parquet import build_table

if TYPE_CHECKING:
    from topics.rules import Rules

LEAD = "### zero ###"  # the lead's title in filter files
PAGES, HEADINGS, TABLES = "--page-filter", "--section-title-filter", "--table-filter"
QIDS = "--qid-filter"
HEADING_COLUMNS = {"section_heading": ("section_title", "heading", "section", "title")}
TABLE_COLUMNS = {"section_title": ("section_heading", "heading", "section"), **PAGE_COLUMNS}
QID_COLUMNS = {"topic_qid": ("qid", "item", "item_id", "id", "wikidata", "topic")}
TABLE_SECTIONS = pa.schema([("page_id", pa.int64()), ("section_title", pa.string())])
# Values of "instance of" (P31).
CLASSES = {
    "dates": (
        *("Q577", "Q3186692", "Q29964144"),  # year, calendar year, year BC
        *("Q39911", "Q578", "Q36507", "Q3311614"),  # decade, century, millennium, century leap year
        *("Q14795564", "Q47150325"),  # day of the year, day of a given year
        *("Q47018478", "Q47018901", "Q41825"),  # month of a given year, month, day of the week
    ),
    "numbers": ("Q21199", "Q12503", "Q11563"),  # natural number, integer, number
}
type LineValues = dict[int, list[Any]]  # by the number of each line that applies to a wiki


@dataclass(frozen=True)
class WikiFilters:
    page_ids: pa.Array
    headings: frozenset[str]  # the user's and the default ones, normalized
    user_headings: frozenset[str]
    table_sections: pa.Table
    qids: pa.Array
    classes: list[str]
    date_pattern: str | None


class Filters:
    """Reads every list at once, so that an invalid one is reported before any long work."""

    def __init__(self, options: TopicsOptions) -> None:
        self._options = options
        self._lists = [
            *(UserList(PAGES, path, PAGE_COLUMNS) for path in options.page_filter),
            *(UserList(HEADINGS, path, HEADING_COLUMNS) for path in options.section_title_filter),
            *map(_read_table_list, () if options.keep_lists_and_tables else options.table_filter),
            *(UserList(QIDS, path, QID_COLUMNS) for path in options.qid_filter),
        ]
        for user_list in self._lists:
            user_list.parse_column("topic_qid", _parse_qids)
        self._resolved: dict[str, dict[UserList, LineValues]] = {}  # by wiki
        self.inputs = [file for each in self._lists for file in each.source.inputs]

    def require_wiki_columns(self, wikis: set[str]) -> None:
        for user_list in self._lists:
            if user_list.option in (PAGES, TABLES):
                require_wiki_column(user_list, wikis)

    def resolve(self, catalog: Catalog, rules: type[Rules]) -> WikiFilters:
        options, site = self._options, catalog.site
        tables = [table for table in (catalog.pages, catalog.sql_page) if table]
        finder = PageFinder(catalog.warehouse, tables, site)
        self._resolved[site.wiki] = {
            each: _resolve_list(each, finder, rules) for each in self._lists
        }
        values: dict[str, set[Any]] = {option: set() for option in (PAGES, HEADINGS, TABLES, QIDS)}
        for user_list, lines in self._resolved[site.wiki].items():
            values[user_list.option].update(*lines.values())
        use_defaults = rules.has_default_filters and not options.no_default_filters
        languages = (site.language, "en") if use_defaults else ()
        appendices = [heading for each in languages for heading in get_appendix_headings(each)]
        return WikiFilters(
            pa.array(values[PAGES], pa.int64()),
            frozenset(values[HEADINGS] | set(map(rules.normalize_heading, appendices))),
            frozenset(values[HEADINGS]),
            build_table(list(values[TABLES]), TABLE_SECTIONS),
            pa.array(values[QIDS], pa.string()),
            [item for name in options.class_filter for item in CLASSES.get(name, [name])],
            get_date_or_number_pattern(site.language) if use_defaults else None,
        )

    def count_matches(self, wiki: str, found: Counters | None = None) -> list[ListMatches]:
        """`found` has the values that the scan encountered. Without it, counts --page-filter."""
        matches = []
        for user_list, lines in self._resolved[wiki].items():
            if user_list.option == PAGES:
                matches.append(user_list.count_matches(wiki, lines))
            elif found is not None:
                common = {n: found[user_list.option].keys() & lines[n] for n in lines}
                matches.append(user_list.count_matches(wiki, common))
        return matches


def _resolve_list(user_list: UserList, finder: PageFinder, rules: type[Rules]) -> LineValues:
    if user_list.option in (HEADINGS, QIDS):
        values = user_list.parse_column("topic_qid", _parse_qids)
        for n, heading in user_list.columns.get("section_heading", {}).items():
            values[n] = [rules.normalize_heading(heading)]
        return {n: values.get(n, []) for n in user_list.select_lines(finder.site.wiki)}
    page_ids = finder.find_page_ids(user_list).items()
    if user_list.option == PAGES:
        return {n: [page_id] if page_id else [] for n, page_id in page_ids}
    texts = user_list.columns["section_title"].items()
    titles = {n: rules.parse_section_title(text, user_list.source.is_parquet) for n, text in texts}
    return {n: [(page_id, titles[n])] if page_id and n in titles else [] for n, page_id in page_ids}


def _parse_qids(text: str) -> list[str]:
    return list(map(parse_qid, re.findall(r"[^\s,;]+", text)))


def _read_table_list(path: str) -> UserList:
    """A plain list has Title#Section or a section's URL on each line."""
    user_list = UserList(TABLES, path, TABLE_COLUMNS)
    if user_list.source.is_plain:
        pairs = user_list.parse_column("page_title", _split_section).items()
        user_list.columns["page_title"] = {n: page for n, (page, _) in pairs}
        user_list.columns["section_title"] = {n: section for n, (_, section) in pairs}
        user_list.original_lines.clear()
    if "section_title" not in user_list.columns or not user_list.columns.keys() & PAGE_COLUMNS:
        raise WikidumpError(f"{path} needs the columns section_title, and page_id or page_title.")
    return user_list


def _split_section(text: str) -> tuple[str, str]:
    page, mark, section = strip_wikilink(text).partition("#")
    if not mark:
        raise ValueError("is not Title#Section; for columns, add the header page_id,section_title")
    return page, (url.section or "") if (url := parse_url(text)) else section
