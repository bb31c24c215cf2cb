"""What every reader gives: a `table` of text cells under a `header`."""
