"""Handing out work. Start at `assign.py`: it chooses rows, deals them, and writes the sheets."""
