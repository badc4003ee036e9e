"""Skipping the files that --snapshot excludes, or that are known to be duplicates unread."""

from collections import defaultdict
from collections.abc import Callable

from ingest.inputs import MULTIPART_TABLES
from ingest.source import Source
from wikidump.dumps import names
from wikidump.dumps.detect import DumpFile
from wikidump.errors import UsageError


def select_snapshot(
    files: list[DumpFile], snapshot: str, log: Callable[[str], None]
) -> list[DumpFile]:
    """Among one table's files of several dates, --snapshot selects. It never merges them."""
    groups = defaultdict(list)
    for file in files:
        groups[file.wiki, file.table].append(file)
    selected: list[DumpFile] = []
    for (wiki, table), group in groups.items():
        dates = {file.entry.name: names.parse_date(file.entry.name) for file in group}
        matching = [name for name, date in dates.items() if date == snapshot]
        distinct = sorted(set(filter(None, dates.values())))
        if table == "pages" and len(distinct) > 1 and not matching:
            raise UsageError(
                f"--snapshot {snapshot}: the files of {wiki} are of {', '.join(distinct)}. "
                "Choose one of those."
            )
        # Page views are filed by the day that they count, whichever dump they go with.
        selected += (
            file
            for file in group
            if table == "pageviews" or not _is_of_other_run(file.entry.name, matching)
        )
    if skipped_count := len(files) - len(selected):
        log(f"Skipped {skipped_count} file(s) of other dates than {snapshot}.")
    return selected


def _is_of_other_run(name: str, matching: list[str]) -> bool:
    if not matching or name in matching:
        return False
    if names.is_latest(name) and (own := names.parse_xml_name(name)):
        dated = filter(None, map(names.parse_xml_name, matching))
        return any(own.covers(other) or other.covers(own) for other in dated)
    return names.is_latest(name) or bool(names.parse_date(name))


def skip_duplicates(
    sources: list[Source], current_only: bool, log: Callable[[str], None]
) -> list[Source]:
    """With `current_only`, a run's history is a duplicate of its current revisions."""
    kept: dict[tuple[str, str | None, str], list[Source]] = {}
    skipped = []
    for source in sorted(sources, key=_rank_source):
        group = kept.setdefault((source.wiki, source.snapshot, source.file.table), [])
        if any(_is_duplicate(source, other, current_only) for other in group):
            skipped.append(source.name)
        else:
            group.append(source)
    if skipped:
        log(f"Skipped, as duplicates of files that are being read: {join_names(skipped)}.")
    return sorted((source for group in kept.values() for source in group), key=lambda s: s.uri)


def _rank_source(source: Source) -> tuple[bool, bool, bool]:
    """Current revisions first, then combined files, then compressed ones, which have checksums."""
    name = source.input.xml_name
    is_history, is_part = (name.is_history, bool(name.part)) if name else (False, False)
    return is_history, is_part, source.file.split.compression == "none"


def _is_duplicate(source: Source, other: Source, current_only: bool) -> bool:
    stems = {names.strip_compression_suffix(each.uri) for each in (source, other)}
    if len(stems) == 1 and source.file.fingerprint == other.file.fingerprint:
        return True
    if source.file.table not in MULTIPART_TABLES:
        return names.parse_date(source.name) == names.parse_date(other.name) is not None
    own, others = source.input.xml_name, other.input.xml_name
    # `latest` can mix runs, and a content export's name does not say whether it has history.
    if not (own and others and source.snapshot) or own.job == names.CONTENT_EXPORT:
        return False
    return others.covers(own) or (current_only and own.is_history and not others.is_history)


def join_names(file_names: list[str], limit: int = 8) -> str:
    excess = len(file_names) - limit
    return ", ".join(file_names[:limit]) + (f" and {excess} more" if excess > 0 else "")
