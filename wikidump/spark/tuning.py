"""Spark and JVM settings that depend on the machine and on the size of the input."""

import math
import os
import re
import sys
from pathlib import Path

import psutil

MB = 1 << 20
CONF_DIRECTORY = Path(__file__).parent / "conf"
CGROUP_DIRECTORY = Path("/sys/fs/cgroup")  # a container's limits
BASE_BYTES, BYTES_PER_CORE = 2048 * MB, 900 * MB
SHUFFLE_PARTITION_BYTES = 64 * MB
# Up to this size, replanning and compiling a query cost more than they save.
SMALL_INPUT_BYTES = 32 * MB
# With fewer bytes of rows, so does the JVM's optimising compiler.
SHORT_RUN_BYTES = 200 * MB
JVM_OPTIONS = (
    "-XX:+UseParallelGC",
    "-XX:-UsePerfData",
    # Spark's classes and buffers would otherwise cause a full collection each time they grow.
    "-XX:MetaspaceSize=256m",
    "-Xms768m",
    "-Djava.net.preferIPv4Stack=true",
    "-Duser.language=en",  # in Turkish, `lower` would map I to a dotless i
    # Newer JDKs stop at 100,000 entities, and a long page has more.
    "-Djdk.xml.maxGeneralEntitySizeLimit=0",
    "-Djdk.xml.totalEntitySizeLimit=0",
)
# The optimising compiler then takes half the time, and Spark's code runs as fast.
JIT_OPTIONS = (
    *("-XX:MaxInlineLevel=5", "-XX:InlineSmallCode=600", "-XX:FreqInlineSize=80"),
    *("-XX:Tier4InvocationThreshold=15000", "-XX:Tier4MinInvocationThreshold=2000"),
    *("-XX:Tier4CompileThreshold=40000", "-XX:Tier4BackEdgeThreshold=2000000"),
)
WORKER_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # or a topics.py in the working directory would shadow our package
    "OMP_NUM_THREADS": "1",
    # Spark sets this for SQL tasks. RDD tasks reuse their workers only if they have it too.
    "SPARK_SIMPLIFIED_TRACEBACK": "1",
    # Without these, glibc returns each freed buffer to the kernel, and faults the next one in.
    "MALLOC_MMAP_THRESHOLD_": str(32 * MB),
    "MALLOC_TRIM_THRESHOLD_": str(128 * MB),
    "MIMALLOC_PURGE_DELAY": "5000",  # the same for Arrow's allocator, in milliseconds
}


def read_conf(name: str, directory: Path = CONF_DIRECTORY) -> dict[str, str]:
    path = directory / f"{name}.conf"
    text = path.read_text(errors="replace") if path.is_file() else ""
    return dict(re.findall(r"^[ \t]*([^#\s=][^\s=]*)[ \t=]+(.*\S)", text, re.MULTILINE))


def count_usable_cores() -> int:
    """The cores of this process, as far as there is memory for a task on each."""
    core_count = os.process_cpu_count() or 1
    if len(quota := _read_cgroup_limit("cpu.max")) == 2:
        core_count = min(core_count, math.ceil(quota[0] / quota[1]))
    memory = min([psutil.virtual_memory().total, *_read_cgroup_limit("memory.max")])
    return max(1, min(core_count, (memory - BASE_BYTES) // BYTES_PER_CORE))


def _read_cgroup_limit(name: str) -> list[int]:
    path = CGROUP_DIRECTORY / name
    return (
        [int(word) for word in path.read_text().split() if word.isdigit()] if path.exists() else []
    )


def get_heap_size(core_count: int) -> str:
    return f"{768 + 256 * core_count}m"


def get_local_jvm_options(input_bytes: int) -> list[str]:
    jit = ["-XX:TieredStopAtLevel=1"] if input_bytes < SHORT_RUN_BYTES else [*JIT_OPTIONS]
    return jit + (["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else [])


def count_tasks(size: int, min_size: int, max_size: int, core_count: int) -> int:
    """Enough tasks to keep each under `max_size`, as a multiple of `core_count` if possible."""
    return max(1, min(math.ceil(size / max_size / core_count) * core_count, size // min_size))


def get_query_settings(input_bytes: int, core_count: int) -> dict[str, str]:
    is_large = input_bytes > SMALL_INPUT_BYTES
    partition_count = count_tasks(input_bytes, 1, SHUFFLE_PARTITION_BYTES, core_count)
    return {
        "spark.sql.shuffle.partitions": str(partition_count if is_large else 1),
        "spark.sql.adaptive.enabled": str(is_large).lower(),
        "spark.sql.codegen.wholeStage": str(is_large).lower(),
    }
