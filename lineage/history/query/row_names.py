"""Find the rows that a person names: by id, or by text where a row has no id of its own."""

import re
from collections.abc import Sequence

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.cell_words import words_in
from lineage.model.derived_ids import DERIVED
from lineage.model.frames import is_among, last_per_id
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# A shorter word is likelier a mistyped id than a part of a text.
_SHORTEST_PART = 12
_EXCERPT, _LISTED = 40, 5


def rows_chosen(
    catalog: Catalog, commit: Commit, names: Sequence[str], where: str | None
) -> pl.Series:
    """The present rows that are named, or that meet a condition. There is at least one."""
    if bool(names) == (where is not None):
        raise UsageError("give either the rows' ids, or a condition with --where")
    if where is not None:
        if (ids := ids_where(catalog, commit, where)).is_empty():
            raise NotFoundError(f"no row of {commit.version} meets the condition {quoted(where)}")
        return ids.sort()
    timeline = Timeline.at(catalog, commit)
    given = list(dict.fromkeys(name.strip() for name in names))
    present = set(timeline.rows(pl.Series("id", given))["id"])
    by_text = rows_with_texts(timeline, [name for name in given if name not in present])
    found = {name: name if name in present else by_text.get(name) for name in given}
    if missing := [name for name, id in found.items() if id is None]:
        was_there = timeline.lines("rows", pl.Series("id", missing), columns=["id"])["id"]
        raise NotFoundError(
            f"there is no row {listed(missing, len(missing))} in {commit.version}",
            f"{quoted(was_there[0])} has been removed; `lineage blame` says when."
            if len(was_there)
            else in_another_case(timeline, missing[0]),
        )
    return pl.Series("id", found.values()).unique(maintain_order=True)


def rows_with_texts(
    timeline: Timeline, texts: Sequence[str], or_removed: bool = False
) -> dict[str, str]:
    """For each text, the row without an id of its own that has it, or the only one with that part.

    Line breaks count as spaces, and the ellipsis of a shortened text is dropped.
    """
    columns = [column for column in timeline.head.columns if column.role == "text"]
    plain = {given: " ".join(given.split()) for given in texts}
    plain = {
        k: text for k, text in plain.items() if _part(text) and not re.fullmatch(DERIVED, text)
    }
    if not (columns and plain):
        return {}
    keys = [column.key for column in columns]
    lines = timeline.scan("texts", keys).filter(pl.col("id").str.contains(DERIVED))
    words = (words_in(c).str.replace_all(r"\s+", " ").str.strip_chars() for c in columns)
    lines = lines.select("id", *words).select(
        "id", text=pl.concat_str(keys, separator=" ", ignore_nulls=True), cells=pl.concat_list(keys)
    )
    parts = list(map(_part, plain.values()))
    with reading_store():
        found = lines.filter(pl.col("text").str.contains_any(parts)).collect()
    found = found.with_columns(is_present=is_among(timeline.rows(found["id"].unique())["id"]))
    meant = {given: _meant(found, text, or_removed) for given, text in plain.items()}
    return {given: id for given, id in meant.items() if id is not None}


def _part(text: str) -> str:
    return text.removesuffix("…").strip()


def _meant(lines: pl.DataFrame, text: str, or_removed: bool) -> str | None:
    part = _part(text)
    found = last_per_id(lines.filter(pl.col("text").str.contains(part, literal=True)))
    is_whole = pl.col("cells").list.contains(text) | (pl.col("text") == text)
    is_long = " " in part or len(part) >= _SHORTEST_PART
    for is_meant in (is_whole, pl.lit(is_long)):
        for is_wanted in (pl.col("is_present"), pl.lit(or_removed)):
            if (meant := found.filter(is_meant, is_wanted)).height:
                return _only(meant, text)
    return None


def _only(rows: pl.DataFrame, text: str) -> str:
    if rows.height == 1:
        return str(rows["id"][0])
    shown = (
        f"{id} ({quoted(own[:_EXCERPT])})" for id, own in rows["id", "text"].head(_LISTED).rows()
    )
    raise UsageError(
        f"{rows.height:,} rows have the text {quoted(text)}",
        f"Give more of it, or an id such as {', '.join(shown)}.",
    )


def in_another_case(timeline: Timeline, row_id: str) -> str | None:
    """A hint, where some row has this id but for its case."""
    if row_id.lower() == row_id.upper():
        return None
    lines = timeline.scan("rows").filter(pl.col("id").str.to_lowercase() == row_id.lower())
    with reading_store():
        alike = lines.select("id").unique().collect(engine="streaming")["id"].sort()
    return f"Did you mean {listed(alike, len(alike))}?" if len(alike) else None
