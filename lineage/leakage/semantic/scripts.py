"""Tell which scripts a model can read, from the pieces of words in its vocabulary."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

# A vocabulary that was learnt from a script has thousands of its pieces. One that was not has at
# most its commonest letters, and gives all its texts nearly one vector.
_FEWEST_PIECES, _AMPLE_SHARE = 400, 0.1
_CHARACTERS_JUDGED = 400
_WRITTEN_TOGETHER = dict.fromkeys(("Cjk", "Hiragana", "Katakana"), "Chinese or Japanese")


def script_of(text: str) -> str | None:
    """The script of most of a text's letters, if it has any."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text[:_CHARACTERS_JUDGED]))
    scripts = Counter(map(_script, letters))
    return max(scripts, key=scripts.__getitem__, default=None)


def known_scripts(pieces: Iterable[str]) -> set[str]:
    words = {piece.strip("# ") for piece in pieces}
    counts = Counter(_script(word[0]) for word in words if word[:1].isalpha())
    fewest = min(_FEWEST_PIECES, _AMPLE_SHARE * len(words))
    return {script for script, count in counts.items() if count >= fewest}


@cache
def _script(letter: str) -> str:
    first_word = unicodedata.name(letter, "unnamed").replace("-", " ").split()[0].title()
    return _WRITTEN_TOGETHER.get(first_word, first_word)
