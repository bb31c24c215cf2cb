"""Rule out the long texts of a large dataset that nothing comes near, before the search proper.

That search indexes each text again for every band of rows that it may match. Here all are indexed
once, and compared with the texts that share their rare n-grams. Most have no duplicate, and leave.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, distinct, portions, ranges, run_starts
from lineage.leakage.search.buckets.grams import GramIndex, Scheme
from lineage.leakage.search.buckets.length_bands import schemes_by_length
from lineage.leakage.search.buckets.sketches import Sketches
from lineage.leakage.search.buckets.symbols import Symbols
from lineage.leakage.search.comparing import distances, recall
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.comparing.texts import Texts
from lineage.leakage.search.parallel import blocks
from lineage.leakage.search.parallel.workers import Workers
from lineage.model import progress

# A smaller dataset is hardly indexed more often by the search itself.
_FEWEST_BLOCKS = 3
# Shorter n-grams are too common among so many texts.
_GRAM = 8
# Sorting takes most of the time, so fewer grams are kept than the search keeps.
_SHARE_KEPT = 0.65
# Texts are ruled out only if this share of the copies planted among them was not.
_LEAST_RECALL = 0.98
_NEAR_MISS = 0.08
# The largest bucket that a text looks in. It grows with the share of its grams that are unique.
_LEAST_BUCKET, _MOST_BUCKET, _GROWTH = 8, 1000, 5
# In larger buckets, one entry in so many is compared with the next, which finds crowds of copies.
_SCOUTING = 6
# A text that found something then looks in large buckets too, in one of so many shards.
_WIDENINGS, _WIDENING_STEP = 3, 6
# Beyond this share, ruling out the rest saves too little.
_MOST_KEPT = 0.4
# An entry is a gram's hash, then its text's place, then where it is in that text, in 256ths.
_PLACE_BITS, _SPOT_BITS = 24, 8
_LAST_SPOT = 255
_INDEXED_AT_ONCE, _HELD_AT_ONCE, _SHARD_CHARACTERS, _PAIRS_AT_ONCE = 2e6, 4e8, 1e6, 200_000
_SLACK = 4


def screened(texts: pl.Series, reach: float, workers: Workers) -> tuple[Array, Tally]:
    """The places of the texts that may be within `reach` of another, and that choice's recall."""
    if blocks.sizes_of(texts).sum() < _FEWEST_BLOCKS * blocks.BLOCK_BYTES:
        return np.arange(len(texts)), Tally()
    every = Texts.of(texts, np.arange(len(texts)))
    is_kept, tally = np.zeros(len(texts), bool), Tally()
    for scheme, longer in schemes_by_length(every, reach):
        # A pair belongs to the scheme of its longer text.
        start = every.span(reach, every[longer])[0]
        facing = every[start : longer.stop]
        if scheme.gram == _GRAM and len(facing) < 1 << _PLACE_BITS - 1:
            scheme = replace(scheme, grams_kept=int(scheme.grams_kept * _SHARE_KEPT))
            kept, planted = _with_planted_copies(
                facing, longer.start - start, scheme, reach, workers
            )
            if planted.found >= _LEAST_RECALL * planted.known:
                facing, tally = facing[kept], tally + planted
        is_kept[facing.numbers] = True
    return np.flatnonzero(is_kept), tally


def _with_planted_copies(
    texts: Texts, first: int, scheme: Scheme, reach: float, workers: Workers
) -> tuple[Array, Tally]:
    """Which texts to keep, and how that does on copies of those from the `first` on."""
    places, copies = recall.edited_copies(texts[first:], reach, 0)
    known = recall.near_copies(texts[first:], places, copies, reach)["other"].to_numpy()
    mixed = Texts.of(pl.concat([texts.series(), copies]), np.arange(len(texts) + len(copies)))
    is_kept = np.zeros(len(mixed), bool)
    is_kept[mixed.numbers] = _Screen(mixed, scheme, reach, workers).run()
    found = is_kept[len(texts) + known] & is_kept[first + places[known]]
    return is_kept[: len(texts)], Tally(int(found.sum()), len(known), len(known))


