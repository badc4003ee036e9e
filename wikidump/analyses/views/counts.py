"""The ingested page view counts, with each hour taken from one file only."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from wikidump.analyses.views.keys import compute_keys
from wikidump.analyses.views.result import ViewSource
from wikidump.dumps.pageviews import HOUR, SCHEMA, Period
from wikidump.site.titles import TitleParser
from wikidump.spark.frames import Batches, map_batches, read_paths
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

NO_TITLE = "-"  # what Wikimedia logs for a request whose title it could not determine


def read_counts(
    spark: SparkSession, warehouse: Warehouse, partitions: list[Manifest]
) -> ViewSource:
    """An hour comes from its daily file, else from its monthly file, else from its own."""
    sources = [
        (Period.from_file_name(record["uri"]), [f for f in files if record["key"] in f])
        for partition, files in zip(partitions, map(warehouse.list_files, partitions), strict=True)
        for record in partition.inputs
        if record["rows"]
    ]
    sources.sort(key=lambda source: (source[0].hours != 24, -source[0].hours))
    covered: dict[str, set[datetime]] = defaultdict(set)  # by agent
    files_by_excluded_hours: dict[frozenset[datetime], list[str]] = defaultdict(list)
    for (start, length, agent), files in sources:
        hours = frozenset(start + n * HOUR for n in range(length)) if start else frozenset()
        if not hours or hours - covered[agent]:
            files_by_excluded_hours[hours & covered[agent]] += files
        covered[agent] |= hours
    frames = (
        read_paths(spark, files, SCHEMA).where(~F.col("timestamp").isin(*hours).eqNullSafe(True))
        for hours, files in files_by_excluded_hours.items()
    )
    rows = reduce(DataFrame.unionByName, frames, read_paths(spark, [], SCHEMA))
    files = [file for files in files_by_excluded_hours.values() for file in files]
    # Where no file is read in part, the files' metadata has the count.
    row_count = rows.count() if any(files_by_excluded_hours) else parquet.count_rows(files)
    duplicate_count = sum(partition.rows_out for partition in partitions) - row_count
    return ViewSource(rows, files, {n: n for n in SCHEMA.names}, row_count, True, duplicate_count)


def add_keys(counts: DataFrame, parser: TitleParser) -> DataFrame:
    def convert_batches(batches: Batches) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            titles = pc.if_else(pc.equal(batch["title"], NO_TITLE), "", batch["title"])
            views = pa.record_batch(
                {"title": titles.cast(pa.string()), "timestamp": batch["timestamp"]}
            )
            yield batch.append_column("key", compute_keys(views, parser))

    return map_batches(counts, convert_batches, SCHEMA.append(pa.field("key", pa.string())))
