"""Finding rows inside longer documents."""
