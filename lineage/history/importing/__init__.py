"""Turning a file's git history into versions. Start at `importing.py`."""
