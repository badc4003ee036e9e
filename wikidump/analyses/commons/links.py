"""MediaWiki's link tables before, during and after their move to `linktarget`."""

from functools import reduce
from typing import NamedTuple

from pyspark.sql import DataFrame

from wikidump.site.site import CATEGORY, FILE, MAIN

type Frames = dict[str, DataFrame]  # one wiki's tables, by MediaWiki's names for them


class LinkTable(NamedTuple):
    source: str
    target_id: str
    title: str
    namespace: int  # only targets in this namespace are read
    title_condition: str = "true"


LINK_TABLES = {
    "imagelinks": LinkTable("il_from", "il_target_id", "il_to", FILE),
    "pagelinks": LinkTable("pl_from", "pl_target_id", "pl_title", MAIN, "pl_namespace = 0"),
    "categorylinks": LinkTable("cl_from", "cl_target_id", "cl_to", CATEGORY),
}


def resolve_links(tables: Frames, name: str, targets: DataFrame | None = None) -> DataFrame:
    """source_id, title and the other columns of `targets`, for each link to one of their titles.

    Without `targets`, every link. A row's target is its id if that is set, else its title.
    """

    def join_targets(titled: DataFrame) -> DataFrame:
        return titled if targets is None else titled.join(targets, "title", "inner")

    source, target_id, title, namespace, title_condition = LINK_TABLES[name]
    links, branches = tables[name].withColumnRenamed(source, "source_id"), []
    if "linktarget" in tables and target_id in links.columns:
        titles = tables["linktarget"].where(f"lt_namespace = {namespace}")
        # `targets` joins `linktarget` first, so the far larger link table is shuffled once.
        by_id = join_targets(titles.selectExpr("lt_id", "lt_title AS title"))
        with_id = links.selectExpr("source_id", f"{target_id} AS lt_id").where("lt_id > 0")
        branches.append(with_id.join(by_id, "lt_id", "inner").drop("lt_id"))
        links = links.where(f"coalesce({target_id}, 0) = 0")
    if title in links.columns:
        with_title = links.where(title_condition).selectExpr("source_id", f"{title} AS title")
        branches.append(join_targets(with_title))
    return reduce(DataFrame.unionByName, branches)
