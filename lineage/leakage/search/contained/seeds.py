"""Choose the runs of letters, the seeds, by which texts are looked for.

Shorter and more seeds survive more editing, and rarer ones cost less to follow up. So each text
keeps its rarest grams, as many and as short as a budget of hits allows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, portions, ranges, run_starts
from lineage.leakage.search.contained.letters import Letters
from lineage.leakage.search.contained.rarity import GramCounts

# Each length, with the share of its seeds that must be affordable, or else the next one is tried.
_GRAMS = {4: 0.5, 5: 0.5, 6: 0.5, 8: 0.25, 12: 0.25, 16: 0}
_MOST_SEEDS, _MOST_OF_A_TEXT, _FEWEST_SEEDS = 1_000_000, 1000, 12
# Hits for each letter that is scanned: more for more texts, and in a small job up to a total.
_HITS_A_LETTER, _SIZE_A_HIT = (0.03, 0.1), 12_000_000
_HITS_IN_ALL, _MOST_HITS_A_LETTER = 8_000_000, 8
# However common its words, a text has a seed in every stretch of this length.
_STRETCH = 24
# Among long texts alone seeds can be farther apart. From these steps on, fewer grams are tried.
_LONGEST_STEP, _HALVED_FROM = 64, (6, 12, 32)
# So many texts share a gram only through a template.
_CROWD = 32
_BYTES_AT_ONCE = 2_000_000
_LONG = 300


@dataclass(frozen=True)
class SeedPlan:
    """Of a text's grams in every `step` letters the rarest is a seed, unless it costs `dearest`.

    Only one gram in `2 ** halvings` is ever looked at. `scanned` counts those of the texts that
    are scanned, and `own` those of the texts that are indexed.
    """

    gram: int
    step: int
    halvings: int
    scanned: GramCounts
    own: GramCounts
    dearest: float = np.inf

    @classmethod
    def of(cls, own: Letters, own_size: float, scanned: Letters, scanned_size: float) -> Self:
        """From a sample of each side, and the bytes that the side has in all."""
        least = np.clip(own_size / _SIZE_A_HIT, *_HITS_A_LETTER)
        budget = np.clip(_HITS_IN_ALL / max(scanned_size, 1), least, _MOST_HITS_A_LETTER)
        short = min(np.quantile(np.append(each.lengths, _LONG), 0.05) for each in (own, scanned))
        longest_step = np.clip(short // _FEWEST_SEEDS, _STRETCH, _LONGEST_STEP)
        step = int(np.clip(own_size // _MOST_SEEDS + 1, 1 if budget > 1 else 2, longest_step))
        halvings = sum(step >= each for each in _HALVED_FROM)
        scale = max(own_size, 1) / max(own.size, 1) / max(len(scanned), 1)
        # Short grams are not worth trying in a large job.
        for gram in (gram for gram in _GRAMS if budget > 1 or gram >= max(6, min(step // 2, 12))):
            there, here = (GramCounts(each.sampled(gram, halvings)[1]) for each in (scanned, own))
            plan = cls(gram, step, halvings, there, here)
            grams = plan._grams(own)
            tried = grams[plan._rarest(grams, step, _FEWEST_SEEDS)].sort("price")
            hits = tried["count"] + plan.scanned.unseen(grams["count"].to_numpy())
            kept = int(hits.cum_sum().search_sorted(budget / scale))
            if kept >= np.clip(step / _STRETCH, _GRAMS[gram], 1) * tried.height:
                break
        return replace(plan, dearest=tried["price"][kept]) if kept < tried.height else plan

    def seeds(self, texts: pl.Series) -> pl.DataFrame:
        """Each seed's `text`, its `offset` in letters, and its `hash`."""
        parts, sizes = [], texts.str.len_bytes().cast(pl.Int64).to_numpy()
        for some in list(portions(sizes, _BYTES_AT_ONCE)) or [slice(0, 0)]:
            chosen = self._chosen(self._grams(Letters(texts[some])))
            parts.append(chosen.select(pl.col("text") + some.start, "offset", "hash"))
        return pl.concat(parts)

    def _chosen(self, grams: pl.DataFrame) -> pl.DataFrame:
        is_seed = np.zeros(grams.height, bool)
        is_seed[self._rarest(grams, self.step, _FEWEST_SEEDS)] = True
        if self.step < _STRETCH:
            is_seed &= grams["price"].to_numpy() < self.dearest
            is_seed[self._rarest(grams, _STRETCH, 3)] = True
        shared = pl.col("shared")
        # A gram that a text repeats would hit many times at one place.
        gram = pl.col("hash") + pl.col("text").cast(pl.UInt64)
        return grams.filter(is_seed).filter(
            (shared < _CROWD) | (shared.rank("ordinal").over("text") <= _FEWEST_SEEDS),
            gram.is_first_distinct() | gram.is_last_distinct(),
        )

    def _grams(self, letters: Letters) -> pl.DataFrame:
        places, hashes = letters.sampled(self.gram, self.halvings)
        texts = letters.owners(places)
        offsets, lengths = places - letters.edges.take(texts), letters.lengths.take(texts)
        counts = self.scanned.of(hashes)
        # The hash breaks ties, so that a budget can end among the many grams that are equally rare.
        ties = (hashes >> np.uint64(54)).astype(np.float32) / 1024
        columns = {
            "text": texts.astype(np.int32),
            "offset": offsets.astype(np.int32),
            "hash": hashes,
            "count": counts,
            "shared": self.own.of(hashes),
            # A seed is worth far more to a short text, which has few.
            "price": (counts + ties) * lengths.clip(max=_LONG).astype(np.float32) ** 2,
        }
        return pl.DataFrame(columns).filter(offsets + self.gram <= lengths)

    def _rarest(self, grams: pl.DataFrame, step: int, fewest: int) -> Array:
        """The rarest gram in about every `step` letters, or in `fewest` parts of a text."""
        firsts = run_starts(grams["text"].to_numpy())
        sizes = np.diff(firsts, append=grams.height)
        each = (sizes // fewest).clip(1, step >> self.halvings)
        # A very long text would otherwise be hit everywhere by chance.
        each = np.maximum(each, (sizes // _MOST_OF_A_TEXT).clip(max=_STRETCH >> self.halvings))
        pieces = -(-sizes // each)
        starts = np.repeat(firsts, pieces) + ranges(0 * pieces, pieces) * np.repeat(each, pieces)
        counts = grams["count"].to_numpy().astype(np.int64) + grams["shared"].to_numpy()
        least: Array = np.minimum.reduceat(counts << 32 | np.arange(grams.height), starts)
        return least & 2**32 - 1
