"""Finding the files to ingest, with the wiki and the date that their names and headers give."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache

from ingest.listing import list_files
from ingest.selection import join_names, select_snapshot, skip_duplicates
from ingest.source import Source
from wikidump import storage
from wikidump.dumps import names
from wikidump.dumps.detect import DumpFile, UnknownFileError, detect_dump_file, get_table_by_name
from wikidump.errors import WikidumpError
from wikidump.options import IngestOptions

# These tables cover every wiki, so --wiki does not apply to them.
WIKI_OF_GLOBAL_TABLE = {
    "wikidata_items": "wikidatawiki",
    "sql_wb_items_per_site": "wikidatawiki",
    "pageviews": "all",
}


def find_sources(
    locations: Sequence[str],
    options: IngestOptions,
    tables: Collection[str] | None,
    log: Callable[[str], None],
) -> list[Source]:
    """The files that fill `tables`, or any table if that is None."""
    if not (files := _detect_files(locations, tables, log)):
        raise WikidumpError(
            f"{', '.join(locations)} holds no dump file for this command. Give the directory "
            "of a download (see `wikidump download --help`), or a pages-articles XML file."
        )
    if options.snapshot:
        files = select_snapshot(files, options.snapshot, log)
    list_dump_names = cache(_list_dump_names)
    sources = []
    for file in files:
        wiki, snapshot = _get_wiki(file, files, options), _get_snapshot(file, files, options)
        siblings = [] if snapshot else list_dump_names(file.entry.uri.rpartition("/")[0])
        dates = {names.parse_date(n) for n in siblings if names.parse_wiki(n) in (wiki, file.wiki)}
        sources.append(Source(file, wiki, snapshot, options, tuple(sorted(filter(None, dates)))))
    return skip_duplicates(sources, current_only=tables is not None, log=log)


def _detect_files(
    locations: Sequence[str], tables: Collection[str] | None, log: Callable[[str], None]
) -> list[DumpFile]:
    listed = dict(sorted(item for location in locations for item in list_files(location)))
    files, unknown = [], []
    for entry, is_explicit in listed.items():
        expected_table = get_table_by_name(entry.name)
        if names.AUXILIARY_FILE.search(entry.name) and (len(listed) > 1 or not is_explicit):
            if names.INCOMPLETE_DOWNLOAD.search(entry.name):
                log(f"Skipped {entry.name}: its download has not finished.")
        elif not expected_table or tables is None or expected_table in tables:
            try:
                files.append(detect_dump_file(entry))
            except UnknownFileError:
                if is_explicit or expected_table:
                    raise
                unknown.append(entry.name)
    if unknown:
        log(f"Skipped, as not dumps that wikidump reads: {join_names(unknown)}.")
    return [file for file in files if tables is None or file.table in tables]


def _get_wiki(file: DumpFile, files: list[DumpFile], options: IngestOptions) -> str:
    if not (wiki := WIKI_OF_GLOBAL_TABLE.get(file.table) or options.wiki or file.wiki):
        wikis = {f.wiki for f in files if f.wiki and f.table not in WIKI_OF_GLOBAL_TABLE}
        if len(wikis) != 1:
            raise WikidumpError(
                f"{file.entry.uri} does not say which wiki it is from. "
                "Name it, as in --wiki enwiki."
            )
        [wiki] = wikis
    return re.sub(r"[^a-z0-9_]+", "_", wiki.lower()).strip("_") or "wiki"


def _get_snapshot(file: DumpFile, files: list[DumpFile], options: IngestOptions) -> str | None:
    name_date = names.parse_date(file.entry.name)
    if name_date and options.snapshot and file.table != "pages":
        # Where --snapshot selects one run's files, it does not relabel those of another run.
        dates = (names.parse_date(other.entry.name) for other in files if other.wiki == file.wiki)
        if file.table == "pageviews" or options.snapshot in dates:
            return name_date
    return options.snapshot or name_date


def _list_dump_names(directory: str) -> list[str]:
    entries = storage.list_directory(directory)
    return [e.name for e in entries if get_table_by_name(e.name) and names.parse_wiki(e.name)]
