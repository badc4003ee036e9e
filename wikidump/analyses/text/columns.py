"""Converts documents to Arrow. Flat lists convert several times as fast as nested ones."""

from collections.abc import Sequence, Sized
from itertools import accumulate, chain

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.document.model import Document
from wikidump.store import schemas


def build_text_rows(pages: pa.Table, documents: list[Document]) -> pa.Table:
    """Rows of `text`. `pages` has a row for each document."""
    plain_texts = pa.array([document.plain_text for document in documents], pa.string())
    columns = {name: pages[name] for name in pages.column_names} | {
        "plaintext": pc.if_else(pages["revision_text"].is_valid(), plain_texts, None),
        "sections": [
            [
                (section.index, section.anchor, text)
                for section, text in zip(
                    document.page.sections, document.section_texts, strict=True
                )
            ]
            for document in documents
        ],
        "wikilinks": [document.wikilinks for document in documents],
        "external_links": [document.external_links for document in documents],
        "templates": _build_template_column(documents),
        "categories": [document.categories for document in documents],
    }
    return pa.table(columns, schema=schemas.TEXT)


def build_link_rows(pages: pa.Table, documents: list[Document]) -> pa.Table:
    """Rows of `links`, up to the column `target_title`."""
    page_links = [document.links for document in documents]
    rows = list(chain.from_iterable(page_links))
    page_indices = pa.ListArray.from_arrays(_get_offsets(page_links), pa.nulls(len(rows)))
    columns = [
        *pages.select(["page_id", "page_title"]).take(page_indices.value_parent_indices()).columns,
        [row.section.index for row in rows],
        [row.section.anchor for row in rows],
        [row.label for row in rows],
        [row.context for row in rows],
        [row.link.target for row in rows],
        [row.link.title.namespace for row in rows],
        [row.link.title.name for row in rows],
    ]
    return pa.table(columns, schema=pa.schema(list(schemas.LINKS)[: len(columns)]))


def _build_template_column(documents: list[Document]) -> pa.ListArray:
    templates = [document.templates for document in documents]
    names = [name for name, _ in chain.from_iterable(templates)]
    arguments = [arguments for _, arguments in chain.from_iterable(templates)]
    keys, values = chain.from_iterable(arguments), chain.from_iterable(map(dict.values, arguments))
    strings = (pa.array(list(texts), pa.string()) for texts in (keys, values))
    fields = [
        pa.array(names, pa.string()),
        pa.MapArray.from_arrays(_get_offsets(arguments), *strings),
    ]
    structs = pa.StructArray.from_arrays(fields, ["name", "arguments"])
    return pa.ListArray.from_arrays(_get_offsets(templates), structs)


def _get_offsets(lists: Sequence[Sized]) -> pa.Int32Array:
    return pa.array(list(accumulate(map(len, lists), initial=0)), pa.int32())
