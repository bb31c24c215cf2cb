"""Finding the labels that are probably wrong."""
