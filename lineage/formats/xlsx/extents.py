"""How far sheets reach. calamine holds every cell up to the last value, and aborts without room."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineage.errors import InputError
from lineage.formats.tables.table import most_cells

MAX_CELLS = 100_000_000


@dataclass
class Extent:
    """`sheet` is what a message calls it. `values` counts a value that is written once as one."""

    sheet: str
    rows: int = 0
    columns: int = 0
    values: int = 0

    def add(self, row: int, column: int, values: int = 1) -> None:
        """Values that end in this row and column, both from 1."""
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self.values += values


def cells_allowed(values: int) -> int:
    return min(MAX_CELLS, most_cells(values))


def require_within(file: str, sheets: Sequence[Extent]) -> None:
    """For sheets that are in memory together."""
    most = cells_allowed(sum(each.values for each in sheets))
    if sum(each.rows * each.columns for each in sheets) > most:
        worst = max(sheets, key=lambda each: each.rows * each.columns - most_cells(each.values))
        raise InputError(
            f"{file}: {worst.sheet} reaches to {_letters(worst.columns)}{worst.rows}, "
            f"past the limit of {most:,} cells for the values in the workbook",
            "Delete the stray cells beyond the table, or save the sheet as CSV.",
        )


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""
