"""The schemas of the tables that stages share. `wiki_db` and `snapshot` are partition keys."""

import pyarrow as pa

PAGES = pa.schema(
    [
        ("page_id", pa.int64()),
        ("page_namespace", pa.int32()),
        ("page_title", pa.string()),
        ("page_is_redirect", pa.bool_()),
        ("page_redirect_target", pa.string()),
        ("page_redirect_namespace", pa.int32()),
        ("page_redirect_title", pa.string()),
        ("revision_id", pa.int64()),
        ("revision_parent_id", pa.int64()),
        ("revision_timestamp", pa.timestamp("us", "UTC")),
        ("revision_user_id", pa.int64()),
        ("revision_user_name", pa.string()),
        ("revision_user_ip", pa.string()),
        ("revision_is_minor", pa.bool_()),
        ("revision_comment", pa.string()),
        ("revision_origin", pa.int64()),
        ("revision_content_model", pa.string()),
        ("revision_content_format", pa.string()),
        ("revision_sha1", pa.string()),
        ("revision_text_bytes", pa.int64()),
        ("revision_text", pa.string()),
    ]
)

SITE_INFO = pa.schema(
    [
        ("namespace", pa.int32()),
        ("name", pa.string()),
        ("is_alias", pa.bool_()),
        ("is_case_sensitive", pa.bool_()),
    ]
)

SECTION = pa.schema(
    [
        ("page_namespace", pa.int32()),
        ("revision_id", pa.int64()),
        ("page_qid", pa.string()),
        ("page_id", pa.int64()),
        ("page_title", pa.string()),
        ("section_index", pa.int32()),
        ("section_title", pa.string()),
    ]
)
SECTION_TOPICS = pa.schema(
    [
        *SECTION,
        ("topic_qid", pa.string()),
        ("topic_title", pa.string()),
        ("topic_score", pa.float64()),
        ("topic_count", pa.int32()),
    ]
)
SECTION_IMAGES = pa.schema([*SECTION, ("image", pa.string())])
SECTION_MEDIA = pa.schema([*SECTION, ("link", pa.string())])

_STRINGS = pa.list_(pa.string())
_TEXT_SECTION = pa.struct([("index", pa.int32()), ("title", pa.string()), ("text", pa.string())])
_TEMPLATE = pa.struct([("name", pa.string()), ("arguments", pa.map_(pa.string(), pa.string()))])
TEXT = pa.schema(
    [
        ("page_id", pa.int64()),
        ("revision_id", pa.int64()),
        ("page_title", pa.string()),
        ("page_qid", pa.string()),
        ("plaintext", pa.string()),
        ("sections", pa.list_(_TEXT_SECTION)),
        ("wikilinks", _STRINGS),
        ("external_links", _STRINGS),
        ("templates", pa.list_(_TEMPLATE)),
        ("categories", _STRINGS),
    ]
)
LINKS = pa.schema(
    [
        ("page_id", pa.int64()),
        ("page_title", pa.string()),
        ("section_index", pa.int32()),
        ("section_title", pa.string()),
        ("label", pa.string()),
        ("place", pa.string()),
        ("target", pa.string()),
        ("target_namespace", pa.int32()),
        ("target_title", pa.string()),
        ("target_page_id", pa.int64()),
        ("target_qid", pa.string()),
    ]
)
