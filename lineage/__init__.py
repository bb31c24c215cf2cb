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
    from lineage.history.edit.erasure import Erasure
    from lineage.history.edit.remap import Remapping
    from lineage.history.edit.withdrawal import Withdrawal
    from lineage.history.importing.results import GitImport
    from lineage.history.merging.merge import Merge
    from lineage.history.query.blame import Story
    from lineage.history.query.diff import Diff
    from lineage.history.records.branches import Branch
    from lineage.history.records.checks import Check
    from lineage.history.records.details import VersionDetails
    from lineage.history.records.log import Version
    from lineage.history.records.models import Model
    from lineage.history.status.status import Status
    from lineage.history.verify.verify import Verification
    from lineage.leakage.results import DupesReport, LeakReport
    from lineage.leakage.shortcuts.shortcuts import ShortcutReport
    from lineage.model.batches import BatchProgress
    from lineage.model.records import Counts
    from lineage.model.results import CommitResult, ExportResult, HashResult
    from lineage.quality.aggregation.results import Aggregation
    from lineage.quality.agreement.results import AgreementReport
    from lineage.quality.annotators.results import AnnotatorsReport
    from lineage.quality.assigning.settings import Assignment
    from lineage.quality.audit.results import AuditReport
    from lineage.quality.judging.results import JudgeReport
    from lineage.quality.review import ReviewQueue
    from lineage.release.card.results import Card
    from lineage.release.evaluation.results import Evaluation
    from lineage.release.models.graph import Graph
    from lineage.release.models.impact import Impact
    from lineage.release.pii.scan import PiiReport
    from lineage.release.splits.results import Split
    from lineage.release.stats.results import Stats
    from lineage.reports.card import render_card
    from lineage.reports.graph import render_graph
    from lineage.repository import Repository
    from lineage.store.leftovers import Cleanup
    from lineage.sync.pull import Pull
    from lineage.sync.push import Push

__all__ = [
    "Aggregation",
    "AgreementReport",
    "AnnotatorsReport",
    "Assignment",
    "AuditReport",
    "BatchProgress",
    "Branch",
    "Card",
    "Check",
    "Cleanup",
    "CommitResult",
    "ConflictError",
    "Counts",
    "DamagedStoreError",
    "Diff",
    "DupesReport",
    "Erasure",
    "Evaluation",
    "ExportResult",
    "GitImport",
    "Graph",
    "HashResult",
    "Impact",
    "InputError",
    "JudgeReport",
    "LeakReport",
    "LineageError",
    "LockedError",
    "Merge",
    "MergeConflictError",
    "Model",
    "NotFoundError",
    "OutdatedError",
    "PiiReport",
    "Pull",
    "Push",
    "Remapping",
    "RemoteError",
    "Repository",
    "ReviewQueue",
    "ShortcutReport",
    "Split",
    "Stats",
    "Status",
    "Story",
    "UsageError",
    "Verification",
    "Version",
    "VersionDetails",
    "Withdrawal",
    "clone",
    "open",
    "render_card",
    "render_graph",
]

# Imported on first use, because DuckDB and polars take longer to load than `lineage log` to run.
_HOMES = {
    "Aggregation": "quality.aggregation.results",
    "AgreementReport": "quality.agreement.results",
    "AnnotatorsReport": "quality.annotators.results",
    "JudgeReport": "quality.judging.results",
    "Assignment": "quality.assigning.settings",
    "AuditReport": "quality.audit.results",
    "BatchProgress": "model.batches",
    "Branch": "history.records.branches",
    "Card": "release.card.results",
    "Check": "history.records.checks",
    "Cleanup": "store.leftovers",
    "CommitResult": "model.results",
    "Counts": "model.records",
    "Diff": "history.query.diff",
    "DupesReport": "leakage.results",
    "Erasure": "history.edit.erasure",
    "Evaluation": "release.evaluation.results",
    "ExportResult": "model.results",
    "GitImport": "history.importing.results",
    "Graph": "release.models.graph",
    "HashResult": "model.results",
    "Impact": "release.models.impact",
    "LeakReport": "leakage.results",
    "Merge": "history.merging.merge",
    "Model": "history.records.models",
    "PiiReport": "release.pii.scan",
    "Pull": "sync.pull",
    "Push": "sync.push",
    "Remapping": "history.edit.remap",
    "Repository": "repository",
    "ReviewQueue": "quality.review",
    "ShortcutReport": "leakage.shortcuts.shortcuts",
    "Split": "release.splits.results",
    "Stats": "release.stats.results",
    "Status": "history.status.status",
    "Story": "history.query.blame",
    "Verification": "history.verify.verify",
    "Version": "history.records.log",
    "VersionDetails": "history.records.details",
    "Withdrawal": "history.edit.withdrawal",
    "render_card": "reports.card",
    "render_graph": "reports.graph",
}


def open(
    path: str | os.PathLike[str] | None = None,
    *,
    author: str | None = None,
    branch: str | None = None,
    endpoint: str | None = None,
) -> "Repository":
    """The store in `path`; by default the one that the command line would use.

    It need not exist yet: the first commit makes it. `author` signs what is written. `branch`
    keeps to one branch, whichever the store is switched to.

    An address, s3://BUCKET/PREFIX or file:///FOLDER, opens a remote for reading, and only the
    files that are needed are fetched. `endpoint` is an S3 server other than AWS.
    """
    from lineage.repository import Repository

    return Repository(path, author=author, branch=branch, endpoint=endpoint)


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


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lineage' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lineage.{_HOMES[name]}"), name)
