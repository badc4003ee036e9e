"""The commands that the CLI and the API share. A stage is imported only when it runs."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from wikidump import storage
from wikidump.cache import get_cache_directory
from wikidump.dumps.names import WIKI
from wikidump.errors import UsageError, WikidumpError, translate_os_errors
from wikidump.options import (
    CommonsOptions,
    DownloadOptions,
    IngestOptions,
    RunOptions,
    Selection,
    SizesOptions,
    TextOptions,
    TopicsOptions,
    ViewsOptions,
    require_wiki_name,
)
from wikidump.own_packages import import_stage_packages
from wikidump.pipeline.runner import run_stages
from wikidump.pipeline.stage import Stage
from wikidump.progress import Progress
from wikidump.spark.engine import Engine
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer

if TYPE_CHECKING:
    from ingest.source import Source
    from wikidump.mirror.job import Download

LINK_TABLES = {"pages", "site_info", "sql_page", "sql_redirect", "sql_page_props"}
WIKIDATA_TABLES = {"sql_wb_items_per_site", "wikidata_items"}
TABLES_OF_STAGE = {
    "topics": LINK_TABLES,
    "text": LINK_TABLES,
    "sizes": {"pages", "sql_externallinks"},
}
STAGE_MODULES = {
    TopicsOptions: "topics.job",
    TextOptions: "wikidump.analyses.text.job",
    SizesOptions: "wikidump.analyses.sizes.job",
}
type StageOptions = TopicsOptions | TextOptions | SizesOptions


@dataclass
class Outcome:
    out: str
    manifests: list[Manifest]
    unchanged: set[str]  # the ids of those that were already up to date
    replaced: dict[str, Manifest]  # the previous partition, by its successor's id
    notes: list[str]
    seconds: float


@contextmanager
def _open_writer(out: str, engine: Engine, must_exist: bool) -> Iterator[tuple[Writer, Outcome]]:
    import_stage_packages()
    writer = Writer(out, engine.progress)
    with translate_os_errors():
        is_missing = must_exist and not storage.get_entry(writer.uri)
    if is_missing:
        raise WikidumpError(
            f"{out}: there is no such directory. Make the tables first: "
            f"wikidump ingest SOURCE -o {out}"
        )
    outcome = Outcome(writer.uri, [], writer.unchanged, writer.replaced, writer.notes, 0)
    started = time.monotonic()
    with translate_os_errors(), writer.lock():
        yield writer, outcome
        for manifest in outcome.manifests:
            outcome.notes += writer.describe_unlisted_files(manifest)
    outcome.seconds = time.monotonic() - started


def download(wiki: str, directory: str, options: DownloadOptions, progress: Progress) -> Download:
    from wikidump.mirror.job import download as fetch

    wiki = require_wiki_name(wiki)
    if not storage.is_local(directory := storage.normalize_uri(directory)):
        raise UsageError(
            f"Downloads go to a local directory, not {directory}. Copy them there after."
        )
    with translate_os_errors():
        result = fetch(wiki, Path(directory), options, progress)
    for note in result.notes:
        progress.log(note)
    return result


def ingest(locations: Sequence[str], out: str, options: IngestOptions, engine: Engine) -> Outcome:
    files = _download_named_wikis(locations, out, options, ("topics",), engine)
    sources = _find_sources(files, options, None, engine)
    with _open_writer(out, engine, must_exist=False) as (writer, outcome):
        from ingest import job

        outcome.manifests = job.ingest(sources, writer, engine)
    return outcome


def run(
    locations: Sequence[str],
    out: str,
    run_options: RunOptions,
    ingest_options: IngestOptions,
    topics_options: TopicsOptions,
    text_options: TextOptions,
    engine: Engine,
) -> Outcome:
    stage_options: dict[str, StageOptions] = {
        "topics": topics_options,
        "text": text_options,
        "sizes": SizesOptions(),
    }
    stages = [_create_stage(stage_options[name]) for name in run_options.stages]
    files = _download_named_wikis(locations, out, ingest_options, run_options.stages, engine)
    tables = {table for name in run_options.stages for table in TABLES_OF_STAGE[name]} | {"pages"}
    if "sql_page_props" in tables and not topics_options.by_title:
        tables |= WIKIDATA_TABLES
    sources = _select_sources(_find_sources(files, ingest_options, tables, engine), topics_options)
    with _open_writer(out, engine, must_exist=False) as (writer, outcome):
        from ingest import job

        outcome.manifests = job.ingest(sources, writer, engine)
        pages = [manifest for manifest in outcome.manifests if manifest.table == "pages"]
        pages.sort(key=lambda partition: partition.snapshot)
        wikis = {source.wiki for source in sources if source.file.table not in WIKIDATA_TABLES}
        pages = pages or writer.select_pages(replace(topics_options, wikis=tuple(sorted(wikis))))
        outcome.manifests += run_stages(stages, pages, writer, engine)
        outcome.notes += _describe_skipped_snapshots(stages, pages, topics_options, writer)
    return outcome


def run_stage(out: str, options: StageOptions, engine: Engine) -> Outcome:
    """Run the stage that `options` configures, on ingested pages."""
    stages = [_create_stage(options)]
    with _open_writer(out, engine, must_exist=True) as (writer, outcome):
        wikis = [partition.wiki for partition in writer.select_pages(options)]
        pages = [m for w in wikis for m in writer.list_partitions("pages", w, options.snapshot)]
        outcome.manifests = run_stages(stages, pages, writer, engine)
        outcome.notes += _describe_skipped_snapshots(stages, pages, options, writer)
    return outcome


topics = text = sizes = run_stage


def views(out: str, options: ViewsOptions, engine: Engine) -> Outcome:
    from wikidump.analyses.views import job

    with _open_writer(out, engine, must_exist=True) as (writer, outcome):
        outcome.manifests = job.views(options, writer, engine)
    return outcome


def commons(out: str, options: CommonsOptions, engine: Engine) -> Outcome:
    from wikidump.analyses.commons import job

    with _open_writer(out, engine, must_exist=True) as (writer, outcome):
        outcome.manifests = job.commons(options, writer, engine)
    return outcome


@translate_os_errors()
def _create_stage(options: StageOptions) -> Stage:
    """Also reads the user's files, so that an error in one is reported before any long step."""
    import_stage_packages()
    stage: Stage = import_module(STAGE_MODULES[type(options)]).create_stage(options)
    return stage


