"""Recognising a file that was committed before, and has been edited since.

What such a file changes back is its own work. Another copy of the same export looks much the
same, but what that lacks is a colleague's work, so the two must be told apart.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lineage.formats.records import Records
from lineage.history.cell_history import CELL, given_cells, stored_cells
from lineage.history.intake import Intake
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# Someone may think better of this many edits at once. A file that lacks more is another copy.
_FEW_EDITS = 2
_SAMPLED_ROWS = 1000


def described(file: Records, base: str | None, annotator: str | None) -> dict[str, str | None]:
    """What a commit records of a file, to know it again. The folder is recorded as a digest."""
    path = Path(file.table.name).resolve()
    folder = hashlib.sha256(bytes(path.parent)).hexdigest()[:16] if path.is_file() else None
    return {"folder": folder, "base": base, "annotator": annotator}


@dataclass(frozen=True)
class OwnCommits:
    catalog: Catalog
    timeline: Timeline
    intake: Intake
    author: str
    annotator: str | None

    def of(self, file: Records, base: str | None) -> list[Commit]:
        """The standing commits of this very file, oldest first."""
        standing = {commit.id for commit in self.catalog.standing}
        commits = [c for c in self.namesakes(file, base) if c.id in standing]
        return commits if commits and self._keeps_edits_of(commits[-1], file) else []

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

    def _keeps_edits_of(self, commit: Commit, file: Records) -> bool:
        line = Timeline(commit.line)
        tables = (line.scan(t, since=commit.depth - 1).select("id") for t in ("rows", "events"))
        with reading_store():
            ids = pl.concat(tables).unique(maintain_order=True).head(_SAMPLED_ROWS).collect()["id"]
        edits = stored_cells(self.intake, line, ids).filter(pl.col(DEPTH) == commit.depth)
        given = given_cells(self.intake, line, ids)
        # A vote is the edit, and the label that it gave is only its result.
        edits = edits.join(given.filter(kind="vote", table="labels"), on=CELL, how="anti")
        kept = edits.join(given, on=[*CELL, "value"], how="semi").height
        # Under another name, only the edits tell a renamed file from the next copy to come back.
        same_name = any(source.name == file.source.name for source in commit.body.sources)
        return (same_name and edits.height <= _FEW_EDITS) or kept * 2 >= edits.height
