"""Scoring predictions against a version."""
