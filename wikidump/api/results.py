"""Reading what the stages wrote."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wikidump.api.session import Spark, open_engine
from wikidump.errors import WikidumpError, translate_os_errors
from wikidump.options import Selection, parse_options
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from wikidump.browse.results import Article, Table, TopicSections

__all__ = ["Result", "report", "show", "show_topic", "table", "tables"]
Location = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Result:
    """What a stage made, or found already up to date. Printing it gives the run's summary."""

    out: str
    manifests: list[Manifest]
    summary: str
    spark: Spark

    def table(self, name: str) -> DataFrame:
        """This run's partitions of a table."""
        if partitions := [manifest for manifest in self.manifests if manifest.table == name]:
            return _read_partitions(Warehouse(self.out), partitions, self.spark)
        made = ", ".join(dict.fromkeys(manifest.table for manifest in self.manifests))
        raise WikidumpError(f"This run made no table `{name}`. It made: {made}.")

    def __getitem__(self, name: str) -> DataFrame:
        return self.table(name)

    def __repr__(self) -> str:
        return self.summary


@translate_os_errors()
def table(out: Location, name: str, *, spark: Spark = None, **selection: Any) -> DataFrame:
    """Each wiki's newest partition of a table, or those that `wikis` and `snapshot` select."""
    warehouse = Warehouse(out)
    remedy = "wikidump.tables(out) lists the tables."
    return _read_partitions(
        warehouse, warehouse.select(name, _parse_selection(selection), remedy), spark
    )


@translate_os_errors()
def tables(out: Location, **selection: Any) -> list[Table]:
    """The tables in `out`, with their wikis, dates and rows."""
    from wikidump.browse import lookup

    return lookup.list_tables(out, _parse_selection(selection))


@translate_os_errors()
def show(out: Location, title: str, *, top: int | None = None, **selection: Any) -> list[Article]:
    """An article's sections with their best topics, for each wiki that has it."""
    from wikidump.browse import lookup

    return lookup.find_article(out, title, _parse_selection(selection), top)


@translate_os_errors()
def show_topic(
    out: Location, topic: str, *, top: int | None = 20, **selection: Any
) -> list[TopicSections]:
    """The sections most about a topic, given by its QID or title."""
    from wikidump.browse import lookup

    return lookup.find_topic(out, topic, _parse_selection(selection), top)


@translate_os_errors()
def report(out: Location, file: Location | None = None, **selection: Any) -> str:
    """Write the HTML report, and return its path."""
    from wikidump.browse.report import write_report

    return write_report(out, os.fspath(file) if file else None, _parse_selection(selection))


def _parse_selection(values: dict[str, Any]) -> Selection:
    return parse_options([Selection], values)[0]


def _read_partitions(
    warehouse: Warehouse, partitions: Iterable[Manifest], spark: Spark
) -> DataFrame:
    from wikidump.spark.frames import read_table

    with open_engine(spark) as engine:
        return read_table(engine.shared_session, warehouse, list(partitions))
