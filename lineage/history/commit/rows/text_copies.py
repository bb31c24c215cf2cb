"""Match a slightly altered text without an id to its original, to avoid a duplicate row."""

from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl

from lineage.errors import InputError, advice, counted, listed
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.table import with_all
from lineage.history.commit.rows.cell_damage import SHORTEST_CUT, cut_copies
from lineage.history.commit.rows.repeats import place
from lineage.history.commit.rows.text_forms import (
    DERIVED_ID,
    form_hash,
    is_garbled,
    numbered,
    plain_form,
    read_as,
    start_hash,
    texts_at,
)
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.masked_cells import repaired
from lineage.model.frames import are_distinct
from lineage.model.hashing import text_hashes
from lineage.model.spreadsheets import is_error, unescaped

# Long texts that begin alike for so many characters are worth a closer look.
_OPENING = 500
# With spaces, as no column's key has.
_BEGINS_ALIKE = "begins alike"
_form, _rank = pl.col("form"), pl.col("rank")


def read_copies_as_originals(
    files: Sequence[Records],
    bare: Sequence[Records],
    unknown: pl.DataFrame,
    rows: pl.DataFrame,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
) -> tuple[pl.Series, pl.DataFrame]:
    """Amend the lines of the `bare` files, which have no ids.

    Returns the hashes of error values, and the text_hash and row of texts that a row has cut.

    `unknown` has the text_hash and first record of each text that no row has exactly. `rows` has
    the row and text_hash of those in the store, and of those in files with ids, with their record.
    """
    unknown = unknown.hstack(_described(texts, unknown["record"], keys))
    errors = unknown.filter("is_error")["text_hash"]
    is_suspect = unknown["is_misread"].any() or not are_distinct(unknown["opening"].drop_nulls())
    is_alone = rows.is_empty() and not is_suspect
    if is_alone:
        unknown = unknown.filter(pl.col("start").is_duplicated())
    forms = (
        _facts(batch, keys, form_hash(keys))["form"] for batch in texts.take(unknown["record"])
    )
    unknown = unknown.with_columns(pl.concat([pl.Series("form", [], pl.UInt64), *forms]))
    if is_alone and are_distinct(unknown["form"]):
        return errors, rows.select("text_hash", "row")

    misread = unknown.filter("is_misread")
    repairs = _repairs(texts_at(texts, misread["record"], keys))
    mended = misread.select("form", whole=repairs["form"])
    wanted = pl.concat([unknown.select(repairs.columns), repairs])
    known, cells = _known(rows, wanted, unknown["opening"].drop_nulls(), keys, texts, timeline)
    opening, theirs = pl.col("opening"), cells.select(_opening(keys)).to_series()
    long = unknown.drop_nulls("opening").filter(
        opening.is_duplicated() | opening.is_in(_all(theirs))
    )
    cut = _cut_forms(pl.concat([cells, texts_at(texts, long["record"], keys)]), unknown["opening"])
    mended = mended.filter(pl.col("whole").is_in(_all(known["form"], unknown["form"])))
    unknown = _with_whole_forms(files, unknown, pl.concat([mended, cut]), known["form"])

    found = unknown.select("text_hash", "record", "form").join(known, on="form")
    found = found.filter(_rank == _rank.min().over("text_hash")).unique(["text_hash", "row"])
    _refuse_several(files, found)
    unknown = unknown.join(found, on="text_hash", how="anti")
    # The whole of a text that was stored cut is no copy: it may repair the row.
    wholes = cut.unique().join(known.filter(rank=0), on="form").select("row", form="whole")
    wholes = wholes.join(unknown, on="form").select("text_hash", "row")
    wholes = wholes.filter(pl.all_horizontal(pl.all().is_unique()))
    new, new_cells = _among_new(unknown.join(wholes, on="text_hash", how="anti"), keys, texts)
    copies = pl.concat(
        [found.select("text_hash", "index"), new.with_columns(pl.col("index") + cells.height)]
    )
    if copies.height:
        _amend(bare, copies, pl.concat([cells, new_cells]), texts)
    return errors, wholes


