"""Compute edit distances between texts, estimate their cost, and collect the results."""
