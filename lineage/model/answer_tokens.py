"""The tokens by which written answers are compared, as in SQuAD's evaluation script."""

import re
import string

import regex

from lineage.model.word_marks import UNSPACED

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(a|an|the)\b")
_UNSPACED = regex.compile(rf"(?=[{UNSPACED}ー])\X")


def tokens_of(answer: str, by_character: bool = False) -> list[str]:
    """Words in lower case, without ASCII punctuation and English articles.

    `by_character` also drops all other punctuation, and makes a token of each character in a
    script that puts no spaces between words, as MLQA's script does for Chinese.
    """
    if by_character:
        answer = _UNSPACED.sub(r" \g<0> ", regex.sub(r"\p{P}", "", answer))
    return _ARTICLE.sub(" ", answer.lower().translate(_PUNCTUATION)).split()


def is_unspaced(answer: str) -> bool:
    return not answer.isascii() and _UNSPACED.search(answer) is not None
