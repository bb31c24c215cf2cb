"""Compute a commit's full contents from a draft's new lines and events."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from typing import Any

import polars as pl

from lineage.errors import ConflictError, advice, quoted
from lineage.history.read.class_names import remaps_at
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.relabelling import Relabelling
from lineage.history.write.revision import Revision
from lineage.model import hashing, numbers
from lineage.model.batches import GOLD_VOTE
from lineage.model.columns import Column, Task, column_key
from lineage.model.frames import aligned, compact, is_among, union, without
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.spans import NAMES_TEXT
from lineage.model.records import CommitBody, Counts, Stamp
from lineage.model.tables import conform
from lineage.store.commits import Commit

PART_ROWS = 125_000


@dataclass(frozen=True)
class Outcome:
    """The tables of a commit but for `seq`, and its body but for what only the caller knows."""

    body: CommitBody
    revision: Revision
    events: pl.DataFrame
    labels: pl.DataFrame
    parents: tuple[Commit, ...]

    def made_by(self, operation: str, **body: Any) -> "Outcome":
        return replace(self, body=replace(self.body, operation=operation, **body))

    @property
    def format(self) -> int:
        """The format that a reader must know to make the same labels of these tables."""
        has_new_rules = self.events["predates"].count() or self.labels["rules"].count()
        has_new_rules = has_new_rules or self.events["annotator"].has_nulls()
        has_new_rules = has_new_rules or GOLD_VOTE in self.body.events
        has_new_rules = has_new_rules or any(task.remaps for task in self.body.tasks)
        for task in (task for task in self.body.tasks if kind_of(task).marks_text):
            spans = self.events.filter(task=task.name)["label"]
            has_new_rules = has_new_rules or spans.str.contains(NAMES_TEXT, literal=True).any()
        return max([2 if has_new_rules else 1, *(kind_of(task).format for task in self.body.tasks)])

    @property
    def is_empty(self) -> bool:
        lines = self.revision.rows.height + self.events.height + self.labels.height
        # A class that is only declared is remapped without a line.
        is_remap = any(
            remaps_at(p, t.name) != t.remaps for p in self.parents for t in self.body.tasks
        )
        return not (lines or is_remap) and len(self.parents) < 2


def settle(timeline: Timeline, draft: Draft, stamp: Stamp) -> Outcome:
    if timeline.commits or draft.revision.rows.height <= PART_ROWS:
        return _settled(timeline, draft, stamp)

    def settled(part: Draft) -> Outcome:
        outcome = _settled(timeline, part, stamp)
        return replace(outcome, events=compact(outcome.events), labels=compact(outcome.labels))

    # With no history to read again, parts cost nothing. They bound the memory and use both cores.
    with ThreadPoolExecutor(2) as pool:
        return joined(list(pool.map(settled, draft.parts(PART_ROWS))), timeline.head, draft)


def joined(parts: Sequence[Outcome], head: CommitBody, whole: Draft) -> Outcome:
    """The outcomes of drafts on different rows of `head`, which make up `whole` but for events."""
    bodies, others = [part.body for part in parts], len(parts) - 1

    def tallied(column: Column, *after: Column) -> Column:
        tallies = {
            name: sum(getattr(each, name) for each in after) - others * getattr(column, name)
            for name in ("filled", "integers", "floats")
        }
        return replace(column, **tallies)

    total = sum(int(body.dataset_hash, 16) for body in bodies) - others * int(head.dataset_hash, 16)
    body = replace(
        bodies[0],
        dataset_hash=hashing.dataset_hash(total),
        rows=sum(body.rows for body in bodies) - others * head.rows,
        next_position=max(body.next_position for body in bodies),
        columns=tuple(map(tallied, whole.columns, *(body.columns for body in bodies))),
        counts=Counts(*map(sum, zip(*(astuple(body.counts) for body in bodies), strict=True))),
        events=dict(sorted(sum((Counter(body.events) for body in bodies), Counter()).items())),
        guidelines=tuple(g for g in whole.guidelines if any(g in b.guidelines for b in bodies)),
    )
    events = pl.concat(part.events for part in parts)
    labels = pl.concat(part.labels for part in parts)
    return Outcome(body, whole.revision, events, labels, parts[0].parents)


def _settled(timeline: Timeline, draft: Draft, stamp: Stamp) -> Outcome:
    changed = draft.revision.rows
    if len(recount := counted_otherwise(timeline, draft.tasks)):
        timeline = replace(timeline, loaded={})
        draft = replace(draft, recount=pl.concat([draft.recount, recount]))
    ids = union(changed["id"], [draft.events["id"], draft.recount])
    head = timeline.head
    # Picking out most of the rows costs more than reading them all.
    if len(ids) <= head.rows / 2 or not timeline.commits:
        timeline = timeline.narrowed(ids if timeline.commits else None)
    old = aligned(ids, timeline.rows())
    new = pl.concat([changed.select(old.columns), old.slice(changed.height)])
    guidelines = draft.guideline_order
    if guidelines is None:
        guidelines = tuple(dict.fromkeys([*timeline.guidelines, *draft.guidelines]))

    old_labels, new_labels, events, lines = {}, {}, [], []
    for key, task in draft.tasks.items():
        relabelling = Relabelling(timeline, task, guidelines, stamp, draft, new)
        before = aligned(ids, timeline.labels(task.name))
        task_events, task_lines = relabelling.run(before)
        events.append(_marked(task_events, task))
        lines.append(_marked(task_lines, task))
        old_labels[key] = before["label"]
        written = aligned(ids, task_lines.select("id", "label", "status"))
        new_labels[key] = written["label"].zip_with(
            written["status"].is_not_null(), before["label"]
        )

    all_events = _stored_events(pl.concat([draft.events.clear(), *events]), changed["id"])
    labels = pl.concat([conform(pl.DataFrame(), "labels"), *lines])
    total = hash_sum(new, new_labels, draft.tasks.values())
    if old["content_hash"].count() < head.rows:  # the untouched rows' share
        total += int(head.dataset_hash, 16) - hash_sum(old, old_labels, draft.tasks.values())
    counts = _counts(changed, labels)
    own_kinds = all_events["kind"].filter(all_events["origin_commit"].is_null())
    parents = (*timeline.commits[-1:], *([timeline.merging] if timeline.merging else []))
    body = CommitBody(
        parents=tuple(commit.id for commit in parents),
        depth=head.depth + 1,
        generation=len(timeline.ancestry) + 1,
        dataset_hash=hashing.dataset_hash(total),
        rows=head.rows + counts.added - counts.removed,
        next_position=max([head.next_position, *(changed["position"].top_k(1).drop_nulls() + 1)]),
        columns=_tallied(draft, old_labels, new_labels),
        tasks=tuple(draft.tasks.values()),
        counts=counts,
        aliases=timeline.new_aliases,
        guideline_order=draft.guideline_order,
        events=dict(sorted(own_kinds.value_counts().iter_rows())),
        guidelines=_used(draft.guidelines, all_events, changed),
    )
    return Outcome(body, draft.revision, all_events, labels, parents)


def counted_otherwise(timeline: Timeline, tasks: Mapping[str, Task]) -> pl.Series:
    """The rows to recount because an alias, an abstention or a scale has changed, on any branch."""
    old, new = replace(timeline, new_aliases=None).aliases, timeline.aliases
    renamed = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    pairs = ((was, tasks.get(column_key(was.name), was)) for was in timeline.head.tasks)
    labels = [t.abstain for was, now in pairs if was.abstain != now.abstain for t in (was, now)]
    scales = rescaled(timeline, tasks)
    if not (renamed or labels or scales):
        return pl.Series("id", dtype=pl.String)
    columns = ("id", "task", "kind", "label", "annotator")
    events = Timeline(timeline.commits).lines("events", columns=columns)
    affected = pl.col("annotator").is_in(renamed) | pl.col("label").is_in(
        list(filter(None, labels))
    )
    affected |= pl.col("task").is_in(scales) & (pl.col("kind") == "vote")
    return events.filter(affected)["id"].unique(maintain_order=True)


def rescaled(timeline: Timeline, tasks: Mapping[str, Task]) -> list[str]:
    """The tasks whose medians may have moved since the last commit."""

    def scale(task: Task) -> tuple[str, ...] | None:
        return task.labels if kind_of(task).is_ordered else None

    pairs = ((was, tasks.get(column_key(was.name), was)) for was in timeline.head.tasks)
    return [was.name for was, now in pairs if scale(was) != scale(now)]


def _marked(lines: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Lines say themselves that they hold a written answer, so that any file can be erased from."""
    if not kind_of(task).is_written:
        return lines
    abstains = (pl.col("label") == pl.lit(task.abstain, pl.String)).fill_null(False)
    return lines.with_columns(erasable=~abstains)


