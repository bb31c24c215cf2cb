"""How far annotators agree, one statistic a file."""
