"""`wikidump ingest` against mwsql, on a generated SQL dump.

    python benchmarks/sql.py [--megabytes 500] [--table page] [--peer-python PYTHON]

Both are timed as whole processes on the same .sql.gz; the size is that of the SQL inside.
wikidump writes typed Parquet. mwsql only iterates over the rows, once with its type conversion
and once as strings. The file has a statement on each line, the one layout that mwsql reads.
"""

import argparse
import gzip
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

from timing import WIKIDUMP, check_row_count, measure_command

STATEMENT_BYTES = 1_000_000  # as in Wikimedia's dumps
COLUMNS = {
    "page": {
        "page_id": "int(8) unsigned",
        "page_namespace": "int(11)",
        "page_title": "varbinary(255)",
        "page_is_redirect": "tinyint(1) unsigned",
        "page_is_new": "tinyint(1) unsigned",
        "page_random": "double unsigned",
        "page_touched": "binary(14)",
        "page_links_updated": "varbinary(14)",
        "page_latest": "int(8) unsigned",
        "page_len": "int(8) unsigned",
        "page_content_model": "varbinary(32)",
        "page_lang": "varbinary(35)",
    },
    "pagelinks": {
        "pl_from": "int(8) unsigned",
        "pl_from_namespace": "int(11)",
        "pl_target_id": "bigint(20) unsigned",
    },
}
MWSQL = """
import sys
from mwsql import Dump
print(sum(1 for _ in Dump.from_file(sys.argv[1]).rows(convert_dtypes=sys.argv[2] == "typed")))
"""


def generate_page_rows(rng: random.Random) -> Iterator[str]:
    letters = "etaoinshrdlcumwfgypbvkxé"
    words = ["".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(50_000)]
    suffixes = [""] * 16 + ["_(film)", "_(1999_album)", r"\'s_law", ",_Ohio"]
    for page_id in count(1):
        title = "_".join(rng.choices(words, k=rng.randint(1, 4))).capitalize() + rng.choice(
            suffixes
        )
        touched = 20260101000000 + rng.getrandbits(29)
        yield (
            f"({page_id},{rng.choice((0, 0, 0, 1, 2, 3, 6, 14))},'{title}',{rng.getrandbits(1)},0,"
            f"{rng.random():.12f},'{touched}','{touched + rng.getrandbits(8)}',"
            f"{rng.getrandbits(30)},{rng.getrandbits(14)},'wikitext',NULL)"
        )


def generate_pagelinks_rows(rng: random.Random) -> Iterator[str]:
    for page_id in count(10_000_000):
        namespace = rng.choice((0, 0, 0, 1, 2, 4))
        for target in sorted(rng.getrandbits(27) for _ in range(rng.randint(1, 80))):
            yield f"({page_id},{namespace},{target})"


def generate_dump(path: Path, table: str, size: int) -> int:
    """Returns the number of rows."""
    rows = {"page": generate_page_rows, "pagelinks": generate_pagelinks_rows}[table](
        random.Random(1)
    )
    columns = "".join(f"  `{name}` {kind},\n" for name, kind in COLUMNS[table].items())
    rows_per_statement = STATEMENT_BYTES * 1000 // len(",".join(islice(rows, 1000)))
    written = total = 0
    with gzip.open(path, "wb", compresslevel=6) as file:
        file.write(
            f"-- MariaDB dump\n-- Host: localhost    Database: benchwiki\n"
            f"CREATE TABLE `{table}` (\n{columns}  PRIMARY KEY (`{next(iter(COLUMNS[table]))}`)\n"
            ") ENGINE=InnoDB DEFAULT CHARSET=binary;\n".encode()
        )
        while written < size:
            values = ",".join(islice(rows, rows_per_statement))
            written += file.write(f"INSERT INTO `{table}` VALUES {values};\n".encode())
            total += rows_per_statement
        file.write(b"-- Dump completed\n")
    return total


def run_wikidump(dump: Path, table: str, rows: int) -> float:
    out = Path(tempfile.mkdtemp(dir=dump.parent))
    seconds = measure_command(WIKIDUMP, "ingest", dump, "-o", out).seconds
    check_row_count(out / f"sql_{table}", rows)
    return seconds


def run_mwsql(python: str, dump: Path, mode: str, rows: int) -> float:
    run = measure_command(python, "-W", "ignore", "-c", MWSQL, dump, mode)
    if (actual := int(run.output.split()[-1])) != rows:
        sys.exit(f"mwsql read {actual:,} rows of {rows:,}.")
    return run.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--table", choices=COLUMNS, default="page")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has mwsql")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        dump = Path(directory, f"benchwiki-20260101-{options.table}.sql.gz")
        rows = generate_dump(dump, options.table, options.megabytes * 10**6)
        compressed_megabytes = dump.stat().st_size / 1e6
        sizes = f"{options.megabytes} MB, {compressed_megabytes:.0f} MB as gzip"
        print(f"{options.table}: {rows:,} rows, {sizes}")
        readers: dict[str, Callable[[], float]] = {
            "wikidump ingest": lambda: run_wikidump(dump, options.table, rows),
            "mwsql, typed": lambda: run_mwsql(options.peer_python, dump, "typed", rows),
            "mwsql, strings": lambda: run_mwsql(options.peer_python, dump, "strings", rows),
        }
        # Interleaved, so that variation in machine load affects every reader equally.
        rounds = [[read() for read in readers.values()] for _ in range(options.runs)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(readers, medians, strict=True):
        print(f"{name:<16}{seconds:8.2f} s{seconds / medians[0]:7.1f} times wikidump's time")


if __name__ == "__main__":
    main()
