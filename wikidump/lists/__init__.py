"""Files that users supply: filter lists and events, as Parquet, CSV, TSV or plain text."""
