"""The inputs and manifests of section topics, determined before Spark is needed."""

from dataclasses import asdict, dataclass

from topics.default_rules import DefaultRules
from topics.filters import Filters
from topics.published.rules import PublishedRules
from topics.rules import STATUSES_WITH_IMAGES, Rules
from wikidump.errors import WikidumpError
from wikidump.index.catalog import WIKIDATA, Catalog
from wikidump.options import TopicsOptions
from wikidump.pipeline.extractor import Counters
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse


@dataclass(frozen=True)
class WikiInputs:
    catalog: Catalog
    rules: Rules
    filters: Filters
    items: Manifest | None  # `wikidata_items`, for --class-filter

    @property
    def tables(self) -> list[Manifest]:
        items = [self.items] if self.items and self.items != self.catalog.qids else []
        return [*self.catalog.inputs, *items]


def find_inputs(
    warehouse: Warehouse, pages: Manifest, options: TopicsOptions, filters: Filters
) -> WikiInputs:
    rules = PublishedRules if options.as_published else DefaultRules
    catalog = Catalog.load(warehouse, pages, with_qids=not options.by_title)
    catalog.require_link_targets()
    if not catalog.qids and (rules.requires_qids or options.qid_filter or options.class_filter):
        run = f"{pages.wiki}-{pages.snapshot.replace('-', '')}"
        raise WikidumpError(
            f"--as-published, --qid-filter and --class-filter need QIDs, and {warehouse.uri} "
            f"has none for {pages.wiki}. Ingest {run}-page_props.sql.gz "
            f"(`wikidump download {pages.wiki} -o DIR` fetches it)."
        )
    items = None
    if options.class_filter:
        items = warehouse.find_nearest("wikidata_items", WIKIDATA, pages.snapshot)
        if not items:
            raise WikidumpError(
                "--class-filter needs Wikidata's JSON dump, wikidata-DATE-all.json.bz2. Get it "
                f"with `wikidump download {WIKIDATA} --for commons -o DIR`, and ingest it."
            )
    resolved = filters.resolve(catalog, rules)
    return WikiInputs(catalog, rules(catalog.site, options, resolved), filters, items)


def create_manifests(wikis: list[WikiInputs]) -> list[Manifest]:
    """The manifests of `wikis` that are scored together."""
    options, filters = wikis[0].rules.options, wikis[0].filters
    tables = ["section_topics", "section_images", *["section_media"] * options.handle_media]
    inputs = [table.to_input() for wiki in wikis for table in wiki.tables] + filters.inputs
    return [
        Manifest(
            table=table,
            wiki=wiki.catalog.pages.wiki,
            snapshot=wiki.catalog.pages.snapshot,
            inputs=inputs,
            options={k: v for k, v in asdict(options).items() if k not in ("wikis", "snapshot")},
            rules=wiki.rules.name,
            partial=wiki.catalog.pages.partial,
        )
        for wiki in wikis
        for table in tables
    ]


def record_funnel(manifests: list[Manifest], wiki: WikiInputs, counters: Counters) -> None:
    """Record the number of pages, sections and links by status. `rows_in` counts sections."""
    funnel = {step: dict(counters[step].most_common()) for step in ("pages", "sections", "links")}
    details = funnel | {
        "qids_from": wiki.catalog.qids and wiki.catalog.qids.table,
        "coverage": wiki.catalog.describe_coverage(),
        "parser_gave_up_on": sorted(counters["parser_failures"]),
    }
    for manifest in manifests:
        kept = STATUSES_WITH_IMAGES if manifest.table == "section_images" else ("kept",)
        manifest.rows_in = counters["sections"].total()
        manifest.rows_dropped = {k: n for k, n in funnel["sections"].items() if k not in kept}
        manifest.details |= details
    manifests[0].details["list_matches"] = wiki.filters.count_matches(manifests[0].wiki, counters)
