"""Stage 1: dump files to Parquet tables."""
