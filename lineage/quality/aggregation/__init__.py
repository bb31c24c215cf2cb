"""Weighing a version's votes into labels, by one of `quality.methods`."""
