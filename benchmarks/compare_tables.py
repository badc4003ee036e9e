"""Compares every table of two output directories, ignoring the order of rows.

    python benchmarks/compare_tables.py EXPECTED_OUT ACTUAL_OUT [--examples 3]

Reports the partitions, columns and rows that only one side has and, for rows with equal keys, the
columns that differ. Floats may differ by 1e-12 (relative, above 1). Exits with 1 on a difference.
"""

import argparse
import sys
from os.path import commonprefix
from pathlib import Path

import duckdb

FLOAT_TOLERANCE = 1e-12
# In other tables, the key is every column that is not a float.
KEY_COLUMNS = {
    "pages": ["page_id"],
    "revisions": ["revision_id"],
    "section_topics": ["page_id", "section_index", "topic_title"],
    "section_images": ["page_id", "section_index", "image"],
    "section_media": ["page_id", "section_index", "link"],
    "text": ["page_id"],
    "links": ["page_id", "section_index", "target"],
    "page_sizes": ["page_id"],
    "wikidata_items": ["item_id"],
    "commons_signals": ["page_id"],
}
PARTITION_COLUMNS = ["wiki_db", "snapshot"]
# Rows without an exact match, numbered within their key so that duplicate keys pair one to one.
UNMATCHED_ROWS = """
    SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY {columns}) AS _occurrence
    FROM (SELECT {columns} FROM {side} EXCEPT ALL SELECT {columns} FROM {other_side})
"""


def quote_name(column):
    return '"' + column.replace('"', '""') + '"'


def list_partitions(output_directory):
    """Returns the (table, wiki_db=, snapshot=) directory names."""
    return {path.parts[-3:] for path in output_directory.glob("*/wiki_db=*/snapshot=*")}


def register_table(database, view_name, table_directory):
    """Creates a view of the table, and returns its column types by name."""
    files = list(map(str, table_directory.glob("*/*/*.parquet")))
    relation = database.read_parquet(files, hive_partitioning=True, union_by_name=True)
    relation.create_view(view_name)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def join_unmatched_rows(database, key, columns):
    """Creates the table `pairs`, with the structs `e` (expected) and `a` (actual)."""
    names = {"key": ", ".join(key), "columns": ", ".join(columns)}
    expected = UNMATCHED_ROWS.format(side="expected", other_side="actual", **names)
    actual = UNMATCHED_ROWS.format(side="actual", other_side="expected", **names)
    condition = " AND ".join(f"e.{c} IS NOT DISTINCT FROM a.{c}" for c in [*key, "_occurrence"])
    join = f"({expected}) e FULL JOIN ({actual}) a ON {condition}"
    database.execute(f"CREATE TABLE pairs AS SELECT e, a FROM {join}")


def build_difference_condition(column, is_float):
    expected, actual = f"e.{column}", f"a.{column}"
    condition = f"e._occurrence = a._occurrence AND {expected} IS DISTINCT FROM {actual}"
    if is_float:
        tolerance = f"{FLOAT_TOLERANCE} * greatest(1, least(abs({expected}), abs({actual})))"
        condition += f" AND (abs({expected} - {actual}) <= {tolerance}) IS NOT TRUE"
    return condition


def format_example(key_values, *values):
    """Long values are cut to the context of their first difference."""
    texts = list(map(repr, values))
    start = max(0, len(commonprefix(texts)) - 50)  # noqa: RUF071 (not paths)
    lines = [
        f"\n      {sign} {text[start : start + 140]}"
        for sign, text in zip("-+", texts, strict=False)
    ]
    return f"\n    {' '.join(map(str, key_values))[:200]}{''.join(lines)}"


def describe_differences(database, key, columns, float_columns, example_count):
    """Yields a message for each kind of difference in `pairs`."""
    expected_key, actual_key = (f"row({', '.join(f'{s}.{c}' for c in key)})" for s in "ea")
    queries = [
        ("only in expected", "a._occurrence IS NULL", expected_key),
        ("only in actual", "e._occurrence IS NULL", actual_key),
    ]
    for column in columns:
        condition = build_difference_condition(column, column in float_columns)
        queries.append(
            (f"differ in {column}", condition, f"{expected_key}, e.{column}, a.{column}")
        )
    for label, condition, projection in queries:
        rows = database.sql(f"SELECT {projection} FROM pairs WHERE {condition} ORDER BY 1")
        if row_count := len(rows):
            examples = (format_example(*row) for row in rows.limit(example_count).fetchall())
            yield f"{row_count:,} rows {label}{''.join(examples)}"


def compare_table(expected_directory, actual_directory, example_count):
    """Returns the expected row count, and a message for each kind of difference."""
    with duckdb.connect() as database:
        expected_types = register_table(database, "expected", expected_directory)
        actual_types = register_table(database, "actual", actual_directory)
        messages = [
            f"column {name}: expected {expected_types.get(name)}, got {actual_types.get(name)}"
            for name in expected_types | actual_types
            if expected_types.get(name) != actual_types.get(name)
        ]
        types = {quote_name(n): t for n, t in expected_types.items() if actual_types.get(n) == t}
        float_columns = [name for name in types if types[name] in ("FLOAT", "DOUBLE")]
        key = [name for name in types if name not in float_columns]
        if declared_key := KEY_COLUMNS.get(expected_directory.name):
            key = [n for n in map(quote_name, PARTITION_COLUMNS + declared_key) if n in types]
        join_unmatched_rows(database, key, types)
        messages += describe_differences(database, key, types, float_columns, example_count)
        return len(database.table("expected")), messages


def compare_directories(expected_directory, actual_directory, example_count):
    """Prints a report, and returns whether all tables are equal."""
    expected, actual = list_partitions(expected_directory), list_partitions(actual_directory)
    if not expected:
        sys.exit(f"{expected_directory} has no tables.")
    for partition in sorted(expected ^ actual):
        print(f"{'/'.join(partition)}: only in {'expected' if partition in expected else 'actual'}")
    is_equal = expected == actual
    for table in sorted({table for table, *_ in expected} & {table for table, *_ in actual}):
        directories = expected_directory / table, actual_directory / table
        row_count, messages = compare_table(*directories, example_count)
        verdict = "DIFFERENT" if messages else "equal"
        print(
            f"{table}: {verdict} ({row_count:,} rows expected)", *messages, sep="\n  ", flush=True
        )
        is_equal &= not messages
    return is_equal


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("expected", type=Path)
    parser.add_argument("actual", type=Path)
    parser.add_argument("--examples", type=int, default=3, metavar="N")
    args = parser.parse_args()
    sys.exit(not compare_directories(args.expected, args.actual, args.examples))


if __name__ == "__main__":
    main()
