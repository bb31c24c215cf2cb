"""Match each line of a commit's files to a row. Start at `row_identity`."""
