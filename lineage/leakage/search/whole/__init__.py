"""Whole texts that match, and how thorough the search was. Start at `near`."""
