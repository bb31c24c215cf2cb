"""From a version to a model: splits, evaluation, model records, datasheets and privacy."""
