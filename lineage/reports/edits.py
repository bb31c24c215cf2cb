"""Make an edit readable where colours stand for brackets: `4.9 → 04.Sep`, and not `404.9Sep`."""

from itertools import takewhile

from lineage.model.wording import ARROW, Phrase, replaced

# In characters: a value that is shown whole, and what may join two changes within one word.
_SHORT, _JOINT = 40, 3


def readable(phrase: Phrase) -> Phrase:
    """A short value whole, and in a longer one an arrow from each old word to its new one."""
    place = list(takewhile(lambda mark: mark[0] == "quiet", phrase))
    marks = phrase[len(place) :]
    if not {"removed", "added"} <= {tone for tone, _ in marks}:
        return phrase
    old, new = _sides(marks)
    if max(len(old), len(new)) <= _SHORT:
        return [*place, *replaced(old, new)]
    found, change = place, Phrase()
    for number, (tone, words) in enumerate(marks, 1):
        joins = len(words) <= _JOINT and words.isascii() and words.split() == [words]
        if tone != "same" or (joins and change and number < len(marks)):
            change.append((tone, words))
        else:
            found += [*_as_one(change), (tone, words)]
            change = []
    return found + _as_one(change)


def _as_one(change: Phrase) -> Phrase:
    old, new = _sides(change)
    return [("old", old), ARROW, ("new", new)] if old and new else change


def _sides(marks: Phrase) -> tuple[str, str]:
    old, new = (
        "".join(words for tone, words in marks if tone != other) for other in ("added", "removed")
    )
    return old, new
