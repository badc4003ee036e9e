"""Provenance from the manifests: inputs, options, and the rows that each filter dropped."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields

from wikidump.browse.wiki_snapshot import WikiSnapshot
from wikidump.options import TopicsOptions, get_flag
from wikidump.store.manifest import Manifest

REASONS = {
    "read": "Articles",
    "redirect": "Redirects",
    "other_namespace": "Other namespaces",
    "page_filter": "On the page filter",
    "parser_gave_up": "The parser gave up",
    "too_short": "Too short",
    "list_or_table": "With a list or table",
    "reference_in_heading": "Reference in the heading",
    "heading_filter": "Filtered heading",
    "table_filter": "On the table filter",
    "lead": "Leads",
    "bad_entity": "Unreadable heading",
    "page_without_qid": "Page has no QID",
    "unresolved": "No page, or no QID",
    "date_or_number": "Dates and numbers",
    "not_an_article": "Not to an article",
    "qid_filter": "On the QID filter",
    "class_filter": "In a filtered class",
}


def build_funnel(
    source: WikiSnapshot, page_counts: Mapping[str, int]
) -> dict[str, list[tuple[str, int]]]:
    """For each step, labelled counts: the kept rows, then the dropped ones in descending order."""
    if not source.topics:
        return {"pages": _list_reasons(page_counts, "read")}
    details = source.topics.details
    return {
        "pages": _list_reasons({**page_counts, "read": 0, **details["pages"]}, "read"),
        "sections": _list_reasons(details["sections"], "kept"),
        "links": _list_reasons(details["links"], "scored"),
    }


def _list_reasons(counts: Mapping[str, int], kept: str) -> list[tuple[str, int]]:
    dropped = [reason for reason, n in Counter(counts).most_common() if n and reason != kept]
    return [
        (REASONS.get(reason, reason.replace("_", " ").capitalize()), counts.get(reason, 0))
        for reason in [kept, *dropped]
    ]


def list_source_tables(source: WikiSnapshot) -> list[Manifest]:
    """This date's tables, and those of other dates and wikis that the topics were made from."""
    inputs = source.topics.inputs if source.topics else []
    keys = ((t["table"], t["wiki"], t["snapshot"]) for t in inputs if "table" in t)
    paired = filter(None, (source.warehouse.find(*key) for key in keys))
    return list({table.id: table for table in [*source.tables.values(), *paired]}.values())


def list_source_files(tables: list[Manifest]) -> list[tuple[str, int]]:
    """Base names and sizes: a report may be shared, and must not reveal directories."""
    files = (file for table in tables for file in table.inputs if "uri" in file)
    return sorted({(_get_basename(file["uri"]), file.get("size", 0)) for file in files})


def iter_redacted_notes(source: WikiSnapshot) -> Iterator[str]:
    uris = [f["uri"] for table in source.tables.values() for f in table.inputs if "uri" in f]
    for note in source.list_notes():
        for uri in uris:
            note = note.replace(uri, _get_basename(uri))
        yield note


def iter_option_flags(topics: Manifest) -> Iterator[str]:
    """The flags that differ from the defaults."""
    for declared in fields(TopicsOptions):
        value = topics.options.get(declared.name, declared.default)
        if isinstance(value, list | tuple):
            yield from (f"{get_flag(declared)} {_get_basename(item)}" for item in value)
        elif value != declared.default:
            yield get_flag(declared) if value is True else f"{get_flag(declared)} {value}"


def _get_basename(uri: str) -> str:
    return uri.rstrip("/").rpartition("/")[2]
