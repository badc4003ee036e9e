"""Writes a partition's rows, and counts its matched and unmatched views for the summary."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from wikidump import storage
from wikidump.analyses.views.keys import IS_ERROR_KEY
from wikidump.analyses.views.timeline import REVISION_COLUMNS
from wikidump.spark.frames import write_directory
from wikidump.store import parquet
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

REASONS = {"unknown_title", "before_first_revision", "moved", "deleted", "special_page"}
REASONS |= {"invalid_title", "no_title", "no_timestamp", "no_history"}
NO_HISTORY_REMEDY = "to match them, ingest the files of `wikidump download WIKI --for views -o DIR`"
NO_TIMESTAMP_REMEDY = "a page view file's time is in its name, as in pageviews-20240201-130000.gz"


class ViewSource(NamedTuple):
    rows: DataFrame
    files: list[str]
    output_names: Mapping[str, str]  # of the columns of `rows` that the table keeps
    row_count: int
    are_counts: bool = False  # Wikimedia's, rather than the user's events
    duplicate_count: int = 0  # rows that are omitted because another file covers their hour


def write_result(
    joined: DataFrame,
    source: ViewSource,
    manifest: Manifest,
    writer: Writer,
    history_end: datetime | None,
) -> Draft:
    """`joined` has the columns of `source`, a `key` and a `state`."""
    added = {name: f"state.revision.{name}" for name in REVISION_COLUMNS}
    if source.are_counts:
        period_end = "timestampadd(HOUR, period_hours, timestamp)"
        added["edited_in_period"] = f"(state.until < {period_end}) IS TRUE"
    added["unmatched_reason"] = f"""CASE WHEN {IS_ERROR_KEY} THEN key
        WHEN state IS NULL THEN 'unknown_title' ELSE state.reason END"""
    rows = joined.selectExpr(*source.output_names, *(f"{added[name]} AS {name}" for name in added))
    conditions = {reason: f"unmatched_reason = '{reason}'" for reason in sorted(REASONS)} | {
        "matched": "unmatched_reason IS NULL",
        "edited_in_period": "edited_in_period" if source.are_counts else "false",
        "after_history": f"unmatched_reason IS NULL AND timestamp > '{history_end or '9999'}'",
    }
    weight = "views" if source.are_counts else "1"
    sums = (F.expr(f"sum(if({conditions[name]}, {weight}, 0)) AS {name}") for name in conditions)
    rows = rows.observe(observation := Observation(), *sums)
    rows = rows.toDF(*source.output_names.values(), *added)
    directory = write_directory(rows, writer.allocate_directory())
    manifest.rows_in = parquet.count_rows(storage.list_parquet_files(directory))
    # Spark may not run, and so not observe, a query that has no rows.
    metrics = Counter(observation.get if manifest.rows_in else {})
    manifest.details = _build_details(metrics, source.are_counts, history_end)
    return Draft.from_directory(manifest, directory)


def _build_details(
    sums: Counter[str], are_counts: bool, history_end: datetime | None
) -> dict[str, Any]:
    unmatched = {name: value for name, value in sums.most_common() if name in REASONS and value}
    matched, edited, late = sums["matched"], sums["edited_in_period"], sums["after_history"]
    total = matched + sum(unmatched.values())
    lines = [f"{matched:,} of {total:,} views matched ({matched / max(1, total):.1%})"]
    if unmatched:
        counts = (f"{views:,} {reason.replace('_', ' ')}" for reason, views in unmatched.items())
        lines.append(f"unmatched: {', '.join(counts)}")
    lines += [NO_HISTORY_REMEDY] * ("no_history" in unmatched)
    lines += [NO_TIMESTAMP_REMEDY] * ("no_timestamp" in unmatched and are_counts)
    if edited:
        lines.append(f"{edited:,} are in an hour or day in which their page changed")
    if late:
        lines.append(
            f"{late:,} came after the history's last event ({history_end:%Y-%m-%d %H:%M}), "
            "and were matched to its last revision"
        )
    details = {"views": total, "matched": matched, "unmatched": unmatched}
    return details | {"edited_in_period": edited, "after_history": late, "summary": lines}
