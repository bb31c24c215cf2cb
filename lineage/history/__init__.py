"""Versions: making them, and asking about them.

`rules` says which label a row has, and `read` and `write` reach the stored tables. `commit` makes
a version from files, and `edit` and `merging` without any. `query` and `sql` ask about versions.
"""
