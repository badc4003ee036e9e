"""DataFrames from Python tasks and from tables, and back to Parquet."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.own_packages import import_stage_packages
from wikidump.spark.failures import serialize_error
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

type Batches = Iterable[pa.RecordBatch]


def map_batches(
    frame: DataFrame, convert: Callable[[Batches], Batches], schema: pa.Schema
) -> DataFrame:
    """`mapInArrow`, with columns matched by name and our own errors kept readable."""
    serialized = cloudpickle.dumps(convert)

    def convert_batches(batches: Batches) -> Iterator[pa.RecordBatch]:
        import_stage_packages()
        try:
            for batch in pickle.loads(serialized)(batches):
                yield batch.select(schema.names).cast(schema)
        except WikidumpError as error:
            raise RuntimeError(serialize_error(error)) from None

    return frame.mapInArrow(convert_batches, from_arrow_schema(schema))


def from_tasks[Task](
    spark: SparkSession, tasks: Sequence[Task], read: Callable[[Task], Batches], schema: pa.Schema
) -> DataFrame:
    """A partition for each task, whose rows `read` makes on a worker."""

    def read_tasks(batches: Batches) -> Iterator[pa.RecordBatch]:
        for index in [index for batch in batches for index in batch["id"].to_pylist()]:
            yield from read(tasks[index])

    return map_batches(
        spark.range(len(tasks), numPartitions=max(1, len(tasks))), read_tasks, schema
    )


def read_directory(spark: SparkSession, directory: str, schema: pa.Schema) -> DataFrame:
    """The Parquet files in a scratch directory."""
    return read_paths(spark, [directory], schema)


def read_paths(spark: SparkSession, uris: Sequence[str], schema: pa.Schema) -> DataFrame:
    """These Parquet files or directories."""
    # Escaping wildcards is not enough: Hadoop's glob fails on any path that has a colon.
    reader = spark.read.schema(from_arrow_schema(schema)).option("__globPaths__", False)
    return reader.parquet(*map(storage.to_spark_uri, uris))


def read_table(spark: SparkSession, warehouse: Warehouse, partitions: list[Manifest]) -> DataFrame:
    """Partitions of one table, with the columns `wiki_db` and `snapshot`."""
    if not partitions[0].files[0].endswith(".parquet"):
        raise WikidumpError(f"`{partitions[0].table}` is not Parquet. Read the table `text`.")
    frames = (
        read_partition(spark, warehouse, partition).selectExpr(
            "*", f"'{partition.wiki}' AS wiki_db", f"DATE '{partition.snapshot}' AS snapshot"
        )
        for partition in partitions
    )
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)


def read_partition(spark: SparkSession, warehouse: Warehouse, partition: Manifest) -> DataFrame:
    """One partition's rows, without the columns `wiki_db` and `snapshot`."""
    files = warehouse.list_files(partition)
    # The schema is read here, which spares Spark a job.
    return read_paths(spark, files, parquet.open_parquet(files[0]).schema_arrow)


def run_query(query: str, **frames: DataFrame) -> DataFrame:
    """Spark SQL in which `{name}` is one of `frames`."""
    return next(iter(frames.values())).sparkSession.sql(query, None, **frames)


def write_directory(
    frame: DataFrame, directory: str, schema: pa.Schema | None = None, max_rows_per_file: int = 0
) -> str:
    """Write to a new directory, under the declared columns and types if they are given."""
    if schema is not None:
        columns = from_arrow_schema(schema)
        casts = (f"CAST({c.name} AS {c.dataType.simpleString()}) AS {c.name}" for c in columns)
        frame = frame.selectExpr(*casts)
    frame.write.option("maxRecordsPerFile", max_rows_per_file).parquet(
        storage.to_spark_uri(directory)
    )
    return directory
