"""Keep apart the ids that start again in each split, as `train|0` and `test|0`."""

from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, advice, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.splits import SPLIT
from lineage.history.commit.rows.named_splits import stored_splits
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import LINE
from lineage.model.frames import aligned, are_distinct
from lineage.model.hashing import NO_TEXT

_id, _split, _text = pl.col("id"), pl.col(SPLIT), pl.col("text_hash")
_BAR = "|"


def prefix_split_ids(files: Sequence[Records], timeline: Timeline) -> None:
    """Put its split before each id that needs it, and find the rows of bare ids."""
    own = [file for file in files if file.has_own_ids and not file.roles.id_prefix]
    splits = stored_splits(timeline) if own else []
    prefixes = _prefixes(splits, timeline)
    if not prefixes and not any(SPLIT in file.attributes for file in own):
        return
    # An export has the whole ids.
    starts = [f"{prefix}{_BAR}" for prefix in prefixes]
    own = [f for f in own if not any(f.lines["id"].str.starts_with(s).any() for s in starts)]
    with_split = [file for file in own if SPLIT in file.attributes]
    stored = _stored(timeline) if splits and own else None
    restarting = set(prefixes) | _restarting(with_split, stored, prefixes)
    for file in with_split:
        lines = _lines(file)
        is_apart = lines[SPLIT].is_in(restarting).fill_null(False)
        if stored is not None:
            old = aligned(lines["id"], stored)
            is_same = (old[SPLIT] == lines[SPLIT]) | (old["text_hash"] == lines["text_hash"])
            is_apart &= ~is_same.fill_null(False)
        if is_apart.any():
            whole = _joined(file, lines[SPLIT], lines["id"])
            file.lines = file.lines.with_columns(id=whole.zip_with(is_apart, lines["id"]))
            if len(new := whole.filter(is_apart & ~lines[SPLIT].is_in(prefixes))):
                file.notes.append(
                    f"The ids start again in each split, so those of {file.table.name} are "
                    f"stored as {quoted(new[0])} and so on."
                )
    if restarting and len(with_split) < len(own):
        given = [_lines(file) for file in with_split]
        rows = pl.concat([*([] if stored is None else [stored]), *given], how="diagonal")
        for file in (file for file in own if SPLIT not in file.attributes):
            _find_bare_ids(file, rows.unique("id", keep="first"), sorted(restarting))


def _prefixes(splits: Sequence[str], timeline: Timeline) -> list[str]:
    """The splits that the store's ids begin with."""
    if not splits:
        return []
    ids = timeline.scan("rows").select("id").filter(_id.str.contains(_BAR, literal=True))
    with reading_store():
        found = ids.select(_id.str.split(_BAR).list.first().unique()).collect()["id"]
    return [split for split in splits if split in found]


def _stored(timeline: Timeline) -> pl.DataFrame:
    rows = timeline.rows().select("id", "text_hash")
    cells = aligned(rows["id"], timeline.cells("attributes", rows["id"], [SPLIT]))
    return rows.with_columns(cells[SPLIT])


def _lines(file: Records) -> pl.DataFrame:
    """`named` says that the split is a file's, and no cell that somebody may have mistyped."""
    return file.lines.select(
        "id",
        file.attributes[SPLIT].alias(SPLIT),
        text_hash=pl.when(_text != NO_TEXT).then(_text),
        named=file.table.split is not None,
    )


def _restarting(
    files: Sequence[Records], stored: pl.DataFrame | None, prefixes: Sequence[str]
) -> set[str]:
    """The files' splits, if their ids are also those of other rows in other splits."""
    if not files:
        return set()
    lines = pl.concat(map(_lines, files)).drop_nulls([SPLIT, "text_hash"])
    splits = set(lines[SPLIT].unique())
    if stored is not None and prefixes and stored[SPLIT].is_in(prefixes).all():
        return splits
    if not are_distinct(lines["id"]):
        rows = lines.unique(["id", SPLIT])
        shared = rows.filter(_id.is_duplicated())
        unlike = shared.filter(_text.n_unique().over("id") > 1)["id"].n_unique()
        fewest = min(rows.group_by(SPLIT).len()["len"])
        if shared["named"].any() or unlike * 2 >= fewest:
            return splits
    if stored is None:
        return set()
    new = lines.join(stored, on=SPLIT, how="anti").join(stored, on="id", suffix="_stored")
    # A row or two may have been moved and rewritten by hand.
    is_sure = pl.col("named").any() | (pl.len() > 2)
    are_others = (_text != pl.col("text_hash_stored")).mean() > 0.5
    return set(new.group_by(SPLIT).agg(others=is_sure & are_others).filter("others")[SPLIT])


def _joined(file: Records, splits: pl.Series, ids: pl.Series) -> pl.Series:
    """As --id-prefix joins them. The parts of an id from several columns are escaped already."""
    if len(file.roles.id) > 1:
        return splits + _BAR + ids
    return joined_ids(pl.DataFrame({SPLIT: splits, "id": ids}), [SPLIT, "id"])


def _find_bare_ids(file: Records, rows: pl.DataFrame, splits: Sequence[str]) -> None:
    """An id that no row has as it is means the one row that has it behind a split."""
    lines = file.lines.select(LINE, "id", "text_hash").with_row_index()
    lines = lines.join(rows, on="id", how="anti", maintain_order="left")
    each = lines.join(pl.DataFrame({SPLIT: splits}), how="cross")
    each = each.with_columns(row=_joined(file, each[SPLIT], each["id"]))
    fits = each.join(rows.select(row="id", stored="text_hash"), on="row")
    if fits.is_empty():
        return
    fits = fits.with_columns(same=(_text == pl.col("stored")).fill_null(False))
    is_alone = pl.len().over("index") == 1
    sure = fits.filter("same").filter(is_alone)
    # A file that is plainly of one split may have edited a text, or added a row.
    if sure[SPLIT].n_unique() == 1 and sure.height * 2 > lines.height:
        found = each.filter(_split == sure[SPLIT][0])
    else:
        found = pl.concat([sure, fits.filter(is_alone, _text == NO_TEXT)])
    if (rest := fits.join(found, on="index", how="anti").sort("index", "row")).height:
        first = rest.filter(index=rest["index"][0])
        raise InputError(
            f"{file.table.place(first[LINE][0])}: the id {quoted(first['id'][0])} is not in the "
            f"store, and may mean {listed(first['row'])}",
            advice(
                "Say which split the file is of, as in {--id-prefix} {split}, or give another "
                "name there if these are new rows.",
                split=first[SPLIT][0],
            ),
        )
    ids = file.lines["id"].clone().scatter(found["index"], found["row"])
    file.lines = file.lines.with_columns(id=ids)
