"""Commands that make a version without a file. Each builds a `Draft`, and publishes it."""
