"""What an edit does to a value's wording, and to places in a text."""

from lineage.model.word_marks import edited, word_marks
from lineage.model.wording import Phrase, replaced

_SHORT = 40


def value_changed(old: str | None, new: str | None) -> Phrase:
    """Short values are shown whole, and long ones by the words that differ."""
    if old is None or new is None or max(len(old), len(new)) <= _SHORT:
        return replaced(old, new)
    return edited(old, new)


def offsets_after(old: str, new: str, start: int, end: int) -> tuple[int, int]:
    """Where a stretch of `old` stands in `new`. It takes in whatever replaced its own words."""
    here = there = first = last = 0
    replacing = False
    for tone, words in word_marks(old, new):
        if tone == "added":
            there += len(words)
            last = there if replacing and here >= end else last
            continue
        kept = tone == "same"
        first = there + kept * (start - here) if here <= start else first
        last = there + kept * (end - here) if here < end else last
        replacing = not kept and here < end
        here, there = here + len(words), there + kept * len(words)
    return first, last
