"""Cells that both an edited file and the store have changed since the file's base."""

from dataclasses import dataclass, field

import polars as pl

from lineage.errors import ConflictError, counted, listed, quoted
from lineage.history.settings import Side

_NAMED = 5


@dataclass
class Conflicts:
    """`prefer` is the side that the user said should win."""

    prefer: Side | None
    found: list[pl.DataFrame] = field(default_factory=list)

    def settle(
        self, column: str, ids: pl.Series, given: pl.Series, stored: pl.Series, both: pl.Series
    ) -> pl.Series:
        """Note the cells where `both` is true. Gives those in which the store's value stays."""
        if both.any():
            cells = pl.DataFrame({"id": ids, "file": given, "store": stored}).filter(both)
            self.found.append(cells.with_columns(column=pl.lit(column)))
        return both & (self.prefer == "store")

    def warnings(self, base: str) -> list[str]:
        """Raises unless a side is preferred."""
        if not self.found:
            return []
        cells = pl.concat(self.found).unique(["id", "column"], maintain_order=True)
        what = f"{counted(cells.height, 'cell')} changed both in the file and in the store"
        if self.prefer:
            ids = cells["id"].unique(maintain_order=True)
            return [f"{what} since {base}, and the {self.prefer}'s wins: {listed(ids, len(ids))}."]
        lines = [
            f"  {column} of {quoted(id)}: {_shown(file)} in the file, {_shown(store)} in the store"
            for id, file, store, column in cells.head(_NAMED).iter_rows()
        ]
        more = [f"  and {cells.height - _NAMED:,} more"] if cells.height > _NAMED else []
        raise ConflictError(
            "\n".join([f"{what} since {base}:", *lines, *more]),
            "Nothing was written. Empty those cells in the file to keep the store's, or settle "
            "them all with --prefer store or --prefer file.",
        )


def _shown(value: str | None) -> str:
    return "nothing" if value is None else quoted(value)
