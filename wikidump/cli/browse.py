"""`show` and `report`, which read the tables without Spark."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import click

from wikidump.cli.declare import add_options
from wikidump.errors import UsageError
from wikidump.options import Selection
from wikidump.terminal import escape_control_characters

TOPICS_PER_SECTION, SECTIONS_PER_TOPIC = 5, 20

wiki_option = click.option("--wiki", multiple=True, hidden=True)


@click.command()
@click.argument("out")
@click.argument("words", nargs=-1, metavar="[TITLE]")
@click.option("--topic", metavar="QID|TITLE", help="List the sections most about this topic.")
@click.option(
    "--top",
    type=int,
    metavar="N",
    help=f"How many to list, or 0 for all. Default: {TOPICS_PER_SECTION} topics a section "
    f"(all in JSON), or {SECTIONS_PER_TOPIC} sections of a topic.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
@add_options(Selection)
@wiki_option
def show(
    out: str, words: list[str], topic: str | None, top: int | None, as_json: bool, **values: Any
) -> None:
    """Print an article's sections and topics, or with no TITLE the tables in OUT.

    TITLE can also be a redirect, a page's URL or a QID.
    """
    if words and topic is not None:
        raise UsageError('TITLE cannot be combined with --topic. Quote spaces: --topic "New York".')
    selection = _parse_selection(values)
    from wikidump.browse import display, lookup

    if topic is not None:
        topics = lookup.find_topic(
            out, topic, selection, SECTIONS_PER_TOPIC if top is None else top
        )
        _print_results(topics, map(display.format_topic, topics), as_json)
    elif words:
        top = TOPICS_PER_SECTION if top is None and not as_json else top
        articles = lookup.find_article(out, " ".join(words), selection, top)
        _print_results(articles, map(display.format_article, articles), as_json)
    else:
        tables = lookup.list_tables(out, selection)
        _print_results(tables, [display.format_tables(tables)], as_json)


@click.command()
@click.argument("out")
@click.option("-o", "--output", "file", metavar="FILE", help="Default: OUT/report.html.")
@add_options(Selection)
@wiki_option
def report(out: str, file: str | None, **values: Any) -> None:
    """Write one HTML file with the statistics, plots and a searchable sample of OUT."""
    selection = _parse_selection(values)
    from wikidump.browse.report import write_report

    click.echo(escape_control_characters(f"The report is in {write_report(out, file, selection)}"))


def print_article(out: str, title: str, wiki: str) -> None:
    from wikidump.browse import display, lookup

    articles = lookup.find_article(out, title, Selection(wikis=(wiki,)), TOPICS_PER_SECTION)
    _print_results(articles, map(display.format_article, articles), as_json=False)


def _parse_selection(values: dict[str, Any]) -> Selection:
    return Selection.from_values(values | {"wikis": values["wikis"] + values["wiki"]})


def _print_results(results: Sequence[Any], blocks: Iterable[Iterable[str]], as_json: bool) -> None:
    """Prints the results as JSON, or else their `blocks` of lines. Notes go to standard error."""
    if as_json:  # in ASCII, since JSON does not escape all of a terminal's control characters
        click.echo(json.dumps([asdict(result) for result in results], indent=2))
    else:
        click.echo("\n\n".join("\n".join(lines) for lines in blocks))
    for note in dict.fromkeys(note for result in results for note in result.notes):
        click.echo(escape_control_characters(f"Note: {note}"), err=True)
