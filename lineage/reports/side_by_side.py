"""Two texts to be shown beside each other, each with what the other lacks marked."""

from dataclasses import dataclass

from lineage.model.word_marks import GRAPHEME, shortened, word_marks
from lineage.model.wording import Mark

_CONTEXT = 120
# In characters. Past this a text is cut short, so that a page of books still opens.
_LONGEST = 6000


@dataclass(frozen=True)
class Side:
    """`before` and `after` are a little of the document around a span, or an ellipsis."""

    marks: list[Mark]
    before: str = ""
    after: str = ""


def sides(text: str, other: str, span: tuple[int, int] | None = None) -> tuple[Side, Side]:
    """With a `span`, only that part of `other` is compared."""
    start, end = span or (0, len(other))
    left, right = _head(text, _LONGEST), _head(other[start:end], _LONGEST)
    marks = word_marks(left, right)
    if len(left) > 4 * _CONTEXT and left != right:
        marks = list(shortened(marks, _CONTEXT))
    after = _head(other[end:], _CONTEXT) if len(right) == end - start else ""
    return (
        Side([m for m in marks if m[0] != "added"], after="…" if left != text else ""),
        Side(
            [m for m in marks if m[0] != "removed"],
            _tail(other[:start]),
            after + ("…" if start + len(right) + len(after) < len(other) else ""),
        ),
    )


def _head(text: str, most: int) -> str:
    """The whole graphemes within the first `most` characters."""
    return text if len(text) <= most else "".join(GRAPHEME.findall(text[: most + 1])[:-1])


def _tail(text: str) -> str:
    if len(text) <= _CONTEXT:
        return text
    # Read from the start of a line: within a run of flags, nothing tells where one ends.
    graphemes = GRAPHEME.findall(text[text.rfind("\n", 0, -_CONTEXT) + 1 :])
    return "…" + "".join(graphemes[-_CONTEXT:])
