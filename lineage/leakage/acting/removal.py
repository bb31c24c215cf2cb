"""Committing the removal of the rows that a leak check matched."""

from dataclasses import replace

from lineage.errors import counted, listed
from lineage.history.commit.committing import publish
from lineage.history.edit.removal import removal
from lineage.history.read.timeline import Timeline
from lineage.history.write.outcome import settle
from lineage.leakage.acting.checks import checked_commit
from lineage.leakage.acting.private_paths import stored_name
from lineage.leakage.results import LeakReport
from lineage.model.frames import aligned, without
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction


def remove_leaked(transaction: Transaction, report: LeakReport, reason: str | None) -> CommitResult:
    """Remove from the newest version each matched row that still has the text that was checked."""
    commit = checked_commit(transaction.catalog, report)
    now = Timeline.of(transaction.catalog).narrowed(report.nearest.filter("matched")["id"])
    present = now.rows()
    checked = aligned(present["id"], now.back_to(commit).rows(present["id"]))
    edited = present["id"].filter(present["text_hash"].ne_missing(checked["text_hash"])).sort()
    project = transaction.store.path.parent
    corpora = listed(stored_name(c.name, project) for c in report.corpora if c.matched_rows)
    reason = (reason or "").strip() or f"leaked: also in {corpora}"
    ids, author = without(present, edited)["id"], transaction.stamp.author
    draft = removal(now, transaction.catalog.tasks, ids, author, reason)
    result = publish(transaction, now, settle(now, draft, transaction.stamp))

    warnings = []
    if len(edited):
        warnings.append(
            f"Kept {counted(len(edited), 'matched row')} whose text has changed since "
            f"{commit.version}: {listed(edited, len(edited))}."
        )
    since = (each.body.counts for each in now.ancestry if each.id not in commit.made_of)
    if any(counts.added or counts.text_edited for counts in since):
        warnings.append(
            f"Texts added or edited since {commit.version} were not checked. Check the newest "
            "version to cover them."
        )
    return replace(result, warnings=tuple(warnings))
