"""Label audits as the store records them. `schemas/v1/records/audit.json` describes the record."""

from dataclasses import dataclass
from datetime import datetime

from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

KIND = "audit"
TABLE = "audits"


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


def audit_of(record: Record, commit: Commit) -> RecordedAudit:
    body, source = record.body, record.body["probabilities"]
    return RecordedAudit(
        id=record.id,
        version=commit.version,
        time=record.time,
        author=record.author,
        message=record.message,
        task=body["task"],
        method=body["method"],
        probabilities=ProbabilitySource(source["kind"], source["name"], source["sha256"]),
        rows=body["rows"],
        filtered=body["filtered"],
        suspects=body["suspects"],
        noise_rate=body["noise_rate"],
    )


def audit_records(catalog: Catalog, commit: Commit) -> list[Record]:
    """The audits of one version, oldest first."""
    return [record for record in catalog.records(KIND) if record.body["commit"] == commit.id]
