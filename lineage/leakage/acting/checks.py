"""Recording a leak check in the store."""

import json
from dataclasses import asdict, replace

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.history.records.checks import Check, check_of
from lineage.history.records.record_tables import table_of
from lineage.leakage.acting.corpus_places import note_place
from lineage.leakage.acting.private_paths import stored_name
from lineage.leakage.results import LeakReport, of_leak
from lineage.model.record_kinds import CHECK
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

_MATCH_COLUMNS = {
    "id": pl.String,
    "corpus": pl.String,
    "corpus_id": pl.String,
    "kind": pl.String,
    "distance": pl.Float64,
}


def checked_commit(catalog: Catalog, report: LeakReport) -> Commit:
    """The version that `report` is about."""
    report = of_leak(report)
    if report.version is None:
        raise UsageError(
            f"the check was of {quoted(report.source)}, which is not a version",
            "Commit it, and check that version.",
        )
    commit = catalog.find(report.version)
    if commit is None or commit.body.dataset_hash != report.dataset_hash:
        raise UsageError(
            f"the check was of another store's {report.version}",
            "Act on it in that store, or check this one.",
        )
    return commit


def record(transaction: Transaction, report: LeakReport) -> Check:
    """A check that is on record already, with the same result and message, is not added again."""
    check = _added(transaction, report)
    if check.id and not transaction.dry_run:
        for corpus, given in zip(check.corpora, report.corpora, strict=True):
            note_place(transaction.store.path, check.id, corpus, given.name)
    return check


def _added(transaction: Transaction, report: LeakReport) -> Check:
    commit = checked_commit(transaction.catalog, report)
    settings = asdict(report.settings)
    # A condition may quote a row, and a manifest can never be rewritten to erase it.
    filtered = settings.pop("where") is not None
    project, corpora = transaction.store.path.parent, [each.name for each in report.corpora]
    settings["semantic"] = settings["semantic"] and stored_name(settings["semantic"], project)
    settings["corpus_reading"] = json.loads(json.dumps(report._corpus_reading))
    body = {
        "commit": commit.id,
        "dataset_hash": report.dataset_hash,
        "rows": report.rows,
        "filtered": filtered,
        "matched_rows": report.matched_rows,
        "exhaustive": report.exhaustive,
        "recall": asdict(report.recall) if report.recall and report.recall.known else None,
        "corpora": [asdict(c) | {"name": stored_name(c.name, project)} for c in report.corpora],
        "settings": settings,
    }
    nearest = report.pairs.unique(["id", "corpus"], keep="first", maintain_order=True)
    matches = nearest.select(pl.col(name).cast(kind) for name, kind in _MATCH_COLUMNS.items())
    files = {name: stored_name(name, project, corpora) for name in matches["corpus"].unique()}
    matches = matches.with_columns(pl.col("corpus").replace(files))
    for earlier in () if filtered else transaction.catalog.records(CHECK, of=commit):
        is_alike = earlier.body == body and transaction.stamp.message in (None, earlier.message)
        # This copy is about to vouch for it, and it may have come from a remote.
        if is_alike and table_of(transaction.catalog, earlier).equals(matches):
            return check_of(earlier, commit)
    made = transaction.add(CHECK, body, matches)
    return replace(check_of(made, commit), id=None if transaction.dry_run else made.id)
