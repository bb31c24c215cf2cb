"""Summarise the matched pairs for a report."""
