"""Find candidate positions for a row inside a long text.

An edited copy keeps many of its row's character q-grams, all shifted by about the same amount. So
each row is indexed by its rarest grams, and a place is a candidate when enough of them, from
different parts of the row, agree on where the row would begin: on one diagonal.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, ranges

# From here up are Han, kana and Hangul, of which one character says as much as two letters.
FIRST_WIDE = 0x2E80

_MIXER = np.uint32(0x9E3779B1)
_FEWEST_SEEDS, _MOST_SEEDS = 32, 192
# Beyond its fewest seeds, a row takes no gram that this many rows share.
_CROWD = 48
_BLOCK = 1 << 17
_MOST_HITS = 2_000_000
_ROWS_AT_ONCE = 4096
# A hit is one integer, so that one sort orders them: row, diagonal, and which part of the row.
_ROW_SHIFT, _PART_BITS = 36, 6
_PARTS = 1 << _PART_BITS


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class SeedIndex:
    """Rows of about one length. `gram` is in letters, and about half as many wide characters."""

    def __init__(self, rows: pl.Series, gram: int, threshold: float) -> None:
        self._gram, self._wide_gram = gram, gram // 2 + 1
        self._lengths = rows.str.len_chars().to_numpy().astype(np.int64)
        self._overlap = 2 * int(self._lengths.max())
        self._bands = 3 + (self._lengths * threshold / 2).astype(np.int64)
        seeds = self._seeds(rows)

        kept = seeds.group_by("row").agg(
            pl.len(), spread=pl.col("offset").max() - pl.col("offset").min()
        )
        counts, spreads = (kept.sort("row")[name].to_numpy() for name in ("len", "spread"))
        self._needed = np.minimum(counts, 2 + counts // 24).astype(np.int64)
        # One shared word or phrase is many hits, but all from one part of the row.
        self._spreads = np.minimum(spreads // 6 + gram // 2, spreads) * _PARTS // self._lengths

        self._shift = np.uint32(32 - min(26, max(16, (seeds.height * 8).bit_length())))
        seeds = seeds.sort("hash")
        self._hashes = seeds["hash"].to_numpy()
        row, offset = (seeds[name].to_numpy().astype(np.int64) for name in ("row", "offset"))
        part = offset * _PARTS // self._lengths[row]
        self._hits = (row << _ROW_SHIFT) + ((self._overlap - offset) << _PART_BITS) + part
        sizes = np.bincount(self._hashes >> self._shift, minlength=1 << (32 - int(self._shift)))
        self._occupied = sizes > 0
        self._firsts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)

    def blocks(self, length: int) -> Iterator[tuple[int, int]]:
        """Stretches of a text, such that any copy of a row lies whole in one of them."""
        step = max(_BLOCK, 2 * self._overlap)
        return ((at, min(length, at + step + self._overlap)) for at in range(0, length, step))

    def candidates(self, codes: Array, start: int, end: int) -> Array:
        """Lines of (row, first, last): the row may begin from about `first` to `last`."""
        hashes = self._hashed(codes[start:end])
        buckets = hashes >> self._shift
        places = np.flatnonzero(self._occupied.take(buckets))
        buckets = buckets[places]
        firsts = self._firsts[buckets]
        counts = self._firsts[buckets + 1] - firsts
        if counts.sum() > _MOST_HITS and end - start > 3 * self._overlap:
            middle = (start + end - self._overlap) // 2
            halves = (start, middle + self._overlap), (middle, end)
            return np.concatenate([self.candidates(codes, *half) for half in halves])
        seeds, places = ranges(firsts, counts), np.repeat(places, counts)
        hits = (self._hits[seeds] + (places << _PART_BITS))[self._hashes[seeds] == hashes[places]]
        hits.sort()
        found = self._agreeing(hits)
        found[:, 1:] += start - self._overlap
        return found

    def _agreeing(self, hits: Array) -> Array:
        if not len(hits):
            return np.empty((0, 3), np.int64)
        rows, diagonals = hits >> _ROW_SHIFT, hits >> _PART_BITS
        apart = np.diff(diagonals, prepend=-(1 << 40)) > self._bands[rows]
        firsts = np.flatnonzero(apart)
        counts = np.diff(firsts, append=len(hits))
        enough = counts >= self._needed[rows[firsts]]
        firsts, counts = firsts[enough], counts[enough]
        parts, edges = hits[ranges(firsts, counts)] & (_PARTS - 1), np.cumsum(counts) - counts
        spreads = np.maximum.reduceat(parts, edges) - np.minimum.reduceat(parts, edges)
        wide = spreads >= self._spreads[rows[firsts]]
        firsts, lasts = firsts[wide], (firsts + counts - 1)[wide]
        place = (1 << (_ROW_SHIFT - _PART_BITS)) - 1
        return np.column_stack([rows[firsts], diagonals[firsts] & place, diagonals[lasts] & place])

    def _seeds(self, rows: pl.Series) -> pl.DataFrame:
        """Each row's rarest grams: row, offset and hash."""
        starts = range(0, len(rows), _ROWS_AT_ONCE)
        shared = np.zeros(1 << 22, np.int32)
        for start in starts:
            np.add.at(shared, self._grams(rows, start)["hash"].to_numpy() >> 10, np.int32(1))
        rank, chosen = pl.int_range(pl.len()).over("row"), []
        for start in starts:
            grams = self._grams(rows, start)
            grams = grams.with_columns(shared=shared[grams["hash"].to_numpy() >> 10])
            spare = (rank < _MOST_SEEDS) & (rank < pl.len().over("row") * 0.6)
            chosen.append(
                grams.sort("row", "shared", "hash", "offset")
                .filter((rank < _FEWEST_SEEDS) | (spare & (pl.col("shared") < _CROWD)))
                .drop("shared")
            )
        return pl.concat(chosen)

    def _grams(self, rows: pl.Series, start: int) -> pl.DataFrame:
        lengths = self._lengths[start : start + _ROWS_AT_ONCE]
        codes = code_points("".join(rows.slice(start, _ROWS_AT_ONCE)))
        offsets = ranges(np.zeros_like(lengths), lengths)
        widths = np.where(codes >= FIRST_WIDE, self._wide_gram, self._gram)
        grams = pl.DataFrame(
            {
                "row": np.repeat(np.arange(start, start + len(lengths), dtype=np.int32), lengths),
                "offset": offsets.astype(np.int32),
                "hash": self._hashed(codes),
            }
        )
        whole = grams.filter(offsets + widths <= np.repeat(lengths, lengths))
        # A gram that a row repeats would hit many times at one place; twice shows how far it runs.
        gram = pl.col("row").cast(pl.Int64) * (1 << 32) + pl.col("hash")
        return whole.filter(gram.is_first_distinct() | gram.is_last_distinct())

    def _hashed(self, codes: Array) -> Array:
        """The hash of the gram that begins at each character."""
        hashes, wide = codes * _MIXER, np.flatnonzero(codes >= FIRST_WIDE)
        for ahead in range(1, self._gram):
            if ahead == self._wide_gram:
                of_wide = hashes[wide]
            hashes ^= hashes >> np.uint32(15)
            hashes[:-ahead] += codes[ahead:]
            hashes *= _MIXER
        hashes[wide] = of_wide
        return hashes
