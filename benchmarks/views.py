"""`wikidump views` against two plain joins, on generated views of which a fifth are of one page.

    python benchmarks/views.py [--views 5000000] [--hot-revisions 50000] [--peer-limit 12]
                               [--via cli,api] [--no-peers]

The peers are DuckDB's as-of join and a range join on Spark; neither knows moves, deletions or the
title rules. All read the same Parquet files, write Parquet, and are timed as whole processes.
The floor is Arrow's reading time. `views` also runs at a quarter and a half of the size (views,
pages and revisions alike), to show its growth.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import timing

from wikidump.dumps import history
from wikidump.progress import Progress
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

START, YEAR = 1_672_531_200, 365 * 86_400
VIEWS_PER_PAGE, REVISIONS_PER_PAGE = 100, 5
VIEWS = timing.Call("views OUT --events EVENTS", "views(OUT, events=EVENTS)")
AS_OF_JOIN = """
    SELECT v.*, page_id, revision_id, revision_text_bytes, revision_text_bytes_diff
    FROM '{0}/events.parquet' v ASOF LEFT JOIN '{0}/history.parquet'
    ON title = page_title_historical AND timestamp >= event_timestamp
"""


def build_titles(pages):
    return pc.binary_join_element_wise("Page", pa.array(pages).cast(pa.string()), "_")


def build_timestamps(seconds):
    return pa.array((START + seconds) * 1_000_000, pa.timestamp("us", "UTC"))


def generate_inputs(directory, views, hot_revisions):
    """Page 1 is the hot one. No two revisions share a second, so both joins have one answer."""
    random = np.random.default_rng(0)
    others = np.arange(2, 2 + max(1, views // VIEWS_PER_PAGE))
    pages = np.concatenate([np.ones(hot_revisions, int), others.repeat(REVISIONS_PER_PAGE)])
    pages = random.permutation(pages)
    known = {
        "event_entity": pa.repeat("revision", len(pages)),
        "event_type": pa.repeat("create", len(pages)),
        "event_timestamp": build_timestamps(
            np.sort(random.choice(YEAR, len(pages), replace=False))
        ),
        "page_id": pages,
        "page_title_historical": build_titles(pages),
        "page_namespace_historical": pages * 0,
        "revision_id": np.arange(len(pages)) + 1,
        "revision_text_bytes": random.integers(1, 100_000, len(pages)),
        "revision_text_bytes_diff": random.integers(-500, 500, len(pages)),
    }
    columns = {f.name: known.get(f.name, pa.nulls(len(pages), f.type)) for f in history.SCHEMA}
    writer = Writer(str(directory / "out"), Progress())
    with writer.lock():
        pq.write_table(pa.table(columns, schema=history.SCHEMA), directory / "history.parquet")
        manifest = Manifest(table="mediawiki_history", wiki="enwiki", snapshot="2024-01-01")
        writer.publish([Draft(manifest, {"0.parquet": str(directory / "history.parquet")})])

    viewed = np.where(np.arange(views) % 5 == 0, 1, random.choice(others, views))
    events = {
        "wiki": pa.repeat("enwiki", views),
        "title": build_titles(viewed),
        "timestamp": build_timestamps(np.sort(random.integers(0, YEAR, views))),
        "view": np.arange(views),
    }
    pq.write_table(pa.table(events), directory / "events.parquet", row_group_size=1 << 18)


def run_range_join(directory):
    """The peer: each revision lasts until its title's next, and a view falls in one such range."""
    from pyspark.sql import SparkSession

    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.memory", "4g")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.local.dir", f"{directory}/spark")
        .getOrCreate()
    )
    query = """
        WITH ranges AS (
            SELECT 'enwiki' AS wiki, page_title_historical AS title, event_timestamp AS since,
                lead(event_timestamp, 1, TIMESTAMP '2100-01-01')
                    OVER (PARTITION BY page_title_historical ORDER BY event_timestamp) AS until,
                page_id, revision_id, revision_text_bytes, revision_text_bytes_diff
            FROM {history}
            WHERE event_entity = 'revision' AND event_type = 'create' AND page_id > 0
        )
        SELECT v.*, page_id, revision_id, revision_text_bytes, revision_text_bytes_diff
        FROM {events} v LEFT JOIN ranges r
        ON v.wiki = r.wiki AND v.title = r.title AND v.timestamp >= since AND v.timestamp < until
    """
    tables = {n: spark.read.parquet(f"{directory}/{n}.parquet") for n in ("history", "events")}
    spark.sql(query, **tables).write.parquet(f"{directory}/peer")


def check_revisions(ours, theirs):
    def read_revisions(path):
        rows = timing.open_dataset(path).to_table(["view", "revision_id"])
        return rows.sort_by("view")["revision_id"]

    if not read_revisions(ours).equals(read_revisions(theirs)):
        sys.exit(f"The revisions differ from those of {theirs.name}.")


def measure_views(directory, views, interfaces, with_peer):
    """Prints a row for each interface. Returns the first one's seconds and table."""
    events, theirs = directory / "events.parquet", directory / "duckdb"
    floor, results = timing.measure_parquet_read([events, directory / "history.parquet"]), []
    peers = (
        {"DuckDB": timing.measure_duckdb_query(AS_OF_JOIN.format(directory), theirs)}
        if with_peer
        else {}
    )
    for via in interfaces:
        out = timing.copy_directory(directory / "out", directory / via)
        ours, table = VIEWS.measure(via, OUT=out, EVENTS=events), out / "views_by_revision"
        timing.print_row(f"{views:,} views", via, ours, floor, peers)
        timing.check_row_count(table, views)
        if theirs.exists():
            check_revisions(table, theirs)
        results.append((ours.seconds, table))
    return results[0]


def main():
    parser = timing.create_parser(__doc__)
    parser.add_argument("--views", type=int, default=5_000_000)
    parser.add_argument("--hot-revisions", type=int, default=50_000)
    parser.add_argument(
        "--peer-limit", type=float, default=12, help="the range join's, in multiples of our time"
    )
    parser.add_argument("--as-peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        run_range_join(options.as_peer)
        return

    timing.print_heading(f"A fifth of the views on a page of {options.hot_revisions:,} revisions")
    with tempfile.TemporaryDirectory() as scratch:
        times = []
        for divisor in 4, 2, 1:
            directory, views = Path(scratch, str(divisor)), options.views // divisor
            generate_inputs(directory, views, options.hot_revisions // divisor)
            interfaces = options.via if divisor == 1 else options.via[:1]
            seconds, table = measure_views(directory, views, interfaces, not options.no_peers)
            times.append(seconds)
        quarter, half, ours = times
        print(f"\ntwice the input takes {half / quarter:.2f}, then {ours / half:.2f} times as long")
        print("(linear is at most 2, quadratic tends to 4)", flush=True)
        if options.no_peers:
            return

        limit = options.peer_limit * ours
        if peer := timing.measure_command(
            timing.PYTHON, __file__, "--as-peer", directory, timeout=limit
        ):
            print(f"range join: {peer.seconds:.1f} s, ratio {peer.seconds / ours:.1f}")
            check_revisions(table, directory / "peer")
        else:
            print(f"range join: stopped at {limit:.1f} s, ratio at least {options.peer_limit:g}")


if __name__ == "__main__":
    main()
