"""The Spark behind the Python API: the caller's, the active one, or one that stays for reuse."""

import atexit
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wikidump.progress import Progress
from wikidump.progress_bars import ProgressBars
from wikidump.spark.engine import Engine
from wikidump.spark.launcher import is_local

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

type Spark = SparkSession | None


@contextmanager
def open_engine(spark: Spark, progress: bool = False) -> Iterator[Engine]:
    spark = spark or _find_running_session()
    engine = Engine(ProgressBars() if progress else Progress(), spark)
    if not spark:  # one that starts here stays, since the caller's DataFrames need it
        atexit.register(engine.close)
    with _set_worker_python(spark):
        yield engine


@contextmanager
def _set_worker_python(spark: Spark) -> Iterator[None]:
    """A caller's local Spark runs our tasks on this interpreter, which has our package."""
    if not spark or not is_local((context := spark.sparkContext).master or ""):
        yield
        return
    previous, context.pythonExec = context.pythonExec, sys.executable
    try:
        yield
    finally:
        context.pythonExec = previous


def _find_running_session() -> Spark:
    if "pyspark.sql" not in sys.modules:
        return None
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    # `SparkSession.active` would miss a context that has no session yet.
    return SparkSession.builder.getOrCreate() if SparkContext._active_spark_context else None
