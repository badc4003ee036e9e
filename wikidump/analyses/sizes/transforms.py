"""The join with `externallinks`, and the mean across snapshots."""

from collections.abc import Sequence
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from wikidump.analyses.sizes.extractor import PAGE_SIZES

PAGE_MEAN_SIZES = pa.schema(
    [
        ("page_id", pa.int64()),
        ("page_title", pa.string()),
        ("page_length", pa.float64()),
        ("page_bytes", pa.float64()),
        ("snapshot_count", pa.int32()),
        ("has_external_links", pa.bool_()),
        ("populations", pa.list_(pa.string())),
    ]
)


def add_external_links(sizes: DataFrame, externallinks: DataFrame) -> DataFrame:
    linking = externallinks.selectExpr(
        "el_from AS page_id", "true AS has_external_links"
    ).distinct()
    joined = sizes.drop("has_external_links").join(linking, "page_id", "left")
    return joined.fillna({"has_external_links": False}).select(*PAGE_SIZES.names)


def compute_mean_sizes(snapshots: Sequence[DataFrame]) -> DataFrame:
    """Over the snapshots, oldest first, in which a page is an article. Its title is its newest."""
    numbered = (sizes.withColumn("snapshot_index", F.lit(n)) for n, sizes in enumerate(snapshots))
    pages = reduce(DataFrame.unionByName, numbered).groupBy("page_id")
    return pages.agg(
        F.max_by("page_title", "snapshot_index").alias("page_title"),
        F.avg("page_length").alias("page_length"),
        F.avg("page_bytes").alias("page_bytes"),
        F.count("*").alias("snapshot_count"),
        F.bool_or("has_external_links").alias("has_external_links"),
        F.expr("array_sort(array_distinct(flatten(collect_list(populations)))) AS populations"),
    ).select(*PAGE_MEAN_SIZES.names)
