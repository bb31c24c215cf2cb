"""Commits, the label rules, diffs and queries."""
