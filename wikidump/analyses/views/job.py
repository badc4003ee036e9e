"""Page views or the user's events, and each wiki's history, to `views_by_revision`."""

from functools import partial

from pyspark.sql import functions as F

from wikidump.analyses.views import as_of, counts, plan, timeline
from wikidump.analyses.views.events import Events
from wikidump.analyses.views.result import ViewSource, write_result
from wikidump.options import ViewsOptions
from wikidump.pipeline.reuse import reuse_partitions
from wikidump.site.titles import TitleParser
from wikidump.spark.engine import Engine
from wikidump.spark.frames import read_partition, read_paths
from wikidump.spark.scheduler import Job
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

ROW_BYTES = 100  # the approximate size of a view or a revision in a shuffle
XML_CAVEAT = "XML has today's titles only; mediawiki_history also records moves and deletions"


def views(options: ViewsOptions, writer: Writer, engine: Engine) -> list[Manifest]:
    events = Events(options.events) if options.events else None
    histories, pageviews = plan.find_inputs(writer, options)
    writer.log_changed_inputs(histories + pageviews)
    inputs = events.inputs if events else [partition.to_input() for partition in pageviews]
    manifests = plan.create_manifests(writer, options, histories, inputs)
    has_other = writer.find(plan.TABLE, plan.OTHER)  # it is not created without rows
    if stored := reuse_partitions(writer, manifests if has_other else manifests[: len(histories)]):
        return stored

    revision_count = sum(history.rows_out for history in histories)
    # Spark starts while the events are read. An event takes about ten bytes when compressed.
    view_count = sum(m.rows_out for m in pageviews) or sum(f.get("size", 0) for f in inputs) // 10
    engine.start(ROW_BYTES * (revision_count + view_count))
    with engine.translate_errors():
        if events:
            source = _read_events(events, histories, writer, engine)
        else:
            source = counts.read_counts(engine.spark, writer, pageviews)
    engine.configure_for_input(ROW_BYTES * (revision_count + source.row_count))
    engine.check_workers([writer.uri])
    join = partial(_join_wiki, source, writer, engine)
    jobs = [Job(partial(join, *pair)) for pair in zip(histories, manifests, strict=False)]
    if manifests[-1].wiki == plan.OTHER:
        jobs.append(Job(partial(_write_other_wikis, source, writer, manifests[-1])))
    drafts = engine.run("Joining views to revisions", jobs)
    # Dropped rows belong to no partition, so the first one accounts for them.
    unselected = source.row_count - sum(manifest.rows_in for manifest in manifests)
    dropped = {"of_unselected_wikis": unselected, "counted_in_another_file": source.duplicate_count}
    manifests[0].rows_dropped = {reason: count for reason, count in dropped.items() if count}
    manifests[0].rows_in += sum(dropped.values())
    return writer.publish(
        drafts if has_other or manifests[-1].rows_in else drafts[: len(histories)]
    )


def _read_events(
    events: Events, histories: list[Manifest], writer: Writer, engine: Engine
) -> ViewSource:
    parsers = {m.wiki: TitleParser(writer.get_site(m.wiki, m.snapshot)) for m in histories}
    files = [f"{writer.allocate_directory()}/events.parquet"]
    with engine.progress.track("Reading the events"):
        parquet.write_file(files[0], events.schema, events.iter_tables(parsers))
    rows = read_paths(engine.spark, files, events.schema)
    return ViewSource(rows, files, events.output_names, parquet.count_rows(files))


def _join_wiki(
    source: ViewSource, writer: Writer, engine: Engine, history: Manifest, manifest: Manifest
) -> Draft:
    rows = source.rows.where(F.col("wiki") == history.wiki)
    if source.are_counts:  # a title has a few rows an hour, however often it is read
        parser = TitleParser(writer.get_site(history.wiki, history.snapshot))
        rows, skewed_keys = counts.add_keys(rows, parser), {}
    else:
        task_count = int(engine.spark.conf.get("spark.sql.shuffle.partitions") or 1)
        skewed_keys = as_of.find_skewed_keys(rows, source.row_count, task_count)
    history_rows = read_partition(engine.spark, writer, history)
    states = timeline.build_title_states(history_rows, history.table, source.files)
    times = parquet.get_column_bounds(
        writer.list_files(history), timeline.TIME_COLUMNS[history.table]
    )
    joined = as_of.join_states(rows, states, skewed_keys)
    draft = write_result(joined, source, manifest, writer, max(times, default=None))
    manifest.details["summary"] += [XML_CAVEAT] * (history.table == plan.XML_HISTORY)
    return draft


def _write_other_wikis(source: ViewSource, writer: Writer, manifest: Manifest) -> Draft:
    has_history = F.col("wiki").isin(manifest.options["wikis_with_history"])
    rows = source.rows.where(F.col("wiki").isNull() | ~has_history)
    rows = rows.withColumns({"key": F.lit("no_history"), "state": F.lit(None).cast(timeline.STATE)})
    return write_result(rows, source, manifest, writer, None)
