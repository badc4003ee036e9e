"""Running stages: plan, reuse what is up to date, scan each partition once, publish."""

from collections.abc import Sequence

from wikidump.index.title_index import TitleIndex
from wikidump.lists.user_list import require_matches
from wikidump.pipeline.page_task import PageTask
from wikidump.pipeline.reuse import reuse_partitions
from wikidump.pipeline.stage import Plan, Scan, Stage
from wikidump.pipeline.tasks import assign_row_groups, run_tasks
from wikidump.spark.engine import Engine
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

MIN_TASK_BYTES = 1 << 20
MAX_BUFFERED_LINKS = 1_500_000  # links are resolved in bulk, because each lookup scans the index
INDEX_ROW_BYTES = 100  # for sizing shuffles
TASK_BYTES_PER_TITLE = 50  # tasks grow with the title index, so that scanning it stays a small cost


def run_stages(
    stages: Sequence[Stage], pages: list[Manifest], writer: Writer, engine: Engine
) -> list[Manifest]:
    """`pages` lists each wiki's snapshots oldest first."""
    newest = list({partition.wiki: partition for partition in pages}.values())
    plans = [
        plan
        for stage in stages
        for plan in stage.plan(pages if stage.reads_all_snapshots else newest, writer, engine)
    ]
    _log_warnings(plans, writer)
    manifests = _execute_plans(plans, writer, engine)
    for planner in filter(None, (stage.plan_derived for stage in stages)):
        manifests += _execute_plans(list(planner(manifests, writer, engine)), writer, engine)
    return manifests


def _log_warnings(plans: list[Plan], writer: Writer) -> None:
    scans = [scan for plan in plans for scan in plan.scans]
    writer.log_changed_inputs(
        table for scan in scans for table in (scan.catalog.inputs if scan.catalog else [scan.pages])
    )
    warnings = []
    for plan in plans:
        for scan in plan.scans:
            wiki, snapshot = scan.pages.wiki, scan.pages.snapshot
            if plan.omitted_table and writer.find(plan.omitted_table, wiki, snapshot):
                warnings += [f"`{plan.omitted_table}` of {wiki} {snapshot} is from an earlier run."]
    for warning in dict.fromkeys(warnings):
        writer.progress.log(warning)


def _execute_plans(plans: list[Plan], writer: Writer, engine: Engine) -> list[Manifest]:
    stored = [reuse_partitions(writer, plan.manifests) for plan in plans]
    outdated = [plan for plan, manifests in zip(plans, stored, strict=True) if not manifests]
    for prepare in filter(None, (plan.prepare for plan in outdated)):
        prepare()
    pending: dict[str, list[Scan]] = {}  # by the id of the `pages` partition
    for scan in (scan for plan in outdated for scan in plan.scans):
        pending.setdefault(scan.pages.id, []).append(scan)
    unpublished: list[list[Draft]] = []
    for plan in outdated:
        for scans in filter(None, (pending.pop(scan.pages.id, None) for scan in plan.scans)):
            _scan_pages(scans, writer, engine)
        drafts = map(Draft.from_directory, plan.manifests, plan.finish(), strict=True)
        unpublished.append(list(drafts))
        # A list may match in a later wiki. If it matches in none, no table may have changed.
        if not any(each.has_lists for each in outdated):
            writer.publish(unpublished.pop())
    manifests = [m for plan, old in zip(plans, stored, strict=True) for m in old or plan.manifests]
    require_matches(each for m in manifests for each in m.details.get("list_matches", ()))
    for plan_drafts in unpublished:
        writer.publish(plan_drafts)
    return manifests


def _scan_pages(scans: list[Scan], writer: Writer, engine: Engine) -> None:
    """Run the extractors of all `scans` in one pass, and sum the tasks' counters into each."""
    pages = scans[0].pages
    groups = parquet.list_row_groups(writer.list_files(pages))
    title_index = _build_index(scans, writer, engine)
    input_bytes = sum(group.size for group in groups)
    lower_bound = TASK_BYTES_PER_TITLE * parquet.count_rows(title_index.files)
    task_bytes = max(lower_bound, min(scan.task_bytes for scan in scans))
    inputs = assign_row_groups(groups, engine.count_tasks(input_bytes, MIN_TASK_BYTES, task_bytes))
    outputs = {table: output for scan in scans for table, output in scan.outputs.items()}
    factories = [scan.create_extractor for scan in scans]
    task = PageTask(pages.wiki, title_index, factories, outputs, MAX_BUFFERED_LINKS)
    label = f"Scanning {pages.wiki} {pages.snapshot}"
    for result in run_tasks(engine, label, task, inputs, input_bytes):
        for scan, counters in zip(scans, result, strict=True):
            for name, counts in counters.items():
                scan.counters[name].update(counts)


def _build_index(scans: list[Scan], writer: Writer, engine: Engine) -> TitleIndex:
    """One index that serves all `scans`. Their catalogs differ only in whether they have QIDs."""
    from wikidump.index.build import build_title_index  # imports pyspark

    catalogs = [scan.catalog for scan in scans if scan.catalog]
    engine.configure_for_input(INDEX_ROW_BYTES * max((c.title_count for c in catalogs), default=0))
    engine.check_workers([writer.uri])
    if not catalogs:
        return TitleIndex()
    catalog = max(catalogs, key=lambda catalog: catalog.qids is not None)
    articles_only = not any(scan.needs_all_namespaces for scan in scans)
    return build_title_index(catalog, writer.allocate_directory(), engine, articles_only)
