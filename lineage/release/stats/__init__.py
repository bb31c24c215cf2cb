"""A version in numbers: classes, lengths, coverage, subgroups and weights."""
