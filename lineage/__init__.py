"""Version control for labelled text. The names here are the whole public API."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from lineage.errors import (
    ConflictError,
    DamagedStoreError,
    InputError,
    LineageError,
    LockedError,
    MergeConflictError,
    NotFoundError,
    OutdatedError,
    RemoteError,
    UsageError,
)

if TYPE_CHECKING:
    from lineage.history.blame import Story
    from lineage.history.diff import Diff
    from lineage.history.erasure import Erasure
    from lineage.history.log import Version, VersionDetails
    from lineage.history.recorded_checks import Check
    from lineage.history.verify import Verification
    from lineage.history.withdrawal import Withdrawal
    from lineage.leakage.results import DupesReport, LeakReport
    from lineage.leakage.shortcuts import ShortcutReport
    from lineage.model.records import Counts
    from lineage.model.results import CommitResult, ExportResult, HashResult
    from lineage.repository import Repository

__all__ = [
    "Check",
    "CommitResult",
    "ConflictError",
    "Counts",
    "DamagedStoreError",
    "Diff",
    "DupesReport",
    "Erasure",
    "ExportResult",
    "HashResult",
    "InputError",
    "LeakReport",
    "LineageError",
    "LockedError",
    "MergeConflictError",
    "NotFoundError",
    "OutdatedError",
    "RemoteError",
    "Repository",
    "ShortcutReport",
    "Story",
    "UsageError",
    "Verification",
    "Version",
    "VersionDetails",
    "Withdrawal",
    "clone",
    "open",
]

# Imported on first use, because DuckDB and polars take longer to load than `lineage log` to run.
_HOMES = {
    "Check": "history.recorded_checks",
    "CommitResult": "model.results",
    "Counts": "model.records",
    "Diff": "history.diff",
    "DupesReport": "leakage.results",
    "Erasure": "history.erasure",
    "ExportResult": "model.results",
    "HashResult": "model.results",
    "LeakReport": "leakage.results",
    "Repository": "repository",
    "ShortcutReport": "leakage.shortcuts",
    "Story": "history.blame",
    "Verification": "history.verify",
    "Version": "history.log",
    "VersionDetails": "history.log",
    "Withdrawal": "history.withdrawal",
}


def open(
    path: str | os.PathLike[str] | None = None,
    *,
    author: str | None = None,
    branch: str | None = None,
) -> "Repository":
    """The store in `path`; by default the one that the command line would use.

    It need not exist yet: the first commit makes it. `author` signs what is written. `branch`
    keeps to one branch, whichever the store is switched to.
    """
    from lineage.repository import Repository

    return Repository(path, author=author, branch=branch)


def clone(
    url: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    endpoint: str | None = None,
    author: str | None = None,
) -> "Repository":
    """Copy the store in a folder or at s3://BUCKET/PREFIX into `path`, with the remote `origin`."""
    repository = open(path, author=author)
    repository._clone(url, endpoint)
    return repository


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lineage' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lineage.{_HOMES[name]}"), name)
