"""Workbooks. Start at `reader` or `writer`."""
