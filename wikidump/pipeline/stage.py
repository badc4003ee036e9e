"""What a stage declares: its manifests, its scans of `pages`, and its final step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wikidump.errors import WikidumpError
from wikidump.index.catalog import Catalog
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.extractor import Counters, Extractor
from wikidump.pipeline.page_task import Output
from wikidump.spark.engine import Engine
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer


@dataclass
class Scan:
    """One extractor's part in the pass over a partition of `pages`."""

    pages: Manifest
    create_extractor: Callable[[TitleIndex], Extractor]  # pickled, and called in each task
    outputs: dict[str, Output]
    catalog: Catalog | None = None  # None if the extractor needs no title index
    task_bytes: int = 256 << 20  # less for a slow extractor, so that all cores finish together
    needs_all_namespaces: bool = False
    counters: Counters = field(default_factory=lambda: defaultdict(Counter))  # set by the pass

    def create_manifest(
        self, table: str, inputs: list[dict[str, Any]], options: dict[str, Any]
    ) -> Manifest:
        manifest = Manifest(table=table, wiki=self.pages.wiki, snapshot=self.pages.snapshot)
        return replace(manifest, inputs=inputs, options=options, partial=self.pages.partial)

    def require_text(self) -> None:
        if self.counters["pages"]["no_text"] and not self.counters["pages"]["read"]:
            raise WikidumpError(
                f"No article of {self.pages.wiki} has its text, as in a stub dump. Ingest the "
                "wiki's pages-articles file, or choose its date with --snapshot."
            )


class Plan(NamedTuple):
    """Partitions that are reused, or built and published, together."""

    manifests: list[Manifest]
    scans: list[Scan]
    # Runs after the scans, completes the manifests, and returns the directory of each one's files.
    finish: Callable[[], list[str]]
    prepare: Callable[[], None] | None = None  # runs before the scans
    omitted_table: str | None = None  # a table that the stage writes only with other options
    has_lists: bool = False  # whether `finish` records details["list_matches"] from the scans


type Planner = Callable[[list[Manifest], Writer, Engine], Iterable[Plan]]


class Stage(NamedTuple):
    plan: Planner  # receives partitions of `pages`
    reads_all_snapshots: bool = False  # otherwise only each wiki's newest
    plan_derived: Planner | None = None  # receives the partitions that the stages have published
