"""Recognising a file that was committed before, and has been edited since.

What such a file changes back is its own work. Another copy of the same export looks much the
same, but what that lacks is a colleague's work, so the two must be told apart.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from lineage.errors import ConflictError, advice, listed
from lineage.formats.records.reading import Records
from lineage.history.commit.intake import Intake
from lineage.history.commit.labels.sheet_labels import is_sheet
from lineage.history.commit.plan.cell_history import (
    CELL,
    VALUE,
    cell_parts,
    given_cells,
    stored_cells,
)
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.batches import is_another_copy
from lineage.model.columns import DEPTH
from lineage.model.origin import Origin
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# Someone may take back this many edits while making as many others.
_FEW_EDITS = 2
_SAMPLED_ROWS = 1000


def described(file: Records, base: str | None, annotator: str | None) -> dict[str, str | None]:
    """What a commit records of a file, to know it again. The folder is recorded as a digest."""
    path = Path(file.table.name).resolve()
    folder = folder_digest(path.parent) if path.is_file() else None
    return {"folder": folder, "base": base, "annotator": annotator}


def was_read_by(commit: Commit, file: Records) -> bool:
    """Whether the commit read a file of this one's name, from this one's folder."""
    folder, read = described(file, None, None)["folder"], commit.body
    places = zip(read.sources, read.copies, strict=False)
    return bool(folder) and any(
        s.name == file.source.name and c["folder"] == folder for s, c in places
    )


def folder_digest(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:16]


def folder_in(project: Path, file: Records) -> str | None:
    """A file's folder from the one that holds the store. No path outside that is recorded."""
    folder = Path(file.table.name).parent.resolve()
    is_inside = (
        file.source.sha256 and Path(file.table.name).is_file() and folder.is_relative_to(project)
    )
    return folder.relative_to(project).as_posix() if is_inside else None


