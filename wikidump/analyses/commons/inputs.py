"""Selects and validates the input tables."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

import pyarrow.compute as pc

from wikidump.analyses.commons.links import LINK_TABLES
from wikidump.errors import WikidumpError
from wikidump.index.catalog import WIKIDATA
from wikidump.options import Selection
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

COMMONS = "commonswiki"
COMMONS_TABLES = ("page", "category", "categorylinks")
WIKI_TABLES = ("page", "page_props", "imagelinks", "pagelinks")
# Commons edits categories every minute, and a table is dumped after its run's date.
MAX_CATEGORYLINKS_AGE = timedelta(days=14)
type Tables = dict[str, Manifest]  # one wiki's, by MediaWiki's names for them


class Inputs(NamedTuple):
    commons: Tables
    items: Manifest
    wikis: dict[str, Tables]

    @property
    def all(self) -> list[Manifest]:
        wiki_tables = [table for tables in self.wikis.values() for table in tables.values()]
        return [*self.commons.values(), self.items, *wiki_tables]


def find_inputs(warehouse: Warehouse, selection: Selection, log: Callable[[str], None]) -> Inputs:
    """Commons' selected snapshot and the tables closest in date. One error lists all missing."""
    snapshot = selection.snapshot or "9999-12-31"
    if warehouse.find("sql_page", COMMONS):
        remedy = f"Get it with: wikidump download {COMMONS} --for commons -o DIR"
        commons_selection = Selection(wikis=(COMMONS,), snapshot=selection.snapshot)
        snapshot = warehouse.select("sql_page", commons_selection, remedy)[0].snapshot
    missing: dict[str, list[str]] = {}

    def find_tables(wiki: str, required: tuple[str, ...], *optional: str) -> Tables:
        names = (*required, *optional, "linktarget")
        nearest = {name: warehouse.find_nearest(f"sql_{name}", wiki, snapshot) for name in names}
        tables = {name: table for name, table in nearest.items() if table}
        if any(_needs_linktarget(warehouse, tables, name) for name in tables.keys() & LINK_TABLES):
            required += ("linktarget",)
        run = next((table.snapshot.replace("-", "") for table in tables.values()), "DATE")
        missing[wiki] = [f"{wiki}-{run}-{name}.sql.gz" for name in required if name not in tables]
        return {name: tables[name] for name in (*required, *optional) if name in tables}

    commons = find_tables(COMMONS, COMMONS_TABLES)
    if not (items := warehouse.find_nearest("wikidata_items", WIKIDATA, snapshot)):
        missing[WIKIDATA] = ["wikidata-DATE-all.json.bz2"]
    selected = _select_wikis(warehouse, selection, log)
    wikis = {wiki: find_tables(wiki, WIKI_TABLES, "image") for wiki in selected}
    if not items or any(missing.values()):
        lines = [
            f"  {', '.join(files)}: wikidump download {wiki} --for commons -o DIR\n"
            for wiki, files in missing.items()
            if files
        ]
        raise WikidumpError(
            f"{warehouse.uri} lacks tables that `commons` needs. Get these files:\n"
            f"{''.join(lines)}Then: wikidump ingest DIR -o {warehouse.uri}"
        )
    require_current_categorylinks(warehouse, commons["categorylinks"])
    return Inputs(commons, items, wikis)


def require_current_categorylinks(warehouse: Warehouse, table: Manifest) -> None:
    """Commons' table moved to another database in September 2026, so its dump may be frozen."""
    files = warehouse.list_files(table)
    if "cl_timestamp" not in parquet.open_parquet(files[0]).schema_arrow.names:
        return
    cutoff, newest = f"{date.fromisoformat(table.snapshot) - MAX_CATEGORYLINKS_AGE:%Y%m%d}", ""
    # Rows are in page id order, so a current table passes on the first row group read.
    for rows in parquet.read_row_groups(parquet.list_row_groups(files)[::-1], ["cl_timestamp"]):
        newest = max(newest, str(pc.max(rows[0]).as_py() or "").replace("-", "")[:8])
        if newest >= cutoff:
            return
    if newest.strip("0"):
        last_update = f"{newest[:4]}-{newest[4:6]}-{newest[6:]}"
        raise WikidumpError(
            f"`categorylinks` of {COMMONS} {table.snapshot} is frozen: its newest cl_timestamp is "
            f"{last_update}. Ingest a run whose table is current, or one from before that date "
            f"(wikidump download {COMMONS} --for commons --date DATE), and pass its --snapshot."
        )


def _select_wikis(
    warehouse: Warehouse, selection: Selection, log: Callable[[str], None]
) -> list[str]:
    """Those of --wikis, else those with a link table, else a placeholder for the error."""
    if requested := set(selection.wikis) - {COMMONS, WIKIDATA}:
        return sorted(requested)
    stored = [m for m in warehouse.list_partitions() if m.wiki not in (COMMONS, WIKIDATA)]
    linked = {m.wiki for m in stored if m.table in ("sql_imagelinks", "sql_pagelinks")}
    others = sorted({m.wiki for m in stored} - linked)
    if linked and others:
        log(f"Skipping {', '.join(others)}: no imagelinks or pagelinks have been ingested.")
    return sorted(linked) or others or ["WIKI"]


def _needs_linktarget(warehouse: Warehouse, tables: Tables, name: str) -> bool:
    """Whether the link table `name` requires `linktarget`, or can use a stored one."""
    files, links = warehouse.list_files(tables[name]), LINK_TABLES[name]
    columns = parquet.open_parquet(files[0]).schema_arrow.names
    if links.target_id not in columns:
        return False
    if links.title not in columns or "linktarget" in tables:
        return True
    untitled = pc.field(links.title).is_null() | (pc.field(links.title) == "")
    return any(len(rows.filter(untitled)) for rows in parquet.scan_files(files, [links.title]))
