"""Tables with types of their own: Parquet files, and frames in memory."""
