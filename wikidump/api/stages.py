"""The commands, as functions. `options` are the command line's, as in `length_filter=200`.

`spark` is a session to run on, whose settings are left as they are. Without one, the active
session is used, or a local one is started. `progress=True` draws the command line's bars.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wikidump import commands
from wikidump.api.results import Location, Result
from wikidump.api.session import Spark, open_engine
from wikidump.demo_wiki import DIRECTORY
from wikidump.options import COMMAND_OPTIONS, DownloadOptions, parse_list, parse_options
from wikidump.summary import format_summary

__all__ = ["commons", "demo", "download", "ingest", "run", "sizes", "text", "topics", "views"]
type Sources = Location | Iterable[Location]


def run(sources: Sources, out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Ingest files, directories or a wiki given by name, then run `stages`: by default, topics."""
    return _run_command("run", out, spark, options, parse_list(os.fspath, sources))


def demo(out: Location = "wikidump-demo", *, spark: Spark = None, **options: Any) -> Result:
    """`run` on the small built-in wiki."""
    return run(DIRECTORY, out, spark=spark, **options)


def ingest(sources: Sources, out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Turn dump files into tables."""
    return _run_command("ingest", out, spark, options, parse_list(os.fspath, sources))


def topics(out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Make `section_topics` and `section_images`."""
    return _run_command("topics", out, spark, options)


def text(out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Make `text` and `links`."""
    return _run_command("text", out, spark, options)


def sizes(out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Make `page_sizes`. The statistics are in the manifests' `details`."""
    return _run_command("sizes", out, spark, options)


def views(out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Make `views_by_revision`."""
    return _run_command("views", out, spark, options)


def commons(out: Location, *, spark: Spark = None, **options: Any) -> Result:
    """Make `commons_signals`."""
    return _run_command("commons", out, spark, options)


def download(wiki: str, directory: Location, **options: Any) -> list[Path]:
    """Fetch a wiki's dump files. The command line's `--for` is `jobs` here."""
    with open_engine(None, options.pop("progress", False)) as engine:
        [parsed] = parse_options([DownloadOptions], options)
        return commands.download(wiki, os.fspath(directory), parsed, engine.progress).files


def _run_command(
    name: str, out: Location, spark: Spark, values: dict[str, Any], *sources: object
) -> Result:
    with open_engine(spark, values.pop("progress", False)) as engine:
        options = parse_options(COMMAND_OPTIONS[name], values)
        outcome = getattr(commands, name)(*sources, os.fspath(out), *options, engine)
    return Result(outcome.out, outcome.manifests, "\n".join(format_summary(outcome)), spark)
