"""Bringing in the writes that a sync tool has set aside, so that both sides' work can be merged."""

import shlex
from collections.abc import Collection, Iterator
from functools import partial
from itertools import count, permutations

from lineage.errors import ConflictError, DamagedStoreError, listed
from lineage.history.edit.erasure import remove_erased
from lineage.history.read.timeline import Timeline
from lineage.history.write.scrubbing import scrub
from lineage.store import conflicted, durable, manifests
from lineage.store.catalog import Catalog
from lineage.store.commits import checked_bytes
from lineage.store.integrity import check_manifests, file_problem, manifests_in
from lineage.store.manifests import Manifest
from lineage.store.store import Store
from lineage.store.transaction import Transaction, transact
from lineage.sync.reused_ids import other_rows
from lineage.sync.storage import Folder


def rejoin(
    store: Store, dry_run: bool, erasing: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """The copies that it has brought in, which stay where they are, and its new branches.

    Whatever text stands under an id in `erasing` may go.
    """
    if not dry_run:
        _fill_gaps(store)
    if not (paths := list(conflicted.copies_in(store.catalog()))):
        return [], []
    branches = transact(store, lambda t: _take_in(t, erasing), dry_run=dry_run, rejoins=True)
    if not dry_run:
        _chain_again(store)
        transact(store, remove_erased, message="Erased on another machine")
    return paths, branches


def rejoin_to_erase(store: Store, ids: Collection[str]) -> list[str]:
    """Erasing an id that stands in the way of a repair lets that go on. Gives notes."""
    if not conflicted.copies_in(catalog := store.catalog()):
        return []
    if not _reused_ids(catalog).keys() & set(ids):
        return []
    return list(map(merge_hint, rejoin(store, False, ids)[1]))


def merge_hint(branch: str) -> str:
    return f"One side's versions are on a new branch: `lineage merge {branch}`."


def _fill_gaps(store: Store) -> None:
    """Some tools rename both sides' manifests. The next one's seal tells which belongs there."""
    if not conflicted.paths_in(store.path):
        return
    contents = manifests_in(store)
    sound, _ = check_manifests(contents)
    known = {each.number: each for each in sound}
    copies = conflicted.copies_in(Catalog(store.path, tuple(sound)))
    for path, copy in sorted(copies.items(), key=lambda each: -each[1].number):
        after = known.get(copy.number + 1)
        if after and after.previous == copy.seal and contents[copy.number - 1] is None:
            data = (store.path / path).read_bytes()
            durable.put_if_absent(store.path / manifests.path_of(copy.number), data)
            known[copy.number] = copy


def _take_in(transaction: Transaction, erasing: Collection[str]) -> list[str]:
    catalog = transaction.catalog
    copies = conflicted.copies_in(catalog).values()
    records = list({r.id: r for each in copies for r in conflicted.lacked(catalog, each)}.values())
    after = catalog.with_write(records, {})
    for file in set(after.files()) - set(catalog.files()):
        if problem := file_problem(transaction.store, file):
            raise DamagedStoreError(f"{file.path} {problem}")
    heads = _lost_heads(after, copies)
    if (reused := _reused_ids(catalog)).keys() - set(erasing):
        files = ", ".join(sorted({str(catalog.path / path) for path in reused.values()}))
        raise ConflictError(
            f"one machine has erased {listed(reused, len(reused))}, but the text that the other "
            "gave that id may be another row's, so nothing was brought in",
            f"That text is in {files}. If it is to stay, copy it from there, and commit it under "
            "a new id afterwards. Either way, go on with "
            f"`lineage erase {shlex.join(sorted(reused))} --reason TEXT`.",
        )
    if after.erased_ids and not transaction.dry_run:
        # Each side may have files that the other's erasures never saw.
        transaction.follow(records)
        records += filter(None, [scrub(transaction, after, (), None)])
        transaction.clear_cache()
    if records or heads:
        transaction.publish(*records, heads=heads)
    return list(heads)


def _reused_ids(catalog: Catalog) -> dict[str, str]:
    """By id, where a text is that another side's erasure would take, and may not have meant."""
    copies = conflicted.copies_in(catalog).values()
    records = [record for each in copies for record in conflicted.lacked(catalog, each)]
    if not records or not (after := catalog.with_write(records, {})).erased_ids:
        return {}
    found: dict[str, str] = {}
    read = partial(checked_bytes, catalog.path)
    for holder, eraser in permutations(_sides(catalog, copies), 2):
        both = holder.all_commits.keys() & eraser.all_commits.keys()
        shared = Timeline([commit for id, commit in after.all_commits.items() if id in both])
        found |= other_rows(shared, holder, read, eraser, read, originals_may_be_gone=True)
    return found


def _sides(catalog: Catalog, copies: Collection[Manifest]) -> Iterator[Catalog]:
    """The store as each machine last had it."""
    written = (*catalog.manifests, *copies)
    # A copy that holds no work, such as a gc's, may stand between two that do.
    others = conflicted.decoded(conflicted.paths_in(catalog.path), Folder(catalog.path).read)
    by_seal: dict[str | None, Manifest] = {m.seal: m for m in (*written, *others.values())}
    for seal in {each.seal for each in written} - {each.previous for each in written}:
        line = [by_seal[seal]]
        while before := by_seal.get(line[-1].previous):
            line.append(before)
        yield Catalog(catalog.path, tuple(reversed(line)))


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
