"""Taking in all that a remote has and this store lacks, without moving a branch of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineage.errors import ConflictError, NotFoundError, quoted
from lineage.history.scrubbing import scrub
from lineage.model.records import Record, StoredFile
from lineage.store import durable, erasures
from lineage.store.catalog import Catalog
from lineage.store.integrity import file_problem
from lineage.store.transaction import Transaction
from lineage.sync import remotes
from lineage.sync.remote_store import RemoteStore, lacking, total_bytes, transfer


@dataclass(frozen=True)
class Fetched:
    """`catalog` is the store's afterwards. It had no version before if `is_first`."""

    catalog: Catalog
    is_first: bool
    files: int
    bytes: int
    erased: int
    warnings: tuple[str, ...]


def fetch(transaction: Transaction, there: RemoteStore) -> Fetched:
    """A store without versions also takes the remote's branches as its own."""
    catalog = transaction.catalog
    require_related(catalog, there)
    records = lacking(there.catalog, catalog)
    seen = {f"{there.remote.name}/{name}": id for name, id in there.heads.items()}
    seen |= {} if catalog.all_commits else there.heads
    heads = {name: id for name, id in seen.items() if catalog.head_ids.get(name) != id}
    after = catalog.with_write(records, heads)
    files = _missing(transaction, after, there)
    erased = len(after.erased_ids - catalog.erased_ids)
    fetched = Fetched(
        after,
        not catalog.all_commits,
        len(files),
        total_bytes(files),
        erased,
        tuple(_clashes(catalog, there, records)),
    )
    if transaction.dry_run:
        return fetched

    # They are kept under their own names at once, so that an interrupted run is not wasted.
    transfer(
        "Fetching files", files, lambda f: durable.replace(catalog.path / f.path, there.read(f))
    )
    if after.erased_ids and any(r.files or r.kind == erasures.KIND for r in records):
        # Each side may have files that the other's erasures never saw.
        transaction.follow(records)
        records += filter(None, [scrub(transaction, after, (), None)])
    if erased:
        transaction.clear_cache()
    records += remotes.record_of(transaction, there.remote)
    if records or heads:
        transaction.publish(*records, heads=heads)
    return fetched


def require_related(catalog: Catalog, there: RemoteStore) -> None:
    ours, theirs = catalog.all_commits, there.catalog.all_commits
    if not (ours or theirs):
        raise NotFoundError(f"there is no store with versions at {there.remote.url}")
    if ours and theirs and not ours.keys() & theirs.keys():
        raise ConflictError(
            f"{there.remote.url} holds another dataset: it shares no version with this store",
            "Clone it into a new folder, and commit your files there.",
        )


def _missing(transaction: Transaction, after: Catalog, there: RemoteStore) -> list[StoredFile]:
    here = {file.path: file for file in transaction.catalog.files()}
    new = {file.path: file for file in after.files() if here.get(file.path) != file}
    if taken := sorted(new.keys() & here.keys()):
        raise there.damaged(f"{taken[0]} is the name of another file here")
    return [file for file in new.values() if file_problem(transaction.store, file)]


def _clashes(catalog: Catalog, there: RemoteStore, arrived: Sequence[Record]) -> Iterator[str]:
    """Where both sides have given one name to different things since they last met."""
    rules = {
        "tag": "the later holds",
        "model": "the later holds",
        "task": "the later declaration holds",
        "guideline": "the earlier document holds",
    }

    def named(records: Sequence[Record]) -> dict[tuple[str, str], object]:
        return {
            (r.kind, r.body["name"]): (r.body, [file.sha256 for file in r.files])
            for r in records
            if r.kind in rules
        }

    ours = named(lacking(catalog, there.catalog))
    for (kind, name), theirs in named(arrived).items():
        if ours.get((kind, name), theirs) != theirs:
            yield f"Both sides have a {kind} {quoted(name)}, and they differ: {rules[kind]}."
