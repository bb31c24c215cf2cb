"""CSV, TSV and fastText files. Start at `reader`."""
