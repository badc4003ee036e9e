"""The files and categories that Wikidata's items refer to. Runs on the workers."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import pyarrow as pa

from wikidump.analyses.commons.inputs import COMMONS
from wikidump.site.site import CATEGORY, FILE, Site, normalize_prefix
from wikidump.site.titles import TitleParser
from wikidump.store.parquet import build_table

CLAIMS = pa.schema([("item_id", pa.string()), ("namespace", pa.int32()), ("title", pa.string())])
PREFIXES = {FILE: "File", CATEGORY: "Category"}


def extract_claims(
    sites: Mapping[str, Site], items: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """CLAIMS: each P18 value, and each P373 value of an item that has an article."""
    parser = TitleParser(sites[COMMONS])
    get_site = cache(lambda wiki: sites.get(wiki) or Site.from_wiki_name(wiki))
    for batch in items:
        rows = []
        for item in batch.to_pylist():
            targets = [(FILE, name) for name in item["images"]]
            links = (link for link in item["sitelinks"] if link["site"] != COMMONS)
            if any(_is_article(link["title"], get_site(link["site"])) for link in links):
                targets += [(CATEGORY, name) for name in item["commons_categories"]]
            for namespace, name in targets:
                # P373 is free text, so it is normalized by Commons' title rules.
                if title := parser.parse(f"{PREFIXES[namespace]}:{name}"):
                    rows.append((item["item_id"], namespace, title.name))
        yield from build_table(rows, CLAIMS).to_batches()


def _is_article(title: str, site: Site) -> bool:
    prefix, colon, _ = title.partition(":")
    return not colon or normalize_prefix(prefix) not in site.namespaces
