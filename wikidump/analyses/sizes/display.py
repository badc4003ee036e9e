"""The statistics and histograms on screen: a column for each wiki and snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wikidump.store.manifest import Manifest

LABEL_WIDTH, COLUMN_WIDTH, BAR_WIDTH, MAX_COLUMNS = 28, 18, 10, 4
STATISTICS = ("mean", "median", "standard_deviation", "interquartile_range")
Statistics = dict[str, dict[str, Any]]  # one population's statistics, by unit


def format_statistics(manifests: Sequence[Manifest]) -> Iterator[str]:
    """From the manifests of `page_sizes`: a block for each population."""
    labels = dict.fromkeys(label for m in manifests for label in m.details["populations"])
    for label in labels:
        matching = [m for m in manifests if label in m.details["populations"]]
        for start in range(0, len(matching), MAX_COLUMNS):
            shown = matching[start : start + MAX_COLUMNS]
            yield ""
            yield label
            yield _format_line("", (m.wiki for m in shown))
            yield _format_line("", (m.snapshot for m in shown))
            columns = [m.details["populations"][label] for m in shown]
            yield from _format_aggregates(columns)
            yield from _format_histograms([column["characters"] for column in columns])
    yield ""


def _format_aggregates(columns: list[Statistics]) -> Iterator[str]:
    yield _format_line("  articles", (f"{column['characters']['count']:,}" for column in columns))
    for unit in "characters", "bytes":
        yield f"  {unit}"
        for name in STATISTICS:
            values = (column[unit][name] for column in columns)
            cells = ("-" if value is None else f"{value:,.2f}" for value in values)
            yield _format_line(f"    {name.replace('_', ' ')}", cells)


def _format_histograms(columns: list[dict[str, Any]]) -> Iterator[str]:
    """All bars are on one scale, so that columns can be compared."""
    fractions = [{low: pages / c["count"] for low, pages in c["histogram"]} for c in columns]
    if not (lower_bounds := [low for column in fractions for low in column]):
        return
    largest = max(share for column in fractions for share in column.values())
    yield "  share by characters"
    for power in range(min(lower_bounds).bit_length() - 1, max(lower_bounds).bit_length()):
        low = 1 << power
        bars = (_format_bar(column.get(low, 0), largest) for column in fractions)
        yield _format_line(f"    {low:,} to {2 * low - 1:,}", bars)


def _format_bar(share: float, largest: float) -> str:
    return f"{'#' * round(BAR_WIDTH * share / largest)} {share:6.1%}" if share else "-"


def _format_line(label: str, cells: Iterable[str]) -> str:
    return f"{label:<{LABEL_WIDTH}}" + "".join(f" {cell:>{COLUMN_WIDTH - 1}}" for cell in cells)