def hash_sum(rows: pl.DataFrame, labels: Mapping[str, pl.Series], tasks: Iterable[Task]) -> int:
    """What the present ones of `rows` add to the dataset's hash; `labels` are aligned with them."""
    present = rows["content_hash"].is_not_null()
    cells = pl.DataFrame({key: column.filter(present) for key, column in labels.items()})
    written = (column_key(task.name) for task in tasks if kind_of(task).is_written)
    cells = cells.with_columns(hashing.stand_ins(cells[key]) for key in written)
    rows = rows.filter(present)
    return hashing.rows_sum(rows["id"], hashing.row_hashes(rows["content_hash"], cells, labels))


def _stored_events(events: pl.DataFrame, changed: pl.Series) -> pl.DataFrame:
    """Without the text hashes that this commit's `rows` already holds."""
    in_rows = pl.lit(True) if events["id"].equals(changed) else is_among(changed)
    is_own_text = pl.col("old_text") | pl.col("origin_commit").is_not_null()
    return events.with_columns(text_hash=pl.when(~in_rows | is_own_text).then("text_hash"))


def _counts(rows: pl.DataFrame, labels: pl.DataFrame) -> Counts:
    change = pl.col("change")
    turned_over = rows.filter(change != "edited")["id"]
    labels = labels.clear() if labels["id"].equals(turned_over) else labels
    labels = without(labels.select("id", "label", "old_label", "confirmed"), turned_over)
    relabelled = labels.filter(pl.col("label").ne_missing(pl.col("old_label")))["id"]
    otherwise_changed = pl.concat([relabelled, rows.filter("text_edited")["id"]])
    return Counts(
        added=rows.filter(change == "added").height,
        removed=rows.filter(change == "removed").height,
        relabelled=relabelled.n_unique(),
        text_edited=int(rows["text_edited"].sum()),
        attributes_edited=int(rows["attributes_edited"].sum()),
        confirmed=labels.filter("confirmed", ~is_among(otherwise_changed))["id"].n_unique(),
    )


def _tallied(
    draft: Draft, old_labels: Mapping[str, pl.Series], new_labels: Mapping[str, pl.Series]
) -> tuple[Column, ...]:
    def columns() -> Iterator[Column]:
        for column in draft.columns:
            key, revision = column.key, draft.revision
            if column.role == "label":
                by_value = kind_of(draft.tasks[key]).is_numeric
                column = numbers.tallied(
                    column, old_labels[key], new_labels[key], by_value=by_value
                )
            elif column.role == "attribute":
                column = numbers.tallied(
                    column, revision.old_attributes[key], revision.attributes[key]
                )
            if column.filled or (column.role, key) not in draft.optional:
                yield column

    kept = tuple(columns())
    for key, uses in Counter(column.key for column in kept).items():
        if uses > 1:
            raise ConflictError(
                f"the column {quoted(key)} would have two roles at once",
                advice("A column changes its role only in a {--snapshot}."),
            )
    return kept


def _used(guidelines: Sequence[str], *tables: pl.DataFrame) -> tuple[str, ...]:
    named = {name for table in tables for name in table["guideline"].unique()}
    return tuple(name for name in guidelines if name in named)
