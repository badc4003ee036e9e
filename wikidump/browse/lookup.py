"""The three queries of `wikidump show`. `dataclasses.asdict` gives its JSON."""

import sys
from typing import Any

from wikidump.browse import title_search
from wikidump.browse.results import Article, Table, TopicSections
from wikidump.browse.sections import read_sections, read_topic
from wikidump.browse.title_search import Page
from wikidump.browse.wiki_snapshot import (
    ALL_WIKIS,
    Location,
    WikiSnapshot,
    open_snapshots,
    open_warehouse,
)
from wikidump.errors import UsageError, WikidumpError
from wikidump.options import Selection

SECTION_TABLES = "section_topics", "section_images"


def list_tables(out: Location, selection: Selection = ALL_WIKIS) -> list[Table]:
    """Every partition in `out`, by wiki and date."""
    warehouse = open_warehouse(out)
    partitions = sorted(warehouse.list_partitions(), key=lambda m: (m.wiki, m.snapshot))
    selected = [
        Table(
            *(m.table, m.wiki, m.snapshot, m.rows_out, warehouse.get_size(m), m.rules, m.partial),
            notes=warehouse.describe_changed_inputs(m),
        )
        for m in partitions
        if m.wiki in (selection.wikis or [m.wiki]) and selection.snapshot in (None, m.snapshot)
    ]
    if not selected or not {table.wiki for table in selected} >= set(selection.wikis):
        available = ", ".join(dict.fromkeys(f"{m.wiki} {m.snapshot}" for m in partitions))
        raise WikidumpError(f"{warehouse.uri} has tables only for {available}. Choose among those.")
    return selected


def find_article(
    out: Location, title: str, selection: Selection = ALL_WIKIS, top: int | None = None
) -> list[Article]:
    """The article with this title, URL or QID, from each wiki that has it.

    Each section lists its `top` best topics, or all of them.
    """
    limit, qid = _parse_limit(top), title_search.match_qid(title)
    with open_snapshots(out, selection) as selected:
        searched = title_search.filter_by_host(selected, title)
        pages = [(source, title_search.find_page(source, title)) for source in searched]
        found = (_read_article(source, page, qid, limit) for source, page in pages)
        if articles := list(filter(None, found)):
            return articles
        raise _make_not_found_error(pages, title, "no article")


def find_topic(
    out: Location, topic: str, selection: Selection = ALL_WIKIS, top: int | None = 20
) -> list[TopicSections]:
    """The `top` sections most about the topic with this QID, title or URL, in each wiki."""
    limit, qid = _parse_limit(top), title_search.match_qid(topic)
    with open_snapshots(out, selection) as selected:
        selected = title_search.filter_by_host(selected, topic)
        if not (searched := [source for source in selected if source.topics]):
            raise WikidumpError(_describe_missing_table(selected[0]))
        by_qid = (read_topic(source, "topic_qid", Page(qid), limit) for source in searched if qid)
        if found := list(filter(None, by_qid)):
            return found
        pages = [(source, title_search.find_page(source, topic)) for source in searched]
        by_title = (read_topic(each, "topic_title", page, limit) for each, page in pages if page)
        if found := list(filter(None, by_title)):
            return found
        if not qid:
            raise _make_not_found_error(pages, topic, "no section has the topic")
    has_qids = any(source.has_qids for source in searched)
    remedy = "Check the QID, or pass" if has_qids else "Its topics have no QIDs: pass"
    wikis = ", ".join(map(str, searched))
    raise WikidumpError(f"{wikis}: no section has the topic {qid}. {remedy} a title.")


def _parse_limit(top: int | None) -> int | None:
    if top is not None and top < 0:
        raise UsageError(f"--top {top}: expected a positive integer, or 0 for all.")
    return min(top, sys.maxsize) if top else None


def _read_article(
    source: WikiSnapshot, page: Page | None, qid: str | None, top: int | None
) -> Article | None:
    if page and page.page_id is not None:
        row = _find_article_row(source, "page_id", page.page_id) or (page.page_id, page.title, None)
    elif qid:
        row = _find_article_row(source, "page_qid", qid)
    elif page and "pages" not in source.tables:
        row = _find_article_row(source, "page_title", page.title)
    else:
        return None
    if not row:
        return None
    page_id, title, qid = row
    sections, notes = read_sections(source, page_id, top), source.list_notes()
    if not any(section.topics for section in sections):
        notes.append(_explain_no_topics(source, page_id, title))
    url, redirect = source.get_url(title), page.redirected_from if page else None
    return Article(
        source.wiki, source.snapshot, page_id, title, qid, url, redirect, sections, notes
    )


def _find_article_row(source: WikiSnapshot, key: str, value: int | str) -> tuple[Any, ...]:
    """The id, title and QID in the section tables. Of pages that share a QID, the lowest id."""
    sql = "SELECT DISTINCT page_id, page_title, page_qid FROM {} WHERE {} = $value"
    results = (source.query(sql.format(table, key), value=value) for table in SECTION_TABLES)
    return min((tuple(row.values()) for rows in results for row in rows), default=())


def _describe_missing_table(source: WikiSnapshot) -> str:
    arguments = f"{source.warehouse.uri} --wikis {source.wiki} --snapshot {source.snapshot}"
    return f"{source} has no topics yet. Compute them: wikidump topics {arguments}"


def _explain_no_topics(source: WikiSnapshot, page_id: int, title: str) -> str:
    prefix = f"{title.replace('_', ' ')} has no topics"
    sql = "SELECT page_id FROM pages WHERE page_id = $page_id AND revision_text = ''"
    if any(source.query(sql, page_id=page_id)):
        return (
            f"{prefix}: its text is empty in the dump. Content file exports can have empty text "
            "for a page last changed by a move (Wikimedia's T417596); ingest a legacy dump."
        )
    if not source.topics:
        return _describe_missing_table(source)
    no_qid = ", or it has no QID" if source.topics.rules == "as-published" else ""
    return (
        f"{prefix}: the filters kept none of its links{no_qid}. "
        "See `wikidump topics --help` for the filters."
    )


def _make_not_found_error(
    pages: list[tuple[WikiSnapshot, Page | None]], query: str, problem: str
) -> WikidumpError:
    searched, known = [source for source, _ in pages], [page for _, page in pages if page]
    if not known:
        remedy = "Pass the title of an article: other namespaces have no topics."
    elif any(page.page_id is not None for page in known):
        remedy = "The article exists, but no kept section links to it, or a filter drops it."
    elif target := next((page.title for page in known if page.redirected_from), None):
        remedy = f'{query} redirects to "{target}", which is not an article here.'
    elif similar := title_search.suggest_titles(pages):
        remedy = "Did you mean:" + "".join(f"\n  {title.replace('_', ' ')}" for title in similar)
    else:
        remedy = "There is no similar title. Check the spelling and the wiki."
    notes = "".join(f"\n{note}" for source in searched for note in source.list_notes())
    wikis = ", ".join(map(str, searched))
    return WikidumpError(f'{wikis}: {problem} "{query}". {remedy}{notes}')
