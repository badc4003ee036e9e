"""The SQL tables of Commons and of other wikis, with Wikidata's items, to `commons_signals`."""

from functools import partial

from pyspark.sql import Observation
from pyspark.sql import functions as F

from wikidump.analyses.commons import signals
from wikidump.analyses.commons.claims import CLAIMS, extract_claims
from wikidump.analyses.commons.exclude_lists import FILE_COLUMNS, resolve_exclude_lists
from wikidump.analyses.commons.icons import compute_use_limit
from wikidump.analyses.commons.inputs import COMMONS, Inputs, Tables, find_inputs
from wikidump.analyses.commons.links import Frames
from wikidump.analyses.commons.signals import EXCLUDED, LEAD_IMAGES
from wikidump.lists.pages import PageFinder
from wikidump.lists.user_list import UserList
from wikidump.options import CommonsOptions
from wikidump.pipeline.reuse import reuse_partitions
from wikidump.site.site import FILE, MAIN
from wikidump.spark.engine import Engine
from wikidump.spark.frames import map_batches, read_partition, read_paths, write_directory
from wikidump.spark.scheduler import Job
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

ROW_BYTES = 50  # the approximate size of a link or a page in a shuffle


def commons(options: CommonsOptions, writer: Writer, engine: Engine) -> list[Manifest]:
    lists = [UserList("--exclude", path, FILE_COLUMNS) for path in options.exclude]
    inputs = find_inputs(writer, options, engine.progress.log)
    page = inputs.commons["page"]
    finder = PageFinder(writer, [page], writer.get_site(COMMONS, page.snapshot), FILE)
    listed, matches = resolve_exclude_lists(lists, finder)
    writer.log_changed_inputs(inputs.all)
    manifest = Manifest(table="commons_signals", wiki=COMMONS, snapshot=page.snapshot)
    manifest.inputs = [table.to_input() for table in inputs.all]
    manifest.inputs += [file for each in lists for file in each.source.inputs]
    if stored := reuse_partitions(writer, [manifest]):
        return stored

    engine.configure_for_input(ROW_BYTES * max(table.rows_out for table in inputs.all))
    engine.check_workers([writer.uri])
    builder = _SignalBuilder(inputs, listed, writer, engine)
    jobs = [Job(partial(builder.read_wiki, wiki)) for wiki in inputs.wikis]
    _, *use_limits = engine.run("Reading Wikidata and the wikis", [Job(builder.read_claims), *jobs])
    limits = dict(zip(inputs.wikis, use_limits, strict=True))
    summary = ["use limit for a file: " + ", ".join(f"{n} on {wiki}" for wiki, n in limits.items())]
    paired = [f"{m.wiki} {m.snapshot}" for m in inputs.all if m.snapshot != page.snapshot]
    summary += [f"paired with {', '.join(dict.fromkeys(paired))}"] if paired else []
    manifest.details = {"most_uses": limits, "list_matches": matches, "summary": summary}
    combine = Job(partial(builder.combine, manifest))
    return writer.publish(engine.run("Aggregating the signals", [combine]))


class _SignalBuilder:
    """Each wiki's rows go to scratch directories, so no query grows with the number of wikis."""

    def __init__(self, inputs: Inputs, listed: set[str], writer: Writer, engine: Engine) -> None:
        self._inputs, self._writer, self._spark = inputs, writer, engine.spark
        self._claims, self._leads = writer.allocate_directory(), list[str]()
        self._excluded = [f"{writer.allocate_directory()}/listed.parquet"]
        rows = parquet.build_table([(title, "listed") for title in listed], EXCLUDED)
        parquet.write_file(self._excluded[0], EXCLUDED, [rows])

    def read_claims(self) -> None:
        wikis, snapshot = [COMMONS, *self._inputs.wikis], self._inputs.items.snapshot
        sites = {wiki: self._writer.get_site(wiki, snapshot) for wiki in wikis}
        items = read_partition(self._spark, self._writer, self._inputs.items).drop("instance_of")
        items = items.where("size(images) + size(commons_categories) > 0")
        write_directory(map_batches(items, partial(extract_claims, sites), CLAIMS), self._claims)

    def read_wiki(self, wiki: str) -> int:
        """Returns the wiki's use limit."""
        tables = self._read_tables(self._inputs.wikis[wiki])
        use_limit = compute_use_limit(signals.select_pages(tables, MAIN).count())
        overused = signals.find_overused(tables, use_limit)
        self._excluded.append(write_directory(overused, self._writer.allocate_directory()))
        leads = signals.find_lead_images(tables, wiki)
        self._leads.append(write_directory(leads, self._writer.allocate_directory()))
        return use_limit

    def combine(self, manifest: Manifest) -> Draft:
        files = signals.join_signals(
            self._read_tables(self._inputs.commons),
            read_paths(self._spark, [self._claims], CLAIMS),
            read_paths(self._spark, self._leads, LEAD_IMAGES),
            read_paths(self._spark, self._excluded, EXCLUDED),
        )
        counts = [F.count_if(F.col("reason") == reason).alias(reason) for reason in signals.REASONS]
        observed = files.observe(observation := Observation(), F.count("*").alias("all"), *counts)
        kept = observed.where("reason IS NULL").drop("reason")
        directory = write_directory(kept, self._writer.allocate_directory())
        manifest.rows_dropped = {reason: n for reason, n in observation.get.items() if n}
        manifest.rows_in = manifest.rows_dropped.pop("all", 0)
        return Draft.from_directory(manifest, directory)

    def _read_tables(self, tables: Tables) -> Frames:
        return {name: read_partition(self._spark, self._writer, m) for name, m in tables.items()}
