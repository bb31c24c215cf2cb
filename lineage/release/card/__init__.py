"""A version's datasheet, computed from the store."""
