"""Files of a model's predictions and probabilities."""
