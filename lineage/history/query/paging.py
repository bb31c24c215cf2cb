"""Shared helpers for paged results."""

from collections.abc import Sequence

import polars as pl

from lineage.errors import UsageError
from lineage.history.query.row_index import narrowed
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH
from lineage.model.tables import TableName
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

MOST_A_PAGE = 10_000
Texts = dict[str, str | None]


def start_of(offset: int, limit: int, total: int) -> int:
    if offset < 0 or not 0 <= limit <= MOST_A_PAGE:
        raise UsageError(f"the offset must be 0 or more, and the limit from 0 to {MOST_A_PAGE:,}")
    return min(offset, total)


def texts_of(catalog: Catalog, commit: Commit, ids: Sequence[str]) -> dict[str, Texts]:
    """The last texts that each of these rows had, by column. An erased row has none."""
    names = {column.key: column.name for column in commit.body.columns if column.role == "text"}
    wanted = pl.Series("id", list(set(ids) - catalog.erased_ids), pl.String)
    cells = narrowed(catalog, commit, wanted, "texts").cells("texts", wanted, list(names))
    if any(not any(texts) for _, *texts in cells.iter_rows()):
        cells = last_cells(narrowed(catalog, commit, wanted, "rows", "texts"), "texts")
    lines = cells.select("id", *names).iter_rows()
    return {id: dict(zip(names.values(), texts, strict=True)) for id, *texts in lines}


def last_cells(timeline: Timeline, table: TableName) -> pl.DataFrame:
    """The last that each row of a narrowed timeline had. Removing a row writes it an empty line."""
    removals = timeline.lines("rows").filter(change="removed")
    lines = timeline.lines(table).join(removals, ["id", DEPTH], "anti", maintain_order="left")
    return lines.unique("id", keep="last")
