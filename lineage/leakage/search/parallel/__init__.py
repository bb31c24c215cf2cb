"""Cutting a corpus into `shares` and `blocks`, and searching them on several `workers`."""
