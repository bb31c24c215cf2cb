"""How much of a batch has come back, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.cli import output
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.model.batches import BatchProgress, SheetProgress


def print_batch(batch: BatchProgress) -> None:
    under = f" under {batch.guideline}" if batch.guideline else ""
    closed = ", closed" if batch.closed else ""
    output.line(
        f"{batch.name} ({batch.task}{under}): "
        f"{batch.returned:,} of {counted(batch.rows, 'answer')} returned{closed}",
        bold=True,
    )
    output.sparse_table(
        ("annotator", "rows", "returned", "blank", "gold"),
        ((s.annotator, s.rows, s.returned, s.blank, _score(s)) for s in batch.sheets),
    )
    if overlap := batch.overlap:
        figures = {"raw": overlap.raw, "kappa": overlap.fleiss, "alpha": overlap.alpha}
        said = ", ".join(f"{name} {n:.2f}" for name, n in figures.items() if n is not None)
        output.line(f"Agreement on {counted(overlap.rows, 'shared row')}: {said or 'undefined'}")


def _score(sheet: SheetProgress) -> str | None:
    if sheet.mean_error is not None:
        return f"off by {sheet.mean_error:.3g} on {counted(sheet.gold, 'row')}"
    return f"{sheet.correct:,} of {sheet.gold:,} right" if sheet.gold else None
