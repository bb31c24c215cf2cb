"""Recording an audit in the store, and reading its suspects back."""

from dataclasses import asdict, replace

import polars as pl

from lineage.errors import InputError
from lineage.history.read.timeline import Timeline
from lineage.history.records.audits import RecordedAudit, audit_of
from lineage.history.records.record_tables import table_of
from lineage.model.frames import aligned
from lineage.model.record_kinds import AUDIT, AuditBody
from lineage.model.records import Record
from lineage.quality.audit.results import AuditReport
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction


def record_audit(
    transaction: Transaction, commit: Commit, report: AuditReport, filtered: bool
) -> RecordedAudit:
    """An audit that repeats the last one on record, message and all, is not added again."""
    if report.undefined:
        raise InputError(f"there is no audit to record, because {report.undefined}")
    catalog = transaction.catalog
    body = {
        "commit": commit.id,
        "dataset_hash": report.dataset_hash,
        "task": report.task,
        "method": report.method,
        "probabilities": asdict(report.probabilities),
        "rows": report.rows,
        "filtered": filtered,
        "suspects": report.suspect_count,
        "noise_rate": report.noise_rate,
    }
    for last in _of_task(catalog, commit, report.task)[-1:]:
        is_repeat = last.body == body and transaction.stamp.message in (None, last.message)
        if is_repeat and table_of(catalog, last).equals(report.suspects):
            return audit_of(last, commit)
    made = transaction.add(AUDIT, body, report.suspects)
    return replace(audit_of(made, commit), id=None if transaction.dry_run else made.id)


def standing_suspects(
    catalog: Catalog, commit: Commit, task: str
) -> tuple[RecordedAudit, pl.DataFrame] | None:
    """The last audit of `commit`, or of the nearest version before it that has one.

    With it, the suspects that still have the label and the text that it doubted.
    """
    for audited in reversed(commit.versions):
        for last in _of_task(catalog, audited, task)[-1:]:
            suspects = table_of(catalog, last)
            ids = suspects["id"]
            now = Timeline.at(catalog, commit)
            texts = [aligned(ids, t.rows(ids))["text_hash"] for t in (now, now.back_to(audited))]
            labels = aligned(ids, now.labels(task, ids, ["label"]))["label"]
            unchanged = (texts[0] == texts[1]) & (labels == suspects["label"])
            return audit_of(last, audited), suspects.filter(unchanged)
    return None


def _of_task(catalog: Catalog, commit: Commit, task: str) -> list[Record[AuditBody]]:
    return [record for record in catalog.records(AUDIT, of=commit) if record.body["task"] == task]
