"""What a diff says of spans: the texts that they are on, and how many changed in each way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lineage.history.sql.connection import Connection
from lineage.history.sql.layout import Line
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.model.wording import NO_TEXTS, Texts

_DEPTH = name(DEPTH)
_WAYS = ("added", "removed", "retyped", "moved", "moved_to")
_SPANS = "coalesce(TRY_CAST(TRY_CAST({} AS JSON) AS JSON[]), [])"
# SQL for a line of `differences`: the types of the spans that only one of its labels has.
CHANGED_TYPES = f"""(
    SELECT list_transform(
        list_filter(was || now, lambda s: NOT (list_contains(was, s) AND list_contains(now, s))),
        lambda s: s ->> 'label')
    FROM (SELECT {_SPANS.format("old")} AS was, {_SPANS.format("new")} AS now))"""


@dataclass(frozen=True)
class SpanTransition:
    """`old` is None for spans that were added, and `new` for those that were removed."""

    old: str | None
    new: str | None
    spans: int


@dataclass(frozen=True)
class SpanChanges:
    """The spans of one task that changed in the relabelled rows.

    A `retyped` span kept its bounds. The `moved` ones became `moved_to` spans that overlap them.
    `transitions` has all but those, by class.
    """

    task: str
    added: int
    removed: int
    retyped: int
    moved: int
    moved_to: int
    transitions: tuple[SpanTransition, ...]

    @property
    def in_words(self) -> str:
        counts = ((way, getattr(self, way)) for way in ("added", "removed", "retyped", "moved"))
        words = ", ".join(f"{count:,} {way}" for way, count in counts if count) or "none changed"
        return words + (f" (now {self.moved_to:,})" if self.moved != self.moved_to else "")


def keep_texts(
    connection: Connection,
    keys: Sequence[str],
    tasks: Sequence[str],
    first: str,
    ends: Sequence[Line],
) -> None:
    """Make the table `span_texts`: for `differences` in these tasks, each end's texts of the row.

    They are the last that its label was not stale for. `first` is the task of lines that name none.
    """
    cells = ", ".join(map(name, keys))
    was, now = ends

    def texts_at(end: Line, given: str) -> str:
        is_meant = f"{end.holds('written')} AND written <= coalesce({given}, written)"
        return f"arg_max(cells, written) FILTER ({is_meant})"

    connection.execute(f"""
        CREATE TABLE span_texts AS
        WITH wanted AS MATERIALIZED (
            SELECT id, "column" AS named, coalesce("column", {literal(first)}) AS task
            FROM differences WHERE change IN ('relabelled', 'added', 'removed')
                AND task IN ({", ".join(map(literal, tasks))})
        ), given AS (
            SELECT id, task, max({_DEPTH}) FILTER ({was.holds()}) AS old_given,
                max({_DEPTH}) FILTER ({now.holds()}) AS new_given
            FROM _labels SEMI JOIN wanted USING (id, task) WHERE NOT stale GROUP BY ALL
        ), texts AS (
            SELECT id, {_DEPTH} AS written, [{cells}]::VARCHAR[] AS cells FROM _texts AS line
            WHERE {_DEPTH} <= greatest({was.top}, {now.top}) AND line.id IN (SELECT id FROM wanted)
        )
        SELECT id, named AS "column",
            {texts_at(was, "old_given")} AS before, {texts_at(now, "new_given")} AS after
        FROM wanted JOIN texts USING (id) LEFT JOIN given USING (id, task) GROUP BY id, named""")


def with_texts(lines: str) -> str:
    """SQL for a relation of changes, with the `before` and `after` that `keep_texts` found."""
    return f"""(SELECT line.*, before, after FROM {lines} AS line LEFT JOIN span_texts AS texts
        ON line.id = texts.id AND line."column" IS NOT DISTINCT FROM texts."column")"""


def named(cells: Sequence[str | None] | None, names: Mapping[str, str]) -> Texts:
    return dict(zip(names.values(), cells, strict=True)) if cells else NO_TEXTS


def span_changes(connection: Connection, task: str, names: Mapping[str, str]) -> SpanChanges:
    """Count among the lines of `changed`. A span that only follows an edited text is the same."""
    import polars as pl

    from lineage.model.kinds.span_counts import span_counts
    from lineage.model.kinds.span_words import as_json, carried, marked_in

    lines: Any = connection.sql(f"""
        SELECT old, new,
            if(before != after AND starts_with(old, '[{{'), [before, after], NULL) AS texts
        FROM {with_texts("changed")} WHERE change = 'relabelled' AND "column" = {literal(task)}""")
    lines = pl.DataFrame(lines)
    edited = lines.with_row_index().drop_nulls("texts")
    moved = [
        as_json(carried(marked_in(old), *(named(cells, names) for cells in texts)))
        for old, texts in edited.select("old", "texts").iter_rows()
    ]
    counts = span_counts(
        lines["old"].scatter(edited["index"], pl.Series(moved, dtype=pl.String)), lines["new"]
    )
    by_class = counts.filter(~pl.col("change").str.starts_with("moved")).drop("change")
    ways = {way: int(counts.filter(change=way)["spans"].sum()) for way in _WAYS}
    return SpanChanges(
        task, **ways, transitions=tuple(SpanTransition(*each) for each in by_class.rows())
    )
