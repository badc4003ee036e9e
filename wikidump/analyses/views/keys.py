"""A view's join key, `NAMESPACE:Title`. An error key is an `unmatched_reason` instead."""

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.lists.values import parse_title
from wikidump.site.site import MAIN
from wikidump.site.titles import Title, TitleParser, normalize_underscores

IS_ERROR_KEY = "NOT contains(key, ':')"  # in SQL
# A key that no wiki's title rules would change, but for its spaces. Arrow runs this pattern.
CANONICAL_KEY = r"^0:[A-Z0-9][A-Za-z0-9(),.'!-]*(?:[ _][A-Za-z0-9(),.'!-]+)*$"


def compute_keys(views: pa.RecordBatch, parser: TitleParser) -> pa.Array:
    """From title, timestamp and any namespace. Only distinct, non-canonical titles are parsed."""
    namespaces = views["namespace"] if "namespace" in views.schema.names else pa.nulls(len(views))
    parts = namespaces.cast(pa.string()).fill_null(str(MAIN)), views["title"].fill_null("")
    raw_keys = pc.binary_join_element_wise(*parts, ":")
    encoded = raw_keys.dictionary_encode()
    distinct = encoded.dictionary
    needs_parsing = pc.invert(pc.match_substring_regex(distinct, CANONICAL_KEY))
    parsed = [_parse_key(text, parser) for text in distinct.filter(needs_parsing).to_pylist()]
    canonical = pc.replace_substring(distinct, " ", "_")
    keys = pc.replace_with_mask(canonical, needs_parsing, pa.array(parsed, pa.string()))
    return pc.if_else(views["timestamp"].is_null(), "no_timestamp", keys.take(encoded.indices))


def _parse_key(raw_key: str, parser: TitleParser) -> str:
    namespace, _, text = raw_key.partition(":")
    if not text.strip():
        return "no_title"
    try:
        title = parse_title(text, parser, int(namespace))
    except ValueError:  # a malformed URL
        title = None
    if title and int(namespace) != MAIN and (title.interwiki or title.namespace != int(namespace)):
        title = Title(int(namespace), normalize_underscores(text))  # such as Template:User:Box
    if not title or title.interwiki or not title.name:
        return "invalid_title"
    return "special_page" if title.namespace < 0 else f"{title.namespace}:{title.name}"
