"""Texts that are near in meaning. Start at `paraphrases`."""
