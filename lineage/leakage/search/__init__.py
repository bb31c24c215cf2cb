"""Finding texts that are near in their characters. Start at `leak_search` or `dupes_search`."""
