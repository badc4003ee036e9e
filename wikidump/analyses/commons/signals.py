"""The queries: each wiki's overused files and lead images, then each file's three signals."""

import pyarrow as pa
from pyspark.sql import DataFrame

from wikidump.analyses.commons.icons import read_icon_pattern
from wikidump.analyses.commons.links import Frames, resolve_links
from wikidump.site.site import CATEGORY, FILE, MAIN
from wikidump.spark.frames import run_query

CATEGORY_PAGE_LIMIT = 100_000
EXCLUDED = pa.schema({"title": "string", "reason": "string"})
LEAD_IMAGES = pa.schema(
    {"title": "string", "item_id": "string", "wiki_db": "string", "incoming_links": "int64"}
)
REASONS = ("named_as_icons", "overused", "listed", "without_signal")


def find_overused(tables: Frames, use_limit: int) -> DataFrame:
    """EXCLUDED, from one wiki's file links."""
    query = f"""
        SELECT title, 'overused' AS reason
        FROM {{uses}} SEMI JOIN {{page}} ON source_id = page_id AND page_namespace = {MAIN}
        GROUP BY title HAVING count(*) > {use_limit}"""
    overused = run_query(query, uses=resolve_links(tables, "imagelinks"), page=tables["page"])
    return _drop_local_files(overused, tables)


def find_lead_images(tables: Frames, wiki: str) -> DataFrame:
    """LEAD_IMAGES, in which the title is the file's."""
    query = """
        SELECT title, image.pp_value AS image, upper(item.pp_value) AS item_id FROM {pages}
        JOIN {props} item ON item.pp_page = page_id AND item.pp_propname = 'wikibase_item'
        JOIN {props} image
            ON image.pp_page = page_id AND image.pp_propname IN ('page_image', 'page_image_free')"""
    articles = run_query(query, pages=select_pages(tables, MAIN), props=tables["page_props"])
    links = resolve_links(tables, "pagelinks", articles.select("title").distinct())
    query = f"""
        SELECT image AS title, item_id, '{wiki}' AS wiki_db, coalesce(count, 0) AS incoming_links
        FROM {{articles}}
        LEFT JOIN (SELECT title, count(*) AS count FROM {{links}} GROUP BY title) USING (title)"""
    return _drop_local_files(run_query(query, articles=articles, links=links), tables)


def join_signals(
    commons: Frames, claims: DataFrame, leads: DataFrame, excluded: DataFrame
) -> DataFrame:
    """Every file with its signals, and the first of REASONS that applies to it, or null."""
    query = f"""
        SELECT title, item_id, bigint(cat_pages) AS category_pages
        FROM {{claims}} JOIN {{category}} ON title = cat_title
        WHERE namespace = {CATEGORY} AND cat_pages < {CATEGORY_PAGE_LIMIT}"""
    categories = run_query(query, claims=claims, category=commons["category"])
    file_links = commons | {"categorylinks": commons["categorylinks"].where("cl_type = 'file'")}
    members = resolve_links(file_links, "categorylinks", categories)
    is_icon = f"title RLIKE r'{read_icon_pattern()}'".replace("{", "{{").replace("}", "}}")
    # Icons are removed before the arrays are built, since theirs would be by far the longest.
    without_icons = f"ANTI JOIN {{excluded}} USING (title) WHERE NOT {is_icon}"
    query = f"""
        WITH p18 AS (
            SELECT title, sort_array(collect_set(item_id)) AS reverse_p18
            FROM {{claims}} {without_icons} AND namespace = {FILE} GROUP BY title
        ), p373 AS (
            SELECT source_id AS page_id,
                sort_array(collect_set(struct(item_id, category_pages))) AS reverse_p373
            FROM {{members}} GROUP BY source_id
        ), containers AS (
            SELECT title, sort_array(collect_set(struct(item_id, wiki_db, incoming_links))) AS qids
            FROM {{leads}} {without_icons} GROUP BY title
        ), reasons AS (  -- 'overused' takes precedence over 'listed'
            SELECT title, max(reason) AS reason FROM {{excluded}} GROUP BY title
        )
        SELECT bigint(page_id) AS page_id, title AS page_title,
            reverse_p18, reverse_p373, qids AS container_page_qids,
            CASE WHEN {is_icon} THEN 'named_as_icons'
                WHEN reason IS NOT NULL THEN reason
                WHEN reverse_p18 IS NULL AND reverse_p373 IS NULL AND qids IS NULL
                THEN 'without_signal' END AS reason
        FROM {{files}} LEFT JOIN reasons USING (title) LEFT JOIN p18 USING (title)
        LEFT JOIN containers USING (title) LEFT JOIN p373 USING (page_id)"""
    files = select_pages(commons, FILE)
    return run_query(
        query, files=files, claims=claims, members=members, leads=leads, excluded=excluded
    )


def select_pages(tables: Frames, namespace: int) -> DataFrame:
    """page_id and title, without redirects."""
    pages = tables["page"].where(f"page_namespace = {namespace} AND page_is_redirect = 0")
    return pages.selectExpr("page_id", "page_title AS title")


def _drop_local_files(rows: DataFrame, tables: Frames) -> DataFrame:
    """A wiki's local file shadows the one of the same title on Commons."""
    image = tables.get("image")
    local = select_pages(tables, FILE) if image is None else image.selectExpr("img_name AS title")
    return rows.join(local, "title", "left_anti")
