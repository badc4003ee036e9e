"""The text stage: `pages` to `text` and `links`, and optionally to JSON Lines."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wikidump import storage
from wikidump.analyses.text.extractor import TextExtractor
from wikidump.document.rules.loader import load_rules
from wikidump.index.catalog import Catalog
from wikidump.options import TextOptions
from wikidump.pipeline.page_task import Output
from wikidump.pipeline.stage import Plan, Scan, Stage
from wikidump.spark.engine import Engine
from wikidump.store import schemas
from wikidump.store.manifest import Manifest, describe_file
from wikidump.store.writer import Writer

TASK_BYTES = 96 << 20
MAX_LISTED_TEMPLATES = 100
SCHEMAS = {"text": schemas.TEXT, "links": schemas.LINKS, "text_jsonl": None}


def create_stage(options: TextOptions) -> Stage:
    load_rules("en", list(map(Path, options.template_rules)))  # reports errors before ingest
    return Stage(partial(_plan_text, options))


def _plan_text(
    options: TextOptions, pages: list[Manifest], writer: Writer, engine: Engine
) -> Iterator[Plan]:
    omitted_table = None if options.format == "jsonl" else "text_jsonl"
    tables = [table for table in SCHEMAS if table != omitted_table]
    entries = [storage.get_entry(storage.normalize_uri(path)) for path in options.template_rules]
    rule_files = [describe_file(entry) for entry in entries if entry]
    for partition in pages:
        catalog = Catalog.load(writer, partition)
        rules = load_rules(catalog.site.language, list(map(Path, options.template_rules)))
        factory = partial(TextExtractor, catalog.site, rules, not omitted_table)
        outputs = {table: Output(writer.allocate_directory(), SCHEMAS[table]) for table in tables}
        scan = Scan(partition, factory, outputs, catalog, TASK_BYTES, needs_all_namespaces=True)
        inputs = [table.to_input() for table in catalog.inputs] + rule_files
        recorded = {"template_rules": options.template_rules}
        manifests = [scan.create_manifest(table, inputs, recorded) for table in tables]
        yield Plan(manifests, [scan], partial(_finish_text, manifests, scan), None, omitted_table)


def _finish_text(manifests: list[Manifest], scan: Scan) -> list[str]:
    scan.require_text()
    pages, links = scan.counters["pages"], scan.counters["links"]
    templates = scan.counters["dropped_templates"].most_common(MAX_LISTED_TEMPLATES)
    for manifest in manifests:
        manifest.rows_in = manifest.rows_out = pages.total()
        manifest.details = {"pages": dict(pages)}
        if manifest.table == "links":
            lines = (
                [f"{links['to_a_page'] / links.total():.1%} lead to a known page"] if links else []
            )
            manifest.details |= {"links": dict(links), "summary": lines}
        else:
            lines = [f"articles with empty text: {pages['empty']:,}"] if pages["empty"] else []
            manifest.details |= {"dropped_templates": dict(templates), "summary": lines}
    return [output.directory for output in scan.outputs.values()]
