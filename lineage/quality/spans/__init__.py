"""Weighing votes on spans, token by token. Start with `model.py`."""
