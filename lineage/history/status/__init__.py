"""What there is to do in a store. Start at `status.py`."""
