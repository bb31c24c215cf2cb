"""What in a commit's files is new to the store. Start at `planning`."""
