"""The text extractor: each article's plain text, templates and links."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.analyses.text.columns import build_link_rows, build_text_rows
from wikidump.document.model import Document
from wikidump.document.rules.loader import TemplateRules
from wikidump.document.templates import TemplateResolver
from wikidump.index.title_index import TitleIndex, join_names, split_names
from wikidump.pipeline.batch import PageBatch
from wikidump.pipeline.extractor import Counters, Extraction, Extractor, Tables, TargetResolver
from wikidump.site.site import TEMPLATE, Site
from wikidump.store import parquet
from wikidump.wikitext.page import Parser

MAX_REPORTED_TEMPLATES = 2000  # by each task, which bounds the driver's memory


class TextExtractor(Extractor):
    def __init__(
        self, site: Site, rules: TemplateRules, with_json: bool, title_index: TitleIndex
    ) -> None:
        super().__init__()
        self._site, self._with_json, self._title_index = site, with_json, title_index
        self._parser = Parser(site)
        redirects = title_index.list_redirects(TEMPLATE)
        self._resolver = TemplateResolver(self._parser.titles, rules, redirects)
        self._dropped_templates: Counter[str] = Counter()

    def extract(self, batch: PageBatch) -> Extraction:
        self.counters["pages"].update(batch.statuses)
        text, links = self._render_pages(batch)
        tables = {"text": text} | (
            {"text_jsonl": self._to_json_rows(text)} if self._with_json else {}
        )
        targets = join_names(links["target_namespace"], links["target_title"])
        unresolved = links.drop_columns(["target_namespace", "target_title"])
        return Extraction(tables, unresolved.append_column("name", targets), targets)

    def _render_pages(self, batch: PageBatch) -> tuple[pa.Table, pa.Table]:
        """Rows of `text`, and rows of `links` up to the column `target_title`."""
        pages = zip(
            batch.parse_pages(self._parser), batch.rows["page_title"].to_pylist(), strict=True
        )
        documents = [Document(page, title, self._parser, self._resolver) for page, title in pages]
        for document in documents:
            self._dropped_templates.update(document.dropped_templates)
        return build_text_rows(batch.rows, documents), build_link_rows(batch.rows, documents)

    def resolve_links(self, unresolved: pa.Table, resolve: TargetResolver) -> list[Tables]:
        targets = resolve(self._title_index)
        columns = [*split_names(targets["name"]), targets["page_id"], targets["qid"]]
        names = ["target_namespace", "target_title", "target_page_id", "target_qid"]
        targets = pa.table([targets["target"], *columns], ["name", *names])
        resolved, links = parquet.align_rows(targets, "name", unresolved["name"]), unresolved
        for name in names:
            links = links.append_column(name, resolved[name])
        missing_count = links["target_page_id"].null_count
        self.counters["links"].update(no_page=missing_count, to_a_page=len(links) - missing_count)
        return [{"links": links}]

    def get_counters(self) -> Counters:
        templates = self._dropped_templates.most_common(MAX_REPORTED_TEMPLATES)
        return self.counters | {"dropped_templates": Counter(dict(templates))}

    def _to_json_rows(self, text: pa.Table) -> pa.Table:
        """The keys and types of wikiextractor's `--json`."""
        ids, base = text["page_id"].cast("string"), (self._site.base or "").rpartition("/")[0]
        columns = {
            "id": ids,
            "revid": text["revision_id"].cast("string").fill_null(""),
            "url": pc.binary_join_element_wise(base, ids, "?curid="),
            "title": pc.replace_substring(text["page_title"], "_", " "),
            "text": text["plaintext"].fill_null(""),
        }
        return pa.table(columns)
