"""Match lines to stored rows when a file has no ids, or only a labelling tool's ids."""

import re
import shlex
from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, advice, counted, listed
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.cell_damage import is_copy
from lineage.history.commit.rows.lost_texts import find_lost_texts
from lineage.history.commit.rows.masked_rounds import Masks
from lineage.history.commit.rows.occurrences import tell_repeats_apart
from lineage.history.commit.rows.text_copies import read_copies_as_originals
from lineage.history.commit.rows.text_forms import (
    DERIVED_ID,
    has_structured_text,
    numbered,
    plain_form,
    texts_at,
)
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.masked_cells import repaired
from lineage.model.columns import LINE
from lineage.model.frames import aligned, are_distinct
from lineage.model.hashing import NO_TEXT, is_no_text

_TASK = ["tool_id", "text_hash"]
_MATCH = [*_TASK, "row"]
_ALIKE_PERCENT = 80


def find_rows_by_text(
    files: Sequence[Records], keys: Sequence[str], texts: Spool, timeline: Timeline, store: Timeline
) -> list[str]:
    """Give the lines of the files without ids those of their rows. Returns warnings.

    A text that the store or a file with ids has is that row; any other gets an id from its hash.
    Where `timeline` is empty so that texts are read as written, repeats are still `store`'s.
    """
    bare = [file for file in files if not file.roles.id]
    rows = timeline.rows().select("text_hash", row="id", record=pl.lit(None, pl.Int64))
    if with_ids := [file for file in files if file.roles.id]:
        lines = numbered(with_ids).filter(pl.col("tool_id").is_null())
        rows = pl.concat([rows, lines.select("text_hash", row="id", record="record")])
        rows = rows.unique(["text_hash", "row"], keep="first", maintain_order=True)
    masks = Masks(timeline)
    masked = pl.concat(masks.rows_shown(file, texts) for file in bare).unique()
    known = pl.concat([rows.drop("record"), masked])

    def unknown(lines: pl.DataFrame) -> pl.DataFrame:
        if known.height:
            lines = lines.join(known, on="text_hash", how="anti", maintain_order="left")
        if not timeline.commits:
            return lines
        # A row keeps the id that its first text gave it, and that text still means the row.
        had = timeline.lines("rows", lines.select(DERIVED_ID).to_series(), columns=["id"])["id"]
        return lines.filter(~DERIVED_ID.is_in(had.implode()))

    new = unknown(numbered(bare).select("text_hash", "record"))
    if not are_distinct(new["text_hash"]):
        new = new.filter(pl.col("text_hash").is_first_distinct())
    errors = new["text_hash"].clear()
    if new.height and not all(map(has_structured_text, bare)):
        errors, wholes = read_copies_as_originals(files, bare, new, rows, keys, texts, timeline)
        known = pl.concat([known, wholes])
    for file in bare:
        found = known.join(file.lines, on="text_hash", how="semi")
        found = found.unique("text_hash", keep="first")
        lines = file.lines.join(found, on="text_hash", how="left", maintain_order="left")
        file.lines = lines.with_columns(id=pl.coalesce("row", DERIVED_ID)).drop("row")
    if store.commits and not timeline.commits:
        known = store.rows().select("text_hash", row="id")
        known = known.filter(pl.col("row").str.starts_with(DERIVED_ID))
    tell_repeats_apart(files, known, store)
    if len(errors) and (timeline.commits or len(files) > 1):
        find_lost_texts(files, bare, errors, keys, texts, timeline)
    if not any(commit.body.column_names.get("id") for commit in timeline.commits):
        return []
    return [
        advice(
            "{name} has no id column, though the store's rows have ids: {some} matched no "
            "row and became new rows.",
            "{--id} names the column.",
            name=file.table.name,
            some=counted(count, "text"),
        )
        for file in bare
        if (count := unknown(file.lines)["text_hash"].n_unique())
    ]


