"""Finding the rows that a file means when it has no ids, or only a tool's."""

import re
from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.records import Records
from lineage.formats.spool import Spool
from lineage.formats.table import with_all
from lineage.history.masked_cells import repaired
from lineage.history.masked_rounds import Masks
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import LINE, keys_of
from lineage.model.frames import aligned, are_distinct
from lineage.model.hashing import NO_TEXT, is_no_text

_DERIVED = "t" + pl.col("text_hash").bin.slice(0, 8).bin.encode("hex")
_TASK = ["tool_id", "text_hash"]
_MATCH = [*_TASK, "row"]
_ALIKE_PERCENT = 80


def find_rows(
    file: Records, earlier: Sequence[Records], texts: Spool, timeline: Timeline
) -> list[str]:
    """Give the file's lines the ids of their rows. Returns warnings."""
    masked = Masks(timeline).rows_shown(file, texts)
    if file.roles.id:
        return _match_tool_ids(file, earlier, texts, timeline, masked)
    return _derive_ids(file, timeline, masked)


def _derive_ids(file: Records, timeline: Timeline, masked: pl.DataFrame) -> list[str]:
    """A text that the store has is that row; any other gets an id made from its hash."""
    stored = timeline.rows().select("text_hash", row="id")
    # A row keeps the id that its first text gave it, and that text still means the row.
    edited = file.lines.select(row=_DERIVED).join(stored, on="row", how="semi")["row"]
    stored = pl.concat([stored.join(file.lines, on="text_hash", how="semi"), masked])
    _refuse_shared(file, stored, ["text_hash"])
    lines = file.lines.join(stored, on="text_hash", how="left", maintain_order="left")
    file.lines = lines.with_columns(id=pl.coalesce("row", _DERIVED)).drop("row")
    new = lines.filter(pl.col("row").is_null(), ~_DERIVED.is_in(edited.implode()))["text_hash"]
    if len(new) and any(commit.body.column_names.get("id") for commit in timeline.commits):
        return [
            f"{file.table.name} has no id column, though the store's rows have ids: "
            f"{counted(new.n_unique(), 'text')} matched no row and became new rows. "
            "--id names the column."
        ]
    return []


def _match_tool_ids(
    file: Records,
    earlier: Sequence[Records],
    texts: Spool,
    timeline: Timeline,
    masked: pl.DataFrame,
) -> list[str]:
    """Another project numbers its tasks alike, so a number counts only where the text agrees."""
    lines = file.lines.with_columns(record=pl.int_range(file.start, file.start + pl.len()))
    tasks = lines.drop_nulls("tool_id").select(*_TASK, "record")
    tasks = tasks.filter(pl.struct(_TASK).is_first_distinct())
    masked = masked.with_columns(tool_id="row")
    rows = pl.concat([_rows_so_far(file, earlier, timeline), masked], how="diagonal")
    if rows.is_empty() and are_distinct(tasks["tool_id"]):
        return []
    if not file.roles.keys("text") and not is_no_text(rows["text_hash"]).all():
        name = file.table.columns[file.roles.id[0]]
        raise InputError(
            f"{file.table.name} has only the tool's own ids, and no text to find their rows by",
            f"Name the text with --text, or the store's ids with --id, as in --id {name}.",
        )

    found = _by_text(tasks, rows, texts, timeline)
    _refuse_shared(file, found, _TASK)
    agreeing, renumbered = int(found["agrees"].sum()), int((~found["agrees"]).sum())
    # Rows without a text have nothing but their ids to be known by.
    bare = rows.filter(pl.col("text_hash") == NO_TEXT).select("tool_id", "row").unique("tool_id")
    by_id = tasks.join(found, on=_TASK, how="anti").join(bare, on="tool_id")
    found = pl.concat(each.select(_MATCH) for each in (found, by_id))
    if agreeing and not renumbered:
        damaged = _damaged(tasks.join(found, on=_TASK, how="anti"), rows, texts, timeline)
        found = pl.concat([found, damaged.select(_MATCH)])

    new = tasks.join(found, on=_TASK, how="anti")
    in_use = pl.concat([rows["row"], rows["tool_id"]]).implode()
    keeps_ids = not renumbered and not new["tool_id"].is_in(in_use).any()
    keeps_ids = keeps_ids and are_distinct(new["tool_id"])
    named = new.select(*_TASK, row=pl.col("tool_id") if keeps_ids else _DERIVED)
    lines = file.lines.join(pl.concat([found, named]), on=_TASK, how="left", maintain_order="left")
    file.lines = lines.with_columns(id=pl.coalesce("row", "id")).drop("row")
    if renumbered:
        file.notes.append(
            f"Found {counted(renumbered, 'row')} by text: "
            f"the ids in {file.table.name} are the tool's own."
        )
    if new.height and timeline.commits and not (agreeing and keeps_ids):
        return [
            f"{file.table.name} has only the tool's own ids, and {counted(new.height, 'text')} "
            f"matched no row and became new rows: {listed(named['row'].sort(), new.height)}. "
            "If a column holds your ids, name it with --id."
        ]
    return []


