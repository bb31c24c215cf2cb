"""Finding the labels to look at next."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data
from lineage.formats.options import ReadOptions, checked

if TYPE_CHECKING:
    from lineage.quality.audit.confident_learning import Method
    from lineage.quality.audit.results import AuditReport
    from lineage.quality.review import ReviewQueue


class Auditing(Base):
    def audit(
        self,
        probabilities: Data | None = None,
        *,
        method: Method = "confident-learning",
        threshold: float | None = None,
        at: str = "HEAD",
        where: str | None = None,
        record: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> AuditReport:
        """The labels that are probably wrong, by confident learning. No label is changed.

        `probabilities` is a file or table of out-of-fold probabilities. Without it a model makes
        them, on folds that keep texts nearer than `threshold` together. `task` names the label,
        where there are several. `record` keeps the result in the store, for `review` and `card`.
        """
        from lineage.history.query.selection import task_of
        from lineage.leakage.results import LeakSettings
        from lineage.quality.audit.audit import audit
        from lineage.quality.audit.recording import record_audit
        from lineage.release.splits.audit_folds import held_out_folds
        from lineage.release.splits.duplicates import check_threshold

        threshold = LeakSettings.threshold if threshold is None else threshold
        check_threshold(threshold)
        catalog, commit = self._at(at)
        task = task_of(catalog, commit, checked(reading).get("task"))
        folds = partial(held_out_folds, catalog, commit, threshold)
        report = audit(catalog, commit, task, where, method, probabilities, reading, folds)
        if not record:
            return report
        write = partial(record_audit, commit=commit, report=report, filtered=where is not None)
        return replace(report, recorded=self._write(write, message, dry_run))

    def review(
        self,
        probabilities: Data | None = None,
        *,
        at: str = "HEAD",
        where: str | None = None,
        limit: int | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ReviewQueue:
        """The tied, contested, suspect and stale rows, and those under an older guideline.

        Suspects come from `probabilities`, or else from the last recorded audit. `task` names the
        label, where there are several.
        """
        from lineage.history.query.selection import task_of
        from lineage.quality.audit.audit import audit
        from lineage.quality.review import review

        catalog, commit = self._at(at)
        task, audited = task_of(catalog, commit, checked(reading).get("task")), None
        if probabilities is not None:
            method: Method = "confident-learning"
            audited = audit(catalog, commit, task, where, method, probabilities, reading)
        return review(catalog, commit, task, where, limit, audited)
