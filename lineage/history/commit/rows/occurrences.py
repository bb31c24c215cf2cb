"""Give each repeat of a text, in files without ids, a row of its own.

The first occurrence has the id that the text gives, and later ones add `-2`, `-3` and so on.
`pairing` finds those rows again in a later file.
"""

from collections.abc import Sequence

import polars as pl

from lineage.errors import counted
from lineage.formats.records.reading import Records
from lineage.formats.tables.splits import SPLIT, split_order
from lineage.history.commit.rows.pairing import ATTRIBUTE, LABEL, Pairing, cells_of, is_row_a_line
from lineage.history.commit.rows.repeats import undamaged
from lineage.history.commit.rows.text_forms import DERIVED_ID, has_structured_text, numbered
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, keys_of
from lineage.model.frames import aligned, among, are_distinct, without

_TEXT = "text_hash"
_LATER_ID = "^t[0-9a-f]{16}-[0-9]+$"
_first_id = pl.col("id").str.head(17)


def tell_repeats_apart(files: Sequence[Records], known: pl.DataFrame, timeline: Timeline) -> None:
    """Set the ids of the lines whose text is that of several rows.

    `known` has each `text_hash` with each `row` that has it, in the store or in a file with ids.
    """
    bare = [file for file in files if not file.roles.id]
    hashes = pl.concat(file.lines[_TEXT] for file in bare)
    if known.is_empty() and not timeline.commits and are_distinct(hashes):
        return
    known = known.filter(_among(hashes)).unique().rename({"row": "id"})
    earlier = _earlier_repeats(hashes, timeline)
    kept = _kept_apart(bare, known.filter(~_among(earlier[_TEXT])), timeline)
    shared = known.filter(pl.col(_TEXT).is_duplicated())[_TEXT]
    texts = pl.concat([kept, shared, earlier[_TEXT], *_of_other_splits(bare, known, timeline)])
    if texts.is_empty():
        return

    stored = timeline.rows()
    rows = _rows(files, known.filter(_among(texts)), earlier, stored, timeline)
    places = _places(bare, known, stored, timeline).filter(~_among(texts))
    contested = _contested(bare)
    taken = pl.concat([stored["id"], rows["id"]])
    for file in sorted(bare, key=lambda f: (not is_row_a_line(f), split_order(f.table.split))):
        lines = cells_of(file).filter(_among(texts))
        if lines.is_empty():
            continue
        pairing = Pairing(file, lines, rows, places, _was_committed(file, timeline))
        found, new = pairing.run(kept, contested, earlier[_TEXT])
        new = _with_new_ids(new, kept if is_row_a_line(file) else kept.clear(), taken)
        ids = pl.concat(each.select("record", "id") for each in (found, new))
        file.lines = numbered([file]).update(ids, on="record").drop("record")
        added = new.unique("id", keep="first", maintain_order=True).drop("voice")
        added = added.with_columns(position=timeline.head.next_position + pl.col("record"))
        added = added.drop("record").with_columns(is_edited=False)
        rows, taken = pl.concat([rows, added], how="diagonal"), pl.concat([taken, added["id"]])
        if len(later := added.filter(pl.col("id") != DERIVED_ID)["id"]):
            file.notes.append(
                f"Kept {counted(len(later), 'repeat')} of a text in {file.table.name} apart from "
                f"its first row, with an id such as {later[0]}."
            )


def _among(hashes: pl.Series) -> pl.Expr:
    return pl.col(_TEXT).is_in(hashes.implode())


def _earlier_repeats(hashes: pl.Series, timeline: Timeline) -> pl.DataFrame:
    """The `text_hash` and `id` of every occurrence that a repeated text has ever had."""
    ids = timeline.scan("rows").select("id")
    with reading_store():
        later = ids.filter(pl.col("id").str.contains(_LATER_ID)).unique().collect()
    if later.is_empty():
        return pl.DataFrame(schema={_TEXT: pl.Binary, "id": pl.String})
    every = pl.concat([later, later.select(_first_id).unique()]).with_columns(first=_first_id)
    texts = hashes.unique().to_frame().with_columns(first=DERIVED_ID)
    return texts.join(every, on="first").drop("first")


def _kept_apart(bare: Sequence[Records], known: pl.DataFrame, timeline: Timeline) -> pl.Series:
    """The texts of which every line is a row."""
    kept, stored = [_contested(bare)], keys_of(timeline.head.columns, "attribute")
    for file in filter(is_row_a_line, bare):
        if are_distinct(file.lines[_TEXT]):
            continue
        lines = cells_of(file).filter(pl.col(_TEXT).is_duplicated())
        # What a later file of votes has beside the store's columns is about the votes.
        keys = [k for k in file.attributes if k in stored or not (file.of_votes and stored)]
        by_text = lines.group_by(_TEXT).agg(
            attributes=pl.any_horizontal(
                False, *(pl.col(ATTRIBUTE + key).n_unique() > 1 for key in keys)
            ),
            labels=pl.any_horizontal(
                file.table.keeps_repeats or has_structured_text(file),
                *(
                    pl.col(n).drop_nulls().n_unique() > 1
                    for n in lines.columns
                    if n.startswith(LABEL)
                ),
            ),
        )
        apart = by_text.filter("attributes")[_TEXT]
        doubtful = by_text.filter("labels", ~pl.col("attributes"))[_TEXT]
        lone = known.filter(pl.col(_TEXT).is_unique(), _among(by_text[_TEXT]))
        if _was_committed(file, timeline):
            one_row = lone[_TEXT]
            apart = apart.filter(~apart.is_in(one_row.implode())) if file.of_votes else apart
        else:
            one_row = _one_row_already(lone, timeline)
        kept += [apart, doubtful.filter(~doubtful.is_in(one_row.implode()))]
    return pl.concat(kept).unique()


