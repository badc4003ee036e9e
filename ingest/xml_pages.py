"""Converts an XML dump to one row for each revision, with spark-xml."""

import re
from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from wikidump import storage
from wikidump.dumps import xml_batches
from wikidump.dumps.compression import FileSplit
from wikidump.dumps.xml_records import Record, find_page_id, read_records
from wikidump.dumps.xml_scanner import SplitConflictError
from wikidump.errors import DOWNLOAD_AGAIN, TruncatedFileError
from wikidump.site.site import MAIN, Site
from wikidump.spark.failures import CLOSE, OPEN
from wikidump.spark.frames import from_tasks

RECORD_SCHEMA = """
    page struct<title: string, ns: int, id: long, redirect: struct<_title: string>>,
    id long, parentid long, timestamp string, minor string, comment string,
    contributor map<string, string>, origin long, model string, format string, sha1 string,
    text struct<_VALUE: string, _bytes: long, _deleted: string, _id: string, _location: string>,
    _corrupt_record string"""  # last, or from_xml leaves every field after it null
# FAILFAST could not name the file or the offset, so `_validate_page_id` rejects bad records.
XML_OPTIONS = {"ignoreSurroundingSpaces": "false", "mode": "PERMISSIVE"}
# `contributor` is a map, which spark-xml builds faster than a struct.
CASTS = "try_cast(timestamp AS timestamp) AS time", "try_cast(contributor.id AS long) AS user_id"
# In Java's syntax: finds the field to blame in a record that spark-xml has rejected. PROBLEM
# appends a malformed <revision> as the default.
INVALID_FIELD = r"""(?x) <(\w++) (?:
    (?<= <id | <ns | <parentid | <origin ) [^<>]*+ > (?! -?\d{0,18} < )  # not an integer
    | [^<>]*? \s bytes="(?! -?\d{1,18} " )
    | [^<>]*+ (?<!/) > [^<]*+ </(?! \1 \s* > )  # the wrong end tag
    | [^<]*? (?: [\x00-\x08\x0b\x0c\x0e-\x1f] | &(?!(?:lt|gt|amp|quot|apos|\#\w+);) | <[^\w/] )
)"""
# Each check adds bytecode, and the JVM does not compile a generated method of over 8,000 bytes.
PROBLEM = f"""CASE
    WHEN _corrupt_record IS NOT NULL THEN concat(
        '<', regexp_extract(record || '<revision &', r'{INVALID_FIELD}', 1), '> is invalid')
    WHEN coalesce(title, '') = '' THEN '<title> is missing or empty'
    WHEN page.id IS NULL THEN '<id> is missing or empty'
    WHEN ns IS NULL THEN '<ns> is missing or empty'
    WHEN timestamp IS NOT NULL AND time IS NULL THEN '<timestamp> has an invalid value'
    WHEN user_id IS NULL AND trim(contributor.id) != '' THEN '<contributor> has an invalid <id>'
END AS problem"""
# An element with no content is empty text only if nothing says that the text is elsewhere.
TEXT = """
    coalesce(extracted_text, nullif(text._VALUE, ''), CASE
        WHEN text._deleted IS NOT NULL THEN NULL
        WHEN text._bytes IS NOT NULL THEN if(text._bytes = 0, '', NULL)
        WHEN coalesce(text._id, text._location) IS NOT NULL THEN NULL
        WHEN contains(record, '<text') THEN ''
    END)"""
DECLARED_BYTES = "CAST(declared_bytes AS long), nullif(text._bytes, -1)"
INTERWIKI = -3  # not a namespace number


def read_revisions(
    spark: SparkSession,
    splits: list[FileSplit],
    site: Site,
    has_legacy_schema: bool,
    truncation_directory: str | None,
    conflict_directory: str,
) -> DataFrame:
    """Tasks report two conditions with a marker file, which the caller must check for.

    In `truncation_directory`, if given: the file is truncated, within the page whose id the marker
    contains. In `conflict_directory`: the rows are invalid; read the file again as a single split.
    """

    def read_split(split: FileSplit) -> Iterator[pa.RecordBatch]:
        records = _read_records(split, truncation_directory, conflict_directory)
        return xml_batches.read_batches(records, split)

    records = from_tasks(spark, splits, read_split, xml_batches.SCHEMA)
    # Spark parses each record once as long as no filter reads the result, only expressions.
    parsed = records.select("*", F.from_xml("record", RECORD_SCHEMA, XML_OPTIONS).alias("xml"))
    parsed = parsed.select("*", "xml.*", "xml.page.title", "xml.page.ns", "xml.page.redirect")
    parsed = parsed.selectExpr("*", *CASTS)
    if has_legacy_schema:
        parsed = _upgrade_legacy_schema(parsed, site)
    # A page's own `ns` is right even where the prefix in its title is not the site's.
    title = "if(ns = 0, title, substring(title, instr(title, ':') + 1))"
    columns = {
        "page_namespace": "ns",
        "page_title": f"replace({title}, ' ', '_')",
        "page_is_redirect": "redirect IS NOT NULL",
        **_build_redirect_columns(site),
        "revision_id": "id",
        "revision_parent_id": "parentid",
        "revision_timestamp": "time",
        "revision_user_id": "nullif(user_id, -1)",
        "revision_user_name": "nullif(contributor.username, '')",
        "revision_user_ip": "nullif(contributor.ip, '')",
        "revision_is_minor": "minor IS NOT NULL",
        "revision_comment": "nullif(comment, '')",
        "revision_origin": "nullif(origin, -1)",
        "revision_content_model": "nullif(model, '')",
        "revision_content_format": "nullif(format, '')",
        "revision_sha1": "nullif(sha1, '')",
        "revision_text_bytes": f"coalesce({DECLARED_BYTES}, octet_length({TEXT}))",
        "revision_text": TEXT,
    }
    expressions = (F.expr(f"{expression} AS {name}") for name, expression in columns.items())
    page_id = _validate_page_id(splits[0].uri).alias("page_id")
    return parsed.selectExpr("*", PROBLEM).select(page_id, *expressions)


