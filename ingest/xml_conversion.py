"""Writing an XML dump's revisions, and collecting the statistics that planning needs."""

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace
from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F

from ingest.inputs import Input
from ingest.source import Source
from ingest.xml_pages import read_revisions
from wikidump import storage
from wikidump.dumps.compression import FileSplit
from wikidump.dumps.xml_header import XmlHeader
from wikidump.spark.frames import write_directory
from wikidump.store import parquet, schemas

# Deduplication holds one file's row indexes in memory, and one task may read a whole dump.
MAX_ROWS_PER_FILE = 2_000_000
IS_EMPTY_ARTICLE = (
    "page_namespace = 0 AND NOT page_is_redirect AND coalesce(revision_text, '') = ''"
)


def write_revisions(
    source: Source, directory: str, splits: list[FileSplit], spark: SparkSession
) -> Input:
    header, namespaces = source.file.format, source.options.namespaces
    assert source.site and isinstance(header, XmlHeader)
    markers = f"{directory}.truncation" if source.options.partial else None
    conflicts = f"{directory}.conflicts"
    revisions = read_revisions(
        spark, splits, source.site, header.has_legacy_schema, markers, conflicts
    )
    is_selected = F.col("page_namespace").isin(*namespaces) if namespaces else F.lit(True)
    observation = Observation()
    observed = revisions.observe(
        observation,
        F.count_if(~is_selected).alias("other_namespace"),
        F.count_if(is_selected & F.expr(IS_EMPTY_ARTICLE)).alias("empty_articles"),
        F.count_if(F.col("revision_text") != "").alias("with_text"),
        F.count_if(F.col("revision_text").isNull()).alias("without_text"),
    )
    write_directory(observed.where(is_selected), directory, schemas.PAGES, MAX_ROWS_PER_FILE)
    if storage.list_directory(conflicts):  # a split began inside a comment or a CDATA section
        for path in filter(None, [directory, conflicts, markers]):
            storage.remove_path(path)
        return write_revisions(source, directory, [source.file.split], spark)

    counts, files = observation.get, storage.list_parquet_files(directory)
    dropped = {"other_namespace": counts["other_namespace"]}
    truncations = storage.list_directory(markers) if markers else []
    for page_id in filter(None, (storage.read_bytes(marker.uri) for marker in truncations)):
        dropped["page_cut_short"] = _drop_page(files, int(page_id))
    is_stub = bool(counts["without_text"] and not counts["with_text"])
    record = replace(
        source.input,
        rows_dropped=dropped,
        is_truncated=bool(truncations),
        is_stub=is_stub,
        # The name decides where each page of a history dump happens to have one revision.
        is_history=is_stub or "history" in source.name or "content_history/" in source.uri,
        empty_article_count=None if truncations else counts["empty_articles"],
    )
    return _add_page_statistics(record, files)


def _drop_page(files: list[str], page_id: int) -> int:
    """Remove the revisions of the truncated page, since its newest may be missing."""
    row_count, is_other = parquet.count_rows(files), pc.field("page_id") != page_id
    for uri in files:
        if any(len(ids.filter(~is_other)) for ids in parquet.scan_files([uri], ["page_id"])):
            kept = (rows.filter(is_other).cast(schemas.PAGES) for rows in parquet.scan_files([uri]))
            parquet.write_file(uri, schemas.PAGES, kept)
    return row_count - parquet.count_rows(files)


def _add_page_statistics(record: Input, files: list[str]) -> Input:
    is_ascending, is_history, previous_id = True, record.is_history, -1
    id_bounds: list[int] = []
    timestamps = []
    for rows in filter(len, parquet.scan_files(files, ["page_id", "revision_timestamp"])):
        page_ids = rows["page_id"].to_numpy()
        steps = np.diff(page_ids, prepend=previous_id)
        is_ascending &= bool((steps > 0).all())
        is_history |= bool((steps == 0).any())
        previous_id = page_ids[-1]
        id_bounds += int(page_ids.min()), int(page_ids.max())
        timestamps.append(pc.max(rows["revision_timestamp"]).as_py())
    newest = max(filter(None, timestamps), default=None)
    return replace(
        record,
        is_ascending=is_ascending,
        is_history=is_history,
        page_ids=(min(id_bounds), max(id_bounds)) if id_bounds else None,
        newest_revision=newest.date().isoformat() if newest else None,
    )
