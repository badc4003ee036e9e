"""Support for the benchmarks: process timing, row count checks and Markdown output."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import psutil

PYTHON = sys.executable
WIKIDUMP = str(Path(PYTHON).with_name("wikidump"))
INTERFACES = ("cli", "api")
READ_SCRIPT = """
import os, sys, pyarrow.parquet
from concurrent.futures import ThreadPoolExecutor
def count_rows(file):
    return sum(map(len, pyarrow.parquet.ParquetFile(file).iter_batches(8192)))
print(sum(ThreadPoolExecutor(len(os.sched_getaffinity(0))).map(count_rows, sys.argv[1:])))
"""
DUCKDB_SCRIPT = """
import sys, duckdb
query, target = sys.argv[1:]
duckdb.connect(config={"temp_directory": target + ".spill"}).sql(query).write_parquet(target)
"""


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int  # resident set size, summed over the process tree
    output: str


class Call(NamedTuple):
    """A job as CLI arguments and as an API call. Upper-case words are placeholders."""

    cli: str
    api: str | None = None

    def measure(self, via, executable=WIKIDUMP, **placeholders):
        """With via="api", uses the Python of the environment that contains `executable`."""
        if via == "cli":
            return measure_command(
                executable, *(placeholders.get(word, word) for word in self.cli.split())
            )
        assignments = "".join(f"{name} = {str(value)!r}\n" for name, value in placeholders.items())
        script = f"import wikidump\n{assignments}wikidump.{self.api}"
        # Without -P, a checkout in the working directory would shadow the installed package.
        return measure_command(Path(executable).with_name("python"), "-P", "-c", script)


def measure_command(*command, timeout=None):
    """Returns a Timing, or None if the process was killed after `timeout` seconds."""
    rss_samples, finished = [0], threading.Event()

    def list_process_tree():
        with suppress(psutil.Error):
            return [process, *process.children(recursive=True)]
        return []

    def sample_memory():
        while not finished.wait(0.5):
            with suppress(psutil.Error):
                rss_samples.append(
                    sum(descendant.memory_info().rss for descendant in list_process_tree())
                )

    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = psutil.Popen(command, stdout=log, stderr=log)
        # Sampled in a thread, since polling in this one would make short timings imprecise.
        threading.Thread(target=sample_memory).start()
        try:
            exit_code = process.wait(timeout)
            seconds = time.perf_counter() - started
        except psutil.TimeoutExpired:
            return None
        finally:
            finished.set()
            for descendant in list_process_tree():
                with suppress(psutil.Error):
                    descendant.kill()
            process.wait()
        log.seek(0)
        output = log.read()
    if exit_code:
        sys.exit(f"{subprocess.list2cmdline(command)} failed:\n{output[-2000:]}")
    return Timing(seconds, max(rss_samples), output)


def measure_parquet_read(files):
    """A stage's lower bound: the seconds that Arrow takes to read `files`."""
    return measure_command(PYTHON, "-c", READ_SCRIPT, *files).seconds


def measure_duckdb_query(query, target):
    """The seconds that DuckDB takes to write the query's rows, or None if it is not installed."""
    return (
        measure_command(PYTHON, "-c", DUCKDB_SCRIPT, query, target).seconds
        if find_spec("duckdb")
        else None
    )


def copy_directory(source, target):
    """Copies by hard links. wikidump skips up-to-date tables, so each timed run needs a copy."""
    return shutil.copytree(source, target, copy_function=os.link)


def open_dataset(path):
    import pyarrow.dataset

    return pyarrow.dataset.dataset(path)


def check_row_count(path, expected):
    if (row_count := open_dataset(path).count_rows()) != expected:
        sys.exit(f"{path.name}: expected {expected:,} rows, got {row_count:,}.")


def create_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--via", type=create_list_parser(INTERFACES), default=INTERFACES, metavar="cli,api"
    )
    parser.add_argument("--no-peers", action="store_true")
    return parser


def create_list_parser(choices):
    def parse_list(text):
        if not set(values := text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"expected some of {','.join(choices)}, got {text}")
        return list(dict.fromkeys(values))

    return parse_list


def parse_executable(value):
    if not (path := shutil.which(value)):
        raise argparse.ArgumentTypeError(f"expected a wikidump executable, got {value}")
    return Path(path).absolute()


def print_heading(title):
    print(f"{title}\n\n| job | via | seconds | MB/s | peak GB | floor | peers |")
    print("|---|---|---:|---:|---:|---:|---|", flush=True)


def print_row(job, via, result, floor, peers, megabytes=None):
    """`peers` maps each peer's name to its seconds, or to None if it is not installed."""
    speed = f"{megabytes / result.seconds:.1f}" if megabytes else ""
    memory = f"{result.peak_bytes / 1e9:.1f}" if result.peak_bytes else ""
    ratios = "; ".join(
        f"**{seconds / result.seconds:.2f}×** {name} ({seconds:.2f} s)"
        if seconds
        else f"{name} is not installed"
        for name, seconds in peers.items()
    )
    cells = job, via, f"{result.seconds:.2f}", speed, memory, f"{floor:.3f}", ratios
    print("|", " | ".join(cells), "|", flush=True)
