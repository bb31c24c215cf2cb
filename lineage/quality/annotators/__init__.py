"""How good each annotator is, one statistic a file."""
