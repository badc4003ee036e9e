"""The topics extractor: each section's images, media links and topic counts."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from topics import scoring
from topics.filters import HEADINGS, LEAD, QIDS, TABLES
from topics.rules import STATUSES_WITH_IMAGES, Rules, Section
from wikidump import storage
from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import Extraction, Extractor, Tables, TargetResolver
from wikidump.store import parquet, schemas

SECTIONS_PER_JOIN = 15_000  # bounds the memory of the join and the group-by
SECTIONS = pa.schema(
    [*schemas.SECTION, *((name, pa.list_(pa.string())) for name in ("links", "images", "media"))]
)


class TopicsExtractor(Extractor):
    def __init__(
        self, rules: Rules, by_title: bool, class_directory: str | None, title_index: TitleIndex
    ) -> None:
        """`class_directory` has the QIDs that `--class-filter` excludes."""
        super().__init__()
        self._rules, self._by_title, self._class_directory = rules, by_title, class_directory
        self._title_index = replace(title_index, has_qids=not by_title)
        self._user_headings = rules.filters.user_headings

    def extract(self, batch: PageBatch) -> Extraction:
        sections = self._read_sections(batch)
        tables = {
            "section_images": _explode_column(sections, "images", "image"),
            "section_media": _explode_column(sections, "media", "link"),
        }
        linking = sections.select([*schemas.SECTION.names, "links"])
        linking = linking.filter(pc.list_value_length(pc.field("links")) > 0)
        return Extraction(tables, linking, pc.list_flatten(linking["links"]).combine_chunks())

    def _read_sections(self, batch: PageBatch) -> pa.Table:
        pages = batch.rows.select(["revision_id", "page_qid", "page_id", "page_title"]).to_pylist()
        listed = self._rules.filters.table_sections
        listed = listed.filter(pc.field("page_id").isin(batch.rows["page_id"].combine_chunks()))
        table_sections = set(zip(*listed.to_pydict().values(), strict=True))
        indices, rows = self._select_pages(batch), []
        for index, sections in zip(indices, self._rules.read_sections(batch, indices), strict=True):
            revision_id, qid, page_id, title = pages[index].values()
            page = 0, revision_id, None if self._by_title else qid, page_id, title
            self.counters["pages"]["read" if sections else "parser_gave_up"] += 1
            if not sections:
                self.counters["parser_failures"][title] += 1
            for section in sections or ():
                if self._user_headings:
                    self._count_heading_match(section)
                if (page_id, section.title) in table_sections:
                    self.counters[TABLES][page_id, section.title] += 1
                    section.status = "table_filter" if section.status == "kept" else section.status
                self.counters["sections"][section.status] += 1
                if section.status in STATUSES_WITH_IMAGES:
                    is_kept = section.status == "kept"
                    links, media = (section.links, section.media) if is_kept else ((), ())
                    rows.append((*page, section.index, section.title, links, section.images, media))
        return parquet.build_table(rows, SECTIONS)

    def _count_heading_match(self, section: Section) -> None:
        """A listed heading matches even if its section was dropped for another reason."""
        titles = [LEAD if section.title is None else section.title]
        if section.status == "heading_filter" and titles[0][-1:].isdigit():  # a repeated heading
            titles.append(titles[0].rpartition("_")[0])
        keys = map(self._rules.normalize_heading, titles)
        self.counters[HEADINGS].update(self._user_headings.intersection(keys))

    def _select_pages(self, batch: PageBatch) -> list[int]:
        """The indices of the pages to parse. The others are counted by reason."""
        is_filtered = pc.is_in(batch.rows["page_id"], self._rules.filters.page_ids).to_pylist()
        qids, indices = batch.rows["page_qid"].to_pylist(), []
        for index, status in enumerate(batch.statuses):
            if is_filtered[index] or status != "read":
                self.counters["pages"]["page_filter" if is_filtered[index] else status] += 1
            elif self._rules.requires_qids and not qids[index]:
                self.counters["pages"]["no_qid"] += 1
            else:
                indices.append(index)
        return indices

    def resolve_links(self, unresolved: pa.Table, resolve: TargetResolver) -> Iterator[Tables]:
        topics, filters = self._resolve_topics(unresolved, resolve), self._rules.filters
        for start in range(0, len(unresolved), SECTIONS_PER_JOIN):
            sections = unresolved.slice(start, SECTIONS_PER_JOIN)
            counts = scoring.count_topics(sections, topics)
            totals = scoring.sum_by(counts, ["status"], "topic_count", "link_count")
            self.counters["links"].update(dict(zip(*totals.to_pydict().values(), strict=True)))
            qids = counts["topic_qid"]
            self.counters[QIDS].update(qids.filter(pc.is_in(qids, filters.qids)).to_pylist())
            counts = counts.filter(pc.field("status").isin(["scored", "unresolved"]))
            rows = scoring.add_documents(counts, sections, self._rules, self._by_title)
            yield {"unscored": rows}
            if not scoring.has_merged_documents(self._rules):
                yield {"frequencies": scoring.count_document_frequencies(rows)}

    def _resolve_topics(self, sections: pa.Table, resolve_targets: TargetResolver) -> pa.Table:
        """Rows of `target`, `topic_title`, `topic_qid` and `status`."""
        topics, masks = self._rules.resolve_topics(sections, self._title_index, resolve_targets)
        masks["qid_filter"] = pc.is_in(topics["qid"], self._rules.filters.qids)
        if self._class_directory:
            files = storage.list_parquet_files(self._class_directory)
            excluded = parquet.read_matching_rows(files, "qid", topics["qid"].unique(), [])
            masks["class_filter"] = pc.is_in(topics["qid"], excluded["qid"].combine_chunks())
        masks["scored"] = topics["name" if self._by_title else "qid"].is_valid()
        conditions = pc.make_struct(*masks.values(), field_names=list(masks))
        statuses = pc.case_when(conditions, *masks, "unresolved")
        columns = [topics["target"], topics["name"], topics["qid"], statuses]
        return pa.table(columns, ["target", "topic_title", "topic_qid", "status"])


def _explode_column(sections: pa.Table, column: str, name: str) -> pa.Table:
    rows = sections.select(schemas.SECTION.names).take(pc.list_parent_indices(sections[column]))
    return rows.append_column(name, pc.list_flatten(sections[column]))
