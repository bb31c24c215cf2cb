"""Checking a store: its files, and with `--deep` every hash and label. Start at `verify`."""
