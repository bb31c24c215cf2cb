"""Printing the tables and remarks of `agreement` and `annotators`."""

from collections.abc import Iterable, Sequence

from lineage.cli import output
from lineage.errors import counted


def print_some(
    header: Sequence[str], rows: Iterable[Sequence[object]], limit: int, noun: str
) -> None:
    lines = list(rows)
    if lines[:limit]:
        output.line()
        output.sparse_table(header, lines[:limit])
    if len(lines) > limit:
        output.line(f"... of {counted(len(lines), noun)}: see more with --limit, --json or -o")


def print_remarks(remarks: Sequence[str]) -> None:
    if remarks:
        output.line()
    for remark in remarks:
        output.line(remark)
