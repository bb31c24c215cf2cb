"""Finding near texts by the rare grams that they share, where comparing all is too dear."""
