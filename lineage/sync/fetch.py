"""Taking in all that a remote has and this store lacks, without moving a branch of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import ConflictError, NotFoundError, RemoteError, listed, quoted
from lineage.history.edit.erasure import copies
from lineage.history.read.timeline import Timeline
from lineage.history.write.scrubbing import scrub
from lineage.model.columns import DEPTH, keys_of
from lineage.model.record_kinds import COMMIT, ERASURE, KINDS, SWITCH, held_in
from lineage.model.records import Record, StoredFile
from lineage.store import conflicted, manifests
from lineage.store.catalog import Catalog
from lineage.store.integrity import file_problem
from lineage.store.transaction import Transaction
from lineage.sync import remotes
from lineage.sync.remote_store import RemoteStore, lacking, rejoin_hint, total_bytes, transfer
from lineage.sync.reused_ids import require_same_rows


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
    require_same_rows(catalog, there)
    records = lacking(there.catalog, catalog)
    heads = remotes.heads_seen(catalog, there.remote.name, there.heads)
    after = catalog.with_write(records, heads)
    transaction.keep_strays()
    new = _new_files(catalog, after, there)
    files = [file for file in new if file_problem(transaction.store, file)]
    erased = len(after.erased_ids - catalog.erased_ids)
    fetched = Fetched(
        after,
        not catalog.all_commits,
        len(files),
        total_bytes(files),
        erased,
        (*_clashes(catalog, there, records), *_set_aside(there)),
    )
    if transaction.dry_run:
        return fetched

    # They are kept under their own names at once, so that an interrupted run is not wasted.
    transfer("Fetching files", files, lambda file: transaction.put_file(file, there.read(file)))
    transaction.fetched = [file.path for file in new]
    _require_tables(after, new, there)
    if after.erased_ids and any(r.files or r.kind == ERASURE.name for r in records):
        # Each side may have files that the other's erasures never saw.
        transaction.follow(records)
        texts = _edited_apart(after, records, lacking(catalog, there.catalog))
        records += filter(None, [scrub(transaction, after, (), None)])
        warnings = (*fetched.warnings, *texts, *copies(after, pl.Series(sorted(after.erased_ids))))
        fetched = replace(fetched, warnings=warnings)
    if erased:
        transaction.clear_cache()
    records += remotes.record_of(transaction, there.remote)
    if fetched.is_first and catalog.branch not in there.heads:
        records.append(SWITCH.new(transaction.stamp, {"branch": min(there.heads)}))
    if records or heads:
        transaction.publish(*records, heads=heads)
    return fetched


def require_related(catalog: Catalog, there: RemoteStore) -> None:
    ours, theirs = catalog.all_commits, there.catalog.all_commits
    if not (ours or there.heads):
        raise NotFoundError(f"there is no store with versions at {there.remote.url}")
    name = there.remote.name
    # A share that is not mounted looks like an empty folder.
    if not there.heads and any(each.startswith(f"{name}/") for each in catalog.remote_head_ids):
        raise RemoteError(
            f"{there.remote.url} is empty, though it held this store before",
            f"Check that it is mounted. To fill it afresh, remove {name} and add it again.",
        )
    if ours and theirs and not ours.keys() & theirs.keys():
        raise ConflictError(
            f"{there.remote.url} holds another dataset: it shares no version with this store",
            "Clone it into a new folder, and commit your files there.",
        )


def _new_files(catalog: Catalog, after: Catalog, there: RemoteStore) -> list[StoredFile]:
    here = {file.path: file for file in catalog.files()}
    new = {file.path: file for file in after.files() if here.get(file.path) != file}
    if taken := sorted(new.keys() & here.keys()):
        raise there.damaged(f"{taken[0]} is the name of another file here")
    return list(new.values())


def _require_tables(after: Catalog, files: Sequence[StoredFile], there: RemoteStore) -> None:
    """A digest says only that a file is what its writer meant, and a record is kept for good."""
    for file in (file for file in files if held_in(file.table) != "document"):
        try:
            is_table = "id" in pl.read_parquet_schema((after.path / file.path).read_bytes())
        except pl.exceptions.PolarsError:
            is_table = False
        if not is_table:
            raise there.damaged(f"{file.path} is not a table")


def _edited_apart(after: Catalog, *sides: Sequence[Record]) -> list[str]:
    """An erasure also takes the other side's copies and edits of its rows."""
    commits = [after.all_commits[r.id] for side in sides for r in side if r.kind == COMMIT.name]
    keys = sorted({key for commit in commits for key in keys_of(commit.body.columns, "text")})
    timeline = Timeline(commits)
    texts = timeline.lines("texts", timeline.erased, keys).drop(DEPTH)
    ids = (
        texts.filter(pl.any_horizontal(False, pl.exclude("id").is_not_null()))["id"].unique().sort()
    )
    lost = f"Erased too: the text that one side had meanwhile given {listed(ids, len(ids))}."
    return [lost] if len(ids) else []


def _set_aside(there: RemoteStore) -> Iterator[str]:
    paths = (f"{manifests.FOLDER}/{name}" for name in there.storage.names(manifests.FOLDER))
    for path in conflicted.copies(there.catalog, paths, there.storage.read):
        yield f"{path} of {there.remote.name} {conflicted.PROBLEM}. {rejoin_hint(there.remote)}"


def _clashes(catalog: Catalog, there: RemoteStore, arrived: Sequence[Record]) -> Iterator[str]:
    """Where both sides have given one name to different things since they last met."""
    rules = {name: kind.on_clash for name, kind in KINDS.items() if kind.on_clash}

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
