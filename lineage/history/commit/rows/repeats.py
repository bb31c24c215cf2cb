"""Merge or refuse lines that share an id within one commit."""

from collections.abc import Sequence
from unicodedata import normalize

import polars as pl

from lineage.errors import InputError, advice, counted, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.row_variants import originals_of, variants_of
from lineage.history.commit.rows.text_forms import is_garbled, numbered, read_as, texts_at
from lineage.history.read.timeline import Timeline
from lineage.history.records.masked_cells import gist
from lineage.model.batches import GOLD_VOTE
from lineage.model.frames import among, are_distinct, without
from lineage.model.hashing import NO_TEXT, comparable

_cell = pl.col("cell")
_ALIKE_PERCENT = 60


def place(files: Sequence[Records], record: int) -> str:
    """Where a record stands; records are numbered on through all the files."""
    file, index = locate(files, record)
    return file.place(index)


def locate(files: Sequence[Records], record: int) -> tuple[Records, int]:
    for file in files:
        if record < file.lines.height:
            break
        record -= file.lines.height
    return file, record


def compare_texts(
    files: Sequence[Records], keys: Sequence[str], texts: Spool, timeline: Timeline
) -> None:
    """Where the lines of one row show different texts, read damaged copies as the whole one."""
    if not keys or (len(files) == 1 and not files[0].of_votes):
        return
    lines = numbered(files).filter(pl.col("text_hash") != NO_TEXT)
    lines = lines.select("id", "record", "text_hash")
    variants = variants_of(lines, "text_hash")
    if variants.is_empty():
        return
    cells = texts_at(texts, variants["record"], keys)
    copies = originals_of(variants, cells, "text_hash")
    mended = lines.join(copies, on=["id", "text_hash"])
    read_as(files, texts, mended["record"], texts_at(texts, mended["original"], keys))
    if any(file.of_votes for file in files):
        # A stored row may have had all of these texts.
        variants = without(variants, timeline.rows(variants["id"].unique())["id"])
        _refuse_unlike(files, variants, texts_at(texts, variants["record"], keys))


def _refuse_unlike(files: Sequence[Records], variants: pl.DataFrame, cells: pl.DataFrame) -> None:
    """Labels that were given to unrelated texts are not votes on one row."""
    if variants.is_empty():
        return
    from rapidfuzz.fuzz import ratio

    lines = variants.hstack(cells.select(text=pl.concat_str(pl.all(), ignore_nulls=True)))
    lines = lines.filter(
        ~is_garbled(pl.col("text")), ~pl.col("text").str.contains("???", literal=True)
    )
    lines = lines.with_columns(pl.col("record", "text").first().over("id").name.prefix("first_"))
    lines = lines.filter(pl.col("record") != pl.col("first_record"))
    for line in lines.iter_rows(named=True):
        one, other = (gist(normalize("NFKC", line[key])) for key in ("first_text", "text"))
        if one not in other and other not in one and ratio(one, other) < _ALIKE_PERCENT:
            raise InputError(
                f"the id {quoted(line['id'])} stands twice with unlike texts: "
                f"{place(files, line['first_record'])} and {place(files, line['record'])}",
                advice(
                    "If they are different rows, give them different ids, or leave the id column "
                    "out with {--ignore} to have rows known by their text."
                ),
            )


def drop_varying_attributes(file: Records) -> list[str]:
    """Drop columns that differ between the votes on one row, as they do not describe the row."""
    if not (file.of_votes and file.attributes) or are_distinct(file.lines["id"]):
        return []
    warnings = []
    for key in file.roles.keys("attribute"):
        cells = file.lines.select("id", cell=file.attributes[file.roles.columns[key].key])
        if not are_distinct(cells.drop_nulls().with_columns(comparable(_cell)).unique()["id"]):
            file.ignore(key)
            warnings.append(
                f"The column {quoted(file.table.columns[key])} differs between the votes on one "
                "row, so it is not stored as an attribute."
            )
    return warnings


