"""The tables of one wiki and snapshot."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.options import Selection
from wikidump.site.site import Site
from wikidump.site.titles import TitleParser
from wikidump.store import database
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

type Location = str | os.PathLike[str]

ALL_WIKIS = Selection()
TABLE_REFERENCE = re.compile(
    r"(?:FROM|JOIN) \s+ ( pages | page_sizes | section_\w+ | sql_\w+ ) \b", re.VERBOSE
)


@dataclass(frozen=True)
class WikiSnapshot:
    warehouse: Warehouse
    wiki: str
    snapshot: str
    connection: database.Connection

    def __str__(self) -> str:
        return f"{self.wiki} {self.snapshot}"

    @cached_property
    def site(self) -> Site:
        return self.warehouse.get_site(self.wiki, self.snapshot)

    @cached_property
    def parser(self) -> TitleParser:
        return TitleParser(self.site)

    @cached_property
    def tables(self) -> dict[str, Manifest]:
        """Those of this date, and the SQL tables that pair with it."""
        partitions = self.warehouse.list_partitions(None, self.wiki, self.snapshot)
        names = {"sql_page", "sql_redirect"} - {table.table for table in partitions}
        paired = (
            self.warehouse.find_nearest(name, self.wiki, self.snapshot) for name in sorted(names)
        )
        return {table.table: table for table in [*partitions, *filter(None, paired)]}

    @property
    def topics(self) -> Manifest | None:
        return self.tables.get("section_topics")

    @property
    def has_qids(self) -> bool:
        return bool(self.topics and self.topics.details["qids_from"])

    def list_files(self, table: str) -> list[str]:
        """Empty for a missing table."""
        return self.warehouse.list_files(self.tables[table]) if table in self.tables else []

    def query(self, sql: str, **parameters: object) -> Iterator[database.Row]:
        """There are no rows if `sql` reads a table that is missing."""
        tables = {name: self.list_files(name) for name in TABLE_REFERENCE.findall(sql)}
        return database.run_query(self.connection, sql, tables, **parameters)

    def get_url(self, title: str, anchor: str | None = None) -> str | None:
        page = self.site.get_page_url(title)
        return f"{page}#{quote(anchor, safe=':/,()')}" if page and anchor else page

    def list_notes(self) -> list[str]:
        """Warnings about stale or partial tables."""
        tables = [self.tables[name] for name in ("pages", "section_topics") if name in self.tables]
        notes = [note for table in tables for note in self.warehouse.describe_changed_inputs(table)]
        if (self.topics or self.tables["pages"]).partial:
            notes.append(f"{self} is partial: its dump is truncated, so later pages are absent.")
        return notes


def open_warehouse(out: Location) -> Warehouse:
    warehouse = Warehouse(out)
    if not warehouse.list_partitions():
        problem = (
            "contains no wikidump tables" if storage.get_entry(warehouse.uri) else "does not exist"
        )
        raise WikidumpError(
            f"{warehouse.uri} {problem}. Pass the path that `wikidump run SOURCE -o OUT` wrote, "
            "or create one with `wikidump demo -o OUT`."
        )
    return warehouse


@contextmanager
def open_snapshots(out: Location, selection: Selection) -> Iterator[list[WikiSnapshot]]:
    """Each selected wiki at its newest date with topics, or failing that with pages."""
    warehouse = open_warehouse(out)
    snapshots = {
        table.wiki: table.snapshot
        for name in ("pages", "section_topics")
        for table in warehouse.list_partitions(name, None, selection.snapshot)
    }
    if not snapshots or not snapshots.keys() >= set(selection.wikis):
        warehouse.select_pages(selection)  # raises, listing the stored partitions
    wikis = selection.wikis or sorted(snapshots)
    with database.open_connection() as connection:
        yield [WikiSnapshot(warehouse, wiki, snapshots[wiki], connection) for wiki in wikis]
