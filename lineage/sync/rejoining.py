"""Bringing in the writes that a sync tool has set aside, so that both sides' work can be merged."""

from collections.abc import Collection
from itertools import count

from lineage.errors import DamagedStoreError
from lineage.history.edit.erasure import remove_erased
from lineage.history.write.scrubbing import scrub
from lineage.store import conflicted, durable, manifests
from lineage.store.catalog import Catalog
from lineage.store.integrity import file_problem
from lineage.store.manifests import Manifest
from lineage.store.store import Store
from lineage.store.transaction import Transaction, transact


def rejoin(store: Store, dry_run: bool) -> tuple[list[str], list[str]]:
    """The copies that it has brought in, which stay where they are, and its new branches."""
    if not (paths := list(conflicted.copies_in(store.catalog()))):
        return [], []
    branches = transact(store, _take_in, dry_run=dry_run, rejoins=True)
    if not dry_run:
        _chain_again(store)
        transact(store, remove_erased, message="Erased on another machine")
    return paths, branches


def _take_in(transaction: Transaction) -> list[str]:
    catalog = transaction.catalog
    copies = conflicted.copies_in(catalog).values()
    records = list({r.id: r for each in copies for r in conflicted.lacked(catalog, each)}.values())
    after = catalog.with_write(records, {})
    for file in set(after.files()) - set(catalog.files()):
        if problem := file_problem(transaction.store, file):
            raise DamagedStoreError(f"{file.path} {problem}")
    heads = _lost_heads(after, copies)
    if after.erased_ids and not transaction.dry_run:
        # Each side may have files that the other's erasures never saw.
        transaction.follow(records)
        records += filter(None, [scrub(transaction, after, (), None)])
        transaction.clear_cache()
    if records or heads:
        transaction.publish(*records, heads=heads)
    return list(heads)


def _lost_heads(catalog: Catalog, copies: Collection[Manifest]) -> dict[str, str]:
    """A new branch for each line of commits that none leads to. It may be either side's, since
    the later manifests of the side that wrote more keep their names."""
    first = min((each.number for each in copies), default=len(catalog.manifests))
    moves = (m.heads.items() for m in (*copies, *catalog.manifests[first - 1 :]))
    ids = {id for heads in moves for name, id in heads if id and "/" not in name}
    commits = catalog.all_commits
    if ids - commits.keys():
        raise DamagedStoreError("a commit that it names is missing")
    own = (id for name, id in catalog.head_ids.items() if "/" not in name)
    ids = ids.difference(*(commits[id].made_of for id in own))
    tips = ids.difference(*(commits[id].made_of - {id} for id in ids))
    names = (f"conflicted-{first}" + (f".{n}" if n > 1 else "") for n in count(1))
    free = (name for name in names if name not in catalog.head_ids and name not in catalog.tags)
    return dict(zip(free, sorted(tips), strict=False))


def _chain_again(store: Store) -> None:
    """Make each manifest follow the one before it. Its old form stays as one more copy, which the
    next manifest then follows, so that a run that is cut short can be taken up again."""
    catalog = store.catalog()
    aside = {each.seal for each in conflicted.copies_in(catalog).values()}
    previous = None
    for manifest in catalog.manifests:
        if manifest.previous != previous and manifest.previous in aside:
            path = store.path / manifests.path_of(manifest.number)
            kept = path.with_stem(f"{path.stem} (before repair {manifest.seal[:8]})")
            data = manifests.encode(manifest.number, previous, manifest.heads, manifest.records)
            durable.replace(kept, path.read_bytes())
            durable.replace(path, data)
            aside.add(manifest.seal)
            previous = manifests.parts_of(data)[0]
        else:
            previous = manifest.seal
