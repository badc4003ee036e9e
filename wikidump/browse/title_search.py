"""Resolves a query to a page, or suggests similar titles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wikidump.browse.wiki_snapshot import WikiSnapshot
from wikidump.errors import WikidumpError
from wikidump.lists.values import parse_title, parse_url
from wikidump.site.site import MAIN
from wikidump.site.titles import Title
from wikidump.store.database import Row

QID = re.compile(
    r"(?: (?:https?://)? (?:www\.|m\.)? wikidata\.org/(?:wiki|entity)/ )? (Q[0-9]+)",
    re.VERBOSE | re.IGNORECASE,
)
MAX_SUGGESTIONS, MIN_SIMILARITY = 5, 0.79


class Page(NamedTuple):
    """The page that a title resolves to."""

    title: str
    page_id: int | None = None  # None if `pages` has no such article
    redirected_from: str | None = None


def match_qid(text: str) -> str | None:
    qid = QID.fullmatch(text.strip())
    return qid[1].upper() if qid else None


def parse_query(source: WikiSnapshot, text: str) -> Title | None:
    try:
        return parse_title(text, source.parser)
    except ValueError as error:
        raise WikidumpError(f"{text!r} {error}. Pass a title, a page's URL or a QID.") from None


def filter_by_host(sources: list[WikiSnapshot], text: str) -> list[WikiSnapshot]:
    """The wiki that a URL belongs to. All of `sources` for a title, or an unknown host."""
    parse_query(sources[0], text)  # rejects a malformed URL
    url = parse_url(text.strip())
    return [each for each in sources if url and url.has_host_of(each.site)] or sources


def find_page(source: WikiSnapshot, text: str) -> Page | None:
    """Follows one redirect, as MediaWiki does. None if the text cannot name an article."""
    title = parse_query(source, text)
    if not title or title.namespace != MAIN or title.interwiki or not title.name:
        return None
    page_id, target = _read_page(source, title.name)
    if not target:
        return Page(title.name, page_id)
    return Page(target, _read_page(source, target)[0], redirected_from=title.name)


def _read_page(source: WikiSnapshot, title: str) -> tuple[int | None, str | None]:
    """An article's page id, or a redirect's target in the main namespace."""
    sql = """
        SELECT page_id, page_is_redirect, page_redirect_namespace, page_redirect_target
        FROM pages WHERE page_namespace = 0 AND page_title = $title"""
    if row := next(source.query(sql, title=title), None):
        if not row["page_is_redirect"]:
            return row["page_id"], None
        return None, row["page_redirect_target"] if row["page_redirect_namespace"] == MAIN else None
    # A redirect outside the ingested part of the XML. Old dumps have no rd_interwiki.
    sql = """
        SELECT sql_redirect.* FROM sql_page JOIN sql_redirect ON rd_from = page_id
        WHERE page_namespace = 0 AND page_title = $title AND page_is_redirect
            AND rd_namespace = 0"""
    row = next(source.query(sql, title=title), {})
    return None, None if row.get("rd_interwiki") else row.get("rd_title")


def suggest_titles(pages: list[tuple[WikiSnapshot, Page | None]]) -> list[str]:
    """Titles that resemble or contain a page's title. The most similar come first."""
    rows = (
        row for source, page in pages if page for row in _find_similar_titles(source, page.title)
    )
    ranked = sorted({(-row["similarity"], row["page_title"]) for row in rows})
    return [title for _, title in ranked[:MAX_SUGGESTIONS]]


def _find_similar_titles(source: WikiSnapshot, title: str) -> Iterator[Row]:
    sql = f"""
        SELECT DISTINCT page_title,
            jaro_winkler_similarity(lower(page_title), lower($title)) AS similarity
        FROM {"pages" if "pages" in source.tables else "section_topics"}
        WHERE page_namespace = 0 AND page_title <> $title
            AND (similarity >= {MIN_SIMILARITY} OR contains(lower(page_title), lower($title)))
        ORDER BY similarity DESC, page_title LIMIT {MAX_SUGGESTIONS}"""
    return source.query(sql, title=title)
