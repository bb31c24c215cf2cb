"""Undoing versions, by a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lineage.errors import ConflictError, UsageError, counted, listed
from lineage.history import rules
from lineage.history.commit.committing import publish
from lineage.history.edit import guideline_order
from lineage.history.read.class_names import remaps_at
from lineage.history.read.timeline import Timeline, touched_apart
from lineage.history.rules import EVENT
from lineage.history.write.draft import Draft, marking
from lineage.history.write.outcome import settle
from lineage.history.write.remapping import remap_marks
from lineage.history.write.revision import Revision, any_differs, differs, overlaid, revision
from lineage.model import remaps
from lineage.model.columns import Column, Task, keys_of
from lineage.model.frames import aligned, among, is_among, without
from lineage.model.hashing import text_hashes
from lineage.model.records import Stamp
from lineage.model.results import CommitResult
from lineage.model.tables import TableName
from lineage.store.commits import Commit, shared_depth
from lineage.store.transaction import Transaction, checked_text


def revert(transaction: Transaction, commit_id: str, to: bool, reason: str | None) -> CommitResult:
    """Undo a commit, or with `to` everything after it. Cells changed again since are left alone."""
    reason, catalog = checked_text(reason, "the reason"), transaction.catalog
    timeline, commit = Timeline.of(catalog), catalog.resolve(commit_id)
    _check(commit, catalog.commits[-1], to)
    before = commit if to else next(iter(commit.parents), None)
    after = catalog.commits[-1] if to else commit
    ends = Timeline(before.line if before else ()), Timeline(after.line)
    ids = touched_apart(*ends, "rows", "events")
    erased = among(ids.to_frame(), timeline.erased)["id"].sort()
    ids = without(ids.to_frame(), erased)["id"]
    now = timeline.narrowed(ids)
    then = now.back_to(before) if before else now.until(0)
    undoing = _Undoing(then, now.back_to(after), now, ids, transaction.stamp, reason)
    draft = undoing.draft(transaction)
    if remapped := [t for key, t in draft.tasks.items() if t != catalog.tasks[key]]:
        # Labels given since, on any row, go back to the old names too.
        now = timeline.narrowed(None)
        marks = remap_marks(now.events(None), now.ancestry, remapped, transaction.stamp, reason)
        draft = replace(draft, events=pl.concat([draft.events, marks]))
    outcome = settle(timeline if len(draft.recount) else now, draft, transaction.stamp)
    undone = [c.id for c in after.versions if not (before and c.id in before.made_of)]
    result = publish(transaction, timeline, outcome.made_by("revert", reverts=undone))
    warnings = list(undoing.warnings())
    if len(erased):
        warnings.append(f"Erased rows stay erased: {listed(erased, len(erased))}.")
    return replace(result, warnings=tuple(warnings))


def _check(commit: Commit, head: Commit, to: bool) -> None:
    if commit.id not in head.made_of:
        raise UsageError(f"{commit.version} is not a version of this branch")
    if commit.body.operation == "alias" and not to:
        raise UsageError(
            f"{commit.version} recounted votes for an alias, which a revert does not take back",
            "Use `lineage annotators alias --delete ALIAS`.",
        )
    if commit.body.operation == "recount" and not to:
        raise UsageError(
            f"{commit.version} recounted votes on a new scale, which a revert does not take back",
            "Declare the former scale with `lineage init`.",
        )
    if commit.body.operation == "erase" and not to:
        raise UsageError(f"{commit.version} erased rows, and nothing can bring them back")


def _ids_of(timeline: Timeline) -> list[str]:
    return [commit.id for commit in timeline.ancestry]


@dataclass
class _Undoing:
    """`before` and `after` are the states on either side of what is undone."""

    before: Timeline
    after: Timeline
    now: Timeline
    ids: pl.Series
    stamp: Stamp
    reason: str | None
    kept: list[pl.Series] = field(default_factory=list)
    lost: list[pl.Series] = field(default_factory=list)

    def warnings(self) -> Iterator[str]:
        for found, what in (
            (self.kept, "changed again later, and those later changes stand"),
            (self.lost, "will go with the labels given since"),
        ):
            if len(ids := pl.concat([self.ids.clear(), *found]).unique().sort()):
                yield f"{counted(len(ids), 'row')} {what}: {listed(ids, len(ids))}."
        for task in self.after.head.tasks:
            undone = remaps.without(task.remaps, self._remaps_before(task))
            merged = sorted({name for each in undone for name in remaps.merged_classes(each)})
            if merged and (len(self.now.ancestry) > len(self.after.ancestry) or len(undone) > 1):
                yield f"Any label given as {listed(merged)} since the classes were merged stays so."
        if self.after.head == self.now.head and self.before.aliases != self.now.aliases:
            yield "Annotators' aliases have changed since, and stay as they are now."

    def _remaps_before(self, task: Task) -> remaps.Remaps:
        return remaps_at(self.before.commits[-1], task.name) if self.before.commits else ()

    def _unmapped(self, task: Task) -> Task:
        """The task without the remaps that are undone."""
        made, earlier = remaps_at(self.after.commits[-1], task.name), self._remaps_before(task)
        undone, later = remaps.without(made, earlier), remaps.without(task.remaps, made)
        if names := remaps.entangled(undone, later):
            raise ConflictError(
                f"another remap has used {listed(names)} since {self.after.commits[-1].version}",
                "Revert that one first, or give the class its name with `lineage remap`.",
            )
        wanted = remaps.joined(made, task.remaps, earlier)
        # Its classes may be numbered by their order, which a merge of them has lost.
        was = next((each for each in self.before.head.tasks if each.name == task.name), task)
        is_as_left = was.under(task.remaps) == task and was.remaps == wanted
        return replace(task, labels=was.labels, remaps=wanted) if is_as_left else task.under(wanted)

    def draft(self, transaction: Transaction) -> Draft:
        then, made, current = (
            _by_role(t.head.columns) for t in (self.before, self.after, self.now)
        )
        blank = {name: column.blank() for name, column in then.items()}
        columns = list((blank | current).values())
        # A column that the undone commits brought, or that has gone since, stays only if used.
        optional = (made.keys() - then.keys()) | (made.keys() & then.keys() - current.keys())
        rows, texts, readded = self._rows(columns)
        used = {
            ("text", key)
            for role, key in optional
            if role == "text" and self.now.has_text(key, texts)
        }
        events = without(
            self._retractions(*(rows.rows.filter(change=c)["id"] for c in ("removed", "added"))),
            readded,
        )
        tasks = {key: self._unmapped(task) for key, task in transaction.catalog.tasks.items()}
        labelled = {("label", key) for key in tasks} - (blank | current).keys()
        columns += [Column(tasks[key].name, "label") for _, key in sorted(labelled)]
        droppable = frozenset((optional | labelled) - used)
        order = guideline_order.reverted(self.before, self.after, self.now)
        return Draft(
            columns,
            tasks,
            rows,
            events,
            optional=droppable,
            reason=self.reason,
            guideline_order=order,
            recount=guideline_order.rows_to_recount(self.now, order),
        )

    def _rows(self, columns: Sequence[Column]) -> tuple[Revision, pl.DataFrame, pl.Series]:
        """The revision, its texts, and the rows whose removal a later commit has undone already."""
        ids = among(touched_apart(self.before, self.after, "rows").to_frame(), self.ids)["id"]
        then, made, old = (aligned(ids, t.rows()) for t in (self.before, self.after, self.now))
        was, became, present = (rows["position"].is_not_null() for rows in (then, made, old))
        flips = (was != became) & (present == became)
        edits = was & became & present
        readded = ids.filter(was & ~became & present)
        self.kept.append(readded)

        def undone(table: TableName, keys: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
            wanted, left, current = (
                aligned(ids, t.cells(table, ids, keys)) for t in (self.before, self.after, self.now)
            )

            def applies(key: str) -> pl.Series:
                return flips | (edits & ~differs(current[key], left[key]))

            for key in keys:
                missed = differs(wanted[key], left[key]) & differs(wanted[key], current[key])
                self.kept.append(ids.filter(edits & missed & ~applies(key)))
            return current, overlaid(current, wanted, applies)

        text_keys = keys_of(columns, "text")
        old_texts, texts = undone("texts", text_keys)
        stays = present ^ flips
        position = then["position"]
        if shared_depth(self.before.commits, self.now.commits) < len(self.before.commits):
            # Another line's positions mean other rows on this one.
            position = self.now.head.next_position + (stays & ~present).cum_sum().cast(pl.Int64) - 1
        new = ids.to_frame().with_columns(
            position=pl.when(stays).then(old["position"].fill_null(position)),
            text_hash=pl.when(stays).then(text_hashes(texts, text_keys)),
            annotator=pl.lit(self.stamp.author),
            reason=pl.lit(self.reason),
        )
        texts = texts.filter(any_differs(old_texts, texts, text_keys))
        attributes = undone("attributes", keys_of(columns, "attribute"))
        return revision(old, new, *attributes, lambda: texts.iter_slices(32_768)), texts, readded

    def _retractions(self, removed: pl.Series, added: pl.Series) -> pl.DataFrame:
        """Events that make those which the undone commits touched as live as they were before.

        A row that goes loses its later events too, so that they can be committed again. One that
        returns loses the clearing with which a merge carried out its removal.
        """
        events = self.now.events(self.ids)
        earlier, in_range = (pl.col("commit").is_in(_ids_of(t)) for t in (self.before, self.after))
        merges = [commit.id for commit in self.now.ancestry if len(commit.parents) > 1]
        cleared = is_among(added) & pl.col("commit").is_in(merges) & pl.col("snapshot")
        # A merge's mark on a vote that predates a correction made nothing live.
        is_mark = (pl.col("kind") == "restore") & pl.col("predates").is_not_null()
        undone = events.filter(~earlier, ~is_mark, in_range | is_among(removed) | cleared)
        touched = events.join(rules.subjects(undone), on=EVENT, how="semi", maintain_order="left")
        was_live = rules.live(events.filter(earlier))
        is_live = rules.live(events)
        # Only undoing the withdrawal itself brings a withdrawn vote back.
        withdrawn_since = rules.withdrawn(events.filter(~in_range | (pl.col("kind") == "vote")))
        was_live = was_live.join(withdrawn_since, on=EVENT, how="anti", maintain_order="left")
        self.lost.append(among(is_live, removed).filter(~in_range)["id"])

        def only(live: pl.DataFrame, not_live: pl.DataFrame) -> pl.DataFrame:
            chosen = touched.join(live, on=EVENT, how="semi", maintain_order="left")
            return chosen.join(not_live, on=EVENT, how="anti", maintain_order="left")

        def marked(chosen: pl.DataFrame, kind: str) -> pl.DataFrame:
            return marking(chosen, kind, self.stamp, self.reason)

        was_withdrawn = rules.withdrawn(events.filter(earlier))
        not_to_retract = pl.concat([was_live, was_withdrawn])
        again = is_live.join(was_withdrawn, on=EVENT, how="semi")
        return pl.concat(
            [
                marked(only(is_live, not_to_retract), "retract"),
                marked(only(again, was_live), "retract").with_columns(withdrawn=True),
                marked(only(was_live, is_live), "restore"),
            ]
        )


def _by_role(columns: Sequence[Column]) -> dict[tuple[str, str], Column]:
    return {(column.role, column.key): column for column in columns}
