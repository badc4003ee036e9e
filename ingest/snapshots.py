"""Choosing each input's snapshot, so that none is merged with another dump or overwritten by it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from ingest.inputs import DatedBy, Input
from ingest.provenance import RUN_DAYS, count_days, has_revisions_after, is_other_dump
from ingest.source import Source
from wikidump.dumps import names
from wikidump.errors import WikidumpError


class PartitionKey(NamedTuple):
    table: str
    wiki: str
    snapshot: str


type Assignment = tuple[PartitionKey, Input]
type Choice = tuple[str, DatedBy]


def assign_snapshots(
    inputs: Mapping[Source, Input], stored: Mapping[PartitionKey, list[Input]]
) -> list[Assignment]:
    assigner = _Assigner(stored)
    groups: dict[object, list[Source]] = defaultdict(list)
    # Newest first, so that a run's parts take the date of its newest revision.
    by_date = sorted(inputs, key=lambda source: inputs[source].content_date or "", reverse=True)
    for source in sorted(by_date, key=_rank_source):
        # The undated exports in a directory are one snapshot.
        is_export = source.file.table == "pages" and not (source.snapshot or source.input.xml_name)
        groups[(source.wiki, source.input.directory) if is_export else source].append(source)
    for group in groups.values():
        assigner.assign(group[0], [inputs[source] for source in group])
    return assigner.assignments


def _rank_source(source: Source) -> tuple[bool, bool, bool]:
    """A file comes after those whose date it may borrow."""
    return not source.snapshot, source.file.table != "pages", not source.input.xml_name


class _Assigner:
    def __init__(self, stored: Mapping[PartitionKey, list[Input]]) -> None:
        self.assignments: list[Assignment] = []
        self._inputs = defaultdict(list, {key: list(inputs) for key, inputs in stored.items()})

    def assign(self, source: Source, group: list[Input]) -> None:
        """Put `group` in the first possible snapshot. `source` is its newest file."""
        for snapshot, dated_by in self._list_choices(source, group):
            key = PartitionKey(source.file.table, source.wiki, snapshot)
            dated = [replace(record, dated_by=dated_by) for record in group]
            if not (problem := next(self._find_conflicts(key, dated), None)):
                self._inputs[key] += dated
                self.assignments += ((key, record) for record in dated)
                return
        raise WikidumpError(problem)

    def _has_file(self, key: PartitionKey, record: Input) -> bool:
        return any(map(record.is_same_file, self._inputs.get(key, ())))

    def _find_conflicts(self, key: PartitionKey, group: list[Input]) -> Iterator[str]:
        for new in group:
            is_named = names.parse_date(new.name) == key.snapshot
            if not is_named and has_revisions_after(new, key.snapshot):
                yield (
                    f"{new.uri} has revisions of {new.newest_revision}, so it is not a dump of "
                    f"{key.snapshot}. Omit --snapshot, or give the dump's own date."
                )
            for old in () if self._has_file(key, new) else self._inputs.get(key, ()):
                if is_other_dump(new, old, key.table):
                    yield (
                        f"{new.uri} is from another dump than {old.uri}, which fills `{key.table}` "
                        f"of {key.wiki} {key.snapshot}. Ingest it under another --snapshot, or "
                        "delete that partition's directory first."
                    )

    def _list_choices(self, source: Source, group: list[Input]) -> list[Choice]:
        newest = group[0]
        if source.snapshot:
            is_named = source.snapshot == names.parse_date(source.name)
            return [(source.snapshot, "name" if is_named else "option")]
        modified = datetime.fromtimestamp(newest.modified_ns / 1e9, UTC).date().isoformat()
        own_date = newest.content_date or modified
        keys = [key for key in self._inputs if key[:2] == (source.file.table, source.wiki)]
        previous = [k.snapshot for k in keys if all(self._has_file(k, r) for r in group)]
        if source.file.table != "pages":
            shared = self._list_dates_to_borrow(source, newest)[:1]
        elif newest.xml_name:  # `latest` joins only the other `latest` files of its run
            runs = (k for k in keys if any(names.is_latest(r.name) for r in self._inputs[k]))
            shared = _sort_by_distance((key.snapshot for key in runs), own_date)
        else:
            nearby = [k.snapshot for k, r in self.assignments if _is_beside(k, r, source)]
            shared = _sort_by_distance([*nearby, *source.sibling_dates], own_date)
        choices = [(snapshot, newest.dated_by) for snapshot in reversed(previous)]
        choices += ((snapshot, "sibling") for snapshot in shared)
        return [*choices, (own_date, "content")]

    def _list_dates_to_borrow(self, source: Source, record: Input) -> list[str]:
        """For a side table, the snapshots of the XML that it may belong to, likeliest first."""
        is_latest = names.is_latest(source.name)
        xml = [
            (_is_beside(key, other, source), names.is_latest(other.name) == is_latest, key.snapshot)
            for key, other in self.assignments
            if key[:2] == ("pages", source.wiki)
        ]
        stored = [key.snapshot for key in self._inputs if key[:2] == ("pages", source.wiki)]
        dates = [*sorted(stored), *source.sibling_dates, *(rank[-1] for rank in sorted(xml))]
        return [d for d in reversed(dates) if abs(count_days(d, record.content_date)) <= RUN_DAYS]


def _is_beside(key: PartitionKey, record: Input, source: Source) -> bool:
    return key[:2] == ("pages", source.wiki) and record.directory == source.input.directory


def _sort_by_distance(dates: Iterable[str], target: str) -> list[str]:
    return sorted(dates, key=lambda snapshot: abs(count_days(snapshot, target)))
