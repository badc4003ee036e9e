"""The sizes extractor: the characters and bytes of each article's wikitext."""

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import Extraction, Extractor

PAGE_SIZES = pa.schema(
    [
        ("page_id", pa.int64()),
        ("page_title", pa.string()),
        ("page_length", pa.int64()),
        ("page_bytes", pa.int64()),
        ("has_external_links", pa.bool_()),  # null until the join with `externallinks`
        ("populations", pa.list_(pa.string())),
    ]
)


class SizesExtractor(Extractor):
    def __init__(self, populations: dict[str, set[int | None]], title_index: TitleIndex) -> None:
        """`populations` has the page ids of each of the user's lists."""
        super().__init__()
        self._populations = dict(sorted(populations.items()))

    def extract(self, batch: PageBatch) -> Extraction:
        self.counters["pages"].update(batch.statuses)
        rows, text = batch.rows, batch.rows["revision_text"]
        populations = [
            [name for name, members in self._populations.items() if page_id in members]
            for page_id in rows["page_id"].to_pylist()
        ]
        lengths = pc.utf8_length(text), pc.binary_length(text)
        columns = [rows["page_id"], rows["page_title"], *lengths, pa.nulls(len(rows)), populations]
        sizes = pa.table(columns, schema=PAGE_SIZES)
        return Extraction({"page_sizes": sizes.filter(pc.field("page_bytes") > 0)})
