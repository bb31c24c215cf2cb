"""The readers' messages, in the options that `leak` and `dupes` have."""

from collections.abc import Iterator
from contextlib import contextmanager

from lineage.errors import LineageError, spelt
from lineage.formats.options import flags, taken_by

CORPUS = "--corpus-"
_FOR_BOTH = {flag for name in taken_by("corpus") for flag in flags(name)}


def reworded(text: str, flag: str) -> str:
    """`flag` begins each option's name."""
    known = _FOR_BOTH if flag == CORPUS else {*_FOR_BOTH, "task"}
    return spelt(text, {f"--{name}": flag + name for name in known})


@contextmanager
def rewording(flag: str) -> Iterator[None]:
    try:
        yield
    except LineageError as error:
        raise type(error)(error.message, reworded(error.hint or "", flag) or None) from None
