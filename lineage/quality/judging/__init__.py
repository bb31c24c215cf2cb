"""Whether a model can label in place of people. Start at `judge.py`."""
