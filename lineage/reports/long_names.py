"""Cut the long names of a page in the middle, and keep whatever tells two of them apart.

A template marks each with the filter `cut`, since only the whole page shows which are alike.
"""

import html
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import accumulate, groupby, takewhile
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from lineage.model.word_marks import GRAPHEME

# A page escapes every < of users' text, so this can only match what `cut` wrote.
_MARKED = re.compile(r"<cut (\d+)>([^<]*)</cut>")
# In graphemes: what is kept before and from a difference. A name shows at most so many of those.
_BEFORE, _FROM, _MOST_PLACES = 4, 5, 4


def cut(name: str, most: int) -> Markup:
    """`most` is the name's room, in the widths of a Latin letter."""
    fits = len(name) <= most and sum(map(_width, name)) <= most
    return escape(name) if fits else Markup("<cut {}>{}</cut>").format(most, name)


def with_names_cut(page: str) -> str:
    names = defaultdict(set)
    for most, name in _MARKED.findall(page):
        names[most].add(html.unescape(name))
    shown = {most: told_apart(each, int(most)) for most, each in names.items()}
    return _MARKED.sub(lambda found: escape(shown[found[1]][html.unescape(found[2])]), page)


def told_apart(names: Collection[str], most: int) -> dict[str, str]:
    letters = {name: GRAPHEME.findall(name) for name in names}
    places: dict[str, list[int]] = {name: [] for name in names}
    shown = {name: _shown(letters[name], most, []) for name in names}
    for _ in range(_MOST_PLACES):
        groups = defaultdict(list)
        for name in names:
            groups[shown[name]].append(name)
        for alike in (group for group in groups.values() if len(group) > 1):
            columns = zip(*(letters[name] for name in alike), strict=False)
            shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
            for name in alike:
                places[name].append(shared)
                shown[name] = _shown(letters[name], most, places[name])
    return shown


def _shown(letters: list[str], most: int, places: list[int]) -> str:
    """Both ends, and a little around each of `places`."""
    room = max(_BEFORE, (most - 1 - len(places) * (_BEFORE + _FROM + 1)) // 2)
    head, tail = (
        sum(1 for _ in takewhile(room.__ge__, accumulate(map(_width, side))))
        for side in (letters, reversed(letters))
    )
    kept = {*range(head), *range(len(letters) - tail, len(letters))}
    kept |= {n for place in places for n in range(place - _BEFORE, place + _FROM)}
    runs = groupby(range(len(letters)), kept.__contains__)
    return "".join("".join(letters[n] for n in run) if is_kept else "…" for is_kept, run in runs)


def _width(letter: str) -> int:
    return 2 if east_asian_width(letter[0]) in "WF" else 1
