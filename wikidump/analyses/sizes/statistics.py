"""Exact statistics from a count for each length, which needs no sort of the pages."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from wikidump.analyses.sizes.populations import ALL, LINKED
from wikidump.store import database

UNITS = {"characters": "page_length", "bytes": "page_bytes"}


def describe_populations(
    files: Sequence[str], names: Sequence[str], with_links: bool
) -> dict[str, dict[str, Any]]:
    """For each population and unit, `describe_lengths` of the `files` of `page_sizes`."""

    def describe_column(column: str, name: str, linked: bool) -> dict[str, Any]:
        sql = f"""
            SELECT {column} AS length, count(*) AS pages FROM page_sizes
            WHERE ($name = '{ALL}' OR $name IN populations) AND (has_external_links OR NOT $linked)
            GROUP BY length"""
        rows = database.run_query(connection, sql, {"page_sizes": files}, name=name, linked=linked)
        return describe_lengths({row["length"]: row["pages"] for row in rows})

    populations = {}
    for name in ALL, *names:
        populations[name] = name, False
        if with_links:
            populations[LINKED if name == ALL else f"{name}, {LINKED}"] = name, True
    with database.open_connection() as connection:
        return {
            label: {unit: describe_column(column, *members) for unit, column in UNITS.items()}
            for label, members in populations.items()
        }


def describe_lengths(pages_by_length: Mapping[int, int]) -> dict[str, Any]:
    """As Spark's AVG, PERCENTILE and STDDEV define them. What is undefined is None.

    A bin of the histogram is a power of two and the number of pages from there up to the next.
    """
    pairs = sorted(pages_by_length.items())
    count = sum(pages for _, pages in pairs)
    total = sum(length * pages for length, pages in pairs)
    squares = sum(length**2 * pages for length, pages in pairs)
    low, median, high = (_get_quantile(pairs, q) if count else 0 for q in (0.25, 0.5, 0.75))
    bins: Counter[int] = Counter()
    for length, pages in pairs:
        bins[1 << length.bit_length() >> 1] += pages
    scaled_variance = count * squares - total**2  # in integers, to avoid cancellation error
    return {
        "count": count,
        "mean": total / count if count else None,
        "median": median if count else None,
        "standard_deviation": math.sqrt(scaled_variance / (count * (count - 1)))
        if count > 1
        else None,
        "interquartile_range": high - low if count else None,
        "histogram": [list(pair) for pair in bins.items()],
    }


def _get_quantile(pairs: Sequence[tuple[int, int]], q: float) -> float:
    """Linear interpolation between the two nearest ranks."""
    ends = list(accumulate(pages for _, pages in pairs))
    rank = q * (ends[-1] - 1)
    below, above = (pairs[bisect_right(ends, r)][0] for r in (math.floor(rank), math.ceil(rank)))
    return below + (above - below) * (rank % 1)
