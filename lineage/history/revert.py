"""Undoing versions, by a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lineage.errors import UsageError, counted, listed
from lineage.history import rules
from lineage.history.commit import publish
from lineage.history.draft import Draft, marking
from lineage.history.outcome import settle
from lineage.history.revision import Revision, any_differs, differs, overlaid, revision
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, Column, keys_of
from lineage.model.frames import aligned, among, is_among, without
from lineage.model.hashing import text_hashes
from lineage.model.records import Stamp
from lineage.model.results import CommitResult
from lineage.model.tables import TableName
from lineage.store.transaction import Transaction, checked_text


def revert(transaction: Transaction, first: int, last: int, reason: str | None) -> CommitResult:
    """Undo the commits at depths `first` to `last`. Cells changed again since are left alone."""
    reason = checked_text(reason, "the reason")
    timeline = Timeline.of(transaction.catalog)
    undone = timeline.commits[first - 1 : last]
    if first == last and undone[0].body.operation == "alias":
        raise UsageError(
            f"{undone[0].version} recounted votes for an alias, which a revert does not take back",
            "Use `lineage annotators alias --delete ALIAS`.",
        )
    if first == last and undone[0].body.operation == "erase":
        raise UsageError(f"{undone[0].version} erased rows, and nothing can bring them back")
    touched = [
        timeline.until(last).scan(t, since=first - 1).select("id") for t in ("rows", "events")
    ]
    with reading_store():
        ids = pl.concat(touched).unique(maintain_order=True).collect()["id"]
    erased = among(ids.to_frame(), timeline.erased)["id"].sort()
    ids = without(ids.to_frame(), erased)["id"]
    now = timeline.narrowed(ids)
    undoing = _Undoing(now.until(first - 1), now.until(last), now, ids, transaction.stamp, reason)
    outcome = settle(now, undoing.draft(transaction), transaction.stamp)
    result = publish(transaction, now, outcome.made_by("revert", reverts=[c.id for c in undone]))
    warnings = list(undoing.warnings())
    if len(erased):
        warnings.append(f"Erased rows stay erased: {listed(erased, len(erased))}.")
    return replace(result, warnings=tuple(warnings))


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
        if (
            len(self.after.commits) == len(self.now.commits)
            and self.before.aliases != self.now.aliases
        ):
            yield "Annotators' aliases have changed since, and stay as they are now."

    def draft(self, transaction: Transaction) -> Draft:
        then, made, current = (
            _by_role(t.head.columns) for t in (self.before, self.after, self.now)
        )
        blank = {name: Column(column.name, column.role) for name, column in then.items()}
        columns = list((blank | current).values())
        # A column that the undone commits brought, or that has gone since, stays only if used.
        optional = (made.keys() - then.keys()) | (made.keys() & then.keys() - current.keys())
        rows, texts, readded = self._rows(columns)
        used = {
            ("text", key) for role, key in optional if role == "text" and self._uses(key, texts)
        }
        events = without(
            self._retractions(rows.rows.filter(pl.col("change") == "removed")["id"]), readded
        )
        tasks = transaction.catalog.tasks
        labelled = {("label", key) for key in tasks} - (blank | current).keys()
        columns += [Column(tasks[key].name, "label") for _, key in sorted(labelled)]
        droppable = frozenset((optional | labelled) - used)
        order = self._guideline_order()
        return Draft(
            columns,
            tasks,
            rows,
            events,
            optional=droppable,
            reason=self.reason,
            guideline_order=order,
        )

    def _guideline_order(self) -> tuple[str, ...]:
        """Without the guidelines that only the undone commits used."""
        later = self.now.commits[len(self.after.commits) :]
        if not later:
            return tuple(self.before.guidelines)
        used = {n for c in later for n in (*c.body.guidelines, *(c.body.guideline_order or ()))}
        unused = set(self.after.guidelines) - set(self.before.guidelines) - used
        order = dict.fromkeys([*self.now.guidelines, *self.before.guidelines])
        return tuple(name for name in order if name not in unused)

    def _rows(self, columns: Sequence[Column]) -> tuple[Revision, pl.DataFrame, pl.Series]:
        """The revision, its texts, and the rows whose removal a later commit has undone already."""
        lines = self.after.lines("rows", columns=["id"])
        ids = lines.filter(pl.col(DEPTH) > len(self.before.commits))["id"].unique(
            maintain_order=True
        )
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
        new = ids.to_frame().with_columns(
            position=pl.when(stays).then(old["position"].fill_null(then["position"])),
            text_hash=pl.when(stays).then(text_hashes(texts, text_keys)),
            annotator=pl.lit(self.stamp.author),
            reason=pl.lit(self.reason),
        )
        texts = texts.filter(any_differs(old_texts, texts, text_keys))
        attributes = undone("attributes", keys_of(columns, "attribute"))
        return revision(old, new, *attributes, lambda: texts.iter_slices(32_768)), texts, readded

    def _uses(self, key: str, texts: pl.DataFrame) -> bool:
        """Whether any row will have a cell in this text column."""
        lines = self.now.scan("texts", [key]).select("id", filled=pl.col(key).is_not_null())
        with reading_store():
            stored = lines.unique("id", keep="last").filter("filled").collect()
        return bool(
            without(stored, texts["id"]).height or (key in texts.columns and texts[key].count())
        )

    def _retractions(self, removed: pl.Series) -> pl.DataFrame:
        """Events that make those which the undone commits touched as live as they were before.

        A row that goes loses its later events too, so that they can be committed again.
        """
        key = ["commit", "seq"]
        events = self.now.events(self.ids)
        depth = pl.col(DEPTH)
        in_range = depth <= len(self.after.commits)
        undone = events.filter(depth > len(self.before.commits), in_range | is_among(removed))
        targets = undone.select(
            commit=pl.coalesce("target_commit", "commit"), seq=pl.coalesce("target_seq", "seq")
        )
        touched = events.join(targets, on=key, how="semi", maintain_order="left")
        was_live = rules.live(events.filter(depth <= len(self.before.commits)))
        is_live = rules.live(events)
        # Only undoing the withdrawal itself brings a withdrawn vote back.
        withdrawn_since = rules.withdrawn(events.filter(~in_range | (pl.col("kind") == "vote")))
        was_live = was_live.join(withdrawn_since, on=key, how="anti", maintain_order="left")
        self.lost.append(among(is_live, removed).filter(~in_range)["id"])

        def marked(kind: str, live: pl.DataFrame, not_live: pl.DataFrame) -> pl.DataFrame:
            chosen = touched.join(live, on=key, how="semi", maintain_order="left")
            chosen = chosen.join(not_live, on=key, how="anti", maintain_order="left")
            return marking(chosen, kind, self.stamp, self.reason)

        return pl.concat(
            [marked("retract", is_live, was_live), marked("restore", was_live, is_live)]
        )


def _by_role(columns: Sequence[Column]) -> dict[tuple[str, str], Column]:
    return {(column.role, column.key): column for column in columns}
