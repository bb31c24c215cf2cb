"""Rebuild a damaged manifest, by trying candidates until one matches its checksum."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby

from lineage.model.record_kinds import COMMIT, REMOTE
from lineage.model.records import Record
from lineage.store import manifests
from lineage.store.catalog import MAIN, Catalog
from lineage.store.manifests import Heads, Manifest
from lineage.sync import remotes
from lineage.sync.remote_store import lacking

# Either search gives up after some seconds.
_MOST_ENCODED_BYTES, _MOST_HASHED_BYTES = 20_000_000, 3_000_000_000
# Of 64. By chance, that many agree less than once in 10^40 tries.
_AGREEING_DIGITS = 48
_WRITTEN_BYTES = b"\n" + bytes(range(32, 127))

# Records, and the branches that may have moved with them.
_Guess = tuple[Sequence[Record], Iterable[Heads]]


def rebuilt(number: int, remains: bytes, ours: Catalog, theirs: Sequence[Manifest]) -> bytes | None:
    """`ours` has the store's sound manifests, and `theirs` are those of another copy."""
    neighbours = {each.number: each for each in ours.manifests}
    before, after = neighbours.get(number - 1), neighbours.get(number + 1)
    own_seal, body = manifests.parts_of(remains)
    seal = (after and after.previous) or own_seal
    guesses = _guesses(number, remains, ours, theirs) if before or number == 1 else ()
    bodies = _bodies(number, before.seal if before else None, guesses)
    for each in chain([body], bodies, _one_byte_from(body, seal)):
        # The newest manifest has only its own seal, and that may be the part that is damaged.
        digits = zip(hashlib.sha256(each).hexdigest(), seal, strict=False)
        is_proved = sum(one == other for one, other in digits) >= _AGREEING_DIGITS
        if is_proved and manifests.sealed(each) != remains:
            return manifests.sealed(each)
    return None


def salvaged(remains: bytes) -> list[Record]:
    """The records of a damaged manifest that still match their ids."""
    text, found = remains.decode("latin-1"), []
    for start in re.finditer(r'\{\s*"id"', text):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            record = Record.from_json(json.JSONDecoder().raw_decode(text, start.start())[0])
            found += [record] * record.has_own_id()
    return found


def _guesses(
    number: int, remains: bytes, ours: Catalog, theirs: Sequence[Manifest]
) -> Iterator[_Guess]:
    """What the write may have been."""
    kept = salvaged(remains)
    earlier = Catalog(ours.path, tuple(each for each in ours.manifests if each.number < number))
    names = ours.with_write(kept, {}).by_name(REMOTE)
    branches = {MAIN, *(name for each in (*ours.manifests, *theirs) for name in each.heads)}
    branches |= {f"{remote}/{branch}" for remote in names for branch in branches}
    still_read = [{}, *_heads_in(remains)]

    def guess(records: Sequence[Record], *heads: Heads) -> _Guess:
        commits = [record for record in records if record.kind == COMMIT.name]
        one_branch = ({branch: last.id} for last in commits[-1:] for branch in branches)
        children = {id: commit.id for commit in commits for id in commit.body["parents"]}
        own = earlier.head_ids.items() - earlier.remote_head_ids.items()
        every_branch = {name: children[id] for name, id in sorted(own) if id in children}
        return records, chain(heads, still_read, one_branch, [every_branch])

    # The other copy may be a backup.
    yield from ((each.records, [each.heads]) for each in theirs if each.number == number)
    yield guess(kept)
    # A branch that was made, moved or deleted, or the note of a push.
    commits = (None, *(record.id for record in earlier.records(COMMIT)))
    yield (), ({branch: id} for id in commits for branch in branches)
    # One command's records share a time.
    lost = (record for each in theirs for record in each.records if record.id not in ours.published)
    yield from (guess(list(records)) for _, records in groupby(lost, lambda record: record.time))
    # A pull or a push: what the other copy had by then, and perhaps some records of one's own.
    for then in _states(theirs, kept, ours):
        arrived = lacking(then, ours)
        added = [record for record in kept if record.id not in then.published]
        seen = (remotes.heads_seen(earlier, name, then.head_ids) for name in names)
        yield guess([*arrived, *added], *seen)


def _states(theirs: Sequence[Manifest], kept: list[Record], ours: Catalog) -> Iterator[Catalog]:
    """The other copy at each moment since it had all that is `kept`, from both ends inwards."""
    ids = {record.id for record in kept}
    first = max((m.number for m in theirs if any(r.id in ids for r in m.records)), default=1)
    ends = range(first, len(theirs) + 1)
    for end in dict.fromkeys(chain(*zip(reversed(ends), ends, strict=True))):
        yield Catalog(ours.path, tuple(theirs[:end]))


def _heads_in(remains: bytes) -> Iterator[Heads]:
    if found := re.search(rb'"heads": (\{[^{}]*\})', remains):
        with suppress(ValueError):
            yield json.loads(found[1])


def _bodies(number: int, previous: str | None, guesses: Iterable[_Guess]) -> Iterator[bytes]:
    spent = 0
    for records, moves in guesses:
        # The slow half, so made once.
        format, end = manifests.format_of(records), manifests.ending(records)
        yield from (manifests.opening(format, number, previous, heads) + end for heads in moves)
        if (spent := spent + len(end)) > _MOST_ENCODED_BYTES:
            return


def _one_byte_from(body: bytes, seal: str) -> Iterator[bytes]:
    """The body that has this seal and differs from `body` in one byte, if there is one."""
    foreign = [place for place, byte in enumerate(body) if byte not in _WRITTEN_BYTES]
    if len(foreign) > 1:
        return
    spent, view = 0, memoryview(body)
    # One bit is the likeliest. From the end, because only what follows a change is hashed again.
    for one_bit in (True, False):
        for place in foreign or reversed(range(len(body))):
            start = hashlib.sha256(view[:place])
            tries = [b for b in _WRITTEN_BYTES if ((b ^ body[place]).bit_count() == 1) == one_bit]
            for byte in tries:
                digest = start.copy()
                digest.update(bytes([byte]))
                digest.update(view[place + 1 :])
                if digest.hexdigest() == seal:
                    yield body[:place] + bytes([byte]) + body[place + 1 :]
            if (spent := spent + place + len(tries) * (len(body) - place)) > _MOST_HASHED_BYTES:
                return
