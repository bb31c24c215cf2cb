"""Sharing a store through a folder or a bucket, which holds the same layout."""