def _rows_so_far(file: Records, earlier: Sequence[Records], timeline: Timeline) -> pl.DataFrame:
    """Each `row` with a text of it, the id a tool would give it, and any `record` that shows it."""
    parts = [
        timeline.rows().select(
            tool_id="id", text_hash="text_hash", row="id", record=pl.lit(None, pl.Int64)
        )
    ]
    for each in (*earlier, file):
        lines = each.lines.with_columns(record=pl.int_range(each.start, each.start + pl.len()))
        lines = lines.filter(pl.col("tool_id").is_null()) if each is file else lines
        if each.roles.keys("text") or each is not file:
            lines = lines.select(
                pl.col("tool_id").fill_null(pl.col("id")), "text_hash", "id", "record"
            )
            parts.append(lines.rename({"id": "row"}).unique([*_TASK, "row"], keep="first"))
    rows = pl.concat(parts)
    has_text = pl.col("text_hash") != NO_TEXT
    if rows.select(has_text.all()).item():
        return rows
    return rows.filter(has_text | ~has_text.any().over("row"))


def _by_text(
    tasks: pl.DataFrame, rows: pl.DataFrame, texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """The rows that have each task's text. Where one `agrees` in its id too, it is the only one."""
    same = tasks.join(rows, on=_TASK).unique(_TASK).select(_MATCH)
    rest = tasks.join(same, on=_TASK, how="anti")
    unclaimed = rows.join(same, on="row", how="anti").filter(pl.col("text_hash") != NO_TEXT)
    exact = rest.join(unclaimed.select("text_hash", "row").unique(), on="text_hash")
    loose = _by_loose_text(rest.join(exact, on=_TASK, how="anti"), texts, timeline, unclaimed)
    agrees = pl.col("agrees")
    others = pl.concat(each.select(_MATCH) for each in (exact, loose))
    others = others.with_columns(agrees=pl.col("row") == pl.col("tool_id"))
    if others["agrees"].any():
        others = others.filter(agrees | ~agrees.any().over(_TASK))
    return pl.concat([same.with_columns(agrees=True), others])


def _by_loose_text(
    tasks: pl.DataFrame, texts: Spool, timeline: Timeline, rows: pl.DataFrame
) -> pl.DataFrame:
    """Tools trim texts and misread their encoding, and the store may have edited them since."""
    keys = keys_of(timeline.head.columns, "text")
    if tasks.is_empty() or not keys:
        return tasks.clear().with_columns(row=pl.lit(None, pl.String))
    tasks = tasks.sort("record")
    shown = _shown(texts, tasks["record"], keys)
    mended = pl.Series([repaired(text) for text in shown], dtype=pl.String)
    wanted = pl.concat(tasks.with_columns(loose=each) for each in (shown, mended))
    wanted = wanted.with_columns(_without_space(pl.col("loose"))).filter(pl.col("loose") != "")
    stored = timeline.scan("texts", keys).select(row="id", loose=_without_space(_joined(keys)))
    with reading_store():
        stored = stored.filter(pl.col("loose").is_in(wanted["loose"].implode()))
        found = wanted.join(stored.collect(engine="streaming"), on="loose")
    return found.join(rows, on="row", how="semi").drop("loose").unique()


def _damaged(
    tasks: pl.DataFrame, rows: pl.DataFrame, texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """Where the other ids agree with their texts, one whose text is nearly its row's does too."""
    pairs = tasks.join(rows, on="tool_id", suffix="_known")
    if pairs.is_empty():
        return pairs
    from rapidfuzz.fuzz import ratio

    keys = keys_of(timeline.head.columns, "text")
    stored = aligned(pairs["row"], timeline.cells("texts", pairs["row"].unique(), keys))
    known = _shown(texts, pairs["record_known"])
    if keys:
        known = known.fill_null(stored.select(_joined(keys)).to_series())
    # Damage in transit spares plain ASCII.
    alike = [
        ratio(_ascii(new), _ascii(old)) >= _ALIKE_PERCENT
        and re.findall("[0-9]+", new) == re.findall("[0-9]+", old)
        and (len(_ascii(old)) * 2 > len(old) or repaired(new) == repaired(old))
        for new, old in zip(_shown(texts, pairs["record"]), known.fill_null(""), strict=True)
    ]
    return pairs.filter(pl.Series(alike)).sort("row").unique(_TASK, keep="first")


def _shown(texts: Spool, records: pl.Series, keys: Sequence[str] | None = None) -> pl.Series:
    """The joined texts of these records."""
    distinct = records.drop_nulls().unique().sort()
    parts = [pl.Series(dtype=pl.String)]
    for batch in texts.take(distinct):
        own = keys or sorted(set(batch.columns) - {LINE}) or ["text"]
        parts.append(with_all(batch, own).select(_joined(own)).to_series())
    return records.replace_strict(distinct, pl.concat(parts), default=None, return_dtype=pl.String)


def _joined(keys: Sequence[str]) -> pl.Expr:
    return pl.concat_str([pl.col(key).fill_null("") for key in sorted(keys)], separator="\0")


def _without_space(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\s+", " ").str.replace_all(r"^ | $| ?(\x00) ?", "${1}")


def _ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore")


def _refuse_shared(file: Records, matches: pl.DataFrame, on: list[str]) -> None:
    shared = matches.filter(pl.struct(on).is_duplicated())
    if shared.height:
        first = file.lines.join(shared, on=on, how="semi", maintain_order="left").head(1)
        rows = shared.join(first, on=on, how="semi")["row"].sort()
        raise InputError(
            f"{file.table.place(first[LINE][0])}: this text is that of the rows {listed(rows)}",
            "Add an id column, or name it with --id, to say which is meant.",
        )
