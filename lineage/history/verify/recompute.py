"""The deep check: every hash from the cells, and every label from the events."""

from collections.abc import Iterator, Sequence

import polars as pl

from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.write import old_labels
from lineage.history.write.outcome import hash_sum
from lineage.history.write.relabelling import label_states
from lineage.history.write.scrubbing import unscrubbed
from lineage.model import hashing, progress
from lineage.model.columns import DEPTH, column_key, keys_of
from lineage.model.frames import aligned, without
from lineage.model.tables import TableName, conform
from lineage.store import manifests
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.integrity import FileProblem


def recompute(catalog: Catalog) -> Iterator[FileProblem]:
    paths = {r.id: manifests.path_of(m.number) for m in catalog.manifests for r in m.records}
    waiting = dict(catalog.all_commits)
    with progress.step("Recomputing hashes", len(waiting)) as advance:
        while waiting:
            timeline = _loaded(next(reversed(waiting.values())).line)
            for commit in (each for each in timeline.commits if waiting.pop(each.id, None)):
                for table, problem in _check(timeline.until(commit.depth)):
                    files = [file.path for file in commit.record.files if file.table == table]
                    yield FileProblem(
                        ", ".join(files) or paths[commit.id], f"{problem} in {commit.version}"
                    )
                advance(1)


def _loaded(line: Sequence[Commit]) -> Timeline:
    timeline = Timeline(line).narrowed(None)
    keys = {key for commit in line for key in keys_of(commit.body.columns, "attribute")}
    attributes = timeline.lines("attributes", keys=sorted(keys))
    return Timeline(line, {**timeline.loaded, "attributes": attributes})


def _check(timeline: Timeline) -> Iterator[tuple[TableName | None, str]]:
    """What is wrong with the last commit, and in which table."""
    body = timeline.head
    own = (lines.filter(pl.col(DEPTH) == body.depth)["id"] for lines in timeline.loaded.values())
    ids = pl.concat(own).unique()
    after = Timeline(timeline.commits, {t: timeline.lines(t, ids) for t in timeline.loaded})
    before = after.until(body.depth - 1)
    yield from _check_contents(before, after, without(ids.to_frame(), timeline.erased)["id"])
    yield from _check_labels(before, after, ids)
    total = int(before.head.dataset_hash, 16) + _sum(after, ids) - _sum(before, ids)
    rows = before.head.rows + after.rows().height - before.rows().height
    if (hashing.dataset_hash(total), rows) != (body.dataset_hash, body.rows):
        yield None, "holds a hash that the rows do not have"


def unerased(catalog: Catalog) -> Iterator[FileProblem]:
    for file in unscrubbed(catalog, catalog.erased_ids).values():
        yield FileProblem(file.path, "still holds an erased row; erase it again")


def _sum(timeline: Timeline, ids: pl.Series) -> int:
    labels = {
        column_key(task.name): aligned(ids, timeline.labels(task.name, columns=["label"]))["label"]
        for task in timeline.head.tasks
    }
    return hash_sum(aligned(ids, timeline.rows()), labels, timeline.head.tasks)


def _check_contents(
    before: Timeline, after: Timeline, ids: pl.Series
) -> Iterator[tuple[TableName, str]]:
    old, new = (aligned(ids, timeline.rows()) for timeline in (before, after))
    written = _text_hashes(after.commits[-1])
    text_hash = (
        aligned(ids, written)["text_hash"].fill_null(old["text_hash"]).fill_null(hashing.NO_TEXT)
    )
    written = without(written, after.erased)
    stray = not written["id"].is_in(ids.implode()).all()
    if stray or (text_hash != new["text_hash"].fill_null(hashing.NO_TEXT)).any():
        yield "texts", "holds texts that do not match their hashes"
    keys = keys_of(after.head.columns, "attribute")
    attributes = aligned(ids, after.cells("attributes", ids, keys))
    if (
        hashing.content_hashes(new["text_hash"], attributes, keys)
        .ne_missing(new["content_hash"])
        .any()
    ):
        yield "attributes", "holds attributes that do not match their hashes"


def _text_hashes(commit: Commit) -> pl.DataFrame:
    keys = keys_of(commit.body.columns, "text")
    parts = [pl.DataFrame(schema={"id": pl.String, "text_hash": pl.Binary})]
    for path in commit.paths("texts"):
        with reading_store():
            texts = conform(pl.read_parquet(path.read_bytes()), "texts", keys)
        parts.append(texts.select("id").with_columns(hashing.text_hashes(texts, keys)))
    return pl.concat(parts)


def _check_labels(
    before: Timeline, after: Timeline, ids: pl.Series
) -> Iterator[tuple[TableName, str]]:
    rows, events = aligned(ids, after.rows()), after.events(ids)
    written = after.lines("labels").filter(pl.col(DEPTH) == after.head.depth)
    for task in after.head.tasks:
        of_task = pl.col("task") == task.name
        stored = aligned(ids, after.labels(task.name)).with_columns(
            pl.col("status").fill_null("unlabelled"), pl.col("stale").fill_null(False)
        )
        outcome = old_labels.resolve_stored(events.filter(of_task), task, after.guidelines, stored)
        expected = label_states(outcome, rows)
        lines = written.filter(of_task)
        earlier = aligned(lines["id"], before.labels(task.name))["label"]
        follows = expected["label", "status", "stale"].equals(stored["label", "status", "stale"])
        if not (follows and earlier.equals(lines["old_label"])):
            yield "labels", "holds labels that do not follow from the events"
