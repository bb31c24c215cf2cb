"""What committing, hashing and exporting return. Their `--json` output has the same fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lineage.model.batches import BatchProgress
from lineage.model.display import Result
from lineage.model.records import Counts


@dataclass(frozen=True)
class FileReading:
    """How a file was read. `columns` gives the file's columns in each role that any took."""

    file: str
    records: int
    columns: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class CommitResult(Result):
    """`version` and `commit` are None if nothing was new; after a dry run, `commit` always is."""

    version: str | None
    commit: str | None
    dataset_hash: str
    rows: int
    votes: int = 0
    counts: Counts = field(default_factory=Counts)
    read: tuple[FileReading, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    created_store: bool = False
    dry_run: bool = False
    branch: str = "main"
    # Those whose sheets were among the files.
    batches: tuple[BatchProgress, ...] = ()


@dataclass(frozen=True)
class HashResult(Result):
    """`versions` are those that have this hash. `read` is empty for a version."""

    dataset_hash: str
    rows: int
    versions: tuple[str, ...]
    read: tuple[FileReading, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class WithoutLabel:
    """The exported rows that have no label in a task: their votes are `tied`, or nothing counts."""

    task: str
    tied: int
    unlabelled: int

    @property
    def rows(self) -> int:
        return self.tied + self.unlabelled


@dataclass(frozen=True)
class ExportResult(Result):
    """`dataset_hash` is the version's, and the file's too unless something was left out or changed.

    `erased` rows of the version are in no export. `masked` counts the masks of each kind.
    `without_label` has each exported task in which a row has none, unless labels were left out.
    """

    version: str
    dataset_hash: str
    rows: int
    erased: int = 0
    masked: Mapping[str, int] | None = None
    warnings: tuple[str, ...] = ()
    without_label: tuple[WithoutLabel, ...] = ()
