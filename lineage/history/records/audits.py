"""Label audits as the store records them. `schemas/v1/records/audit.json` describes the record."""

from dataclasses import dataclass
from datetime import datetime

from lineage.model.record_kinds import AuditBody
from lineage.model.records import Record, filled
from lineage.store.commits import Commit


@dataclass(frozen=True)
class ProbabilitySource:
    """`kind` is file, table or model. Only a file has a `sha256`."""

    kind: str
    name: str
    sha256: str | None = None


@dataclass(frozen=True)
class RecordedAudit:
    """An audit of one task's labels in `version`. `id` is None after a dry run.

    `rows` were audited: all the labelled ones, unless a condition `filtered` them. `noise_rate` is
    the estimated share of wrong labels among them.
    """

    id: str | None
    version: str
    time: datetime
    author: str
    message: str | None
    task: str
    method: str
    probabilities: ProbabilitySource
    rows: int
    filtered: bool
    suspects: int
    noise_rate: float


def audit_of(record: Record[AuditBody], commit: Commit) -> RecordedAudit:
    source = filled(ProbabilitySource, record.body["probabilities"])
    return record.shown_as(RecordedAudit, version=commit.version, probabilities=source)
