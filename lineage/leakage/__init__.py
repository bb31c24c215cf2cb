"""Finding rows that also stand elsewhere."""
