"""Loading the state of ingested partitions, and building a planned partition's draft."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict

from ingest.inputs import Input
from ingest.plan import PartitionPlan, StoredPartition
from ingest.snapshots import PartitionKey
from ingest.staging import Staging
from wikidump import storage
from wikidump.spark.engine import Engine
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

type InputFiles = dict[str, Input]  # each Parquet file's URI, and the input whose rows it has


def load_partitions(writer: Writer, wikis: Collection[str]) -> dict[PartitionKey, StoredPartition]:
    partitions = {}
    for manifest in (m for wiki in wikis for m in writer.list_partitions(wiki=wiki)):
        if inputs := [Input.from_record(record) for record in manifest.inputs if "key" in record]:
            damaged = {name.partition("-")[0] for name in writer.find_damaged_files(manifest)}
            unavailable = {record.key for record in inputs if not _is_available(record)}
            key = PartitionKey(manifest.table, manifest.wiki, manifest.snapshot)
            partitions[key] = StoredPartition(manifest, inputs, damaged, unavailable)
    return partitions


def _is_available(record: Input) -> bool:
    if not storage.is_local(record.uri):  # contacted only if it has to be read again
        return True
    entry = storage.get_entry(record.uri)
    return entry is not None and (entry.size, entry.modified_ns) == (
        record.size,
        record.modified_ns,
    )


def build_draft(plan: PartitionPlan, staging: Staging, writer: Writer, engine: Engine) -> Draft:
    files = {
        uri: record for record in plan.inputs for uri in _list_files(record, plan, staging, writer)
    }
    if plan.needs_deduplication:
        from ingest.deduplicate import deduplicate_revisions

        files = deduplicate_revisions(files, plan.key.table, writer.allocate_directory(), engine)

    manifest = _create_manifest(plan, parquet.count_rows(files))
    if plan.stored and not plan.reused_keys:
        writer.replaced[manifest.id] = plan.stored.manifest
    if site := _get_site(plan, staging):
        manifest.details["site"] = site
    if plan.key.table == "pages":
        manifest.details |= _describe_empty_articles(plan, files, engine)
    named = {
        f"{r.key}-{manifest.id[:8]}-{n:05}.parquet": uri for n, (uri, r) in enumerate(files.items())
    }
    return Draft(manifest, named)


def _list_files(record: Input, plan: PartitionPlan, staging: Staging, writer: Writer) -> list[str]:
    if not plan.stored or record.key not in plan.reused_keys:
        return staging.files[record.key]
    manifest = plan.stored.manifest
    directory = writer.get_directory(manifest)
    return [f"{directory}/{name}" for name in manifest.files if name.startswith(record.key)]


def _create_manifest(plan: PartitionPlan, row_count: int) -> Manifest:
    converted_count = sum(record.row_count for record in plan.inputs)
    dropped = sum((Counter(record.rows_dropped) for record in plan.inputs), Counter())
    return Manifest(
        **plan.key._asdict(),
        inputs=[record.to_record() for record in plan.inputs],
        options=plan.inputs[-1].options,
        rows_in=converted_count + dropped.total(),
        rows_dropped=dict(
            dropped + Counter(older_or_repeated_revision=converted_count - row_count)
        ),
        partial=any(record.is_truncated for record in plan.inputs),
    )


def _get_site(plan: PartitionPlan, staging: Staging) -> object:
    """The newest site description that lists its namespaces, or else any."""
    sites = [plan.stored.manifest.details.get("site")] if plan.stored else []
    converted = (staging.sources[record.key].site for record in plan.inputs_to_convert)
    sites += [asdict(site) for site in converted if site]
    return max(filter(None, reversed(sites)), key=lambda site: bool(site["names"]), default=None)


def _describe_empty_articles(
    plan: PartitionPlan, files: InputFiles, engine: Engine
) -> dict[str, object]:
    """Content file exports can lose the text of a page that was last changed by a move."""
    counts = [record.empty_article_count for record in plan.inputs]
    if plan.needs_deduplication or None in counts:
        from ingest.deduplicate import count_empty_articles

        counts = [count_empty_articles(list(files), engine)]
    count = sum(filter(None, counts))
    summary = [f"{count:,} article(s) have empty or missing text"] if count else []
    return {"empty_article_count": count, "summary": summary}
