"""Sharing rows out among folds, or train and test."""
