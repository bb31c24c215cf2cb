"""Cutting a corpus into `blocks`, and searching them on several `workers`."""
