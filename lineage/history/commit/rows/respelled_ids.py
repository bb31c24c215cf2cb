"""Finding the row of an id that a spreadsheet respelled: `41` or `41.0` for `0041`."""

from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, counted, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.cell_damage import is_damaged
from lineage.history.commit.rows.masked_rounds import Masks
from lineage.history.commit.rows.repeats import place
from lineage.history.commit.rows.text_forms import (
    is_in,
    numbered,
    plain_form,
    read_as,
    set_cells,
    texts_at,
)
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.frames import aligned, among, without
from lineage.model.hashing import NO_TEXT
from lineage.model.spreadsheets import FORMULA, unescaped

_id, _other = pl.col("id"), pl.col("other")
# Ids of several columns are joined by a bar, and each part is a cell of its own.
_NOT_PLAIN = rf"(^|\|)('{FORMULA}|(0[0-9]+|\+[0-9]+|-?[0-9]+\.0+|0[0-9]+\.0+)($|\|))"
_MAY_BE_RESPELLED = rf"(^|\|)('|{FORMULA}|[0-9]+(\.0+)?($|\|))"


def read_respelled_ids(
    files: Sequence[Records], keys: Sequence[str], texts: Spool, timeline: Timeline
) -> list[str]:
    """Restore respelled ids, except where the text is not the row's. Returns warnings."""
    own = [file for file in files if file.has_own_ids]
    if not own or not (timeline.commits or len(own) > 1 or own[0].of_votes):
        return []
    lines = numbered(own).filter(pl.col("tool_id").is_null()).select("id", "record", "text_hash")
    pairs = _spelled_alike(lines.select("id").filter(_id.str.contains(_MAY_BE_RESPELLED)), timeline)
    if pairs.is_empty():
        return []
    lines = among(lines, pl.concat([pairs["id"], pairs["other"]]))
    pairs = lines.join(pairs, on="id").sort("record")
    originals = _texts_of_rows(pairs["other"], lines, keys, texts, timeline)
    pairs = _compared(pairs.with_row_index(), originals, keys, texts, timeline)
    pairs = _without_listed_apart(pairs, own)
    # All the lines of an id are about one row.
    fits = (pl.col("is_same") | ~pl.col("has_text")).all().over("id", "other")
    found, rest = _one_each(files, pairs.filter(fits)), pairs.filter(~fits)

    set_cells(own, "id", found["record"], found["other"])
    if keys:
        # What changed the id has changed the text too, if anything has.
        copies = found.filter("is_copy")
        read_as(own, texts, copies["record"], originals[copies["index"]].drop("id"))
    for file in own:
        mine = found.filter(is_in(file))
        if mine.height:
            file.notes.append(
                f"Read {counted(mine['id'].n_unique(), 'id')} in {file.table.name} as a "
                f"spreadsheet's spelling of another: {quoted(mine['id'][0])} is the row "
                f"{quoted(mine['other'][0])}."
            )
    rest = without(rest.filter("is_stored"), found["id"])
    if rest.is_empty():
        return []
    return [
        f"{place(files, rest['record'][0])}: the id {quoted(rest['id'][0])} is not in the store, "
        f"but {quoted(rest['other'][0])} is, with another text. So it is read as a new row "
        f"({counted(rest['id'].n_unique(), 'id')} in all). To edit a row, give its id as stored."
    ]


def _plain(ids: pl.Expr) -> pl.Expr:
    part = unescaped(pl.element()).str.replace(r"^(?:\+|(-))?0*([0-9]+?)(?:\.0+)?$", "${1}${2}")
    return ids.str.split("|").list.eval(part).list.join("|")


