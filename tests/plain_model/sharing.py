"""Pushing and pulling, as docs/teamwork.md states them. A remote is a `Store` too."""

from rapidfuzz.distance.Levenshtein import normalized_distance

from tests.plain_model import locks
from tests.plain_model.stores import require


def push(store, remote):
    require(store.has_remote, "NotFoundError")
    require(remote.erased <= store.erased, "ConflictError")
    head, theirs = store.head, remote.heads.get(store.in_use)
    if theirs and theirs not in head.line:
        require(head in theirs.made_of, "ConflictError")
        head = theirs
    with_their_locks = store.copy()
    with_their_locks.records |= remote.records
    require(not locks.were_missed(with_their_locks, store.head, remote.versions), "LockedError")
    remote.heads[store.in_use] = head
    remote.versions |= head.made_of
    remote.records |= {r for r in store.records if r.version in (None, *remote.versions)}
    if head in store.versions:
        store.heads[f"origin/{store.in_use}"] = head


def other_rows(holder, eraser):
    """The ids that stop a pull: `holder` has a text there unlike any that both sides have had."""

    def texts(store, id):
        return {version.rows[id]["text"] for version in store.versions if id in version.rows}

    def is_edit(*pair):
        short, long = sorted(pair, key=len)
        return (len(short) >= 12 and short in long) or normalized_distance(short, long) <= 0.4

    return {
        id
        for id in eraser.erased - holder.erased
        for text in texts(holder, id)
        if not any(is_edit(text, known) for known in texts(holder, id) & texts(eraser, id))
    }


def fetch(store, remote):
    """The half of a pull that holds even if its merge is refused."""
    require(store.has_remote, "NotFoundError")
    store.heads |= {} if store.versions else remote.heads
    store.heads |= {f"origin/{name}": head for name, head in remote.heads.items()}
    store.versions |= remote.versions
    store.records |= remote.records


def merge_fetched(store, **options):
    """Erased rows then leave every branch, but for one that can catch up with the remote's."""
    made = store.merge(
        store.heads.get(f"origin/{store.in_use}", store.head), pulled=True, **options
    )

    def is_behind(name, head):
        theirs = store.heads.get(f"origin/{name}", head)
        return head is not theirs and head in theirs.made_of

    heads = {name: head for name, head in store.own_heads.items() if not is_behind(name, head)}
    store.remove_everywhere(store.erased, heads)
    return made