def _validate_page_id(uri: str) -> Column:
    """Returns the page id, or raises an error that names the record's first invalid field."""
    printable = r"([^<\p{Cc}]{0,255})"
    error = F.format_string(
        f"{OPEN}%s, at byte %,d%s: page '%s' (id '%s'): %s. {DOWNLOAD_AGAIN}{CLOSE}",
        *(F.lit(uri), "offset", "offset_description"),
        F.regexp_extract("record", f"<title[^<>]*>{printable}", 1),
        F.regexp_extract("record", f"(?s)<page.*?<id[^<>]*>{printable}", 1),
        "problem",
    )
    return F.when(F.isnull("problem"), F.col("page.id")).otherwise(F.raise_error(error))


def _upgrade_legacy_schema(pages: DataFrame, site: Site) -> DataFrame:
    """Derives `ns` from the title, and the redirect target from the text."""
    magic_words = "|".join(map(re.escape, site.magic_words["redirect"]))
    start = F.substring(F.expr(TEXT), 1, 500)
    target = F.trim(
        F.regexp_extract(start, rf"(?iu)^\s*(?:{magic_words})\s*:?\s*\[\[:?([^\]|#]+)", 1)
    )
    if MAIN not in site.case_sensitive:
        target = F.concat(F.upper(F.substring(target, 1, 1)), F.substring(target, 2, 500))
    redirect = F.when(target != "", F.struct(target.alias("_title"))).otherwise(F.col("redirect"))
    namespace = F.expr(
        f"coalesce(ns, nullif({_build_namespace_sql('title', site)}, {INTERWIKI}), 0)"
    )
    return pages.withColumns({"ns": namespace, "redirect": redirect})


def _build_namespace_sql(title: str, site: Site) -> str:
    """Returns SQL for the namespace that a title's prefix names, INTERWIKI, or else null."""
    prefix = f"lower(replace(substring_index({title}, ':', 1), ' ', '_'))"
    prefixes = dict.fromkeys(site.interwikis, INTERWIKI) | site.namespaces
    prefixes = {name: number for name, number in prefixes.items() if ":" not in name}
    # Hexadecimal, so that no name needs quoting. `str_to_map` would take seconds to load ICU.
    names, numbers = (
        f"split(CAST(X'{':'.join(map(str, column)).encode().hex()}' AS string), ':')"
        for column in (prefixes, prefixes.values())
    )
    lookup = f"map_from_arrays({names}, {numbers})"
    return f"if(contains({title}, ':'), CAST(try_element_at({lookup}, {prefix}) AS int), NULL)"


def _build_redirect_columns(site: Site) -> dict[str, str]:
    """The dump gives a redirect's full target, with its namespace or interwiki prefix."""
    full_title = "nullif(redirect._title, '')"
    title = "replace(redirect._title, ' ', '_')"
    namespace = _build_namespace_sql("redirect._title", site)
    return {
        "page_redirect_title": full_title,
        "page_redirect_namespace": f"""CASE WHEN {full_title} IS NOT NULL
            THEN nullif(coalesce({namespace}, 0), {INTERWIKI}) END""",
        "page_redirect_target": f"""CASE coalesce({namespace}, 0)
            WHEN 0 THEN nullif({title}, '') WHEN {INTERWIKI} THEN NULL
            ELSE substring({title}, instr({title}, ':') + 1) END""",
    }


def _read_records(
    split: FileSplit, truncation_directory: str | None, conflict_directory: str
) -> Iterator[Record]:
    record = None
    try:
        for record in read_records(split):
            yield record
    except SplitConflictError:
        storage.write_atomically(f"{conflict_directory}/{split.start}", b"")
    except TruncatedFileError:
        if not truncation_directory:
            raise
        page_id = find_page_id(record.page) if record and not record.ends_page else b""
        storage.write_atomically(f"{truncation_directory}/{split.start}", page_id)
