"""Committing the removal of the rows that a leak check matched."""

from dataclasses import replace

import polars as pl

from lineage.errors import counted, listed
from lineage.history.commit import publish
from lineage.history.draft import Draft
from lineage.history.outcome import settle
from lineage.history.revision import revision
from lineage.history.timeline import Timeline
from lineage.leakage.checks import checked_commit
from lineage.leakage.results import LeakReport
from lineage.model.columns import keys_of
from lineage.model.frames import aligned, without
from lineage.model.results import CommitResult
from lineage.model.tables import conform
from lineage.store.transaction import Transaction


def remove_leaked(transaction: Transaction, report: LeakReport, reason: str | None) -> CommitResult:
    """Remove from the newest version each matched row that still has the text that was checked."""
    commit = checked_commit(transaction.catalog, report)
    now = Timeline.of(transaction.catalog).narrowed(report.nearest.filter("matched")["id"])
    present = now.rows()
    checked = aligned(present["id"], now.until(commit.depth).rows())
    edited = present["id"].filter(present["text_hash"] != checked["text_hash"]).sort()
    old = without(present, edited).sort("position")

    ids, keys = old.select("id"), keys_of(now.head.columns, "attribute")
    corpora = listed(corpus.name for corpus in report.corpora if corpus.matched_rows)
    reason = (reason or "").strip() or f"leaked: also in {corpora}"
    new = ids.with_columns(
        position=pl.lit(None, pl.Int64),
        text_hash=pl.lit(None, pl.Binary),
        annotator=pl.lit(transaction.stamp.author),
        reason=pl.lit(reason),
    )
    lost = aligned(old["id"], now.cells("attributes", old["id"], keys))
    draft = Draft(
        now.head.columns,
        transaction.catalog.tasks,
        revision(old, new, lost, conform(ids, "attributes", keys), lambda: [ids]),
        conform(pl.DataFrame(), "events"),
        reason=reason,
    )
    result = publish(transaction, now, settle(now, draft, transaction.stamp))

    warnings = []
    if len(edited):
        warnings.append(
            f"Kept {counted(len(edited), 'matched row')} whose text has changed since "
            f"{commit.version}: {listed(edited, len(edited))}."
        )
    if any(c.body.counts.added or c.body.counts.text_edited for c in now.commits[commit.depth :]):
        warnings.append(
            f"Texts added or edited since {commit.version} were not checked. Check the newest "
            "version to cover them."
        )
    return replace(result, warnings=tuple(warnings))
