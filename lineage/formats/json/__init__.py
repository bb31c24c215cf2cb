"""JSON and JSON Lines: their `values`, and those as `records` of a table."""
