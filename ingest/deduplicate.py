"""One row for each page or revision, where a dump has history or inputs overlap.

Only ids are shuffled. Each file's rows are then filtered by the task that reads it.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Window
from pyspark.sql import functions as F

from ingest.inputs import Input
from ingest.xml_conversion import IS_EMPTY_ARTICLE
from wikidump import storage
from wikidump.spark.engine import Engine
from wikidump.spark.frames import Batches, from_tasks, map_batches, read_paths
from wikidump.spark.scheduler import Job
from wikidump.store import parquet, schemas

ID_COLUMNS = ["page_id", "revision_id", "revision_timestamp"]
ROW_IDS = pa.schema(
    [*map(schemas.PAGES.field, ID_COLUMNS), ("file", pa.int32()), ("row", pa.int64())]
)
ROW_ID_BYTES = 40
WRITTEN_FILES = pa.schema([("file", pa.int32())])


def deduplicate_revisions(
    files: Mapping[str, Input], table: str, directory: str, engine: Engine
) -> dict[str, Input]:
    """Write each file's surviving rows to a file in `directory`, and return those files.

    A row with text wins over one from a stub dump; then the newest revision, then the later file.
    """
    uris = list(files)
    # Revisions that have no id are distinguished by their timestamps.
    timestamp = F.when(F.isnull("revision_id"), F.col("revision_timestamp"))
    key = [F.col("page_id"), *([] if table == "pages" else [F.col("revision_id"), timestamp])]
    is_stub = F.col("file").isin([index for index, uri in enumerate(uris) if files[uri].is_stub])
    newest = (F.desc(column) for column in ("revision_timestamp", "revision_id", "file", "row"))
    rank = F.row_number().over(Window.partitionBy(*key).orderBy(is_stub, *newest))
    engine.configure_for_input(ROW_ID_BYTES * parquet.count_rows(uris))
    row_ids = from_tasks(engine.spark, list(enumerate(uris)), _read_row_ids, ROW_IDS)
    kept = row_ids.select("file", "row", rank.alias("rank")).where("rank = 1")
    by_file = kept.groupBy("file").agg(F.collect_list("row").alias("rows"))
    copy = partial(_copy_rows, uris=uris, directory=directory)
    written = map_batches(by_file.repartition(len(uris), "file"), copy, WRITTEN_FILES)
    [rows] = engine.run("Choosing each page's newest revision", [Job(written.collect)])
    return {f"{directory}/{index}.parquet": files[uris[index]] for (index,) in sorted(rows)}


def count_empty_articles(uris: list[str], engine: Engine) -> int:
    articles = read_paths(engine.spark, uris, schemas.PAGES).where(IS_EMPTY_ARTICLE)
    return int(engine.run("Counting empty articles", [Job(articles.count)])[0])


def _read_row_ids(task: tuple[int, str]) -> Iterator[pa.RecordBatch]:
    index, uri = task
    start = 0
    for ids in parquet.scan_files([uri], ID_COLUMNS):
        ids = ids.append_column("file", pa.repeat(index, len(ids)))
        yield from ids.append_column("row", pa.arange(start, start + len(ids))).to_batches()
        start += len(ids)


def _copy_rows(batches: Batches, uris: list[str], directory: str) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for index, rows in zip(batch["file"].to_pylist(), batch["rows"], strict=True):
            source, target = uris[index], f"{directory}/{index}.parquet"
            storage.remove_path(target)  # left by a failed attempt at this task
            if len(rows) == parquet.count_rows([source]):
                storage.copy_file(source, target)
            else:
                indexes = np.sort(rows.values.to_numpy())
                parquet.write_file(target, schemas.PAGES, _select_rows(source, indexes))
        yield batch


def _select_rows(uri: str, indexes: np.ndarray) -> Iterator[pa.Table]:
    start = 0
    for table in parquet.scan_files([uri]):
        first, last = indexes.searchsorted([start, start + len(table)])
        yield table.take(indexes[first:last] - start)
        start += len(table)
