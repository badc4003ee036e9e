"""Reading OUT: which partitions it has, and where their files are."""

import os
import re
from dataclasses import replace
from datetime import date

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.options import Selection
from wikidump.site.site import Site
from wikidump.store.manifest import Manifest, describe_file

MANIFESTS, WORK = "_manifests", "_wikidump"
MANIFEST_NAME = re.compile(r"(?P<table>\w+)\.(?P<wiki>\w+)\.(?P<snapshot>\d{4}-\d\d-\d\d)\.json")


class Warehouse:
    def __init__(self, out: str | os.PathLike[str]) -> None:
        self.uri = storage.normalize_uri(out)

    def get_directory(self, partition: Manifest) -> str:
        return (
            f"{self.uri}/{partition.table}/wiki_db={partition.wiki}/snapshot={partition.snapshot}"
        )

    def get_manifest_uri(self, partition: Manifest) -> str:
        return (
            f"{self.uri}/{MANIFESTS}/{partition.table}.{partition.wiki}.{partition.snapshot}.json"
        )

    def list_files(self, partition: Manifest) -> list[str]:
        """The files that the manifest lists, and no others. An error if the partition is stale."""
        if damaged := self.find_damaged_files(partition):
            raise WikidumpError(self._describe_damage(partition, damaged[0]))
        return [f"{self.get_directory(partition)}/{name}" for name in partition.files]

    def find_damaged_files(self, partition: Manifest) -> list[str]:
        """The names of the listed files that are missing or differ from their recorded size."""
        sizes = self._get_file_sizes(partition)
        return [
            name
            for name in partition.files
            if name not in sizes or sizes[name] != partition.file_sizes.get(name, sizes[name])
        ]

    def _describe_damage(self, partition: Manifest, name: str) -> str:
        return (
            f"{partition.label} is stale: {self.get_directory(partition)}/{name} is missing or has "
            "another size than its manifest records. Rerun the command that wrote it."
        )

    def _get_file_sizes(self, partition: Manifest) -> dict[str, int]:
        entries = storage.list_directory(self.get_directory(partition))
        return {entry.name: entry.size for entry in entries}

    def get_size(self, partition: Manifest) -> int:
        sizes = self._get_file_sizes(partition)
        return sum(sizes.get(name, 0) for name in partition.files)

    def list_partitions(
        self, table: str | None = None, wiki: str | None = None, snapshot: str | None = None
    ) -> list[Manifest]:
        """Oldest first within a table and wiki. One whose directory was deleted is absent."""
        manifests = [
            Manifest.load(entry.uri)
            for entry in storage.list_directory(f"{self.uri}/{MANIFESTS}")
            if (name := MANIFEST_NAME.fullmatch(entry.name))
            and table in (None, name["table"])
            and wiki in (None, name["wiki"])
            and snapshot in (None, name["snapshot"])
        ]
        return [m for m in manifests if not m.files or storage.get_entry(self.get_directory(m))]

    def find(self, table: str, wiki: str, snapshot: str | None = None) -> Manifest | None:
        """That snapshot's partition, or without one the newest."""
        return next(reversed(self.list_partitions(table, wiki, snapshot)), None)

    def find_nearest(self, table: str, wiki: str, snapshot: str) -> Manifest | None:
        """The side table that pairs with a snapshot. Of two as near, the later."""
        day = date.fromisoformat(snapshot)
        candidates = reversed(self.list_partitions(table, wiki))
        return min(
            candidates, key=lambda m: abs(date.fromisoformat(m.snapshot) - day), default=None
        )

    def select(self, table: str, selection: Selection, remedy: str, *others: str) -> list[Manifest]:
        """One partition for each selected wiki, from `table` or else `others`, or an error."""
        present = [m for name in (*others, table) for m in self.list_partitions(name)]
        chosen = {
            m.wiki: m
            for m in present
            if selection.snapshot in (None, m.snapshot) and m.wiki in (selection.wikis or [m.wiki])
        }
        missing = [wiki for wiki in selection.wikis if wiki not in chosen]
        if chosen and not missing:
            return list(chosen.values())
        requested = " ".join(filter(None, [", ".join(missing), selection.snapshot]))
        available = ", ".join(f"{m.wiki} {m.snapshot}" for m in present)
        raise WikidumpError(
            f"{self.uri} has no `{table}` table"
            + (f" for {requested}; it has {available}. " if present else ". ")
            + remedy
        )

    def select_pages(self, selection: Selection) -> list[Manifest]:
        remedy = f"Make it from an XML dump: wikidump ingest SOURCE -o {self.uri}"
        return self.select("pages", selection, remedy)

    def get_site(self, wiki: str, snapshot: str) -> Site:
        """From the site-info file if one was ingested, else the XML's header, else the name."""
        site = Site.from_wiki_name(wiki)
        for table in "pages", "site_info":
            if partition := self.find_nearest(table, wiki, snapshot):
                stored = Site.from_json(partition.details["site"])
                site = stored if stored.base else replace(stored, base=site.base)
        return site

    def describe_changed_inputs(self, partition: Manifest) -> list[str]:
        """A message for each input that has changed since, and one if the partition is stale."""
        changed = []
        for recorded in partition.inputs:
            if "table" in recorded:
                current = self.find(recorded["table"], recorded["wiki"], recorded["snapshot"])
                if current and current.id != recorded["id"]:
                    changed.append(f"the table `{current.table}`")
            elif storage.is_local(recorded["uri"]):
                entry = storage.get_entry(recorded["uri"])
                if entry and not describe_file(entry).items() <= recorded.items():
                    changed.append(entry.uri)
        return [f"{partition.label} is older than {name}: make it again." for name in changed] + [
            self._describe_damage(partition, name)
            for name in self.find_damaged_files(partition)[:1]
        ]

    def describe_unlisted_files(self, partition: Manifest) -> list[str]:
        """A warning if other programs would read more than the manifest lists."""
        directory = self.get_directory(partition)
        names = {e.name for e in storage.list_directory(directory) if not e.name.startswith(".")}
        if not (unlisted := sorted(names - set(partition.files))):
            return []
        return [
            f"{directory} has {len(unlisted)} file(s) that its manifest does not list, such as "
            f"{unlisted[0]}. wikidump ignores them, but other readers do not: move them out."
        ]
