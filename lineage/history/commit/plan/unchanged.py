"""Skip the rows that a file repeats unchanged, so that large commits are planned faster.

It only saves time and memory: planning would find nothing new in them either.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lineage.history.commit.intake import Intake
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import keys_of
from lineage.model.hashing import content_hashes, is_no_text
from lineage.model.id_index import IdIndex, Places

_BATCH = 250_000

Flags = NDArray[np.bool_]


def without_unchanged(
    intake: Intake, timeline: Timeline, snapshot: bool
) -> tuple[Intake, pl.Series | None]:
    """What is left of `intake`, and the ids that a plan must look at: None for all."""
    if any((lines["kind"] != "set").any() for lines in intake.labels.values()):
        return intake, None
    rows = IdIndex(intake.rows["id"])
    label_rows = {key: rows.places(lines["id"]) for key, lines in intake.labels.items()}
    with ThreadPoolExecutor(1) as pool:
        same_labels = [
            pool.submit(_same_labels, rows, intake, key, label_rows.get(key), timeline, snapshot)
            for key in {
                *intake.labels,
                *keys_of(timeline.head.columns if snapshot else (), "label"),
            }
        ]
        same, others = _same_content(rows, intake, timeline, snapshot)
        for each in same_labels:
            same &= each.result()
    if same.sum() < len(same) / 2:
        return intake, None
    left = replace(
        intake,
        rows=intake.rows.filter(~same),
        attributes=intake.attributes.filter(~same),
        labels={key: lines.filter(~same[label_rows[key]]) for key, lines in intake.labels.items()},
    )
    return left, pl.concat([left.rows["id"], others if snapshot else others.clear()])


def _lines_on(
    rows: IdIndex, lines: pl.LazyFrame
) -> Iterator[tuple[Places, pl.DataFrame, pl.Series]]:
    """In batches, the oldest first: the lines on these rows, and the ids of the others."""
    with reading_store():
        for batch in lines.collect_batches(chunk_size=_BATCH):
            places = rows.places(batch["id"])
            found = places < len(rows.ids)
            yield places[found], batch.drop("id").filter(found), batch["id"].filter(~found)


def _same_content(
    rows: IdIndex, intake: Intake, timeline: Timeline, snapshot: bool
) -> tuple[Flags, pl.Series]:
    """Which rows are present as the file has them, and which other ids the store has had."""
    keys, given = keys_of(intake.columns, "attribute"), intake.rows["text_hash"]
    if keys or snapshot:
        given = content_hashes(given, intake.attributes, keys)
        stored = pl.coalesce("content_hash", "text_hash")
    else:
        stored = pl.col("text_hash")
    says_nothing = (is_no_text(given) & (not snapshot)).to_numpy()
    same, others = np.zeros(len(given), np.bool_), [rows.ids.clear()]
    for places, lines, ids in _lines_on(rows, timeline.scan("rows").select("id", hash=stored)):
        is_equal = lines["hash"].eq_missing(given.gather(places)).to_numpy()
        same[places] = is_equal | (says_nothing[places] & lines["hash"].is_not_null().to_numpy())
        others.append(ids)
    return same, pl.concat(others).unique()


def _same_labels(
    rows: IdIndex,
    intake: Intake,
    key: str,
    given_at: Places | None,
    timeline: Timeline,
    snapshot: bool,
) -> Flags:
    """The rows whose label is the file's, and needs no confirming."""
    count = len(rows.ids)
    given = pl.repeat(None, count, dtype=pl.String, eager=True)
    labels_given = np.zeros(count, np.uint8)
    if given_at is not None:
        labels_given = np.bincount(given_at, minlength=count).clip(max=2).astype(np.uint8)
        labels = intake.labels[key]["label"]
        is_aligned = intake.labels[key]["id"].equals(rows.ids)
        given = labels if is_aligned else given.scatter(given_at, labels)
    same: Flags = labels_given == 0
    lines = timeline.scan("labels").filter(pl.col("task") == intake.tasks[key].name)
    settled = (pl.col("status") != "tied") & ~pl.col("stale")
    for places, stored, _ in _lines_on(rows, lines.select("id", "label", settled=settled)):
        is_equal = stored["label"].eq_missing(given.gather(places))
        same[places] = (is_equal & stored["settled"]).to_numpy()
    same[labels_given > 1] = False
    same[labels_given == 0] |= not snapshot
    return same
