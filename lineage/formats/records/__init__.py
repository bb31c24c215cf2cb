"""A table as the ids, texts, labels and attributes that it states. Start at `reading`."""