def one_line_an_id(
    files: Sequence[Records], attribute_keys: Sequence[str], texts: Spool, warnings: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Merge the lines of each id, giving `Intake.rows` and `Intake.attributes`."""
    lines = pl.concat(
        file.lines.with_columns(file=number, of_votes=file.of_votes, has_id=file.has_own_ids)
        for number, file in enumerate(files)
    ).with_columns(record=pl.int_range(pl.len()))
    attributes = pl.concat(
        [file.lines.select("id").hstack(pl.DataFrame(file.attributes)) for file in files],
        how="diagonal",
    ).select("id", *attribute_keys)
    columns = ("id", "record", "text_hash", "of_votes", "annotator", "guideline", "reason")
    if are_distinct(lines["id"]):
        return lines.select(columns), attributes

    may_clash = attribute_keys or not all(file.of_votes for file in files)
    repeated = lines.filter(pl.col("id").is_duplicated()) if may_clash else lines.clear()
    text = pl.when(pl.col("text_hash") != NO_TEXT).then("text_hash")
    _refuse_unequal(files, repeated.filter(~pl.col("of_votes")).with_columns(cell=text), "text")
    for key in attribute_keys:
        if len(files) > 1:
            attributes = attributes.with_columns(undamaged(attributes[key], repeated))
        cells = repeated.with_columns(cell=attributes[key][repeated["record"]])
        _refuse_unequal(files, cells.with_columns(comparable(_cell)), quoted(key))
    for number, file in enumerate(files):
        own = repeated.filter(pl.col("file") == number, "has_id", ~pl.col("of_votes"))
        for key, labels in file.labels.items():
            _refuse_unequal(
                files, own.with_columns(cell=labels[own["record"] - file.start]), quoted(key)
            )

    by_id = lines.group_by("id", maintain_order=True)
    details = ("annotator", "guideline", "reason")
    rows = by_id.agg(
        pl.col("record", "text_hash").first(),
        pl.col("of_votes").all(),
        *(pl.when(pl.col(name).n_unique() == 1).then(pl.col(name).first()) for name in details),
        texts=pl.col("text_hash").n_unique(),
    )
    if len(unsettled := rows.filter(pl.col("texts") > 1)["id"]):
        best = _best_texts(among(lines, unsettled), texts, warnings)
        rows = rows.update(best.select("id", "record", "text_hash", "of_votes"), on="id")
    merged = rows.select("id")
    if attribute_keys:
        merged = attributes.group_by("id", maintain_order=True).agg(pl.all().drop_nulls().first())
    return rows.select(columns), merged


def undamaged(cells: pl.Series, repeated: pl.DataFrame) -> pl.Series:
    """An attribute's cells, with the whole one wherever another line of the row has that."""
    lines = repeated.select("id", "record", cell=cells[repeated["record"]]).drop_nulls("cell")
    variants = variants_of(lines, "cell")
    copies = originals_of(variants, variants.select("cell"), "cell")
    mended = lines.join(copies, on=["id", "cell"])
    return cells.clone().scatter(mended["record"], cells[mended["original"]])


def _best_texts(lines: pl.DataFrame, spool: Spool, warnings: list[str]) -> pl.DataFrame:
    """Where votes disagree on a row's text, a file of rows is believed, and else the most votes."""
    texts = (
        lines.group_by("id", "text_hash")
        .agg(pl.col("record").min(), pl.col("of_votes").all(), copies=pl.len())
        .with_columns(lacking=pl.col("text_hash") == NO_TEXT)
    )
    differing = texts.filter(~pl.col("lacking")).filter(pl.col("id").is_duplicated())
    garbled = pl.lit(False)
    if differing.height:
        records = differing["record"].sort()
        marked = pl.any_horizontal(is_garbled(pl.col(pl.String)))
        marks = pl.concat(batch.select(marked).to_series() for batch in spool.take(records))
        garbled = pl.col("record").is_in(records.filter(marks).implode())
        ids = differing["id"].unique().sort()
        warnings.append(
            f"Votes show different texts for {counted(len(ids), 'row')}, "
            f"and the commonest undamaged one was read: {listed(ids, len(ids))}."
        )
    best_first = texts.with_columns(garbled=garbled).sort(
        "lacking", "of_votes", "garbled", -pl.col("copies").cast(pl.Int64), "text_hash"
    )
    return best_first.unique("id", keep="first")


def one_decision_an_id(
    files: Sequence[Records], labels: pl.DataFrame, warnings: list[str]
) -> pl.DataFrame:
    """Require an id's labels to agree, except votes, known answers and rows without ids."""
    is_vote = pl.col("kind").is_in(["vote", "gold", GOLD_VOTE])
    decisions = labels.filter(~is_vote).unique(["id", "label"], keep="first", maintain_order=True)
    conflicts = decisions.filter(pl.col("id").is_duplicated())
    if conflicts.height:
        has_id = pl.concat([pl.repeat(f.has_own_ids, f.lines.height, eager=True) for f in files])
        conflicts = conflicts.with_columns(
            has_id=has_id[conflicts["record"]], file=0, of_votes=True
        )
        refused = conflicts.filter(pl.col("has_id") | (pl.col("kind") == "adjudication"))["id"]
        _refuse_unequal(files, among(conflicts, refused).with_columns(cell="label"), "label")
        first = conflicts.filter(pl.col("id") == conflicts["id"][0])["record"]
        warnings.append(
            f"{counted(conflicts['id'].n_unique(), 'text')} repeated with different labels, and "
            f"will be tied: the first at {place(files, first[0])} and {place(files, first[1])}."
        )
    return pl.concat([decisions, labels.filter(is_vote)])


def _refuse_unequal(files: Sequence[Records], lines: pl.DataFrame, what: str) -> None:
    """Within a file of rows an empty cell is unequal to a full one; elsewhere it says nothing."""
    strict = lines.filter(~pl.col("of_votes"))
    for group, keys in ((lines.drop_nulls("cell"), ["id"]), (strict, ["id", "file"])):
        distinct = group.unique([*keys, "cell"], keep="first", maintain_order=True)
        clashes = distinct.filter(pl.struct(keys).is_duplicated())
        if clashes.height:
            first = clashes.row(0, named=True)
            records = clashes.filter(pl.col("id") == first["id"])["record"]
            where = f"{place(files, records[0])} and {place(files, records[1])}"
            if not first["has_id"]:
                raise InputError(
                    f"{where} have the same text but a different {what}",
                    advice(
                        "Add an id column to keep both rows",
                        ", or leave that column out with {--ignore}.",
                    ),
                )
            hint = advice(
                "Keep one.",
                "If they are votes, say who cast them with {--annotator-column}; if it takes two "
                "columns to tell rows apart, give {--id} twice.",
            )
            if locate(files, records[0])[0] is not locate(files, records[1])[0]:
                hint = advice(
                    "Commit the files one after the other: with {--id-prefix} NAME for the second "
                    "if they are other rows, or each with {--annotator} if they are votes."
                )
            raise InputError(
                f"the id {quoted(first['id'])} stands twice with a different {what}: {where}", hint
            )
