"""Queries on the section tables, with the same results under both sets of rules.

As published, a topic has a row for each link, and the lead has a placeholder title.
"""

from collections.abc import Iterator

from wikidump.browse.results import Mention, Section, Topic, TopicSections
from wikidump.browse.title_search import Page
from wikidump.browse.wiki_snapshot import WikiSnapshot
from wikidump.store.database import Row

HEADING = "nullif(section_title, '### zero ###') AS heading"


def read_ranked_topics(
    source: WikiSnapshot, page_ids: list[int], top: int | None, scored_only: bool = False
) -> Iterator[Row]:
    """A row for each section, in page order, with its `top` best topics."""
    sql = f"""
        WITH topics AS (
            SELECT page_id, page_title, page_qid, section_index, {HEADING},
                topic_title AS title, topic_qid AS qid, topic_score AS score,
                sum(topic_count) AS links
            FROM section_topics
            WHERE page_id IN (SELECT unnest($page_ids)) AND (score NOT NULL OR NOT $scored_only)
            GROUP BY ALL)
        SELECT page_id, page_title, page_qid, section_index, heading,
            list((title, qid, score, links) ORDER BY score DESC, links DESC, title)[:$top] AS best,
            count(*) - len(best) AS more_topics
        FROM topics GROUP BY ALL ORDER BY page_id, section_index"""
    return source.query(sql, page_ids=page_ids, top=top or -1, scored_only=scored_only)


def read_sections(source: WikiSnapshot, page_id: int, top: int | None) -> list[Section]:
    """An article's sections that have a topic or an image."""
    sections = {}
    for row in read_ranked_topics(source, [page_id], top):
        index, topics = row["section_index"], [Topic(*topic) for topic in row["best"]]
        sections[index] = Section(index, row["heading"], topics, row["more_topics"], [])
    sql = f"SELECT section_index, {HEADING}, image FROM section_images WHERE page_id = $page_id"
    for index, heading, image in dict.fromkeys(
        tuple(row.values()) for row in source.query(sql, page_id=page_id)
    ):
        sections.setdefault(index, Section(index, heading, [], 0, [])).images.append(image)
    return [sections[index] for index in sorted(sections)]


def read_topic(source: WikiSnapshot, key: str, page: Page, top: int | None) -> TopicSections | None:
    """The `top` best sections among those whose column `key` equals `page.title`."""
    sql = f"""
        SELECT page_id, page_title, section_index, {HEADING}, topic_title, topic_qid,
            max(topic_score) AS score, sum(topic_count) AS links, sum(links) OVER () AS total_links
        FROM section_topics WHERE {key} = $value
        GROUP BY page_id, page_title, section_index, heading, topic_title, topic_qid
        ORDER BY score DESC, page_id, section_index LIMIT $top"""
    if not (rows := list(source.query(sql, value=page.title, top=top))):
        return None
    title, qid = rows[0]["topic_title"], rows[0]["topic_qid"]
    return TopicSections(
        *(source.wiki, source.snapshot, title, qid, source.get_url(title), page.redirected_from),
        links=rows[0]["total_links"],
        sections=[_create_mention(source, row) for row in rows],
        notes=source.list_notes(),
    )


def _create_mention(source: WikiSnapshot, row: Row) -> Mention:
    title, heading = row["page_title"], row["heading"]
    url, index = source.get_url(title, heading), row["section_index"]
    return Mention(row["page_id"], title, index, heading, url, row["score"], row["links"])
