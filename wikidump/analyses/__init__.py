"""The jobs that read ingested tables, other than section topics."""
