"""Writing OUT: scratch space, and publishing partitions atomically.

Files are prepared outside the tables' directories. A marker file then commits them all, and only
renames remain, which the next run completes if this one is killed.
"""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.progress import Progress
from wikidump.store import parquet
from wikidump.store.lock import acquire_lock
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import WORK, Warehouse


@dataclass
class Draft:
    """A partition that is ready to be published, with each file's URI by its final name.

    The names contain the manifest's id, so they never collide with those that they replace.
    """

    manifest: Manifest
    files: dict[str, str]

    @classmethod
    def from_directory(cls, manifest: Manifest, directory: str) -> Draft:
        files = enumerate(storage.list_data_files(directory))
        named = {f"{manifest.id[:8]}-{n:05}.{uri.rpartition('.')[2]}": uri for n, uri in files}
        return cls(manifest, named)


class Writer(Warehouse):
    def __init__(self, out: str, progress: Progress) -> None:
        super().__init__(out)
        self.work = f"{self.uri}/{WORK}"
        self.progress = progress
        self.unchanged: set[str] = set()  # the ids of the partitions that this run kept
        self.replaced: dict[str, Manifest] = {}  # the previous partition, by its successor's id
        self.notes: list[str] = []  # for the end of the run's summary
        self._commit = f"{self.work}/commit"

    @contextmanager
    def lock(self) -> Iterator[None]:
        entry = storage.get_entry(self.uri)
        if entry and not entry.is_directory:
            raise WikidumpError(f"{self.uri} is a file. Give a directory for the tables.")
        with acquire_lock(f"{self.work}/locks", self.uri):
            self._finish_commit()
            storage.remove_path(f"{self.work}/scratch")
            try:
                yield
            finally:
                storage.remove_path(f"{self.work}/scratch")

    def log_changed_inputs(self, partitions: Iterable[Manifest]) -> None:
        """Checking lists a partition's files, so one that several stages read is checked once."""
        for partition in {partition.id: partition for partition in partitions}.values():
            for message in self.describe_changed_inputs(partition):
                self.progress.log(message)

    def allocate_directory(self) -> str:
        """A new directory's name, which lasts until the lock is released."""
        return f"{self.work}/scratch/{uuid.uuid4().hex}"

    def publish(self, drafts: Sequence[Draft]) -> list[Manifest]:
        staged: dict[str, str] = {}  # each file's new URI, for a file that is in two drafts
        for index, draft in enumerate(drafts):
            self._stage_draft(draft, f"{self._commit}/{index}", staged)
        storage.write_atomically(f"{self._commit}/committed", b"")
        self._finish_commit()
        return [draft.manifest for draft in drafts]

    def _stage_draft(self, draft: Draft, directory: str, staged: dict[str, str]) -> None:
        manifest, files = draft.manifest, f"{directory}/new"
        self._list_replaced_files(manifest)  # an unreadable manifest must fail before the commit
        for name, uri in draft.files.items():
            if uri in staged or not uri.startswith(self.work + "/"):
                storage.copy_file(staged.get(uri, uri), f"{files}/{name}")
            else:
                storage.move_path(uri, staged.setdefault(uri, f"{files}/{name}"))
        manifest.file_sizes = {entry.name: entry.size for entry in storage.list_directory(files)}
        manifest.files = list(manifest.file_sizes)
        if parquet_files := storage.list_parquet_files(files):
            manifest.rows_out = parquet.count_rows(parquet_files)
        manifest.save(f"{directory}/manifest.json")

    def _list_replaced_files(self, manifest: Manifest) -> list[str]:
        previous = self.find(manifest.table, manifest.wiki, manifest.snapshot)
        return previous.files if previous else []

    def _finish_commit(self) -> None:
        if storage.get_entry(f"{self._commit}/committed"):
            for draft in storage.list_directory(self._commit):
                if storage.get_entry(f"{draft.uri}/manifest.json"):
                    self._install_draft(draft.uri)
            storage.remove_path(f"{self._commit}/committed")
        storage.remove_path(self._commit)

    def _install_draft(self, directory: str) -> None:
        manifest = Manifest.load(f"{directory}/manifest.json")
        old_names = set(self._list_replaced_files(manifest))
        target = self.get_directory(manifest)
        storage.replace_files(f"{directory}/new", target, set(manifest.files), old_names)
        storage.move_path(f"{directory}/manifest.json", self.get_manifest_uri(manifest))
