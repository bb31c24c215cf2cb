"""Work out what a commit's files would change in the store. Start at `planning`."""
