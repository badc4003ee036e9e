"""Converts a wiki's history to intervals in which a title has one revision, or none."""

from pyspark.sql import DataFrame

from wikidump.spark.frames import run_query
from wikidump.store import parquet

REVISION_COLUMNS = ("page_id", "revision_id", "revision_text_bytes", "revision_text_bytes_diff")
REVISION = f"struct<{', '.join(f'{name}: bigint' for name in REVISION_COLUMNS)}>"
STATE = f"struct<until: timestamp, revision: {REVISION}, reason: string>"
UP_TO_CURRENT_ROW = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
# Some deleted pages have lost their id, and their actions are grouped by title. Within one second
# a page is edited, then moved, then deleted, then restored.
BY_PAGE = """PARTITION BY page_id, if(page_id IS NULL, key, NULL)
    ORDER BY since, find_in_set(action, 'edit,move,delete,restore'), revision.revision_id, key"""

# Each history table's actions, with the key that the page had after each.
ACTIONS = {
    "mediawiki_history": """
        SELECT if(page_id > 0, page_id, NULL) AS page_id,
            page_namespace_historical || ':' || replace(page_title_historical, ' ', '_') AS key,
            event_timestamp AS since, if(event_type = 'create', 'edit', event_type) AS action,
            CASE WHEN event_type = 'create'
                THEN struct(revision_id, revision_text_bytes, revision_text_bytes_diff) END revision
        FROM {history} WHERE event_entity = 'revision' AND event_type = 'create'
            OR event_entity = 'page' AND event_type IN ('move', 'delete', 'restore')""",
    # XML has edits alone, all under today's title. A difference is from the parent's size.
    "revisions": """
        SELECT r.page_id, r.page_namespace || ':' || r.page_title AS key,
            r.revision_timestamp AS since, 'edit' AS action,
            struct(r.revision_id, r.revision_text_bytes,
                r.revision_text_bytes - if(r.revision_parent_id > 0, parent.revision_text_bytes, 0)
                AS revision_text_bytes_diff) AS revision
        FROM {history} r LEFT JOIN {history} parent
            ON parent.page_id = r.page_id AND parent.revision_id = r.revision_parent_id""",
}
TIME_COLUMNS = {"mediawiki_history": "event_timestamp", "revisions": "revision_timestamp"}

# Intervals that cover all of time for each title. A null `since` or `until` is no bound.
INTERVALS = f"""
    WITH last_of_second AS (
        SELECT *, last(revision, true) OVER ({BY_PAGE} {UP_TO_CURRENT_ROW}) AS current,
            lead(since) OVER ({BY_PAGE}) AS ends
        FROM {{actions}} WHERE since IS NOT NULL AND key IS NOT NULL
        QUALIFY since IS DISTINCT FROM ends
    ), page_intervals AS (
        SELECT key, page_id, since, ends, action, lead(action) OVER ({BY_PAGE}) AS ended_by,
            if(action = 'delete' OR current IS NULL, NULL, struct(page_id, current.*)) AS shown
        FROM last_of_second
    ), title_intervals AS (
        SELECT *, lag(since) OVER by_title IS NULL AS is_first, lead(since) OVER by_title AS next
        -- A deletion ends its page's interval. Without a page id, it ends the title's current one.
        FROM page_intervals WHERE action != 'delete' OR page_id IS NULL
        WINDOW by_title AS (PARTITION BY key ORDER BY since, shown.revision_id, page_id)
    )
    SELECT key, stack(3,
        -- before the title's first action
        is_first, NULL, since, NULL, 'before_first_revision',
        -- from the action until the next one on the page or the title
        since IS DISTINCT FROM next, since, least(ends, next), shown,
        if(action = 'delete', 'deleted', if(shown IS NULL, 'before_first_revision', NULL)),
        -- from the page's move or deletion until the title's next action
        ends IS NOT NULL AND (next IS NULL OR ends < next), ends, next, NULL,
        if(ended_by = 'delete', 'deleted', 'moved')
    ) AS (applies, since, until, revision, reason)
    FROM title_intervals"""


def build_title_states(history: DataFrame, table: str, view_files: list[str]) -> DataFrame:
    """key, timestamp and state, for each interval that overlaps the time range of `view_files`."""
    intervals = run_query(INTERVALS, actions=run_query(ACTIONS[table], history=history))
    if times := parquet.get_column_bounds(view_files, "timestamp"):
        is_outside = f"since > TIMESTAMP '{max(times)}' OR until <= TIMESTAMP '{min(times)}'"
        intervals = intervals.where(f"({is_outside}) IS NOT TRUE")
    state = f"CAST(struct(until, revision, reason) AS {STATE}) AS state"
    return intervals.where("applies").selectExpr("key", "since AS timestamp", state)
