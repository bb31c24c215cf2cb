"""Find the version that a file was exported from, so that only its edits are applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import advice
from lineage.formats.records.reading import Records
from lineage.history.commit.plan.own_commits import OwnCommits
from lineage.history.read.class_names import as_now
from lineage.history.read.timeline import Timeline
from lineage.history.write.revision import any_differs, differs, overlaid
from lineage.model.columns import Task, keys_of
from lineage.model.frames import aligned, is_among, last_per_id, without
from lineage.model.origin import Origin
from lineage.model.tables import TableName
from lineage.store.commits import CELL_TABLES, Commit, merge_bases


@dataclass(frozen=True)
class _Part:
    """Rows that were exported from `commit`. The file's `own` commits since then count as shown."""

    ids: pl.Series | None
    commit: Commit
    blank: bool
    own: Sequence[Commit] = ()

    def among(self, ids: pl.Series) -> pl.Series:
        return ids if self.ids is None else ids.filter(ids.is_in(self.ids.implode()))


@dataclass(frozen=True)
class FileBase:
    """The version that files were edited from. `is_stated` if the user, not a file, named it."""

    timeline: Timeline
    parts: Sequence[_Part]
    is_stated: bool

    @property
    def name(self) -> str:
        return min((part.commit for part in self.parts), key=lambda commit: commit.depth).version

    def notes(self) -> Iterator[str]:
        head = self.timeline.commits[-1]
        if not self.is_stated and any(part.commit.id != head.id for part in self.parts):
            yield (
                advice(
                    "The file was exported from {name}, so only the edits made in it apply.",
                    "{--base HEAD} takes all of it.",
                    name=self.name,
                )
            )

    def on(self, timeline: Timeline) -> "FileBase":
        """The same, reading through a timeline that has rows in memory."""
        return replace(self, timeline=timeline)

    def rows(self, ids: pl.Series) -> pl.Series:
        """Those of `ids` that the files have had before."""
        found = [
            self.timeline.back_to(commit).rows(part.among(ids))["id"]
            for part in self.parts
            for commit in (part.commit, *part.own)
        ]
        return pl.concat(found).unique()

    def cells(self, table: TableName, ids: pl.Series, keys: Sequence[str]) -> pl.DataFrame:
        """The texts or attributes that were shown, aligned with `ids`."""

        def shown(part: _Part) -> pl.DataFrame:
            own = part.among(ids)

            def at(commit: Commit) -> pl.DataFrame:
                return aligned(own, self.timeline.back_to(commit).cells(table, own, keys))

            cells = at(part.commit)
            for commit in (each for each in part.own if each.files(table)):
                cells = _with_changes(cells, at(commit.parents[0]), at(commit))
            return cells

        return self._aligned(ids, [shown(part) for part in self.parts])

    def labels(self, task: Task, ids: pl.Series) -> pl.DataFrame:
        """The label that was `shown`, and the `label` and `status` that the row had then.

        Classes have the names that `task` has for them.
        """

        def states(part: _Part) -> Iterator[pl.DataFrame]:
            own = part.among(ids.unique())

            def at(commit: Commit) -> pl.DataFrame:
                lines = self.timeline.back_to(commit).labels(task.name, own, ["label", "status"])
                return lines.with_columns(as_now(lines["label"], commit, task))

            shown = pl.lit(None, pl.String) if part.blank else pl.col("label")
            exported = aligned(own, at(part.commit))
            yield exported.with_columns(shown=shown)
            for commit in part.own:
                events = self.timeline.back_to(commit).events(own)
                events = events.filter(task=task.name, commit=commit.id)
                events = events.with_columns(as_now(events["label"], commit, task))
                # A vote saw nothing of what the row had become meanwhile.
                voted = events.filter(kind="vote")
                yield exported.join(voted.select("id", shown="label"), on="id")
                decided = events.filter(pl.col("kind").is_in(["set", "adjudication"]))
                yield at(commit).join(decided.select("id", shown="label"), on="id")

        parts = [last_per_id(pl.concat(states(part))) for part in self.parts]
        return self._aligned(ids, parts)

    def changed(self, ids: pl.Series) -> pl.Series:
        """Those of these present rows in which others have changed a cell since the base."""
        now = self.timeline
        changed = pl.repeat(False, len(ids), eager=True)
        for table, role in CELL_TABLES.items():
            keys = keys_of(now.head.columns, role)
            present = aligned(ids, now.cells(table, ids, keys))
            changed |= any_differs(self.cells(table, ids, keys), present, keys)
        for task in now.head.tasks:
            labels = aligned(ids, now.labels(task.name, ids, ["label"]))["label"]
            changed |= labels.ne_missing(self.labels(task, ids)["label"])
        return ids.filter(changed)

    def unseen(self, events: pl.DataFrame) -> pl.DataFrame:
        """Those of these stored events that came after their rows were exported."""
        for part in self.parts:
            is_seen = pl.col("commit").is_in([*part.commit.made_of, *(c.id for c in part.own)])
            events = events.filter(~(is_seen & is_among(part.among(events["id"]))))
        return events

    def _aligned(self, ids: pl.Series, parts: list[pl.DataFrame]) -> pl.DataFrame:
        return aligned(ids, parts[0] if len(parts) == 1 else last_per_id(pl.concat(parts)))


def _with_changes(cells: pl.DataFrame, before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    return overlaid(cells, after, lambda key: differs(before[key], after[key]))


def origin_of(file: Records, stated: Commit | None) -> str | None:
    """What the commits of one edited file have in common."""
    if stated is not None:
        return stated.id
    return None if file.origins is None else max(file.origins.drop_nulls().unique(), default=None)


def on_other_copies(earlier: OwnCommits) -> Iterator[str]:
    """Say whose edits of the same export stay, or refuse where the file may take them back."""
    for file in earlier.intake.files:
        # Votes replace only their own annotator's, whichever copy they come in.
        is_votes = earlier.annotator is not None
        if (origin := origin_of(file, None)) is not None and not is_votes:
            earlier.refuse_ambiguous(file, origin)
            for commit in earlier.other_copies(file, origin)[-1:]:
                yield (
                    advice(
                        "{version} came from another copy of this export, and its edits stay.",
                        "If this is that file under a new name, pass {--base} {version}.",
                        version=commit.version,
                    )
                )


def base_of(earlier: OwnCommits, stated: Commit | None) -> FileBase | None:
    """The version that was named, or else those that the files say they were exported from."""
    timeline, files = earlier.timeline, earlier.intake.files
    if not timeline.commits:
        return None
    if stated is not None:
        own = [commit for file in files for commit in earlier.of(file, stated.id)]
        return FileBase(timeline, [_Part(None, stated, False, own)], is_stated=True)
    head, parts = timeline.commits[-1], list[_Part]()
    for file in (each for each in files if each.origins is not None):
        lines = file.lines.select("id", origin=file.origins)
        for (text,), rows in lines.partition_by("origin", as_dict=True).items():
            origin = Origin.read(text)
            # An export of another branch differs from this one since the two parted.
            if origin and (commit := earlier.catalog.find(origin.commit)):
                own = earlier.of(file, origin_of(file, None))
                shared = merge_bases(commit, head)[-1:]
                parts += (_Part(rows["id"].unique(), each, origin.blank, own) for each in shared)
    if not parts:
        return None
    # Other rows are edits of nothing, so all their cells count.
    others = without(earlier.intake.rows, pl.concat(p.ids for p in parts if p.ids is not None))
    parts += [_Part(others["id"], head, blank=True)] if others.height else []
    return FileBase(timeline, parts, is_stated=False)
