"""How much of a batch has come back, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.cli import output
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.model.batches import BatchProgress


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
        ((s.annotator, s.rows, s.returned, s.blank, s.score) for s in batch.sheets),
    )
    if batch.overlap:
        output.line(batch.overlap.in_words)
