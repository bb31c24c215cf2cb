"""Refuse a commit that would add the existing rows a second time under different ids."""

from collections.abc import Iterator

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.write.outcome import Outcome
from lineage.model.hashing import NO_TEXT

_SAMPLED_ROWS = 200
# Fewer rows may well be repeats of short texts.
_MANY_ROWS = 5


def refuse_doubling(timeline: Timeline, outcome: Outcome, confirm: bool) -> Iterator[str]:
    """Refuse to add existing rows again under new ids. With `confirm`, only warn."""
    counts = outcome.body.counts
    if not timeline.commits or counts.removed or counts.added < max(2, timeline.head.rows / 2):
        return
    added = outcome.revision.rows.filter(pl.col("change") == "added")
    sample = added.gather_every(added.height // _SAMPLED_ROWS + 1).select("id", "text_hash")
    hash = pl.col("text_hash")
    like = timeline.scan("rows").filter(hash.is_in(sample["text_hash"].implode()), hash != NO_TEXT)
    with reading_store():
        ids = like.select("id").unique().collect()["id"]
    stored = Timeline(timeline.commits).rows(ids)
    pairs = sample.join(stored.unique("text_hash"), on="text_hash", maintain_order="left")
    if pairs.height <= sample.height * 0.9:
        return
    doubling = (
        f"adds {counted(counts.added, 'row')} whose texts the store seems to have under other "
        f"ids, as {quoted(pairs['id'][0])} has that of {quoted(pairs['id_right'][0])}"
    )
    if not confirm and counts.added >= _MANY_ROWS:
        raise InputError(
            f"this {doubling}",
            advice(
                "If they are the same rows, read the ids as before ({--id} names their column, "
                "and {--ignore} leaves it out), or pass {--snapshot} to replace the dataset.",
                "If they are other rows, pass {--confirm}.",
            ),
        )
    yield f"This {doubling}."
