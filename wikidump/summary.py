"""The summary of a run, which the CLI prints and the API returns."""

from collections.abc import Iterator, Mapping

from wikidump.commands import Outcome
from wikidump.store.manifest import Manifest

QID_SOURCES = {
    None: "no QIDs, so topics are scored by title",
    "sql_page_props": "QIDs from page_props",
    "sql_wb_items_per_site": "QIDs from wb_items_per_site",
    "wikidata_items": "QIDs from Wikidata's JSON",
}
# Why a table is empty although some of its input passed the filters.
NO_ROWS_REASONS = {
    "section_topics": "no kept section links to an article",
    "section_images": "no kept section has an image",
    "section_media": "no kept section links to a file",
    "links": "no article has a link",
}
FLAGS = {"populations": "--pages"}  # where a manifest's option is not named after its flag
MAX_LISTED_PAGES = 5


def format_summary(outcome: Outcome) -> Iterator[str]:
    for wiki, snapshot in dict.fromkeys((m.wiki, m.snapshot) for m in outcome.manifests):
        yield f"{wiki} {snapshot}"
        for manifest in (m for m in outcome.manifests if (m.wiki, m.snapshot) == (wiki, snapshot)):
            remarks = ["unchanged"] * (manifest.id in outcome.unchanged)
            remarks += ["partial: its dump is truncated"] * manifest.partial
            remark = f" ({'; '.join(remarks)})" if remarks else ""
            yield f"  {manifest.table:<18}{manifest.rows_out:>13,} rows{remark}"
            details = _format_details(manifest, outcome.replaced.get(manifest.id))
            yield from (f"    {line}" for line in details)
    if sizes := [manifest for manifest in outcome.manifests if manifest.table == "page_sizes"]:
        from wikidump.analyses.sizes.display import format_statistics

        yield from format_statistics(sizes)
    yield from (f"Note: {note}" for note in dict.fromkeys(outcome.notes))
    yield f"Done in {outcome.seconds:.1f} s. The tables are in {outcome.out}"


def _format_details(manifest: Manifest, replaced: Manifest | None) -> Iterator[str]:
    if not manifest.rows_out:
        yield f"no rows: {_explain_no_rows(manifest)}"
    if replaced and (changes := list(_compare_options(replaced, manifest))):
        yield f"replaces a result made with {', '.join(changes)}"
    if manifest.table == "section_topics":
        yield from _format_funnel(manifest)
    elif manifest.rows_out and manifest.rows_dropped and not manifest.table.startswith("section_"):
        yield f"left out: {_format_counts(manifest.rows_dropped)}"
    yield from manifest.details.get("summary", ())
    if list_matches := manifest.details.get("list_matches"):
        from wikidump.lists.user_list import describe_matches  # imports pyarrow

        yield from map(describe_matches, list_matches)
    for source in manifest.inputs if manifest.table in ("section_topics", "text") else ():
        if source.get("snapshot", manifest.snapshot) != manifest.snapshot:
            yield f"paired with {source['table']} of {source['wiki']} {source['snapshot']}"


def _explain_no_rows(manifest: Manifest) -> str:
    pages, dropped = manifest.details.get("pages"), manifest.rows_dropped
    if pages is not None and not pages.get("read"):
        return f"no article was read: {_format_counts(pages)}" if pages else "there are no articles"
    if not manifest.rows_in:
        return "its input has no rows"
    if sum(dropped.values()) >= manifest.rows_in:
        unit = "section" if manifest.table.startswith("section_") else "input row"
        return f"every {unit} was dropped: {_format_counts(dropped)}"
    if manifest.table == "section_topics" and (links := manifest.details["links"]):
        return f"every link was dropped: {_format_counts(links)}"
    default = f"none of the {manifest.rows_in:,} input rows produced one"
    return NO_ROWS_REASONS.get(manifest.table, default) + _format_dropped(dropped)


def _compare_options(old: Manifest, new: Manifest) -> Iterator[str]:
    for name in old.options | new.options:
        before, after = (_format_option(manifest.options.get(name)) for manifest in (old, new))
        if before != after:
            yield f"{FLAGS.get(name, '--' + name.replace('_', '-'))} {before} (now {after})"


def _format_option(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ",".join(map(str, value)) or "unset"
    return "unset" if value is None else str(value)


def _format_funnel(manifest: Manifest) -> Iterator[str]:
    details = manifest.details
    pages, sections, links = (dict(details[step]) for step in ("pages", "sections", "links"))
    yield f"rules     {manifest.rules}; {QID_SOURCES[details['qids_from']]}"
    yield f"articles  {pages.pop('read', 0):,} read" + _format_dropped(pages)
    yield f"sections  {sections.pop('kept', 0):,} kept" + _format_dropped(sections)
    scored = links.pop("scored", 0)
    total = scored + links.pop("unresolved", 0)
    resolved = f"{scored:,} of {total:,} resolved ({scored / max(1, total):.1%})"
    yield f"links     {resolved}" + _format_dropped(links)
    if details["coverage"]:
        yield f"coverage  {details['coverage']}, and scores are over those"
    if titles := details["parser_gave_up_on"]:
        suffix = "; the manifest names all" if len(titles) > MAX_LISTED_PAGES else ""
        yield f"the parser gave up on {', '.join(titles[:MAX_LISTED_PAGES])}{suffix}"


def _format_dropped(counts: Mapping[str, int]) -> str:
    return f"; dropped: {_format_counts(counts)}" if counts else ""


def _format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items())
