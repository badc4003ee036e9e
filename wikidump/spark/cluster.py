"""Shipping our code to a standalone cluster, and detecting a misconfigured one early."""

import re
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from wikidump import storage
from wikidump.errors import UsageError, WikidumpError

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

ENVIRONMENT_DIRECTORY = "wikidump-environment"  # in each executor's working directory

WORKER_MODULES = ("pyarrow.parquet", "numpy", "indexed_bzip2", "lxml.etree", "mwparserfromhell")
DURATION = re.compile(r"(?P<count>[0-9]+)(?P<unit>s|m|min|h|d)?")
SECONDS_PER_UNIT = {None: 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def get_shipping_conf() -> dict[str, str]:
    from wikidump.spark.shipping import build_archive

    return {
        "spark.archives": f"{build_archive().as_uri()}#{ENVIRONMENT_DIRECTORY}",
        "spark.executorEnv.PYTHONPATH": ENVIRONMENT_DIRECTORY,
    }


def check_master(master: str) -> None:
    """Spark itself would retry for a minute, and then say only that it was stopped."""
    if not master.startswith("spark://"):
        return None
    problem: Exception | None = None
    for address in master.removeprefix("spark://").split(","):
        try:
            parts = urlsplit(f"//{address}")
            return socket.create_connection((parts.hostname, parts.port or 0), 10).close()
        except (OSError, ValueError) as error:
            problem = error
    raise WikidumpError(
        f"No Spark master answers at {master} ({problem}). Start it as docs/cluster.md shows, "
        "and give the address from its log, such as spark://HOST:7077."
    )


class ExecutorWatchdog:
    """Spark itself would wait forever for an executor."""

    def __init__(self, context: SparkContext) -> None:
        self._context, self._last_seen = context, time.monotonic()
        setting = context.getConf().get("spark.wikidump.executorWait", "365d")
        if not (duration := DURATION.fullmatch(setting.strip().lower())):
            raise UsageError(f"spark.wikidump.executorWait: expected 90s or 5m, got {setting}.")
        self._timeout = int(duration["count"]) * SECONDS_PER_UNIT[duration["unit"]]

    def check(self) -> None:
        if len(self._context.statusTracker().getExecutorInfos()) > 1:  # one is the driver
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen >= self._timeout:
            conf = self._context.getConf()
            raise WikidumpError(
                f"{self._context.master} gave this job no executor in {self._timeout} seconds. It "
                f"needs a live worker with {conf.get('spark.executor.memory')} of memory and "
                f"{conf.get('spark.executor.cores') or 1} core free, which can connect to the "
                f"driver at {conf.get('spark.driver.host')}. Check the master's web page, then "
                "start a worker, end the job that holds it, or request less with "
                "--conf spark.executor.memory=1g."
            )


def check_workers(spark: SparkSession, uris: Sequence[str]) -> None:
    sizes = {uri: entry.size for uri in uris if (entry := storage.get_entry(uri))}
    modules = (*WORKER_MODULES, "wikidump.storage")

    # Nested, so that it is pickled by value and runs even where our package cannot be imported.
    def check_worker(_: object) -> Iterator[str]:
        from importlib import import_module

        time.sleep(0.3)  # so that no one core takes several of these tasks
        worker = f"The worker on {socket.gethostname()}"
        try:
            worker_storage = [import_module(name) for name in modules][-1]
        except Exception as error:
            yield (
                f"{worker} cannot import what was shipped to {sys.executable} ({error}). "
                "Submit from a machine with the workers' system, processor and Python version."
            )
            return
        for uri, size in sizes.items():
            entry = worker_storage.get_entry(uri)
            if not entry or entry.size != size:
                yield (
                    f"{worker} does not see {uri} as the driver does. Put the sources and OUT on "
                    "storage that every worker has at the same path, or on hdfs:// or s3://."
                )

    context = spark.sparkContext
    # A first task waits for an executor, and only then is the number of cores known.
    problems = context.parallelize([0], 1).flatMap(check_worker).collect()
    cores = context.defaultParallelism
    problems = problems or context.parallelize(range(cores), cores).flatMap(check_worker).collect()
    if problems:
        raise WikidumpError(problems[0])
