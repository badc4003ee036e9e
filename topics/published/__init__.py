"""Everything that is specific to `--as-published`: Wikimedia's pipeline, row for row."""