def _describe_skipped_snapshots(
    stages: list[Stage], pages: list[Manifest], selection: Selection, writer: Writer
) -> Iterator[str]:
    if selection.snapshot or all(stage.reads_all_snapshots for stage in stages):
        return
    for wiki, newest in {partition.wiki: partition.snapshot for partition in pages}.items():
        older = [m.snapshot for m in writer.list_partitions("pages", wiki) if m.snapshot < newest]
        if older:
            yield (
                f"Topics and text use only the newest snapshot of {wiki}, {newest}. "
                f"Select {' or '.join(older)} with --snapshot."
            )


def _download_named_wikis(
    locations: Sequence[str], out: str, options: IngestOptions, jobs: Sequence[str], engine: Engine
) -> list[str]:
    """The locations, with each wiki's name replaced by its files."""
    files: list[str] = []
    for location in locations:
        if not _is_wiki_name(location, out):
            files.append(location)
            continue
        # Preferably under OUT, which a cluster's workers can read.
        directory = f"{out if storage.is_local(out) else get_cache_directory()}/downloads"
        download_options = DownloadOptions(
            date=options.snapshot, parts=options.parts, mirror=options.mirror, jobs=tuple(jobs)
        )
        files += map(str, download(location, directory, download_options, engine.progress).files)
    if options.parts and files == list(locations):
        raise UsageError("--parts chooses what to download, so it needs a wiki's name as SOURCE.")
    return files


def _is_wiki_name(location: str, out: str) -> bool:
    if not re.fullmatch(WIKI, location):
        return False
    # After `run furwiki -o furwiki` there is such a directory, and it still means the wiki.
    is_output = Path(location).resolve() == Path(out).resolve() and Path(out, "downloads").exists()
    return is_output or not Path(location).exists()


@translate_os_errors()
def _find_sources(
    files: list[str], options: IngestOptions, tables: set[str] | None, engine: Engine
) -> list[Source]:
    import_stage_packages()
    from ingest.sources import find_sources

    return find_sources(files, options, tables, engine.progress.log)


def _select_sources(sources: list[Source], options: TopicsOptions) -> list[Source]:
    """Wikidata's dumps are large, so they are read only if no other source has their data."""
    wikidata = [source for source in sources if source.file.table in WIKIDATA_TABLES]
    selected = [s for s in sources if s not in wikidata and s.wiki in (options.wikis or [s.wiki])]
    if missing := set(options.wikis) - {source.wiki for source in selected}:
        raise WikidumpError(f"The sources have no file of {', '.join(missing)}. Check --wikis.")
    tables = {"wikidata_items"} if options.class_filter else set()
    with_qids = {source.wiki for source in selected if source.file.table == "sql_page_props"}
    if any(source.file.table == "pages" and source.wiki not in with_qids for source in selected):
        tables.add(min((source.file.table for source in wikidata), default=""))
    return selected + [source for source in wikidata if source.file.table in tables]
