"""Selecting the tables from which a wiki's title index is built."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from wikidump.errors import WikidumpError
from wikidump.site.site import Site
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

WIKIDATA = "wikidatawiki"
SITELINK_TABLES = ("sql_wb_items_per_site", "wikidata_items")
# The files of one run are dumped days apart, so `page_props` has some pages newer than the XML's
# last. A page below or between the XML's ranges cannot be explained that way.
MAX_NEWER_FRACTION, MAX_MISSING_FRACTION = 0.05, 0.002
TOLERATED_PAGES, MAX_NEWER_PAGES = 2, 50_000


@dataclass(frozen=True)
class Catalog:
    warehouse: Warehouse
    pages: Manifest
    site: Site
    site_info: Manifest | None
    qids: Manifest | None  # page_props, or a table of sitelinks
    # These two are set if they list pages that the XML lacks.
    sql_page: Manifest | None
    sql_redirect: Manifest | None

    @classmethod
    def load(cls, warehouse: Warehouse, pages: Manifest, with_qids: bool = True) -> Catalog:
        def find_table(table: str, wiki: str = pages.wiki) -> Manifest | None:
            return warehouse.find_nearest(table, wiki, pages.snapshot)

        qids = None
        if with_qids:
            sources = [
                find_table("sql_page_props"),
                *(find_table(t, WIKIDATA) for t in SITELINK_TABLES),
            ]
            qids = next((s for s in sources if s and _has_qids(warehouse, s, pages.wiki)), None)
        page, redirect = find_table("sql_page"), find_table("sql_redirect")
        if not page or not redirect or not _has_pages_missing_from_xml(warehouse, page, pages):
            page = redirect = None
        site = warehouse.get_site(pages.wiki, pages.snapshot)
        return cls(warehouse, pages, site, find_table("site_info"), qids, page, redirect)

    @property
    def inputs(self) -> list[Manifest]:
        tables = self.pages, self.site_info, self.qids, self.sql_page, self.sql_redirect
        return [table for table in tables if table]

    @property
    def title_count(self) -> int:
        """The rows of the largest table that goes into the title index."""
        return max(table.rows_out for table in self.inputs)

    def describe_coverage(self) -> str | None:
        """How much of the wiki the XML holds, where `page` shows that it is not nearly all."""
        if not self.sql_page:
            return None
        in_xml, total = (_count_main_pages(self.warehouse, t) for t in (self.pages, self.sql_page))
        if in_xml >= (1 - MAX_MISSING_FRACTION) * total:
            return None
        return f"the XML has {in_xml:,} of the wiki's {total:,} main-namespace pages"

    def require_link_targets(self) -> None:
        """Refuse a shard whose links to the rest of the wiki could not be given their QIDs."""
        if self.sql_page or not self.qids or self.qids.table != "sql_page_props":
            return
        wiki, snapshot = self.pages.wiki, self.pages.snapshot
        tables = [t for t in ("page", "redirect") if not self.warehouse.find(f"sql_{t}", wiki)]
        if tables and (
            fraction := _get_fraction_outside_xml(self.warehouse, self.pages, self.qids)
        ):
            run = f"{wiki}-{snapshot.replace('-', '')}"
            raise WikidumpError(
                f"The XML of {wiki} {snapshot} is only a part of the wiki: {fraction:.0%} of the "
                "pages with a QID lie outside it, so links to them would be lost. Also ingest "
                f"{' and '.join(f'{run}-{table}.sql.gz' for table in tables)}, "
                "or score links without QIDs with --by-title."
            )


def _has_pages_missing_from_xml(warehouse: Warehouse, page: Manifest, pages: Manifest) -> bool:
    """Whether `page` has pages that the XML lacks, and not just because it is of a later day."""
    if _count_main_pages(warehouse, page) <= _count_main_pages(warehouse, pages):
        return False
    props = warehouse.find_nearest("sql_page_props", pages.wiki, pages.snapshot)
    if page.snapshot == pages.snapshot or not props or not _has_qids(warehouse, props, pages.wiki):
        return True
    return bool(_get_fraction_outside_xml(warehouse, pages, props))


def _get_fraction_outside_xml(warehouse: Warehouse, pages: Manifest, page_props: Manifest) -> float:
    """The fraction of pages with a QID outside the XML's id ranges, or 0 if it is only drift."""
    ranges = [source["page_ids"] for source in pages.inputs if source["page_ids"]]
    last = max((high for _, high in ranges), default=0)
    total = newer = missing = 0
    for rows in parquet.scan_files(warehouse.list_files(page_props), ["pp_page", "pp_propname"]):
        ids = rows.filter(pc.field("pp_propname") == "wikibase_item")["pp_page"].to_numpy()
        covered = ids > last
        total, newer = total + len(ids), newer + int(covered.sum())
        for low, high in ranges:
            covered |= (low <= ids) & (ids <= high)
        missing += int(np.count_nonzero(~covered))
    is_shard = (
        newer > max(TOLERATED_PAGES, min(MAX_NEWER_FRACTION * total, MAX_NEWER_PAGES))
        or missing > max(TOLERATED_PAGES, MAX_MISSING_FRACTION * total)
        or 2 * (newer + missing) >= total
    )
    return (newer + missing) / total if is_shard else 0


def _has_qids(warehouse: Warehouse, table: Manifest, wiki: str) -> bool:
    column, value = {
        "sql_page_props": ("pp_propname", "wikibase_item"),
        "sql_wb_items_per_site": ("ips_site_id", wiki),
        "wikidata_items": ("sitelinks", wiki),
    }[table.table]
    for rows in parquet.scan_files(warehouse.list_files(table), [column]):
        values = rows[column]
        if column == "sitelinks":
            values = pc.struct_field(pc.list_flatten(values), "site")
        if pc.any(pc.equal(values, value)).as_py():
            return True
    return False


def _count_main_pages(warehouse: Warehouse, table: Manifest) -> int:
    groups = parquet.scan_files(warehouse.list_files(table), ["page_namespace"])
    return sum(len(rows.filter(pc.field("page_namespace") == 0)) for rows in groups)
