"""What `import-git` returns. Its `--json` output has the same fields."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from lineage.model.display import Result
from lineage.model.records import Counts
from lineage.model.results import FileReading


@dataclass(frozen=True)
class ImportedRevision:
    """What became of one git commit. Only one that is `imported` has a `version`."""

    git_commit: str
    path: str
    time: datetime
    author: str
    message: str | None
    outcome: Literal["imported", "unchanged", "deleted", "unreadable"]
    version: str | None = None
    counts: Counts = field(default_factory=Counts)
    problem: str | None = None


@dataclass(frozen=True)
class GitImport(Result):
    """`revisions` are those after the `earlier` ones, which the store had, the oldest first.

    `merge` is the version that joined them with the store's own later work. `read` says how the
    newest was read.
    """

    file: str
    revisions: tuple[ImportedRevision, ...]
    earlier: int
    rows: int
    dataset_hash: str
    merge: str | None = None
    read: tuple[FileReading, ...] = ()
    warnings: tuple[str, ...] = ()
    dry_run: bool = False

    @property
    def versions(self) -> list[str]:
        return [each.version for each in self.revisions if each.version]
