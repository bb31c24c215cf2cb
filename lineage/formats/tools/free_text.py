"""Telling typed answers from choices, in exports that do not say which a question asks for."""

import re

import polars as pl

from lineage.model.columns import column_key

_COMMENT = re.compile(r"(.*[_.-])?(comments?|feedback|notes?|remarks?|reason|user_input)")
_OFTEN_TYPED = re.compile(
    r"explanation|rationale|justification|reasoning|correct(ion|ed)|rewrit|summary|translation"
    r"|description|paraphrase|improved|(^|_)(why|text)($|_)"
)
_SENTENCE = r"(\S+\s+){3}\S|\w\s+\w.*[.!?]$|[。！？\n]"
_LONGEST_CHOICE = 200
_MANY_ANSWERS = 50


def is_comment(question: str) -> bool:
    return _COMMENT.fullmatch(column_key(question)) is not None


def is_typed(question: str, cells: pl.Series) -> bool:
    """Choices come back from row to row, and typed answers do not. `cells` are distinct by row."""
    cells = cells.filter(~cells.str.contains(r"^[\[{]") & cells.cast(float, strict=False).is_null())
    if cells.is_empty():
        return False
    once, distinct = cells.filter(cells.is_unique()), cells.n_unique()
    if (once.str.len_chars() > _LONGEST_CHOICE).any():
        return True
    if len(once) * 2 <= distinct:
        return False
    return (
        once.str.contains(_SENTENCE).sum() * 3 >= distinct
        or len(once) >= max(_MANY_ANSWERS, len(cells) * 0.9)
        or (len(once) * 2 > len(cells) and bool(_OFTEN_TYPED.search(column_key(question))))
    )
