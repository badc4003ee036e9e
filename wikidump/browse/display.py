"""Formats results for a terminal. Titles come last, so their width cannot misalign a column."""

from collections.abc import Iterator
from itertools import groupby

from click import style

from wikidump.browse.results import Article, Section, Table, TopicSections
from wikidump.terminal import escape_control_characters

LEAD = "(lead)"


def format_article(article: Article) -> Iterator[str]:
    yield from _format_header(article)
    for section in article.sections:
        yield ""
        yield style(LEAD if section.title is None else _format_title(section.title), bold=True)
        yield from _format_section(section)


def _format_section(section: Section) -> Iterator[str]:
    for topic in section.topics:
        yield _format_score_line(topic.score, _format_title(topic.title), topic.links, topic.qid)
    if section.more_topics:
        yield style(f"{'':9}and {section.more_topics:,} more", dim=True)
    for image in section.images:
        yield f"{style('  image', dim=True)}  {_format_title(image)}"


def format_topic(topic: TopicSections) -> Iterator[str]:
    yield from _format_header(topic)
    yield ""
    is_complete = sum(section.links for section in topic.sections) == topic.links
    caption = "The sections" if is_complete else f"The {len(topic.sections):,} best sections"
    yield style(f"{caption} ({topic.links:,} link{'s' * (topic.links != 1)} in all)", bold=True)
    for section in topic.sections:
        heading = "" if section.section_title is None else f" § {section.section_title}"
        name = _format_title(section.page_title + heading)
        yield _format_score_line(section.score, name, section.links)


def format_tables(tables: list[Table]) -> Iterator[str]:
    width = max(len(table.name) for table in tables)
    for heading, partitions in groupby(tables, lambda table: f"{table.wiki} {table.snapshot}"):
        yield style(heading, bold=True)
        for table in partitions:
            remarks = [f"{table.rules} rules"] * bool(table.rules) + ["partial"] * table.partial
            size = f"{table.rows:>13,} rows {table.bytes / 1e6:>10,.2f} MB"
            remark = escape_control_characters(", ".join(remarks))
            yield f"  {table.name:<{width}} {size}  {remark}".rstrip()


def _format_header(page: Article | TopicSections) -> Iterator[str]:
    redirect = page.redirected_from and f"redirected from {_format_title(page.redirected_from)}"
    facts = filter(None, [page.qid, f"{page.wiki} {page.snapshot}", redirect])
    details = escape_control_characters(", ".join(facts))
    yield f"{style(_format_title(page.title), bold=True)}  ({details})"
    if page.url:
        yield style(escape_control_characters(page.url), dim=True)


def _format_score_line(score: float | None, name: str, links: int, qid: str | None = None) -> str:
    line = style(f"{'-':>7}" if score is None else f"{score:7.3f}", fg="cyan") + f"  {name}"
    remark = ", ".join(filter(None, [qid, f"{links:,} links" if links > 1 else None]))
    return f"{line}  {style(escape_control_characters(remark), dim=True)}" if remark else line


def _format_title(title: str) -> str:
    return escape_control_characters(title).replace("_", " ").replace("\n", r"\n")
