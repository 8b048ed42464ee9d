"""Reading and writing DataFrames. Sheets and Parquet files are read by way of one too."""
