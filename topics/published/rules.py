"""The published rules: sections, title matching and rows as in Wikimedia's pipeline."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from mwparserfromhell import parser

from topics.filters import LEAD
from topics.published.sections import REFERENCE, find_images, normalize_heading, parse_sections
from topics.published.subprocess_runner import map_in_subprocess
from topics.rules import Rules, Section
from topics.scoring import join_left
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import TargetResolver
from wikidump.site.site import FILE, MEDIA, normalize_prefix


class PublishedRules(Rules):
    name = "as-published"
    requires_qids = True
    has_default_filters = False
    task_bytes = 32 << 20
    normalize_heading = staticmethod(normalize_heading)

    @staticmethod
    def list_warnings() -> Iterator[str]:
        if not parser.CTokenizer:
            yield (
                "--as-published is using the slow tokenizer, because mwparserfromhell was "
                "installed without its C extension. Reinstall it with a C compiler for full speed."
            )

    @staticmethod
    def parse_section_title(text: str, is_parquet: bool) -> str:
        """Wikimedia's own lists are Parquet, and have the titles as its pipeline writes them."""
        return text if is_parquet else Rules.parse_section_title(text, is_parquet) or LEAD

    def read_sections(self, batch: PageBatch, indices: list[int]) -> list[list[Section] | None]:
        wikitexts = [batch.wikitexts[index] for index in indices]
        return map_in_subprocess(lambda wikitext: list(self.parse_page(wikitext)), wikitexts)

    def parse_page(self, wikitext: str) -> Iterator[Section]:
        for index, (title, source, targets) in enumerate(parse_sections(wikitext)):
            if title is None:
                yield Section(index, title, "bad_entity")
            elif reason := self.get_drop_reason(source, bool(REFERENCE.search(title))):
                yield Section(index, title, reason)
            else:
                is_filtered = normalize_heading(title) in self.filters.headings
                links = [target for target in targets if target and not self._is_media(target)]
                media = list(filter(self._is_media, targets))
                status = "heading_filter" if is_filtered else "kept"
                yield Section(index, title, status, links, find_images(source or ""), media)

    def _is_media(self, target: str) -> bool:
        if not self.options.handle_media:
            return False
        prefix, colon, _ = target.lstrip(":_").partition(":")
        namespace = self.site.namespaces.get(normalize_prefix(prefix).rstrip("_"))
        return bool(colon) and namespace in (FILE, MEDIA)

    def resolve_topics(
        self, sections: pa.Table, title_index: TitleIndex, resolve_targets: TargetResolver
    ) -> tuple[pa.Table, dict[str, pa.Array]]:
        """Keys ignore the case of the first letter, so a target can match several pages."""
        targets = pc.list_flatten(sections["links"]).unique()
        links = pa.table({"target": targets, "key": _build_keys(targets)})
        redirects = _find_pages(title_index, links["key"]).select(["key", "redirect_title"])
        links = join_left(links, redirects.drop_null(), "key")
        titles = pc.coalesce(links["redirect_title"], links["target"])
        links = pa.table({"target": links["target"], "title": titles, "key": _build_keys(titles)})

        is_article = pc.field("redirect_title").is_null() & pc.field("qid").is_valid()
        is_filtered = pc.field("page_id").isin(self.filters.page_ids)
        articles = _find_pages(title_index, links["key"]).filter(is_article & ~is_filtered)
        topics = join_left(links, articles, "key")
        capitalized = [title[:1].upper() + title[1:] for title in topics["title"].to_pylist()]
        names = pc.coalesce(topics["name"], pa.array(capitalized, pa.string()))
        return topics.select(["target", "qid"]).append_column("name", names), {}

    @staticmethod
    def format_rows(topics: pa.Table) -> pa.Table:
        """One row for each link."""
        rows = topics.take(np.repeat(np.arange(len(topics)), topics["topic_count"].to_numpy()))
        return rows.drop_columns("topic_count").append_column(
            "topic_count", pa.repeat(1, len(rows))
        )


def _build_keys(titles: pa.Array) -> pa.Array:
    return pa.array([title[:1].lower() + title[1:] for title in titles.to_pylist()], pa.string())


def _find_pages(title_index: TitleIndex, keys: pa.ChunkedArray) -> pa.Table:
    """The main-namespace pages whose key is in `keys`, with that `key`."""
    names = {name for key in keys.to_pylist() if "|" not in key for name in list_spellings(key)}
    pages = title_index.find_rows("name", pa.array(names, pa.string()), ["redirect_title"])
    return pages.append_column("key", _build_keys(pages["name"]))


def list_spellings(key: str) -> list[str]:
    """The titles that have this key. The lowercase form of `İ` has two code points."""
    forms = _build_uppercase_forms()
    return [key, *(upper + key[n:] for n in (1, 2) for upper in forms.get(key[:n], ()))]


@cache
def _build_uppercase_forms() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for character in map(chr, range(sys.maxunicode + 1)):
        if character.lower() != character:
            forms[character.lower()].append(character)
    return forms
