"""Comparing random rows with everything, to see what a search has missed."""

import numpy as np

from lineage.leakage.arrays import Array
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing import costs, distances
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.comparing.texts import Texts
from lineage.leakage.settings import reach_of

# A sample earns more time only if that is expected to bring enough matched rows to judge by.
_MOST_SECONDS = 4
_FEWEST_MATCHED, _AMPLE_MATCHED = 10, 300


class Audit:
    """Each sample has rows of its own, so it is not flattered by what the last one added."""

    def __init__(
        self, rows: Texts, others: Texts, settings: LeakSettings, seconds: float, seed: int
    ) -> None:
        self._rows, self._others, self._settings, self._seconds = rows, others, settings, seconds
        # A sample is too small to gain much from a sieve.
        reach = reach_of(settings)
        self._costs = costs.seconds_for_all(reach, rows, others, sifting=False)
        self._unused = np.random.default_rng(seed).permutation(len(rows))

    def next_sample(self, findings: Findings) -> tuple[Tally, Array]:
        """How many of a sample's pairs `findings` had, and the rows of those that it now gains."""
        rows, others, settings, found = self._rows, self._others, self._settings, findings.pairs()
        size = self._size(float(np.isin(rows.numbers, found["row"].to_numpy()).mean()))
        sample, self._unused = rows[np.sort(self._unused[:size])], self._unused[size:]
        every = len(sample) * len(others)
        truth = Findings(len(findings.nearest), len(others), settings.threshold, every)
        # A crowd is only measured: its list has no room for what the sample finds.
        gaining = [truth] if findings.is_crowded else [truth, findings]
        for places, other_places, edits in distances.all_within(settings.threshold, sample, others):
            for each in gaining:
                each.add(sample, places, others, other_places, edits)
        missed = truth.pairs().join(found, on=["row", "other"], how="anti")
        return Tally.of(truth.pairs(), found, "row"), missed["row"].to_numpy()

    def _size(self, matched_share: float) -> int:
        spent = np.cumsum(self._costs[self._unused])
        size, most = spent.searchsorted([self._seconds, _MOST_SECONDS], "right")
        if most * matched_share >= _FEWEST_MATCHED:
            size = max(size, min(most, _AMPLE_MATCHED / matched_share))
        return min(int(size), len(self._rows) // 4)
