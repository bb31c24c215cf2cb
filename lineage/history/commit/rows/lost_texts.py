"""Find the row for a line that has no id and whose text a spreadsheet turned into an error."""

from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.text_forms import (
    numbered,
    plain_form,
    read_as,
    set_cells,
    texts_at,
)
from lineage.history.read.timeline import Timeline
from lineage.model.frames import aligned, without
from lineage.model.spreadsheets import FORMULA, is_error

_shape, _place = pl.col("shape"), pl.col("place")


def find_lost_texts(
    files: Sequence[Records],
    bare: Sequence[Records],
    errors: pl.Series,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
) -> None:
    """Amend the lines of the `bare` files whose texts, by their hashes in `errors`, are `#NAME?`.

    Such a line can only be a row that looks like a formula and that the file otherwise lacks.
    """
    is_lost = pl.col("text_hash").is_in(errors.implode())
    files = [file for file in files if not file.lines["tool_id"].count()]
    lines = numbered(files).filter(~is_lost)
    stored = timeline.rows().sort("position")["id"]
    whole = [file for file in files if not file.lines.select(is_lost.any()).item()]
    ids = pl.concat([stored, *(file.lines["id"] for file in whole)]).drop_nulls()
    order = ids.unique(maintain_order=True).to_frame("id")
    new = without(lines.filter(pl.col("id").is_first_distinct()), stored)
    cells = pl.concat(
        [
            timeline.cells("texts", stored, keys),
            new.select("id").hstack(texts_at(texts, new["record"], keys)),
        ]
    )
    formulas = cells.filter(pl.any_horizontal(pl.col(keys).str.contains(f"^{FORMULA}")))
    for file in (file for file in bare if not any(file is each for each in whole)):
        own = numbered([file]).with_columns(is_lost=is_lost)
        missing = without(formulas, own["id"]).select("id", shape=_shapes(keys))
        shown = texts_at(texts, own.filter("is_lost")["record"], keys)
        found = _found(file, own, missing, order, shown)
        if found.height:
            set_cells([file], "id", found["record"], found["id"])
            read_as([file], texts, found["record"], aligned(found["id"], formulas).drop("id"))
            file.notes.append(
                f"Found {counted(found['id'].n_unique(), 'row')} whose text is a spreadsheet's "
                f"error in {file.table.name}, by the other lines."
            )


def _shapes(keys: Sequence[str]) -> pl.Expr:
    """What is left of a row's texts once those that look like formulas are lost."""
    left = (
        pl.when(is_error(cell) | cell.str.contains(f"^{FORMULA}"))
        .then(pl.lit(""))
        .otherwise(plain_form(cell))
        for cell in map(pl.col, keys)
    )
    return pl.concat_str(left, separator="\0").str.strip_chars_end("\0")


def _found(
    file: Records,
    lines: pl.DataFrame,
    missing: pl.DataFrame,
    order: pl.DataFrame,
    shown: pl.DataFrame,
) -> pl.DataFrame:
    """The record and id of the lost lines: by their neighbours, or as the only row that fits."""
    places = aligned(lines["id"], order.with_columns(place=pl.int_range(pl.len())))["place"]
    shift = _place - pl.col("record")
    before, after = shift.forward_fill(), shift.backward_fill()
    lost = lines.with_columns(places).with_columns(
        place=pl.when((before == after).fill_null(True)).then(pl.coalesce(before, after))
        + pl.col("record")
    )
    lost = lost.filter("is_lost").hstack(shown.select(shape=_shapes(shown.columns)))
    lost = lost.select("record", "annotator", "place", "shape")
    lost = lost.filter(_shape.is_in(missing["shape"].implode()))
    placed = missing.join(order.with_columns(place=pl.int_range(pl.len())), on="id")
    found = lost.join(placed, on=["place", "shape"]).select("record", "id")

    rest, missing = lost.join(found, on="record", how="anti"), without(missing, found["id"])
    others = places.filter(~lines["is_lost"])
    is_alone = pl.struct("shape", "annotator").is_unique().all().over("shape")
    # With nothing else of its text left, it could as well be a new row among other new ones.
    is_sure = (_shape != "") | (len(others) > 0 and not others.has_nulls())
    only = rest.filter(is_alone, is_sure).join(missing.filter(_shape.is_unique()), on="shape")
    rest = rest.join(only, on="record", how="anti")
    if rest.height and (others.count() or others.is_empty()):
        rows = missing.filter(_shape == rest["shape"][0])["id"].sort()
        raise InputError(
            f"{file.place(rest['record'][0] - file.start)}: a spreadsheet has replaced this text "
            f"by an error, and without an id its row is not known"
            + (f": it may be {listed(rows, len(rows))}" if len(rows) else ""),
            "Put the text back, or delete the line.",
        )
    return pl.concat([found, only.select("record", "id")])