class _Screen:
    def __init__(self, texts: Texts, scheme: Scheme, reach: float, workers: Workers) -> None:
        self._texts, self._scheme, self._reach, self._workers = texts, scheme, reach, workers
        self._lengths = texts.lengths.astype(np.float32)
        self._symbols = Symbols.of(texts.series())
        self._sketches = workers.start(partial(Sketches, self._symbols), scheme.sketch)

    def run(self) -> Array:
        """Whether each text has a match or a near miss. Each pass takes a range of the hashes."""
        characters, mapped = self._texts.lengths.sum(), self._workers.mapped
        parts = list(portions(self._texts.lengths, _INDEXED_AT_ONCE))
        passes = int(characters // _HELD_AT_ONCE) + 1
        count = int(characters // _SHARD_CHARACTERS) // passes + 1
        edges = np.linspace(0, 2**32 - 1, passes * count + 1).astype(np.uint64) >> 1 << 33
        is_kept = np.zeros(len(self._texts), bool)
        with progress.step("Screening rows", passes * len(parts)) as advance:
            for first in range(0, passes * count, count):
                pieces = []
                for each in mapped(partial(self._pieces, edges[first:][: count + 1]), parts):
                    pieces.append(each)
                    advance(1)
                shards, limits = self._shards(pieces, count)
                found = self._newly_kept(shards, limits, is_kept, scouting=True)
                for _ in range(_WIDENINGS):
                    if is_kept.mean() > _MOST_KEPT:
                        return np.ones_like(is_kept)
                    if found.any():
                        limits = (found * _MOST_BUCKET).astype(np.int16)
                        found = self._newly_kept(shards[::_WIDENING_STEP], limits, is_kept, False)
        return is_kept

    def _newly_kept(
        self, shards: list[Array], limits: Array, is_kept: Array, scouting: bool
    ) -> Array:
        """Mark in `is_kept` the texts that the shards show to be near another."""
        before, least = is_kept.copy(), self._sketches().least_likeness(self._reach)
        keys = self._workers.mapped(partial(self._candidates, limits, least, scouting), shards)
        self._verify(distinct(np.concatenate(list(keys))), is_kept)
        new: Array = is_kept & ~before
        return new

    def _pieces(self, edges: Array, some: slice) -> list[Array]:
        """Some texts' entries, for each shard between the `edges`."""
        lengths = self._lengths[some]
        symbols = Symbols(self._symbols.stream, self._symbols.starts[some.start : some.stop + 1])
        index = GramIndex(symbols, lengths, self._scheme)
        cuts = index.entries.searchsorted(edges)
        entries = index.entries[cuts[0] : cuts[-1]]
        owners = index.owners(entries)
        spots = index.characters_before(entries, owners) * (_LAST_SPOT / lengths).take(owners)
        owners += some.start
        halves = entries.view(np.uint32)
        halves[::2] = owners << _SPOT_BITS | spots.clip(0, _LAST_SPOT).astype(np.uint8)
        return [piece.copy() for piece in np.split(entries, cuts[1:-1] - cuts[0])]

    def _shards(self, pieces: list[list[Array]], count: int) -> tuple[list[Array], Array]:
        """Sorted entries, and the largest bucket that each text may look in."""

        total = sum(len(piece) for each in pieces for piece in each)
        shards, unique = [], np.zeros(len(self._texts), np.int32)
        taken = ([each.pop() for each in pieces] for _ in range(count))
        for entries, alone in self._workers.mapped(_sorted, taken):
            shards.append(entries)
            np.add.at(unique, alone, np.int32(1))
        # Edits make grams that nobody else has, and leave few that lead to the original.
        kept = self._lengths.clip(max=self._scheme.grams_kept).clip(self._lengths / 6)
        shared = 1 - unique / (kept * total / kept.sum())
        familiarity = (shared / max(np.median(shared), 0.01)).clip(0.01, 1)
        limits = (_LEAST_BUCKET / familiarity**_GROWTH).clip(max=_MOST_BUCKET)
        return shards, limits.astype(np.int16)

    def _candidates(self, limits: Array, least: Array, scouting: bool, entries: Array) -> Array:
        """The keys of the pairs that meet in one shard, and have their `least` likeness."""
        starts = run_starts(entries.view(np.uint32)[1::2])
        sizes = np.diff(starts, append=len(entries))
        own_sizes = np.repeat(sizes.clip(max=_MOST_BUCKET + 1).astype(np.int16), sizes)
        looking = np.flatnonzero(own_sizes <= limits.take(_owners(entries)))
        buckets = starts.searchsorted(looking, "right") - 1
        firsts, counts = starts[buckets], sizes[buckets]
        keys, low = [np.empty(0, np.int64)], entries.astype(np.uint32)
        if scouting:
            scouts = np.flatnonzero(own_sizes[:-1:_SCOUTING] > _LEAST_BUCKET) * _SCOUTING
            keys.append(self._alike(low[scouts], low[scouts + 1], least))
            # Every entry of a small bucket looks, so each need only look at the later ones.
            passed = np.where(counts <= _LEAST_BUCKET, looking + 1 - firsts, 0)
            firsts, counts = firsts + passed, counts - passed
        for some in portions(counts, _PAIRS_AT_ONCE):
            others = low.take(ranges(firsts[some], counts[some]))
            keys.append(self._alike(low[looking[some]].repeat(counts[some]), others, least))
        return np.concatenate(keys)

    def _alike(self, entries: Array, other_entries: Array, least: Array) -> Array:
        places, others = (
            (each >> _SPOT_BITS).astype(np.int64) for each in (entries, other_entries)
        )
        lengths, other_lengths = self._lengths.take(places), self._lengths.take(others)
        # Aligned at the gram, two texts need an edit for each character by which their
        # beginnings differ in length, and their ends.
        shift = lengths * entries.astype(np.uint8) - other_lengths * other_entries.astype(np.uint8)
        shift /= _LAST_SPOT
        edits = np.abs(shift) + np.abs(lengths - other_lengths - shift)
        most = np.maximum(lengths, other_lengths) * self._reach + _SLACK
        fitting = np.flatnonzero((edits < most) & (places != others))
        places, others = places.take(fitting), others.take(fitting)
        sketches = self._sketches()
        likeness = sketches.likeness(places, sketches, others)
        alike = np.flatnonzero(likeness >= least.take(places))
        places, others = places[alike], others[alike]
        keys: Array = np.minimum(places, others) << 32 | np.maximum(places, others)
        return keys

    def _verify(self, keys: Array, is_kept: Array) -> None:
        texts, limit = self._texts, self._reach + _NEAR_MISS
        for start in range(0, len(keys), _PAIRS_AT_ONCE):
            ends = np.array(np.divmod(keys[start : start + _PAIRS_AT_ONCE], 1 << 32))
            ends = ends[:, ~is_kept[ends].all(axis=0)]
            longer = texts.lengths[ends[1]]
            first, second = map(texts.strings_at, ends)
            edits = distances.edits_between(first, second, longer, limit)
            is_kept[ends[:, edits < longer * limit]] = True


def _sorted(pieces: list[Array]) -> tuple[Array, Array]:
    """The entries that share their bucket, and the texts of the others."""
    entries = np.concatenate(pieces)
    entries.sort()
    entries = entries[run_starts(entries >> _SPOT_BITS)]  # a text may repeat a gram
    hashes = entries.view(np.uint32)[1::2]
    is_alone = np.ones(len(entries) + 1, bool)
    is_alone[1:-1] = hashes[1:] != hashes[:-1]
    is_alone = is_alone[1:] & is_alone[:-1]
    return entries[~is_alone], _owners(entries[is_alone])


def _owners(entries: Array) -> Array:
    owners: Array = entries.view(np.uint32)[::2] >> _SPOT_BITS
    return owners
