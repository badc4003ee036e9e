"""Reading a task's articles in batches. The wikitext never passes through the JVM."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.index.title_index import TitleIndex
from wikidump.store import parquet
from wikidump.wikitext.page import Page, Parser

COLUMNS = ["page_id", "revision_id", "page_title", "revision_text"]
BATCH_BYTES = 2 << 20
PAGE_OVERHEAD_BYTES = 200


class PageBatch:
    """Articles that all extractors share. `rows` has COLUMNS and `page_qid`."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows
        self._pages: list[Page] = []

    @cached_property
    def wikitexts(self) -> list[str]:
        return list(self.rows["revision_text"].fill_null("").to_pylist())

    def parse_pages(self, parser: Parser) -> list[Page]:
        """Only the first call parses, so that extractors share each page's nodes."""
        self._pages = self._pages or list(map(parser.parse, self.wikitexts))
        return self._pages

    @cached_property
    def statuses(self) -> list[str]:
        """For each article: `read`, `empty`, or `no_text` if the dump omits its text."""
        sizes = pc.binary_length(self.rows["revision_text"]).to_pylist()
        return ["no_text" if size is None else "read" if size else "empty" for size in sizes]


def read_batches(groups: Sequence[parquet.RowGroup], index: TitleIndex) -> Iterator[PageBatch]:
    page_ids = [chunk for rows in _read_articles(groups, ["page_id"]) for chunk in rows[0].chunks]
    qids = index.find_qids(pa.chunked_array(page_ids, pa.int64()).combine_chunks())
    for articles in _read_articles(groups, COLUMNS):
        page_qids = pa.array(map(qids.get, articles["page_id"].to_pylist()), pa.string())
        yield from map(PageBatch, split_by_size(articles.append_column("page_qid", page_qids)))


def split_by_size(articles: pa.Table) -> Iterator[pa.Table]:
    """Yield slices of at most BATCH_BYTES of wikitext, or of one larger article."""
    start = batch_size = 0
    sizes = pc.binary_length(articles["revision_text"]).fill_null(0).to_pylist()
    for index, size in enumerate(sizes):
        if batch_size and batch_size + size > BATCH_BYTES:
            yield articles[start:index]
            start, batch_size = index, 0
        batch_size += size + PAGE_OVERHEAD_BYTES
    if batch_size:
        yield articles[start:]


def _read_articles(groups: Sequence[parquet.RowGroup], columns: list[str]) -> Iterator[pa.Table]:
    filter_columns = ["page_namespace", "page_is_redirect", "revision_content_model"]
    namespace, is_redirect, model = map(pc.field, filter_columns)
    # Other content models, such as Wikidata's JSON, have no sections or links.
    is_article = (namespace == 0) & ~is_redirect & (model.is_null() | (model == "wikitext"))
    for pages in parquet.read_row_groups(groups, columns + filter_columns):
        yield pages.filter(is_article).select(columns)
