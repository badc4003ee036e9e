"""Dump files to tables. Nothing is published until every file has been read."""

from collections.abc import Iterator, Mapping

from ingest.inputs import Input
from ingest.partitions import build_draft, load_partitions
from ingest.plan import PartitionPlan, StoredPartition, plan_ingest
from ingest.provenance import check_single_wiki, has_revisions_after
from ingest.selection import join_names
from ingest.snapshots import PartitionKey
from ingest.source import Source
from ingest.sources import WIKI_OF_GLOBAL_TABLE
from ingest.staging import Staging
from wikidump import storage
from wikidump.dumps.detect import detect_dump_file
from wikidump.errors import WikidumpError
from wikidump.options import IngestOptions
from wikidump.spark.engine import Engine
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer

type StoredPartitions = Mapping[PartitionKey, StoredPartition]


def ingest(sources: list[Source], writer: Writer, engine: Engine) -> list[Manifest]:
    """Return the partitions that hold these sources' rows."""
    stored = load_partitions(writer, {source.wiki for source in sources})
    _check_wikis(sources, stored)

    # A file's content decides its snapshot, so new files are converted before planning.
    staging = Staging(writer, engine)
    records = {record.key: record for partition in stored.values() for record in partition.inputs}
    staging.convert({s.input.key: s for s in sources if s.input.key not in records})
    records |= staging.records
    plans = plan_ingest({source: records[source.input.key] for source in sources}, stored)

    changed = [plan for plan in plans if not plan.is_unchanged]
    staging.convert(
        {
            record.key: _restore_source(record, plan.key)
            for plan in changed
            for record in plan.inputs_to_convert
            if record.key not in staging.records
        }
    )
    published = writer.publish([build_draft(plan, staging, writer, engine) for plan in changed])
    staging.clear()

    unchanged = [plan.stored.manifest for plan in plans if plan.stored and plan.is_unchanged]
    writer.unchanged.update(manifest.id for manifest in unchanged)
    writer.notes += (note for plan in plans for note in _describe_inputs(plan))
    writer.notes += _describe_removed_sources(plans, writer)
    return unchanged + published


def _check_wikis(sources: list[Source], stored: StoredPartitions) -> None:
    inputs = [(source.wiki, source.file.table, source.input) for source in sources]
    inputs += [(key.wiki, key.table, r) for key, each in stored.items() for r in each.inputs]
    for wiki in {source.wiki for source in sources}:
        own = ((t, r) for name, t, r in inputs if name == wiki and t not in WIKI_OF_GLOBAL_TABLE)
        check_single_wiki(wiki, own)


def _restore_source(record: Input, key: PartitionKey) -> Source:
    """The source of stored rows that must be converted again."""
    if not (entry := storage.get_entry(record.uri)):
        raise WikidumpError(
            f"{record.uri} is needed to rebuild `{key.table}` of {key.wiki} {key.snapshot}, and is "
            "missing. Restore it, or delete the partition's directory."
        )
    return Source(detect_dump_file(entry), key.wiki, key.snapshot, IngestOptions(**record.options))


def _describe_inputs(plan: PartitionPlan) -> Iterator[str]:
    if plan.skipped:
        skipped = join_names([record.uri for record in plan.skipped])
        yield f"Skipped, as duplicates of other sources: {skipped}."
    for record in plan.inputs:
        if record.lacks_rows:
            yield (
                f"{record.uri} shared pages with a source that has been replaced. "
                "Ingest it again to restore them."
            )
        if has_revisions_after(record, plan.key.snapshot):
            yield f"{record.uri} has revisions of {record.newest_revision}: check its name's date."


def _describe_removed_sources(plans: list[PartitionPlan], writer: Writer) -> Iterator[str]:
    """Their rows stay, because users delete the parts that they have ingested to free the disk."""
    snapshots = {(plan.key.wiki, plan.key.snapshot) for plan in plans}
    for manifest in writer.list_partitions():
        uris = [r["uri"] for r in manifest.inputs if "key" in r and storage.is_local(r["uri"])]
        removed = [uri for uri in uris if not storage.get_entry(uri)]
        if removed and (manifest.wiki, manifest.snapshot) in snapshots:
            yield (
                f"{manifest.label} keeps the rows of removed sources: {join_names(removed)}. "
                f"To drop them, delete {writer.get_directory(manifest)} and ingest again."
            )
