"""The next state of each partition, from the inputs and what is stored. Nothing here does I/O."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from msgspec.structs import replace

from ingest.inputs import Input
from ingest.snapshots import PartitionKey, assign_snapshots
from ingest.source import Source
from wikidump.dumps import names
from wikidump.errors import WikidumpError
from wikidump.store.manifest import Manifest


@dataclass(frozen=True)
class StoredPartition:
    manifest: Manifest
    inputs: list[Input]
    damaged_keys: set[str]  # of the inputs that have a missing or resized Parquet file
    unavailable_keys: set[str]  # of those whose source has since been removed or modified


@dataclass(frozen=True)
class PartitionPlan:
    key: PartitionKey
    inputs: list[Input]  # of two rows with the same revision, the later input's is kept
    stored: StoredPartition | None = None
    reused_keys: set[str] = field(default_factory=set)  # of the inputs whose stored files stay
    skipped: list[Input] = field(default_factory=list)  # superseded within this command

    @property
    def inputs_to_convert(self) -> list[Input]:
        return [record for record in self.inputs if record.key not in self.reused_keys]

    @property
    def is_unchanged(self) -> bool:
        stored_keys = {record.key for record in self.stored.inputs} if self.stored else None
        return not self.inputs_to_convert and stored_keys == self.reused_keys

    @property
    def needs_deduplication(self) -> bool:
        has_revisions = self.key.table == "pages" and not all(r.is_ascending for r in self.inputs)
        return has_revisions or any(record.overlaps for record in self.inputs)


def plan_ingest(
    inputs: Mapping[Source, Input], stored: Mapping[PartitionKey, StoredPartition]
) -> list[PartitionPlan]:
    """`inputs` has each source's record, with the statistics of its content."""
    stored_inputs = {key: partition.inputs for key, partition in stored.items()}
    groups: dict[PartitionKey, list[Input]] = defaultdict(list)
    for key, record in sorted(assign_snapshots(inputs, stored_inputs), key=lambda a: a[1].uri):
        groups[key].append(record)
        if record.is_history:
            groups[key._replace(table="revisions")].append(record)
    return [_plan_partition(key, given, stored.get(key)) for key, given in groups.items()]


def _plan_partition(
    key: PartitionKey, given: list[Input], stored: StoredPartition | None
) -> PartitionPlan:
    selected: list[Input] = []
    for record in sorted(given, key=_rank_input):
        if not any(other.supersedes(record, key.table) for other in selected):
            selected.append(record)
    skipped = [record for record in given if record not in selected]
    selected.sort(key=lambda record: record.uri)
    if not stored:
        return PartitionPlan(key, _mark_overlaps(selected), skipped=skipped)

    retained = [r for r in stored.inputs if not any(s.supersedes(r, key.table) for s in selected)]
    kept_keys = {record.key for record in retained + selected}
    # Rows that lost to a replaced input's are gone, so their source has to be read again.
    has_lost_rows = any(r.overlaps and r.key not in kept_keys for r in stored.inputs)
    incomplete = {r.key for r in stored.inputs if r.lacks_rows or (has_lost_rows and r.overlaps)}
    unavailable = stored.unavailable_keys & {record.key for record in retained}
    for record in retained:
        if record.key in unavailable & stored.damaged_keys:
            raise WikidumpError(
                f"{stored.manifest.label} has lost rows of {record.uri}, which is no longer as it "
                "was. Ingest that source again, or delete the partition's directory."
            )
    outdated = stored.damaged_keys | (incomplete - unavailable)
    reused = {record.key for record in stored.inputs} & kept_keys - outdated
    inputs = [replace(r, lacks_rows=r.key in incomplete & reused) for r in retained + selected]
    return PartitionPlan(key, _mark_overlaps(inputs), stored, reused, skipped)


def _rank_input(record: Input) -> tuple[bool, bool, bool]:
    """Combined files first, then dated names, then compressed files, which have checksums."""
    is_part = bool(record.xml_name and record.xml_name.part)
    is_uncompressed = names.strip_compression_suffix(record.name) == record.name
    return is_part, not names.parse_date(record.name), is_uncompressed


def _mark_overlaps(inputs: list[Input]) -> list[Input]:
    ranges = sorted(record.page_ids for record in inputs if record.page_ids)
    overlaps = any(first[1] >= second[0] for first, second in pairwise(ranges))
    return [replace(record, overlaps=overlaps) for record in inputs]
