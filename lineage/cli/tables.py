"""Laying a table out: on a terminal within its width and in colour, and elsewhere as plain text."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

if TYPE_CHECKING:
    from rich.table import Table

Row = Sequence[Text]

# Columns up to this wide never wrap, and longer ones are given at least as much.
_SHORT = 18
_GAP = "  "
# Padding every row to a longer cell would take memory without end.
_WIDEST = 100_000


def drawn(header: Row, rows: Sequence[Row], numeric: Sequence[bool]) -> str:
    """Where the terminal is too narrow for a table, each row is a paragraph."""
    widths = [_width(column) for column in zip(header, *rows, strict=True)]
    needed = sum(widths) + len(_GAP) * (len(widths) - 1)
    if needed <= _WIDEST and not sys.stdout.isatty():
        return _unwrapped(header, rows, widths, numeric).plain

    from rich.console import Console

    width = Console().width if sys.stdout.isatty() else _WIDEST
    console = Console(width=width, highlight=False)
    with console.capture() as captured:
        if needed <= width:
            console.print(_unwrapped(header, rows, widths, numeric), soft_wrap=True)
        elif sum(min(each, _SHORT) + len(_GAP) for each in widths) <= width:
            console.print(_wrapped(header, rows, widths, numeric))
        else:
            console.print(_paragraphs(header, rows))
    return captured.get()


def _width(column: Sequence[Text]) -> int:
    return max(cell_len(line) for cell in column for line in cell.plain.split("\n"))


def _unwrapped(
    header: Row, rows: Sequence[Row], widths: Sequence[int], numeric: Sequence[bool]
) -> Text:
    """As `_wrapped` looks where all fits. rich takes a millisecond a row to find that out."""

    def lines(row: Row) -> Iterator[Text]:
        parts = (cell.split(allow_blank=True) if "\n" in cell else [cell] for cell in row)
        for cells in zip_longest(*parts, fillvalue=Text()):
            pieces: list[Text | str] = []
            for cell, width, is_number in zip(cells, widths, numeric, strict=True):
                room = " " * (width - cell.cell_len)
                pieces += (room, cell, _GAP) if is_number else (cell, room + _GAP)
            yield Text.assemble(*pieces)

    [names] = lines(header)
    names.stylize("bold")
    rule = Text("─" * (names.cell_len - len(_GAP)))
    return Text("\n").join([names, rule, *(line for row in rows for line in lines(row))])


def _wrapped(
    header: Row, rows: Sequence[Row], widths: Sequence[int], numeric: Sequence[bool]
) -> Table:
    from rich import box
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, width, is_number in zip(header, widths, numeric, strict=True):
        grid.add_column(
            name, justify="right" if is_number else "left", overflow="fold", no_wrap=width <= _SHORT
        )
    for row in rows:
        grid.add_row(*row)
    return grid


def _paragraphs(header: Row, rows: Sequence[Row]) -> Table:
    from rich.table import Column, Table

    grid = Table.grid(
        Column(style="bold", overflow="fold"), Column(overflow="fold"), padding=(0, 2)
    )
    for first, *rest in rows:
        pairs = zip(header[1:], rest, strict=True)
        named = (Text.assemble((f"{name}: ", "dim"), cell) for name, cell in pairs if cell)
        grid.add_row(first, Text(_GAP).join(named))
    return grid