def find_added_rows(file: Records, timeline: Timeline) -> None:
    """Give ids to the lines that were added by hand among rows that are known by their texts."""
    if not (file.roles.id and file.lines["id"].has_nulls()):
        return
    rows = pl.concat(each.select("text_hash", row="id") for each in (file.lines, timeline.rows()))
    rows = rows.drop_nulls().unique(maintain_order=True)
    added = file.lines.filter(pl.col("id").is_null())
    _refuse_shared(file, rows.join(added, on="text_hash", how="semi"), ["text_hash"])
    rows = rows.unique("text_hash", keep="first")
    lines = file.lines.join(rows, on="text_hash", how="left", maintain_order="left")
    file.lines = lines.with_columns(id=pl.coalesce("id", "row", DERIVED_ID)).drop("row")


def match_tool_ids(
    file: Records, earlier: Sequence[Records], keys: Sequence[str], texts: Spool, timeline: Timeline
) -> list[str]:
    """Give the lines that have only a tool's ids those of their rows. Returns warnings.

    Another project numbers its tasks alike, so a number counts only where the text agrees.
    """
    masked = Masks(timeline).rows_shown(file, texts)
    lines = file.lines.with_columns(record=pl.int_range(file.start, file.start + pl.len()))
    tasks = lines.drop_nulls("tool_id").select(*_TASK, "record")
    tasks = tasks.filter(pl.struct(_TASK).is_first_distinct())
    masked = masked.with_columns(tool_id="row")
    rows = pl.concat([_rows_so_far(file, earlier, timeline), masked], how="diagonal")
    if rows.is_empty() and are_distinct(tasks["tool_id"]):
        return []
    if not file.roles.keys("text") and not is_no_text(rows["text_hash"]).all():
        option = shlex.quote(file.table.columns[file.roles.id[0]])
        raise InputError(
            f"{file.table.name} has only the tool's own ids, and no text to find their rows by",
            advice(
                "Name the text with {--text}, or the store's ids with {--id}, as in {--id} "
                "{option}.",
                option=option,
            ),
        )

    found = _by_text(tasks, rows, keys, texts, timeline)
    _refuse_shared(file, found, _TASK)
    agreeing, renumbered = int(found["agrees"].sum()), int((~found["agrees"]).sum())
    # Rows without a text have nothing but their ids to be known by.
    bare = rows.filter(pl.col("text_hash") == NO_TEXT).select("tool_id", "row").unique("tool_id")
    by_id = tasks.join(found, on=_TASK, how="anti").join(bare, on="tool_id")
    found = pl.concat(each.select(_MATCH) for each in (found, by_id))
    if agreeing and not renumbered:
        damaged = _damaged(tasks.join(found, on=_TASK, how="anti"), rows, keys, texts, timeline)
        found = pl.concat([found, damaged.select(_MATCH)])

    new = tasks.join(found, on=_TASK, how="anti")
    in_use = pl.concat([rows["row"], rows["tool_id"]]).implode()
    keeps_ids = not renumbered and not new["tool_id"].is_in(in_use).any()
    keeps_ids = keeps_ids and are_distinct(new["tool_id"])
    named = new.select(*_TASK, row=pl.col("tool_id") if keeps_ids else DERIVED_ID)
    lines = file.lines.join(pl.concat([found, named]), on=_TASK, how="left", maintain_order="left")
    file.lines = lines.with_columns(id=pl.coalesce("row", "id")).drop("row")
    if renumbered:
        file.notes.append(
            f"Found {counted(renumbered, 'row')} by text: "
            f"the ids in {file.table.name} are the tool's own."
        )
    if new.height and timeline.commits and not (agreeing and keeps_ids):
        return [
            advice(
                "{name} has only the tool's own ids, and {some} matched no row and became new "
                "rows: {which}.",
                "If a column holds your ids, name it with {--id}.",
                name=file.table.name,
                some=counted(new.height, "text"),
                which=listed(named["row"].sort(), new.height),
            )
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
    tasks: pl.DataFrame, rows: pl.DataFrame, keys: Sequence[str], texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """The rows that have each task's text. Where one `agrees` in its id too, it is the only one."""
    same = tasks.join(rows, on=_TASK).unique(_TASK).select(_MATCH)
    rest = tasks.join(same, on=_TASK, how="anti")
    unclaimed = rows.join(same, on="row", how="anti").filter(pl.col("text_hash") != NO_TEXT)
    exact = rest.join(unclaimed.select("text_hash", "row").unique(), on="text_hash")
    loose = _by_loose_text(rest.join(exact, on=_TASK, how="anti"), unclaimed, keys, texts, timeline)
    agrees = pl.col("agrees")
    others = pl.concat(each.select(_MATCH) for each in (exact, loose))
    others = others.with_columns(agrees=pl.col("row") == pl.col("tool_id"))
    if others["agrees"].any():
        others = others.filter(agrees | ~agrees.any().over(_TASK))
    return pl.concat([same.with_columns(agrees=True), others])


def _by_loose_text(
    tasks: pl.DataFrame, rows: pl.DataFrame, keys: Sequence[str], texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """Tools trim texts and misread their encoding, and the store may have edited them since."""
    if tasks.is_empty() or not keys:
        return tasks.clear().with_columns(row=pl.lit(None, pl.String))
    shown = texts_at(texts, tasks["record"], keys)
    mended = pl.DataFrame(
        pl.Series(cells.name, [cell and repaired(cell) for cell in cells], pl.String)
        for cells in shown
    )
    loose = _joined([plain_form(pl.col(key)).str.replace_all(r"\s+", " ") for key in keys])
    wanted = pl.concat(tasks.hstack(each.select(loose=loose)) for each in (shown, mended))
    wanted = wanted.filter(pl.col("loose").str.contains(r"[^\x00]"))
    in_files = rows.drop_nulls("record")
    in_files = in_files.select(id="row").hstack(texts_at(texts, in_files["record"], keys))
    known = pl.concat([timeline.scan("texts", keys).select("id", *keys), in_files.lazy()])
    with reading_store():
        known = known.select(row="id", loose=loose)
        known = known.filter(pl.col("loose").is_in(wanted["loose"].implode()))
        found = wanted.join(known.collect(engine="streaming"), on="loose")
    return found.join(rows, on="row", how="semi").drop("loose").unique()


def _damaged(
    tasks: pl.DataFrame, rows: pl.DataFrame, keys: Sequence[str], texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """Where the other ids agree with their texts, one whose text is nearly its row's does too."""
    pairs = tasks.join(rows, on="tool_id", suffix="_known")
    if pairs.is_empty() or not keys:
        return pairs.clear()
    from rapidfuzz.fuzz import ratio

    is_stored = pl.col("record_known").is_null()
    stored, in_files = pairs.filter(is_stored), pairs.filter(~is_stored)
    pairs = pl.concat([stored, in_files])
    cells = aligned(stored["row"], timeline.cells("texts", stored["row"].unique(), keys))
    known = pl.concat([cells.select(keys), texts_at(texts, in_files["record_known"], keys)])
    shown = texts_at(texts, pairs["record"], keys)
    joined = _joined([pl.col(key).fill_null("") for key in keys])
    new_texts, old_texts = (each.select(joined).to_series() for each in (shown, known))
    # Damage in transit spares plain ASCII.
    alike = [
        ratio(_ascii(new), _ascii(old)) >= _ALIKE_PERCENT
        and re.findall("[0-9]+", new) == re.findall("[0-9]+", old)
        and (len(_ascii(old)) * 2 > len(old) or repaired(new) == repaired(old))
        for new, old in zip(new_texts, old_texts, strict=True)
    ]
    pairs = pairs.filter(pl.Series(alike) | is_copy(shown, known))
    return pairs.sort("row").unique(_TASK, keep="first")


def _joined(cells: Sequence[pl.Expr]) -> pl.Expr:
    return pl.concat_str(cells, separator="\0")


def _ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore")


def _refuse_shared(file: Records, matches: pl.DataFrame, on: list[str]) -> None:
    shared = matches.filter(pl.struct(on).is_duplicated())
    if shared.height:
        first = file.lines.join(shared, on=on, how="semi", maintain_order="left").head(1)
        rows = shared.join(first, on=on, how="semi")["row"].sort()
        raise InputError(
            f"{file.table.place(first[LINE][0])}: this text is that of the rows {listed(rows)}",
            advice("Add an id column, or name it with {--id}, to say which is meant."),
        )
