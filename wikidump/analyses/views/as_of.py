"""The as-of join: a union of views and title states in time order, with states forward-filled.

A range join compares each view of a title with each of its revisions. This sorts them once.
"""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from wikidump.analyses.views.keys import IS_ERROR_KEY
from wikidump.analyses.views.timeline import UP_TO_CURRENT_ROW

# A title with fewer views does not make its task a straggler.
MIN_SKEWED_VIEWS = 100_000
SAMPLES_PER_SKEWED_KEY = 200
ERROR_KEY_SALTS = 1024


def find_skewed_keys(views: DataFrame, row_count: int, task_count: int) -> dict[str, int]:
    """From a sample, the salt count of each key with over a quarter of one task's views."""
    threshold = max(MIN_SKEWED_VIEWS, row_count // (4 * task_count))
    if row_count <= threshold:
        return {}
    fraction = min(1.0, SAMPLES_PER_SKEWED_KEY / threshold)
    sampled = views.select("key").sample(fraction=fraction, seed=0).groupBy("key").count()
    skewed = sampled.where(F.col("count") > threshold * fraction).collect()
    return {key: math.ceil(count / fraction / threshold) for key, count in skewed}


def join_states(views: DataFrame, states: DataFrame, skewed_keys: dict[str, int]) -> DataFrame:
    """Each view once, with the `state` of its `key` at its `timestamp`, or null if it has none.

    The views of a skewed key are salted, and its states are replicated for each salt.
    """
    salt_count = (
        F.when(F.expr(IS_ERROR_KEY), ERROR_KEY_SALTS)
        .when(F.col("key").isin(*skewed_keys), max(skewed_keys.values(), default=1))
        .otherwise(1)
    )
    salted = views.withColumn("salt", (F.monotonically_increasing_id() % salt_count).cast("int"))
    replicated = states.withColumn("salt", F.explode(F.sequence(F.lit(0), salt_count - 1)))
    # A state sorts before the views with its timestamp: an interval includes its start.
    # The hash is for speed. Spark sorts by a key's first eight bytes, which many titles share.
    window = f"""PARTITION BY xxhash64(key, salt), key, salt
        ORDER BY timestamp NULLS FIRST, state IS NULL {UP_TO_CURRENT_ROW}"""
    stream = salted.unionByName(replicated, allowMissingColumns=True).selectExpr(
        *views.columns, "state IS NULL AS is_view", f"last(state, true) OVER ({window}) AS state"
    )
    return stream.where("is_view").select(*views.columns, "state")
