"""The rows and the corpora, as a search needs them. Start at `dataset` or `corpus`."""