def _one_row_already(lone: pl.DataFrame, timeline: Timeline) -> pl.Series:
    """Those texts whose row has an id of its own, or has taken the labels of several lines."""
    who = ("id", "task", "kind", "annotator")
    events = timeline.lines("events", lone["id"], columns=(*who, "label")).unique()
    repeated = events.filter(pl.struct(*who, DEPTH).is_duplicated())
    has_several = pl.col("id").is_in(repeated["id"].implode())
    return lone.filter(has_several | (_first_id != DERIVED_ID))[_TEXT]


def _was_committed(file: Records, timeline: Timeline) -> bool:
    digests = (each["sha256"] for c in timeline.commits for each in c.record.body["sources"])
    return file.source.sha256 is not None and file.source.sha256 in digests


def _contested(bare: Sequence[Records]) -> pl.Series:
    """The texts to which two files give different attributes."""
    found = [pl.Series(_TEXT, dtype=pl.Binary)]
    for key in {key for file in bare for key in file.attributes}:
        having = [
            file
            for file in bare
            if key in file.attributes
            and (not file.of_votes or key == SPLIT)
            and is_row_a_line(file)
        ]
        if len(having) < 2:
            continue
        lines = pl.concat(
            cells_of(file).select(_TEXT, cell=ATTRIBUTE + key, file=number)
            for number, file in enumerate(having)
        )
        lines = lines.filter(pl.col(_TEXT).is_duplicated()).drop_nulls("cell")
        lines = lines.with_columns(id=DERIVED_ID, record=pl.int_range(pl.len()))
        lines = lines.with_columns(undamaged(lines["cell"], lines))
        differing = lines.group_by(_TEXT).agg(pl.col("cell", "file").n_unique() > 1)
        found.append(differing.filter("cell", "file")[_TEXT])
    return pl.concat(found)


def _of_other_splits(
    bare: Sequence[Records], known: pl.DataFrame, timeline: Timeline
) -> list[pl.Series]:
    """The texts that the store has in another split than the one that a file is named for."""
    found = []
    for file in bare:
        if file.table.split and SPLIT in keys_of(timeline.head.columns, "attribute"):
            rows = known.filter(_among(file.lines[_TEXT]))
            splits = aligned(rows["id"], timeline.cells("attributes", rows["id"].unique(), [SPLIT]))
            found.append(rows.filter(splits[SPLIT] != file.table.split)[_TEXT])
    return found


def _rows(
    files: Sequence[Records],
    known: pl.DataFrame,
    earlier: pl.DataFrame,
    stored: pl.DataFrame,
    timeline: Timeline,
) -> pl.DataFrame:
    """The rows that a repeated text can mean, with their cells as `cells_of` names them.

    A row whose text `is_edited` keeps its id, and its first text still means it.
    """
    named = pl.concat(file.lines[_TEXT] for file in files)
    edited = among(without(earlier, known["id"]), stored.filter(~_among(named))["id"])
    rows = pl.concat([known.with_columns(is_edited=False), edited.with_columns(is_edited=True)])
    ids, columns = rows["id"].unique(), timeline.head.columns
    cells = aligned(ids, timeline.cells("attributes", ids, keys_of(columns, "attribute")))
    cells = cells.select("id", pl.exclude("id").name.prefix(ATTRIBUTE))
    for column in (column for column in columns if column.role == "label"):
        labels = aligned(ids, timeline.labels(column.name, ids, ["label"]))["label"]
        cells = cells.with_columns(labels.alias(LABEL + column.key))
    cells = among(cells.join(stored.select("id", "position"), on="id"), ids)
    given = (
        cells_of(file).with_columns(file.lines["id"]).drop(_TEXT, "voice")
        for file in files
        if file.roles.id
    )
    position = (timeline.head.next_position + pl.col("record")).alias("position")
    given = (among(each, ids).with_columns(position).drop("record") for each in given)
    cells = pl.concat([cells, *given], how="diagonal").unique("id", keep="first")
    return rows.join(cells, on="id").sort("position")


def _places(
    bare: Sequence[Records], known: pl.DataFrame, stored: pl.DataFrame, timeline: Timeline
) -> pl.DataFrame:
    """Each text's `position` among the rows, and the `record` that brings it if it is new."""
    new = numbered(bare).select(_TEXT, "record").unique(_TEXT, keep="first")
    new = new.with_columns(position=timeline.head.next_position + pl.col("record"))
    old = known.join(stored.select("id", "position"), on="id").drop("id")
    return pl.concat([old, new], how="diagonal").unique(_TEXT, keep="first")


def _with_new_ids(lines: pl.DataFrame, kept: pl.Series, taken: pl.Series) -> pl.DataFrame:
    """Each line takes its text's first free id. Those of a text that is not `kept` share one."""
    nth = pl.int_range(pl.len()).over(_TEXT)
    lines = lines.with_columns(nth=pl.when(_among(kept)).then(nth).otherwise(0))
    used = taken.unique().to_frame("id").group_by(first=_first_id).len("used")
    texts = lines.group_by(_TEXT).len().with_columns(first=DERIVED_ID)
    texts = texts.join(used, on="first", how="left")
    number = pl.col("number")
    ids = texts.select(
        _TEXT, "first", number=pl.int_ranges(1, pl.col("len") + pl.col("used").fill_null(0) + 1)
    ).explode("number")
    ids = ids.select(
        _TEXT, id=pl.when(number == 1).then("first").otherwise(pl.format("{}-{}", "first", number))
    )
    free = without(ids, taken).with_columns(nth=nth)
    return lines.join(free, on=[_TEXT, "nth"], maintain_order="left").drop("nth")
