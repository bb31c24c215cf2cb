"""The store as DuckDB sees it."""
