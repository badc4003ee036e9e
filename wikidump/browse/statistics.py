"""The report's queries: page counts, histograms, rankings and the sample of articles."""

import json
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from wikidump.browse.plots import BINS_PER_POWER, Histogram
from wikidump.browse.sections import read_ranked_topics
from wikidump.browse.wiki_snapshot import WikiSnapshot
from wikidump.site.site import MAIN
from wikidump.site.titles import Title
from wikidump.store.database import Row
from wikidump.terminal import escape_control_characters as escape

RANKING_SIZE, SAMPLE_SIZE, MAX_SECTIONS, MAX_TOPICS = 20, 3_000, 20, 6

# The inputs of `compute_histogram`.
TOPIC_SCORES = "SELECT topic_score, topic_count FROM section_topics"
MEASURED_SIZES = "SELECT page_bytes, 1 FROM page_sizes"
REVISION_SIZES = """
    SELECT revision_text_bytes, 1 FROM pages WHERE page_namespace = 0 AND NOT page_is_redirect"""


def count_pages(source: WikiSnapshot) -> Row:
    sql = """
        SELECT count(*) FILTER (page_namespace = 0 AND NOT page_is_redirect) AS read,
            count(*) FILTER (page_namespace = 0 AND page_is_redirect) AS redirect,
            count(*) FILTER (page_namespace <> 0) AS other_namespace
        FROM pages"""
    return next(source.query(sql), {})


def compute_histogram(source: WikiSnapshot, values_sql: str, minimum: float) -> Histogram:
    """`values_sql` selects values and weights. A value below `minimum` counts as `minimum`."""
    sql = f"""
        SELECT floor({BINS_PER_POWER} * log10(greatest(value, $minimum)))::INTEGER AS bin,
            sum(weight) AS count
        FROM ({values_sql}) AS input(value, weight) WHERE value NOT NULL
        GROUP BY bin ORDER BY bin"""
    return Histogram({row["bin"]: row["count"] for row in source.query(sql, minimum=minimum)})


def rank_topics(source: WikiSnapshot) -> list[Row]:
    sql = """
        SELECT topic_title AS title, topic_qid AS qid, sum(topic_count) AS links
        FROM section_topics WHERE topic_score NOT NULL
        GROUP BY ALL ORDER BY links DESC, title LIMIT $size"""
    return list(source.query(sql, size=RANKING_SIZE))


def rank_missing_pages(source: WikiSnapshot) -> list[Row]:
    existing = "SELECT page_title FROM pages WHERE page_namespace = 0"
    if source.list_files("sql_page"):
        existing += " UNION ALL SELECT page_title FROM sql_page WHERE page_namespace = 0"
    # Scored by title, a red link has a score like any other topic.
    sql = f"""
        WITH candidates AS (
            SELECT topic_title AS title, NULL AS qid, sum(topic_count) AS links
            FROM section_topics WHERE topic_score IS NULL OR NOT $has_qids GROUP BY title)
        FROM candidates ANTI JOIN ({existing}) ON title = page_title ORDER BY links DESC, title"""
    rows = source.query(sql, has_qids=source.has_qids)
    # As published, files, categories, other wikis and titles with a fragment are among these.
    parse_target = source.parser.parse_link_target
    articles = (row for row in rows if parse_target(row["title"]) == Title(MAIN, row["title"]))
    return list(islice(articles, RANKING_SIZE))


def sample_articles(source: WikiSnapshot, max_bytes: int) -> tuple[list[list[Any]], bool]:
    """Articles that fit in `max_bytes`, most sections first, and whether none was omitted."""
    # Fibonacci hashing. Unlike DuckDB's hash(), it gives the same sample in every version.
    sql = """
        SELECT page_id FROM section_topics WHERE topic_score NOT NULL GROUP BY page_id
        ORDER BY page_id * 11400714819323198485 % (1::HUGEINT << 64) LIMIT $size"""
    page_ids = [row["page_id"] for row in source.query(sql, size=SAMPLE_SIZE)]
    rows = read_ranked_topics(source, page_ids, MAX_TOPICS, scored_only=True)
    sections = {page_id: list(group) for page_id, group in groupby(rows, itemgetter("page_id"))}
    articles = []
    for page_id in page_ids:
        article = _serialize_article(sections[page_id])
        max_bytes -= len(to_json(article).encode()) + 1
        if max_bytes < 0:
            break
        articles.append(article)
    articles.sort(key=lambda article: (-len(article[2]), article[0]))
    return articles, len(articles) == len(page_ids) < SAMPLE_SIZE


def _serialize_article(sections: list[Row]) -> list[Any]:
    """[title, QID, [[heading, [[title, QID, score], ...], more topics], ...], more sections]"""
    entries = []
    for section in sections[:MAX_SECTIONS]:
        topics = [[escape(title), qid, round(score, 2)] for title, qid, score, _ in section["best"]]
        heading = section["heading"] and escape(section["heading"])
        entries.append([heading, topics, section["more_topics"]])
    title, qid = escape(sections[0]["page_title"]), sections[0]["page_qid"]
    return [title, qid, entries, len(sections) - len(entries)]


def to_json(value: object) -> str:
    """With no `<`, so that it cannot end the script element that contains it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
