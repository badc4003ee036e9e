"""Joining a wiki's titles, redirects and QIDs into a `TitleIndex`."""

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from wikidump import storage
from wikidump.index.catalog import Catalog
from wikidump.index.title_index import TITLE_INDEX, TitleIndex
from wikidump.site.variants import get_script_normalizer
from wikidump.spark.engine import Engine
from wikidump.spark.frames import Batches, map_batches, read_partition, write_directory
from wikidump.spark.scheduler import Job

# If a larger fraction of the sitelinks matches no page, the XML is treated as a shard.
MAX_UNMATCHED_SITELINKS = 0.2


def build_title_index(
    catalog: Catalog, directory: str, engine: Engine, articles_only: bool
) -> TitleIndex:
    normalize = get_script_normalizer(catalog.site.language)

    def write_index() -> None:
        pages = _add_qids(engine.spark, _read_pages(engine.spark, catalog), catalog)
        rows = (pages.where("namespace = 0") if articles_only else pages).selectExpr(
            "page_id",
            "if(namespace = 0, title, concat(namespace, '|', title)) AS name",
            "is_redirect",
            "if(to_namespace = 0, to_title, concat(to_namespace, '|', to_title)) AS redirect_name",
            "redirect_title",
            "qid",
            "CAST(NULL AS string) AS normalized_name",
        )
        if normalize:
            rows = map_batches(rows, partial(_normalize_names, normalize), TITLE_INDEX)
        write_directory(rows, directory)

    engine.run(f"Indexing {catalog.site.wiki}'s titles", [Job(write_index)])
    return TitleIndex(tuple(storage.list_parquet_files(directory)), normalize, bool(catalog.qids))


def _normalize_names(normalize: Callable[[str], str], batches: Batches) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        names = pa.array(map(normalize, batch["name"].to_pylist()), pa.string())
        yield batch.drop_columns("normalized_name").append_column("normalized_name", names)


def _read_pages(spark: SparkSession, catalog: Catalog) -> DataFrame:
    """The pages of the XML and, for a shard, those of the `page` table that it lacks."""
    read = partial(read_partition, spark, catalog.warehouse)
    pages = read(catalog.pages).selectExpr(
        "page_id",
        "page_namespace AS namespace",
        "page_title AS title",
        "page_is_redirect AS is_redirect",
        "page_redirect_namespace AS to_namespace",
        "page_redirect_target AS to_title",
        "replace(page_redirect_title, ' ', '_') AS redirect_title",
    )
    if not catalog.sql_page or not catalog.sql_redirect:
        return pages
    others = _join_redirects(read(catalog.sql_page), read(catalog.sql_redirect), catalog)
    return pages.unionByName(others.join(pages, ["namespace", "title"], "left_anti"))


def _add_qids(spark: SparkSession, pages: DataFrame, catalog: Catalog) -> DataFrame:
    if not catalog.qids:
        return pages.selectExpr("*", "CAST(NULL AS string) AS qid")
    source = read_partition(spark, catalog.warehouse, catalog.qids)
    if catalog.qids.table != "sql_page_props":
        return _join_sitelinks(pages, _select_sitelinks(source, catalog), catalog)
    items = source.where("pp_propname = 'wikibase_item'")
    qids = items.selectExpr("pp_page AS page_id", "upper(pp_value) AS qid")
    return pages.join(qids, "page_id", "left")


def _join_redirects(page: DataFrame, redirect: DataFrame, catalog: Catalog) -> DataFrame:
    interwiki = F.expr("nullif(rd_interwiki, '')")
    namespace = F.col("rd_namespace").cast("int")
    names = [value for pair in catalog.site.names.items() if pair[0] for value in pair]
    name = F.create_map(*map(F.lit, [0, None, *names]))[namespace]
    prefixed = F.concat_ws(":", F.coalesce(interwiki, name), "rd_title")
    return page.join(redirect, page.page_id == redirect.rd_from, "left").select(
        "page_id",
        F.col("page_namespace").cast("int").alias("namespace"),
        F.col("page_title").alias("title"),
        F.expr("page_is_redirect = 1 AS is_redirect"),
        F.when(interwiki.isNull(), namespace).alias("to_namespace"),
        F.when(interwiki.isNull(), F.col("rd_title")).alias("to_title"),
        F.when(F.expr("page_is_redirect = 1"), F.translate(prefixed, " ", "_")).alias(
            "redirect_title"
        ),
    )


def _select_sitelinks(table: DataFrame, catalog: Catalog) -> DataFrame:
    """namespace, title and qid of the main-namespace pages that Wikidata links to."""
    if "sitelinks" in table.columns:
        links = table.selectExpr("item_id AS qid", "inline(sitelinks)")
    else:
        links = table.selectExpr(
            "concat('Q', ips_item_id) AS qid",
            "ips_site_id AS site",
            "replace(ips_site_page, ' ', '_') AS title",
        )
    prefix = F.lower(F.substring_index("title", ":", 1))
    is_main = ~F.col("title").contains(":") | ~prefix.isin(*catalog.site.namespaces)
    articles = links.where((F.col("site") == catalog.site.wiki) & is_main)
    # A dump takes days, so a title that moved between items can be in it twice.
    return (
        articles.groupBy("title").agg(F.min("qid").alias("qid")).selectExpr("0 AS namespace", "*")
    )


def _join_sitelinks(pages: DataFrame, sitelinks: DataFrame, catalog: Catalog) -> DataFrame:
    """For a shard, an unmatched sitelink is kept as an article outside the XML."""
    joined = pages.join(sitelinks, ["namespace", "title"], "full")
    linked = joined.where("qid IS NOT NULL")
    [(unmatched,)] = linked.selectExpr("avg(int(page_id IS NULL))").collect()
    if catalog.sql_page or (unmatched or 0) <= MAX_UNMATCHED_SITELINKS:
        return joined.where("page_id IS NOT NULL")
    return joined.fillna({"is_redirect": False})
