"""Tell columns of free text from those of names, codes and numbers."""

import re
from collections.abc import Sequence

# In scripts without spaces, about two characters make a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|(?<!\S)\S*?[^\W\d_]\S*")
_LOOKED_AT = 200


def is_sentence(cell: str) -> bool:
    """Whether a cell is too wordy to be a column's name."""
    return _words(cell) >= (2 if cell.endswith(tuple(".!?\u3002\uff01\u0964")) else 4)


def is_prose(cells: Sequence[str]) -> bool:
    """Whether most of these cells have three words or more, and are no JSON."""
    cells = cells[:_LOOKED_AT]
    wordy = sum(_words(cell) >= 3 and not cell.startswith(("{", "[{", '["')) for cell in cells)
    return wordy * 2 >= len(cells) > 0


def _words(cell: str) -> int:
    return len(_WORD.findall(cell[:_LOOKED_AT]))
