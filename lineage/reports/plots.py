"""What the macros of `plots.html` draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_CLASSES_DRAWN = 100
# With more classes than this, a cell is too small for its number, which moves to the tooltip.
_CLASSES_NUMBERED = 16


@dataclass(frozen=True)
class Cell:
    """`shade` runs from 0 to 100."""

    text: str
    share: float
    shade: int


@dataclass(frozen=True)
class HeatMap:
    """An empty cell is None. `left_out` classes are not drawn."""

    classes: tuple[str, ...]
    cells: tuple[tuple[Cell | None, ...], ...]
    rows: str
    columns: str
    left_out: int

    @property
    def numbered(self) -> bool:
        return len(self.classes) <= _CLASSES_NUMBERED


def heat_map(
    classes: Sequence[str], matrix: ArrayLike, *, rows: str, columns: str, shares: bool = False
) -> HeatMap:
    """A square table of counts, or of `shares`, with each cell shaded by its part of its row.

    `rows` and `columns` say what the two sides stand for. Of too many classes, those with most
    off the diagonal are drawn.
    """
    values = np.asarray(matrix, dtype=float).reshape(len(classes), len(classes))
    totals = values.sum(axis=1)
    confused = totals + values.sum(axis=0) - 2 * values.diagonal()
    drawn = np.sort(np.argsort(-confused, kind="stable")[:_CLASSES_DRAWN])
    cells = tuple(
        tuple(_cell(value, totals[row], shares) for value in values[row, drawn].tolist())
        for row in drawn
    )
    names = tuple(classes[number] for number in drawn)
    return HeatMap(names, cells, rows, columns, len(classes) - len(drawn))


def _cell(value: float, total: float, shares: bool) -> Cell | None:
    if value <= 0:
        return None
    if shares:
        text = f"{value:.0%}" if value >= 0.01 else "<1%"
    else:
        text = f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
    # The square root keeps a confusion of a few percent visible beside the diagonal.
    return Cell(text, value / total, max(6, round(100 * (value / total) ** 0.5)))
