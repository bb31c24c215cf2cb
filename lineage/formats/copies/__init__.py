"""Copying some of a file's records, with their types. Start at `copying`."""
