"""Tags such as B-PER, and the runs of tokens that they mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from lineage.model.tagging import Scheme, Tagging

OUTSIDE = "O"
# The tag of every token in a sentence that has no label.
UNTAGGED = "_"
# The class of tags that name none.
_UNTYPED = "ENTITY"
# The letters of a span's first, middle and last token, and of a token that is a span alone.
_LETTERS: dict[Scheme, str] = {"BIO": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}

# The first token, the one after the last, and their class.
Run = tuple[int, int, str]


@lru_cache(maxsize=10_000)
def parted(tag: str) -> tuple[str, str] | None:
    """The letter and class of B-PER, B_PER, PER-B or B. Any other tag has none."""
    if found := re.fullmatch(r"([BIESLUM])(?:[-_](\S.*))?", tag):
        return found[1], found[2] or _UNTYPED
    found = re.fullmatch(r"(\S+)[-_]([BI])", tag)
    return (found[2], found[1]) if found else None


def is_tag(cell: str) -> bool:
    return cell in (OUTSIDE, UNTAGGED) or parted(cell) is not None


def are_tags(labels: Sequence[str]) -> bool:
    """Whether a task's declared labels are O, B-PER and so on, and not yet its classes."""
    return OUTSIDE in labels and len(labels) > 2 and all(map(is_tag, labels))


def scheme_of(counts: Counter[str]) -> Scheme:
    """IOB1 counts as BIO: it only leaves out a B where none is needed."""
    marks = Counter({tag: n for tag, n in counts.items() if tag not in (OUTSIDE, UNTAGGED)})
    letters = {parts[0] for tag in marks if (parts := parted(tag))}
    if sum(n for tag, n in marks.items() if parted(tag)) * 2 < marks.total():
        return "IO" if OUTSIDE in counts else "token"
    if letters & set("LU"):
        return "BILOU"
    return "BMES" if "M" in letters else "BIOES" if letters & set("ES") else "BIO"


def runs_in(tags: Sequence[str], scheme: Scheme) -> list[Run]:
    """Read as conlleval does: an I after an O begins a span. Raises KeyError for another tag."""
    runs: list[Run] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag in (OUTSIDE, UNTAGGED):
            is_open = False
            continue
        parts = parted(tag) if scheme in _LETTERS else ("I" if scheme == "IO" else "S", tag)
        if parts is None:
            raise KeyError(tag)
        letter, name = parts
        goes_on = is_open and letter in "IMEL" and runs[-1][2] == name
        runs.append((runs.pop()[0] if goes_on else index, index + 1, name))
        is_open = letter in "BIM"
    return runs


def tags_of(runs: Iterable[Run], length: int, tagging: Tagging) -> list[str]:
    tags = [UNTAGGED if tagging.scheme == "token" else OUTSIDE] * length
    for start, end, name in runs:
        first, middle, last, alone = _spelled(name, tagging)
        tags[start:end] = (
            [first, *[middle] * (end - start - 2), last] if end > start + 1 else [alone]
        )
    return tags


def all_tags(classes: Iterable[str], tagging: Tagging) -> list[str]:
    """Every tag that these classes can have. Those that the source numbered keep their numbers."""
    own = (tag for name in classes for tag in _spelled(name, tagging))
    outside = UNTAGGED if tagging.scheme == "token" else OUTSIDE
    return list(dict.fromkeys([*tagging.names, outside, *own]))


def classes_of(tags: Sequence[str]) -> list[str]:
    """The classes that a list of tags names, in its order."""
    return list(dict.fromkeys(name for *_, name in runs_in(tags, scheme_of(Counter(tags)))))


def _spelled(name: str, tagging: Tagging) -> list[str]:
    if tagging.scheme not in _LETTERS:
        return [name] * 4
    suffix = f"-{name}" if tagging.typed or name != _UNTYPED else ""
    return [letter + suffix for letter in _LETTERS[tagging.scheme]]
