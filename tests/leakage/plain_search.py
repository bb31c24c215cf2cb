"""Texts to search, and the answer by plain loops that share no code with the search."""

import random
import unicodedata
from fractions import Fraction

import polars as pl
from rapidfuzz.distance import Levenshtein

ALPHABETS = {
    "latin": "etaoinshrdlucmfwyp",
    "cyrillic": "оеаинтсрвлкмдпуя",
    "bengali": "কখগচজটতদনপবমযরলসহািুে্",
    "chinese": "".join(map(chr, range(0x4E00, 0x4E00 + 300))),
}


def compared(text, raw=False):
    text = text or ""
    return text.strip() if raw else " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def plain_pairs(rows, corpus, threshold="0.3", raw=False):
    """{(id, corpus id): distance}, where an id is a record's number."""
    limit, pairs = Fraction(threshold), {}
    others = [compared(text, raw) for text in corpus]
    for number, text in enumerate((compared(text, raw) for text in rows), 1):
        for other_number, other in enumerate(others, 1):
            longer = max(len(text), len(other))
            if text and other and abs(len(text) - len(other)) <= longer * float(threshold):
                edits = Levenshtein.distance(text, other)
                if edits * limit.denominator < longer * limit.numerator:
                    pairs[str(number), str(other_number)] = edits / longer
    return pairs


def listed_pairs(report):
    return {(a, b): d for a, b, d in report.pairs.select("id", "corpus_id", "distance").iter_rows()}


def table(texts, **columns):
    return pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), **columns})


class Writer:
    def __init__(self, seed, script="latin"):
        self.chance = chance = random.Random(seed)
        self.space = "" if script == "chinese" else " "
        lengths = (1, 3) if script == "chinese" else (2, 8)
        letters = ALPHABETS[script]
        self.words = [
            "".join(chance.choices(letters, k=chance.randint(*lengths))) for _ in range(800)
        ]

    def text(self, words):
        return self.space.join(self.chance.choices(self.words, k=words))

    def texts(self, count, lengths=(1, 2, 4, 8, 16, 40, 200)):
        return [self.text(self.chance.choice(lengths)) for _ in range(count)]

    def edited(self, text, share):
        """Scattered edits, or a beginning cut off."""
        chance = self.chance
        if chance.random() < 0.2:
            return text[int(len(text) * share) :]
        return "".join(
            chance.choice([chance.choice(text), each + chance.choice(text), ""])
            if chance.random() < share
            else each
            for each in text
        )

    def report(self):
        number = lambda: f"{self.chance.randint(1, 999_999):,}"  # noqa: E731
        return (
            f"{self.text(2)} said its quarterly profit was {number()} dollars against {number()}, "
            f"on sales of {number()}. Chairman {self.text(2)} blamed the {self.text(2)} market."
        )
