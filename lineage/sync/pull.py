"""Bringing a remote's branch into the one in use."""

from dataclasses import dataclass, replace

from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.merge import Merge, merge
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction
from lineage.sync.fetch import Fetched


@dataclass(frozen=True, kw_only=True)
class Pull(Merge):
    """`versions` are new to the branch. `erased` counts the rows that the remote had erased.

    A dry run fetches nothing, so it knows neither the counts nor the conflicts of a merge.
    """

    remote: str
    versions: tuple[str, ...]
    files: int
    bytes: int
    erased: int


def pull(transaction: Transaction, remote: str, fetched: Fetched, conflicts: Conflicts) -> Pull:
    """The remote's versions keep their numbers."""
    catalog = fetched.catalog if transaction.dry_run else transaction.catalog
    ours = catalog.resolve("HEAD")
    theirs = catalog.head_of(f"{remote}/{catalog.branch}")
    notes = () if theirs else (f"{remote} has no branch {catalog.branch} yet.",)
    theirs = theirs or ours
    known = frozenset() if fetched.is_first else ours.made_of
    if fetched.is_first or transaction.dry_run:
        result = _foreseen(ours, theirs, transaction.dry_run, known)
    else:
        result = merge(transaction, ours, theirs, conflicts)
    return Pull(
        **vars(
            replace(
                result,
                branch=catalog.branch,
                notes=notes,
                warnings=fetched.warnings + result.warnings,
            )
        ),
        remote=remote,
        versions=tuple(
            f"v{n}" for n, each in enumerate(theirs.versions, 1) if each.id not in known
        ),
        files=fetched.files,
        bytes=fetched.bytes,
        erased=fetched.erased,
    )


def _foreseen(ours: Commit, theirs: Commit, dry_run: bool, known: frozenset[str]) -> Merge:
    if theirs.id in known:
        return Merge(None, None, ours.body.dataset_hash, ours.body.rows, dry_run=dry_run)
    is_behind = ours.id in theirs.made_of
    version = f"v{len(ours.made_of | theirs.made_of) + (not is_behind)}"
    commit, body = (theirs.id, theirs.body) if is_behind else (None, ours.body)
    return Merge(
        version, commit, body.dataset_hash, body.rows, dry_run=dry_run, fast_forward=is_behind
    )
