"""The readers' messages, in the options that `leak` and `dupes` have."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from lineage.errors import LineageError

CORPUS = "--corpus-"
_FOR_BOTH = {"id", "text", "label", "format", "sheet", "encoding", "delimiter"}
_FOR_BOTH |= {"quotes", "no-quotes"}
# What stands in quotes is the user's own, and is neither an option nor the end of a sentence.
_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
_OPTION = re.compile(rf"{_QUOTED}|(?<!\S)--(?P<name>[a-z][a-z-]*)")
_CLAUSE = re.compile(rf"(?:{_QUOTED}|.)+?(?:\.(?= |$)|(?=, or )|$)")


def reworded(text: str, flag: str) -> str:
    """`flag` begins each option's name. Advice about any other option is left out."""
    known = _FOR_BOTH if flag == CORPUS else {*_FOR_BOTH, "task"}
    kept, lost = "", False
    for clause in _CLAUSE.findall(text):
        names = {match["name"] for match in _OPTION.finditer(clause) if match["name"]}
        goes_on = clause.startswith(", or ")
        if names <= known and not (lost and goes_on):
            kept += _OPTION.sub(lambda m: flag + m["name"] if m["name"] else m[0], clause)
            lost = False
        else:
            kept += "." if goes_on and not lost else ""
            lost = True
    return kept.strip()


@contextmanager
def rewording(flag: str) -> Iterator[None]:
    try:
        yield
    except LineageError as error:
        raise type(error)(error.message, reworded(error.hint or "", flag) or None) from None
