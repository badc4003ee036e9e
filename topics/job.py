"""The topics stage: `pages` and its side tables to section topics, images and media links."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from topics import scoring
from topics.extractor import TopicsExtractor
from topics.filters import Filters
from topics.plan import WikiInputs, create_manifests, find_inputs, record_funnel
from wikidump import storage
from wikidump.lists.user_list import require_matches
from wikidump.options import TopicsOptions
from wikidump.pipeline.page_task import Output
from wikidump.pipeline.stage import Plan, Scan, Stage
from wikidump.pipeline.tasks import run_tasks
from wikidump.spark.engine import Engine
from wikidump.spark.frames import read_directory, read_partition, write_directory
from wikidump.spark.scheduler import Job
from wikidump.store import parquet, schemas
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer

ROW_BYTES = 100  # for sizing shuffles
# Each scoring task sums the partial frequencies itself, unless there are more files than this.
MAX_FREQUENCY_FILES = 8
ROWS_PER_FILE = 10_000, 500_000  # the minimum and maximum after a shuffle
SCHEMAS = {"section_images": schemas.SECTION_IMAGES, "section_media": schemas.SECTION_MEDIA}


def create_stage(options: TopicsOptions) -> Stage:
    return Stage(partial(_plan_topics, options, Filters(options)))


def _plan_topics(
    options: TopicsOptions, filters: Filters, pages: list[Manifest], writer: Writer, engine: Engine
) -> Iterator[Plan]:
    filters.require_wiki_columns({partition.wiki for partition in pages})
    wikis = [find_inputs(writer, partition, options, filters) for partition in pages]
    require_matches(each for m in pages for each in filters.count_matches(m.wiki))
    for warning in wikis[0].rules.list_warnings():
        engine.progress.log(warning)  # before the scan, and again in the summary
        writer.notes.append(warning)
    # At the article level, a page's links count across wikis, so all wikis are scored together.
    for group in [wikis] if options.level == "article" else [[wiki] for wiki in wikis]:
        job = TopicsJob(group, writer, engine)
        omitted_table = None if options.handle_media else "section_media"
        steps = job.scans, job.finish, job.write_class_filters
        yield Plan(job.manifests, *steps, omitted_table, has_lists=bool(filters.inputs))


class TopicsJob:
    """The steps for wikis that are scored together."""

    def __init__(self, wikis: list[WikiInputs], writer: Writer, engine: Engine) -> None:
        self._wikis, self._writer, self._engine = wikis, writer, engine
        self.manifests = manifests = create_manifests(wikis)
        self._directories = {(m.wiki, m.table): writer.allocate_directory() for m in manifests}
        self._classes = {w.items.id: writer.allocate_directory() for w in wikis if w.items}
        self._unscored, self._frequencies = writer.allocate_directory(), writer.allocate_directory()
        self.scans = list(map(self._create_scan, wikis))

    def _create_scan(self, wiki: WikiInputs) -> Scan:
        outputs = {
            table: Output(directory, SCHEMAS[table])
            for (name, table), directory in self._directories.items()
            if name == wiki.catalog.pages.wiki and table in SCHEMAS
        }
        outputs["unscored"] = Output(self._unscored, scoring.UNSCORED)
        if not scoring.has_merged_documents(wiki.rules):
            outputs["frequencies"] = Output(self._frequencies, scoring.FREQUENCIES)
        classes = self._classes[wiki.items.id] if wiki.items else None
        factory = partial(TopicsExtractor, wiki.rules, not wiki.catalog.qids, classes)
        return Scan(wiki.catalog.pages, factory, outputs, wiki.catalog, wiki.rules.task_bytes)

    def write_class_filters(self) -> None:
        classes = self._wikis[0].rules.filters.classes
        for items in {wiki.items.id: wiki.items for wiki in self._wikis if wiki.items}.values():
            self._engine.configure_for_input(ROW_BYTES * items.rows_out)
            rows = read_partition(self._engine.spark, self._writer, items)
            instances = rows.where(F.arrays_overlap("instance_of", F.lit(classes)))
            qids = instances.selectExpr("item_id AS qid")
            self._write_rows("Applying --class-filter", qids, self._classes[items.id])

    def finish(self) -> list[str]:
        for wiki, scan in zip(self._wikis, self.scans, strict=True):
            scan.require_text()
            manifests = [m for m in self.manifests if m.wiki == scan.pages.wiki]
            record_funnel(manifests, wiki, scan.counters)
        files = storage.list_parquet_files(self._unscored)
        if scoring.has_merged_documents(self._wikis[0].rules):
            files = self._shuffle_by_document(parquet.count_rows(files))
            count = partial(scoring.write_frequencies, self._frequencies)
            run_tasks(self._engine, "Counting document frequencies", count, files)
        self._write_scores(files, self._sum_frequencies())
        return list(self._directories.values())

    def _shuffle_by_document(self, row_count: int) -> list[str]:
        file_count = self._engine.count_tasks(row_count, *ROWS_PER_FILE)
        rows = read_directory(self._engine.spark, self._unscored, scoring.UNSCORED)
        shuffled = rows.repartition(file_count, "document_id")
        return self._write_rows("Grouping topics by page", shuffled)

    def _sum_frequencies(self) -> list[str]:
        files = storage.list_parquet_files(self._frequencies)
        if len(files) <= MAX_FREQUENCY_FILES:
            return files
        self._engine.configure_for_input(ROW_BYTES * parquet.count_rows(files))
        rows = read_directory(self._engine.spark, self._frequencies, scoring.FREQUENCIES)
        sums = rows.groupBy("wiki", "term").agg(F.sum("document_count").alias("document_count"))
        return self._write_rows("Summing frequencies", sums)

    def _write_scores(self, files: list[str], frequency_files: list[str]) -> None:
        outputs = {m.wiki: self._directories[m.wiki, "section_topics"] for m in self.manifests}
        score = partial(scoring.write_scores, type(self._wikis[0].rules), frequency_files, outputs)
        size = sum(group.size for group in parquet.list_row_groups(files))
        run_tasks(self._engine, "Scoring", score, files, size)
        for directory in outputs.values():
            if not storage.list_parquet_files(directory):
                parquet.write_file(f"{directory}/empty.parquet", schemas.SECTION_TOPICS, [])

    def _write_rows(self, label: str, rows: DataFrame, directory: str = "") -> list[str]:
        directory = directory or self._writer.allocate_directory()
        self._engine.run(label, [Job(partial(write_directory, rows, directory))])
        return storage.list_parquet_files(directory)
