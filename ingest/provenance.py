"""Whether two inputs come from different dumps, and so must not share a partition."""

import re
from collections.abc import Iterable
from datetime import date

from ingest.inputs import MULTIPART_TABLES, Input
from wikidump.dumps import names
from wikidump.errors import UsageError

# A run's revisions are fixed within days of its date, and runs are at least nine days apart.
RUN_DAYS = 7


def count_days(start: str | None, end: str | None) -> int:
    """Zero if either date is unknown."""
    return (date.fromisoformat(end) - date.fromisoformat(start)).days if start and end else 0


def has_revisions_after(record: Input, snapshot: str) -> bool:
    return count_days(snapshot, record.newest_revision) > RUN_DAYS


def is_other_dump(new: Input, old: Input, table: str) -> bool:
    if table == "pageviews" or new.is_same_file(old) or new.is_copy_of(old):
        return False
    new_date, old_date = names.parse_date(new.name), names.parse_date(old.name)
    if new_date and old_date:
        is_misnamed = has_revisions_after(new, new_date) and not has_revisions_after(old, old_date)
        return new_date != old_date or (is_misnamed and new.supersedes(old, table))
    if table == "pages":
        return _is_other_xml_dump(new, old)
    if table in MULTIPART_TABLES:  # each snapshot of mediawiki_history restates all events
        return bool(new_date or old_date) and "option" not in (new.dated_by, old.dated_by)
    if new.content_date and old.content_date:
        return abs(count_days(new.content_date, old.content_date)) > RUN_DAYS
    # Nothing dates the content, so only the user, or an edit of the same file, may replace a table.
    is_borrowed_latest = names.is_latest(new.name) and new.dated_by == "sibling"
    is_edit = new.uri == old.uri and not is_borrowed_latest
    return not is_edit and new.dated_by not in ("option", "name")


def _is_other_xml_dump(new: Input, old: Input) -> bool:
    pair = new, old
    if not new.xml_name and not old.xml_name:  # exports of single pages are meant to be merged
        return False
    if any(not each.xml_name and each.dated_by == "content" for each in pair):
        return True  # an export that shares only a date with a dump
    days = abs(count_days(new.newest_revision, old.newest_revision))
    if days > RUN_DAYS:
        is_user_dated = all(each.dated_by in ("option", "name") for each in pair)
        return new.has_pages_in_range_of(old) or not is_user_dated
    # One run has each page once in a job's parts, and once in its combined file.
    kinds = {name and (name.job, bool(name.part)) for name in (new.xml_name, old.xml_name)}
    is_comparable = len(kinds) == 1 and not (new.is_truncated or old.is_truncated)
    return days > 0 and is_comparable and new.has_pages_in_range_of(old)


def check_single_wiki(wiki: str, inputs: Iterable[tuple[str, Input]]) -> None:
    """--wiki renames one wiki. `inputs` are all that would have that name, with their tables."""
    pairs = {(table, record.source_wiki) for table, record in inputs if record.source_wiki}
    # One private wiki's tables can give different names, such as its host's and its database's.
    groups = [{name for _, name in pairs if re.fullmatch(names.WIKI, name)}]
    groups += ({name for own, name in pairs if own == table} for table, _ in pairs)
    if len(wikis := max(groups, key=len)) > 1:
        raise UsageError(
            f"The files of {', '.join(sorted(wikis))} would be stored under one name, {wiki}. "
            "Give --wiki the files of one wiki, or select among several with `run --wikis`."
        )
