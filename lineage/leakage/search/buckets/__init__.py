"""Find near texts by shared rare n-grams, when comparing every pair would be too slow."""
