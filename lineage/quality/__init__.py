"""How far the labels can be trusted: agreement, consensus, annotators and wrong labels."""
