"""Metadata that gives the label away. Start at `shortcuts`."""