def _spelled_alike(given: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """Each `id` that the store never had, with any `other` that may be the same one."""
    if given.is_empty():
        return given
    is_odd = _id.str.contains(_NOT_PLAIN)
    with reading_store():
        odd = timeline.scan("rows").select("id").filter(is_odd).collect()
    if odd.is_empty() and not given.select(is_odd.any()).item():
        return given.clear()
    given = without(given, timeline.lines("rows", given["id"], columns=["id"])["id"]).unique()
    if given.is_empty():
        return given
    given, odd = (
        each.with_columns(plain=_plain(pl.when(is_odd).then(_id)).fill_null(_id))
        for each in (given, odd.unique())
    )
    alike = odd.join(given, on="plain", how="semi")
    plain = given.filter(is_odd).select(id="plain", plain="plain").unique()
    stored = pl.concat([alike, plain])
    stored = among(stored, timeline.rows(stored["id"])["id"])
    # Among new ids, the one with most zeros and nothing added is nearest to the original.
    added = _id.str.contains(r"(^|\|)'|\.0+($|\|)")
    new = given.filter(pl.col("plain").is_duplicated()).join(stored, on="plain", how="anti")
    new = new.sort(added, -_id.str.len_bytes().cast(pl.Int64), "id").unique("plain", keep="first")
    others = pl.concat([stored.with_columns(is_stored=True), new.with_columns(is_stored=False)])
    return given.join(others.rename({"id": "other"}), on="plain").filter(_id != _other)


def _texts_of_rows(
    ids: pl.Series, lines: pl.DataFrame, keys: Sequence[str], texts: Spool, timeline: Timeline
) -> pl.DataFrame:
    """For each of `ids`, its stored texts, or else the first that the files give."""
    stored = timeline.cells("texts", ids.unique(), keys)
    if not keys:
        return ids.to_frame("id")
    new = without(among(lines, ids), stored["id"]).filter(pl.col("text_hash") != NO_TEXT)
    new = new.unique("id", keep="first")
    given = new.select("id").hstack(texts_at(texts, new["record"], keys))
    return aligned(ids, pl.concat([stored, given]))


def _compared(
    pairs: pl.DataFrame,
    originals: pl.DataFrame,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
) -> pl.DataFrame:
    """Adds whether both have a text, whether it is the same, and whether the line's is a copy."""
    if not keys:
        return pairs.with_columns(has_text=False, is_same=True)
    shown = originals.select("id").hstack(texts_at(texts, pairs["record"], keys))
    unmasked = Masks(timeline).unmasked("texts", shown)
    has_text, is_same, is_copy = pl.lit(False), pl.lit(True), pl.lit(True)
    for key in keys:
        given, new, old = (
            each.select(plain_form(pl.col(key))).to_series()
            for each in (shown, unmasked, originals)
        )
        both = (new != "") & (old != "")
        has_text |= both
        is_same &= ~both | (new == old) | is_damaged(shown[key], originals[key])
        is_copy &= given == old
    had = timeline.lines("rows", pairs["other"].unique(), columns=("id", "text_hash"))
    had = had.select("text_hash", other="id", had=True).unique()
    pairs = pairs.join(had, on=["other", "text_hash"], how="left", maintain_order="left")
    is_exact = pl.col("had").is_not_null()
    return pairs.with_columns(
        has_text=has_text, is_same=is_same | is_exact, is_copy=has_text & is_copy & ~is_exact
    )


def _without_listed_apart(pairs: pl.DataFrame, files: Sequence[Records]) -> pl.DataFrame:
    """Spellings that one file has side by side are two rows, unless they are votes on one text."""
    for file in files:
        ids = file.lines["id"].implode()
        both = _id.is_in(ids) & _other.is_in(ids)
        if not file.of_votes:
            rivals = pairs.filter(_id.is_in(ids), "is_same").unique(["id", "other"])["other"]
            both |= _id.is_in(ids) & _other.is_in(rivals.filter(rivals.is_duplicated()).implode())
        pairs = pairs.filter(~both | (pl.col("has_text") & file.of_votes))
    return pairs


def _one_each(files: Sequence[Records], found: pl.DataFrame) -> pl.DataFrame:
    several = found.filter(pl.col("record").is_duplicated())
    if several.height:
        id = several["id"][0]
        rows = several.filter(id=id)["other"].unique().sort()
        raise InputError(
            f"{place(files, several['record'][0])}: the id {quoted(id)} is not in the store, and "
            f"may be a spreadsheet's spelling of {listed(rows)}",
            "Write the id as it is stored.",
        )
    return found