def _described(texts: Spool, records: pl.Series, keys: Sequence[str]) -> pl.DataFrame:
    cells = [pl.col(key) for key in keys]
    facts = (
        start_hash(keys),
        _opening(keys),
        pl.any_horizontal(map(is_error, cells)).fill_null(False).alias("is_error"),
        pl.any_horizontal(map(is_garbled, cells)).alias("is_misread"),
    )
    return pl.concat(_facts(batch, keys, *facts) for batch in texts.take(records))


def _facts(batch: pl.DataFrame, keys: Sequence[str], *facts: pl.Expr) -> pl.DataFrame:
    """Lazily, so that what the expressions share is worked out once."""
    return with_all(batch, keys).lazy().select(facts).collect()


def _opening(keys: Sequence[str]) -> pl.Expr:
    """A number for how a text begins, if it is long enough to have been cut, or to be."""
    long = (pl.when(pl.col(key).str.len_bytes() >= SHORTEST_CUT).then(key) for key in keys)
    start = pl.coalesce(long).str.head(4 * _OPENING)
    opening = plain_form(start).str.head(_OPENING).hash()
    return pl.when(start.is_not_null()).then(opening).alias("opening")


def _known(
    rows: pl.DataFrame,
    wanted: pl.DataFrame,
    openings: pl.Series,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows' texts with a `wanted` start and form, or one of these openings.

    Their cells come too, by `index`. By `rank`, a row's stored text goes before a file's, and that
    before the first one it had.
    """
    begins_alike = pl.col(_BEGINS_ALIKE)
    marked = start_hash(keys).is_in(wanted["start"].implode()).alias(_BEGINS_ALIKE)
    is_wanted = form_hash(keys, begins_alike).is_in(wanted["form"].implode())
    if len(openings):
        is_wanted |= _opening(keys).is_in(openings.implode())
    with reading_store():
        scan = timeline.scan("texts", keys).select("id", *keys)
        found = scan.with_columns(marked).filter(is_wanted).drop(_BEGINS_ALIKE)
        stored = found.collect(engine="streaming")
    lines = stored.select(row="id", text_hash=text_hashes(stored, keys))
    present = rows.filter(pl.col("record").is_null()).select("row", "text_hash", rank=0)
    lines = lines.join(present, on=["row", "text_hash"], how="left", maintain_order="left")
    first = pl.when(pl.col("row").str.starts_with(DERIVED_ID)).then(2)
    parts, cells = [lines.select("row", _rank.fill_null(first))], [stored.drop("id")]
    in_files, done = rows.drop_nulls("record").sort("record"), 0
    for batch in texts.take(in_files["record"]):
        batch = with_all(batch, keys).select(keys)
        hits = _facts(batch.with_columns(marked), keys, is_wanted.fill_null(False)).to_series()
        parts.append(in_files.slice(done, batch.height).filter(hits).select("row", rank=1))
        cells.append(batch.filter(hits))
        done += batch.height
    ranked = pl.concat(parts)
    kept = pl.concat(cells).filter(ranked["rank"].is_not_null())
    return ranked.drop_nulls("rank").hstack(kept.select(form_hash(keys))).with_row_index(), kept


def _repairs(cells: pl.DataFrame) -> pl.DataFrame:
    """The start and form of these texts, had their encoding been read rightly."""
    rows = [[cell and repaired(cell) for cell in row] for row in cells.iter_rows()]
    mended = pl.DataFrame(rows, cells.schema, orient="row")
    return mended.select(start_hash(cells.columns), form_hash(cells.columns))


def _cut_forms(cells: pl.DataFrame, openings: pl.Series) -> pl.DataFrame:
    """The `form` of each copy that a cell's limit makes of these texts, and that of the `whole`."""
    cells = cells.filter(_opening(cells.columns).is_in(openings.drop_nulls().implode()))

    def copies() -> Iterator[tuple[pl.Series, int]]:
        for row in cells.iter_rows():
            each = list(product(*([cell, *cut_copies(cell or "")] for cell in row)))
            forms = _forms(each, cells)
            yield forms[1:], forms[0]

    pairs = [(form, whole) for forms, whole in copies() for form in forms]
    return pl.DataFrame(pairs, {"form": pl.UInt64, "whole": pl.UInt64}, orient="row")


def _forms(rows: Sequence[Sequence[str | None]], like: pl.DataFrame) -> pl.Series:
    return pl.DataFrame(rows, like.schema, orient="row").select(form_hash(like.columns)).to_series()


def _all(*forms: pl.Series) -> pl.Series:
    return pl.concat(forms).implode()


def _with_whole_forms(
    files: Sequence[Records], unknown: pl.DataFrame, damage: pl.DataFrame, known: pl.Series
) -> pl.DataFrame:
    """A text that `is_damaged` takes the form of the whole one, unless a row has it as it is."""
    damage = damage.filter(_form != pl.col("whole"), ~_form.is_in(known.implode()))
    damage = damage.filter(_form.is_in(unknown["form"].implode())).unique()
    # Of a text that was cut at both limits, the longer copy is not the whole.
    damage = damage.filter(~pl.col("whole").is_in(damage["form"].implode()))
    unclear = unknown.join(damage.filter(_form.is_duplicated()), on="form", how="semi")
    if unclear.height:
        raise InputError(
            f"{place(files, unclear['record'].sort()[0])}: this text was cut at a cell's limit, "
            "and several others begin so",
            advice("Add an id column, or name it with {--id}, to say which is meant."),
        )
    unknown = unknown.join(damage, on="form", how="left")
    whole = pl.col("whole")
    return unknown.with_columns(form=whole.fill_null(_form), is_damaged=whole.is_not_null())


def _refuse_several(files: Sequence[Records], found: pl.DataFrame) -> None:
    several = found.filter(pl.col("text_hash").is_duplicated()).sort("record")
    if several.height:
        record = several["record"][0]
        raise InputError(
            f"{place(files, record)}: this text is nearly that of the rows "
            f"{listed(several.filter(record=record)['row'].sort())}, and exactly that of none",
            advice("Add an id column, or name it with {--id}, to say which is meant."),
        )


def _among_new(
    new: pl.DataFrame, keys: Sequence[str], texts: Spool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Of a new text's forms the tidiest is stored, whichever file comes first."""
    new = new.filter(_form.is_duplicated()).sort("record")
    cells = texts_at(texts, new["record"], keys)
    faults = pl.sum_horizontal(
        fault.cast(pl.Int32)
        for cell in map(pl.col, keys)
        for fault in (
            cell != unescaped(cell),
            cell != cell.str.strip_chars(),
            cell != cell.str.normalize("NFC"),
            cell.str.contains("\r[^\n]|_x000[Dd]_"),
        )
    )
    new = new.with_row_index().hstack(cells.select(faults=faults))
    new = new.sort("is_damaged", "faults", "text_hash")
    copies = new.with_columns(pl.col("index").first().over("form"))
    return copies.filter(~_form.is_first_distinct()).select("text_hash", "index"), cells


def _amend(
    bare: Sequence[Records], copies: pl.DataFrame, originals: pl.DataFrame, texts: Spool
) -> None:
    """`copies` has each copy's text_hash, and the `index` of its original."""
    hashes = text_hashes(originals[copies["index"]], originals.columns)
    copies = copies.with_columns(original=hashes)
    for file in bare:
        copies = copies.join(_listed_apart(file, copies), on="text_hash", how="anti")
    lines = [numbered([file]).join(copies, on="text_hash") for file in bare]
    for file, own in zip(bare, lines, strict=True):
        if count := own["text_hash"].n_unique():
            file.notes.append(
                f"Read {counted(count, 'text')} in {file.table.name} as another copy of a row's "
                "text: in another Unicode form, with other space around it, or damaged on its way."
            )
    every = pl.concat(lines)
    read_as(bare, texts, every["record"], originals[every["index"]])


def _listed_apart(file: Records, copies: pl.DataFrame) -> pl.DataFrame:
    """Two forms to which one file gives different attributes are two rows to its author."""
    lines = file.lines.select("text_hash")
    if file.of_votes or not file.attributes:
        return lines.clear()
    lines = lines.with_columns(cells=pl.DataFrame(file.attributes).hash_rows())
    lines = lines.join(copies, on="text_hash", how="left")
    row = pl.coalesce("original", "text_hash")
    return lines.filter(pl.col("cells").n_unique().over(row) > 1).select("text_hash")
