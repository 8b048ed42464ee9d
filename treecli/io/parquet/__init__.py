"""Reading Parquet files. Needs pyarrow."""