@dataclass(frozen=True)
class OwnCommits:
    catalog: Catalog
    timeline: Timeline
    intake: Intake
    author: str
    annotator: str | None
    # The plan and each check ask, and an answer may take a reading of every row.
    _continued: dict[tuple[str, str], bool] = field(default_factory=dict, init=False)

    def of(self, file: Records, base: str | None) -> list[Commit]:
        """The commits of this very file that its author has not reverted, oldest first."""
        if not (commits := self.kept(file, base)):
            return []
        if (key := (commits[-1].id, file.source.name)) not in self._continued:
            self._continued[key] = self._continues(commits[-1], file)
        return commits if self._continued[key] else []

    def kept(self, file: Records, base: str | None) -> list[Commit]:
        """Those of the `namesakes` that the author has not reverted."""
        standing = self.catalog.standing
        reverts = (c for c in standing if c.record.author == self.author)
        undone = {id for commit in reverts for id in commit.record.body["reverts"]}
        return [commit for commit in self.namesakes(file, base) if commit.id not in undone]

    def refuse_ambiguous(self, file: Records, base: str) -> None:
        """Refuse a file that lacks an earlier one's edits, and may be that file or another copy."""
        commits = [c for c in self.kept(file, base) if _has_name(c, file)]
        if commits and not self.of(file, base):
            version = commits[-1].version
            raise ConflictError(
                f"{file.table.name} lacks edits that a file of this name brought in "
                f"{version}, and has others",
                advice(
                    "Nothing was written.",
                    "If it is someone else's copy, rename it, and those edits will stay.",
                    "If you have taken them back, pass {--base} {version}.",
                    version=version,
                ),
            )

    def other_copies(self, file: Records, base: str) -> list[Commit]:
        """The standing commits of the same export that are not this file's."""
        own = {commit.id for commit in self.of(file, base)}
        return [
            commit
            for commit in self.catalog.standing
            if commit.id not in own and any(copy["base"] == base for copy in commit.body.copies)
        ]

    def namesakes(self, file: Records, base: str | None) -> list[Commit]:
        """The author's commits of a file in this one's place, or of the one it was renamed from."""
        if base is None and file.source.sha256 is None:
            return []  # nothing tells one table in memory from another
        mine, folder = described(file, base, self.annotator), Path(file.table.name).parent

        def is_same(commit: Commit) -> bool:
            for source, copy in zip(commit.body.sources, commit.body.copies, strict=False):
                renamed = base and mine["folder"] and not (folder / source.name).exists()
                is_as_long = base or source.records * 2 > file.source.records
                if copy == mine and is_as_long and (source.name == file.source.name or renamed):
                    return True
            return False

        versions = self.timeline.commits[-1].versions
        return [c for c in versions if c.record.author == self.author and is_same(c)]

    def taken_back(self, file: Records, base: str | None) -> Iterator[str]:
        """Warn where the file is only likely to be the earlier one, and undoes that one's edits."""
        for commit in self.of(file, base)[-1:]:
            edits, given, held = self._edits(commit)
            lacked = _replaced(edits, given)
            ids = lacked.join(held, on=VALUE, how="semi")["id"].unique().sort()
            is_most = lacked.height * 2 > edits.height and self._other_edits(commit, edits)
            if len(ids) and (is_most or self._may_be_shared(file)):
                yield (
                    f"This takes back what a file of this name changed in {commit.version}: "
                    f"{listed(ids, len(ids))}. If it is someone else's copy, run `lineage revert "
                    "HEAD`, rename it and commit it again."
                )

    def _continues(self, commit: Commit, file: Records) -> bool:
        edits, given, _ = self._edits(commit)
        if self._may_be_shared(file):
            changed = _replaced(edits, given).height
            if is_another_copy(changed, edits.height) or (changed and not _has_name(commit, file)):
                return False
        if edits.join(given, on=VALUE, how="semi").height * 2 >= edits.height:
            return True
        # Under another name, only the edits tell a renamed file from the next copy to come back.
        if not _has_name(commit, file):
            return False
        # Another person's copy would have edits of its own, in other cells.
        others = self._other_edits(commit, edits)
        return not others or max(others, edits.height) <= _FEW_EDITS

    def _may_be_shared(self, file: Records) -> bool:
        """Whether it is a blank export, whose copies look alike because people mostly agree."""
        origin = Origin.read(file.table.origin)
        is_blank = origin is not None and origin.blank
        return is_blank and not (file.of_votes or is_sheet(file, self.timeline))

    def _edits(self, commit: Commit) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """A commit's changed cells, and the files' and the stored cells in their rows."""
        line = Timeline(commit.line)
        tables = (line.scan(t, since=commit.depth - 1).select("id") for t in ("rows", "events"))
        with reading_store():
            ids = pl.concat(tables).unique(maintain_order=True).head(_SAMPLED_ROWS).collect()["id"]
        parts = zip(*cell_parts(self.intake, line, ids), strict=True)
        given, held = (pl.concat(each, how="diagonal") for each in parts)
        # A vote is the edit, and the label that it gave is only its result.
        results = given.filter(kind="vote", table="labels")
        edits = held.filter(pl.col(DEPTH) == commit.depth).join(results, on=CELL, how="anti")
        return edits, given, held

    def _other_edits(self, commit: Commit, edits: pl.DataFrame) -> int:
        """In how many rows the files give a cell a new value, beside these `edits`."""
        line, ids = Timeline(commit.line), self.intake.rows["id"]
        given = given_cells(self.intake, ids)
        new = given.join(stored_cells(self.intake, line, ids), on=VALUE, how="anti")
        return new.join(edits, on=CELL, how="anti")["id"].n_unique()


def _replaced(edits: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """The `given` cells that have another value than these edits gave them."""
    return given.join(edits, on=CELL, how="semi").join(edits, on=VALUE, how="anti")


def _has_name(commit: Commit, file: Records) -> bool:
    return any(source.name == file.source.name for source in commit.body.sources)
