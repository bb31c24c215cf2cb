"""Detect and settle cells that both an edited file and the store changed since the export."""

from dataclasses import dataclass, field

import polars as pl

from lineage.errors import ConflictError, advice, counted, listed, quoted
from lineage.history.commit.settings import Side

_NAMED = 5
# A removed row has only its id.
_NONE = pl.DataFrame(schema=dict.fromkeys(("id", "file", "store", "column"), pl.String))


@dataclass
class EditConflicts:
    """Collects and settles an edited file's conflicts. `prefer` is the side that wins."""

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

    def settle_removals(self, ids: pl.Series) -> pl.Series:
        """Note rows that the file lacks and the store has changed. Gives those that stay."""
        if len(ids):
            self.found.append(ids.to_frame("id"))
        return ids if self.prefer == "store" else ids.clear()

    def warnings(self, base: str, snapshot: bool) -> list[str]:
        """Warn of the conflicts that were settled, or raise if no side is preferred."""
        if not self.found:
            return []
        cells = pl.concat([_NONE, *self.found], how="diagonal")
        cells = cells.unique(["id", "column"], maintain_order=True)
        counts = {"cell": cells["column"].count(), "row": cells["column"].null_count()}
        what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        what += " changed both in the file and in the store"
        if self.prefer:
            ids = cells["id"].unique(maintain_order=True)
            return [f"{what} since {base}, and the {self.prefer}'s wins: {listed(ids, len(ids))}."]
        lines = [_line(*cell) for cell in cells.head(_NAMED).iter_rows()]
        more = [f"  and {cells.height - _NAMED:,} more"] if cells.height > _NAMED else []
        # In a snapshot an empty cell is an edit too.
        keep = "Correct the file" if snapshot else "Empty those cells in the file"
        raise ConflictError(
            "\n".join([f"{what} since {base}:", *lines, *more]),
            advice(
                "Nothing was written.",
                "{keep} to keep the store's, or settle them all with {--prefer store} or "
                "{--prefer file}.",
                keep=keep,
            ),
        )


def _line(id: str, file: str | None, store: str | None, column: str | None) -> str:
    if column is None:
        return f"  row {quoted(id)}: removed in the file, edited in the store"
    return f"  {column} of {quoted(id)}: {_shown(file)} in the file, {_shown(store)} in the store"


def _shown(value: str | None) -> str:
    return "nothing" if value is None else quoted(value)
