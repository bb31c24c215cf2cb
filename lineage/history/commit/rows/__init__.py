"""Which row each line of a commit's files is about. Start at `row_identity`."""
