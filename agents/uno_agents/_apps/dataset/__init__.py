"""Games as Parquet files, with a row for each choice. docs/datasets.md has the columns."""
