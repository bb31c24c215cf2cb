"""Single columns of a version, lined up with its ids, without reading the rest."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from lineage.errors import NotFoundError, quoted
from lineage.formats.tables.paths import cells_at, path_in
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.cell_words import words_in
from lineage.model.columns import Column, column_key
from lineage.model.frames import aligned, last_per_id
from lineage.model.tables import TableName
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

SPLIT, FOLD = "split", "fold"
_TABLES: dict[str, TableName] = {"text": "texts", "attribute": "attributes"}


def column_named(columns: Iterable[Column], name: str) -> Column | None:
    """One of `columns`, or one that stands for a path into an attribute, which `cells_of` reads."""
    known = {column.key: column for column in columns}
    if (path := path_in(name, known)) and known[path[0]].role == "attribute":
        return Column(name, "attribute")
    return known.get(column_key(name))


def cells_of(
    catalog: Catalog,
    commit: Commit,
    ids: pl.Series,
    columns: Sequence[Column],
    reduced: Callable[[pl.Expr], pl.Expr] = lambda cell: cell,
    as_words: bool = False,
) -> dict[str, pl.Series]:
    """Each column's cells for `ids`, by name. They are `reduced` as they are read.

    With `as_words`, a structured cell is its words.
    """
    timeline, cells = Timeline.at(catalog, commit), dict[str, pl.Series]()
    stored, wanted = {column.key: column for column in commit.body.columns}, columns
    for column in wanted:
        if column.role == "attribute" and (path := path_in(column.name, stored)):
            found = cells_at(cells_in(catalog, commit, ids, stored[path[0]]), path[1])
            if len(ids) and not found.count():
                raise NotFoundError(f"no row has anything at {quoted(column.name)}")
            cells[column.key] = pl.select(reduced(pl.lit(found))).to_series().alias(column.key)
    columns = [column for column in wanted if column.key not in cells]
    for role, table in _TABLES.items():
        if keys := [column.key for column in columns if column.role == role]:
            read = (words_in(c) if as_words else pl.col(c.key) for c in columns if c.role == role)
            scan = timeline.scan(table, keys).select("id", *map(reduced, read))
            with reading_store():
                lines = aligned(ids, last_per_id(scan.collect(engine="streaming")))
            cells |= {key: lines[key] for key in keys}
    for column in columns:
        if column.role == "label":
            labels = aligned(ids, timeline.labels(column.name, columns=["label"]))
            cells[column.key] = labels.select(reduced(pl.col("label"))).to_series()
    return {column.name: cells[column.key] for column in wanted}


def cells_in(catalog: Catalog, commit: Commit, ids: pl.Series, column: Column) -> pl.Series:
    return cells_of(catalog, commit, ids, [column])[column.name]


def words_of_rows(timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """The words of these rows' texts, in the order of `ids`, with a column for each key."""
    columns = [column for column in timeline.head.columns if column.role == "text"]
    cells = aligned(ids, timeline.cells("texts", ids, [column.key for column in columns]))
    return cells.select(map(words_in, columns))


def split_columns(commit: Commit) -> list[Column]:
    return [c for c in commit.body.columns if c.role == "attribute" and c.key in (SPLIT, FOLD)]
