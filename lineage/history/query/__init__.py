"""Questions about versions: diff, blame, search and export. Nothing here writes to the store."""
