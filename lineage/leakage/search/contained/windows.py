"""Turn leads into the stretches of documents that are worth aligning with a needle."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from lineage.leakage.arrays import Array, portions, ranges
from lineage.leakage.search.contained.records import Records
from lineage.leakage.search.contained.scan import BAND, Leads

# In letters. Anything shorter turns up everywhere by chance, unless its choices come with it.
SHORTEST_NEEDLE = 20
# A text that is hardly longer than another matches it whole, or not at all.
_LEAST_LONGER = 1.1
# A short question may be led to by its choices alone, which can stand in any order.
_SHORT, _FARTHEST_CHOICE = 100, 400
# Of a very long needle, which is dear to align, a lead must cover this much.
_LEAST_SHARE = 0.015
_LETTERS_AT_ONCE = 4_000_000
_WINDOWS_ALIGNED = 4
_COLUMNS = ("needle", "host", "start", "end", "common")


@dataclass(frozen=True)
class Windows:
    """A lead must cover `least_covered` letters, and `per_root` times the root of its needle's."""

    threshold: float
    least_covered: int
    per_root: float
    is_exhaustive: bool

    def of(self, leads: Leads, needles: Records, hosts: Records) -> Array:
        """Lines of `_COLUMNS`: the characters of `host` in which a lead's `one` may stand."""
        one, other, starts, ends = self._stretches(leads, needles, hosts)
        firsts, lengths = (each[one] for each in needles.needles)
        common = np.zeros(len(one), np.int64)
        for some in portions(ends - starts, _LETTERS_AT_ONCE):
            common[some] = cpdist(
                needles.letters.cut(one[some], firsts[some], firsts[some] + lengths[some]),
                hosts.letters.cut(other[some], starts[some], ends[some]),
                scorer=LCSseq.similarity,
                dtype=np.int64,
            )
        # Each letter of a needle that a window lacks, in order, costs any span of it an edit.
        kept = np.flatnonzero(common + 1e-6 > lengths * (1 - self.threshold))
        start, end = (hosts.letters.in_characters(other[kept], at[kept]) for at in (starts, ends))
        return np.column_stack([one[kept], other[kept], start, end, common[kept]])

    def _stretches(self, leads: Leads, needles: Records, hosts: Records) -> tuple[Array, ...]:
        firsts, lengths = (each[leads.one] for each in needles.needles)
        rest, room = (
            needles.letters.lengths[leads.one] - lengths,
            hosts.letters.lengths[leads.other],
        )
        are_bare = (rest == 0) & (hosts.needles[1][leads.other] == room)
        slack = (lengths * self.threshold).astype(np.int64) + 1
        by_choices = (lengths < _SHORT) & (leads.covered >= 2 * self.least_covered)
        slack += np.minimum(rest, np.where(by_choices, _FARTHEST_CHOICE, BAND))
        starts = np.maximum(firsts + leads.least - slack, 0)
        ends = np.minimum(firsts + leads.most + lengths + slack, room)
        kept = np.flatnonzero(
            (leads.covered >= np.maximum(np.sqrt(lengths) * self.per_root, lengths * _LEAST_SHARE))
            & (lengths >= np.where(rest > 0, 1, SHORTEST_NEEDLE))
            & (ends - starts > lengths * (1 - self.threshold))
            & ~(are_bare & (room < lengths * _LEAST_LONGER))
        )
        one, other, starts, ends = leads.one[kept], leads.other[kept], starts[kept], ends[kept]
        if self.is_exhaustive:
            return one, other, starts, ends
        # Repetitive text gives long leads, which are cut to bound each alignment.
        step = lengths[kept] + 2 * slack[kept]
        pieces = np.maximum((ends - starts - 1) // step, 1)
        one, other, starts, ends, step = (
            np.repeat(each, pieces) for each in (one, other, starts, ends, step)
        )
        starts += ranges(0 * pieces, pieces) * step
        return one, other, starts, np.minimum(ends, starts + 2 * step)


def likeliest(windows: Array) -> pl.DataFrame:
    """The few windows of each host that have most in common with each needle."""
    return (
        pl.DataFrame(windows, _COLUMNS, orient="row")
        .unique()
        .sort("host", "needle", -pl.col("common"), "start", "end")
        .filter(pl.int_range(pl.len()).over("host", "needle") < _WINDOWS_ALIGNED)
        .drop("common")
    )
