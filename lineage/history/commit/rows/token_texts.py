"""Find the rows whose texts a file has cut into tokens."""

from collections.abc import Sequence

import polars as pl

from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.formats.tokens.bounds import bounds_of
from lineage.formats.tokens.writing import spans_of
from lineage.history.commit.rows.text_forms import numbered, read_as, texts_at
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import keys_of
from lineage.model.frames import aligned
from lineage.model.label_cells import dumped
from lineage.model.tagging import OFFSETS
from lineage.store.commits import began_as_tokens


def read_tokens_as_stored_texts(
    files: Sequence[Records], keys: Sequence[str], texts: Spool, timeline: Timeline
) -> None:
    """Take `Hello , Ann` for the store's `Hello, Ann`, so that tags come back to their row."""
    for file in files:
        if not (file.table.taggings and len(keys) == 1 and keys_of(timeline.head.columns, "text")):
            continue
        pairs = _pairs(file, keys[0], texts, timeline)
        pairs = pairs.with_columns(is_export=_are_exports(pairs, file, timeline))
        # Among tokens, other spaces are a correction, unless an export put them there.
        if began_as_tokens(timeline.commits[-1]):
            pairs = pairs.filter("is_export")
        pairs = pairs.sort(~pl.col("is_export"), "row").unique("record", keep="first")
        if pairs.height:
            read_as(files, texts, pairs["record"], pairs.select(pl.col("stored").alias(keys[0])))
            _keep_to_words(file, pairs, timeline)


def _pairs(file: Records, key: str, texts: Spool, timeline: Timeline) -> pl.DataFrame:
    """Each `record` whose text is `shown` in no row, with any `row` that has it but for spaces."""
    lines = numbered([file]).join(timeline.rows(), on="text_hash", how="anti")
    lines = lines.select("id", "record", shown=texts_at(texts, lines["record"], [key])[key])
    lines = lines.with_columns(letters=_letters("shown"))
    with reading_store():
        had = timeline.scan("texts", [key]).filter(_letters(key).is_in(lines["letters"].implode()))
        ids = had.select("id").unique().collect(engine="streaming")["id"]
    rows = timeline.cells("texts", timeline.rows(ids)["id"], [key])
    pairs = lines.join(rows.select(row="id", stored=key, letters=_letters(key)), on="letters")
    return pairs.filter(pl.col("id").is_null() | (pl.col("id") == pl.col("row")))


def _letters(name: str) -> pl.Expr:
    return pl.col(name).str.replace_all(r"\s+", "")


def _are_exports(pairs: pl.DataFrame, file: Records, timeline: Timeline) -> pl.Series:
    ids = pairs["row"]
    tasks = (file.roles.columns[key].name for key in file.table.taggings if key in file.labels)
    labels = [aligned(ids, timeline.labels(t, ids.unique(), ["label"]))["label"] for t in tasks]
    offsets = _stored(OFFSETS, ids, timeline)
    found = []
    for shown, text, kept, *own in zip(
        pairs["shown"], pairs["stored"], offsets, *labels, strict=True
    ):
        edges = (edge for label in own for span in spans_of(label) or () for edge in span[:2])
        tokens = " ".join(text[start:end] for start, end in bounds_of(text, edges, kept))
        found.append(tokens.split() == shown.split())
    return pl.Series(found, dtype=pl.Boolean)


def _keep_to_words(file: Records, pairs: pl.DataFrame, timeline: Timeline) -> None:
    """Spans quote their words, to be found by. What counts the file's tokens stays as stored."""
    places = pairs["record"] - file.start
    for key in file.table.taggings.keys() & file.labels.keys():
        cells = file.labels[key][places]
        quoting = dumped(
            [{"start": s, "end": e, "label": name, "text": text[s:e]} for s, e, name in spans]
            for text, spans in zip(pairs["shown"], (spans_of(c) or () for c in cells), strict=True)
        )
        file.labels[key] = (
            file.labels[key].clone().scatter(places, quoting.set(cells.is_null(), None))
        )
    stored = keys_of(timeline.head.columns, "attribute")
    for key in file.roles.keys("attribute"):
        own = file.roles.columns[key].key
        if own in stored and (own == OFFSETS or key in file.table.structured):
            kept = _stored(own, pairs["row"], timeline)
            file.attributes[own] = file.attributes[own].clone().scatter(places, kept)


def _stored(key: str, ids: pl.Series, timeline: Timeline) -> pl.Series:
    return aligned(ids, timeline.cells("attributes", ids.unique(), [key]))[key]
