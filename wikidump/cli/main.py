"""The `wikidump` command. Nothing heavy is imported until a command runs, so help is instant."""

import sys
from typing import TYPE_CHECKING, Any

import click

from wikidump.cli import browse
from wikidump.cli.declare import add_options, add_spark_options
from wikidump.errors import WikidumpError, translate_os_errors
from wikidump.options import (
    COMMAND_OPTIONS,
    DownloadOptions,
    RunOptions,
    TextOptions,
    TopicsOptions,
)
from wikidump.terminal import escape_control_characters
from wikidump.version import VERSION

if TYPE_CHECKING:
    from wikidump.commands import Outcome

SOURCE_COMMANDS = {
    "run": "Ingest dump files and compute their section topics.",
    "ingest": "Turn dump files into Parquet tables.",
}
TABLE_COMMANDS = {
    "topics": "Compute section topics from ingested pages.",
    "text": "Extract plain text, templates and the link graph.",
    "sizes": "Measure page sizes, for every wiki and snapshot side by side.",
    "views": "Join page views to the revisions that were current.",
    "commons": "Gather what Wikidata and the wikis say of each Commons image.",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="wikidump")
def cli() -> None:
    """Wikimedia's public dumps as Parquet tables, with section topics, plain text and links.

    Start with `wikidump demo`, then `wikidump run furwiki -o out`. A SOURCE is a file, a directory,
    a glob, a URI, or the name of a wiki to download. OUT is the directory of the tables.
    """


def run_command(name: str, **values: Any) -> Outcome:
    """Run one of `wikidump.commands` on Spark, and print its summary."""
    options = [cls.from_values(values) for cls in COMMAND_OPTIONS[name]]
    arguments = [values[key] for key in ("sources", "out") if key in values]
    from wikidump import commands
    from wikidump.progress_bars import ProgressBars
    from wikidump.spark.engine import Engine
    from wikidump.summary import format_summary

    with Engine(
        ProgressBars(), None, values["master"], values["conf"], is_exclusive=True
    ) as engine:
        outcome: Outcome = getattr(commands, name)(*arguments, *options, engine)
    click.echo(escape_control_characters("\n".join(format_summary(outcome))))
    return outcome


def add_spark_command(name: str, help: str) -> None:
    parameters: list[click.Parameter] = [click.Argument(["out"])]
    if name in SOURCE_COMMANDS:
        parameters = [
            click.Argument(["sources"], nargs=-1, required=True, metavar="SOURCE..."),
            click.Option(
                ["-o", "--out"], required=True, metavar="OUT", help="The tables' directory."
            ),
        ]

    @cli.command(name, help=help, params=parameters)
    @add_options(*COMMAND_OPTIONS[name])
    @add_spark_options
    def invoke_command(**values: Any) -> None:
        run_command(name, **values)


@cli.command()
@click.option("-o", "--out", default="wikidump-demo", show_default=True, metavar="OUT")
@add_options(RunOptions, TopicsOptions, TextOptions)
@add_spark_options
def demo(out: str, **values: Any) -> None:
    """Run on a small built-in wiki, offline, and show one article's topics."""
    from wikidump.demo_wiki import DIRECTORY, FEATURED

    for manifest in run_command("run", sources=[str(DIRECTORY)], out=out, **values).manifests:
        if manifest.table == "section_topics":
            click.echo()
            browse.print_article(out, FEATURED, manifest.wiki)
            hint = f"\nNext: wikidump show {out} Mars, or wikidump report {out}"
            click.echo(escape_control_characters(hint))


@cli.command()
@click.argument("wiki")
@click.option("-o", "--out", required=True, metavar="DIR", help="The directory for the files.")
@click.option("--snapshot", hidden=True)
@add_options(DownloadOptions)
def download(wiki: str, out: str, snapshot: str | None, **values: Any) -> None:
    """Download the dump files that a job needs, such as furwiki's."""
    options = DownloadOptions.from_values(values | {"date": values["date"] or snapshot})
    from wikidump import commands
    from wikidump.progress_bars import ProgressBars

    fetched = commands.download(wiki, out, options, ProgressBars())
    click.echo(
        f"{fetched.wiki} {fetched.date}: {len(fetched.files)} files in {out} "
        f"({fetched.fetched_bytes / 1e6:,.1f} MB fetched, {fetched.reused} already there)."
    )


for command in (SOURCE_COMMANDS | TABLE_COMMANDS).items():
    add_spark_command(*command)
cli.add_command(browse.show)
cli.add_command(browse.report)


def main(arguments: list[str] | None = None) -> None:
    try:
        with translate_os_errors():
            cli.main(arguments, prog_name="wikidump")
    except WikidumpError as error:
        click.echo(escape_control_characters(f"Error: {error}"), err=True)
        sys.exit(error.exit_code)
