"""Search one block, a length band at a time: pair by pair if that is cheap, else in buckets."""

from collections.abc import Iterable

import numpy as np

from lineage.leakage.search.buckets.length_bands import LengthBand
from lineage.leakage.search.buckets.search import BucketSearch
from lineage.leakage.search.comparing import costs, distances
from lineage.leakage.search.comparing.budgets import ONLY_GUESSING, Budget
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.texts import Texts

# However few its rows, a band may be compared whole in this share of the time.
_LEAST_SHARE = 0.1


class BlockSearch:
    """`with_copies` are the block's texts and the planted copies, and `others` the former alone.

    `unsure` has the bands that may have missed a pair, with their buckets for another search.
    """

    def __init__(
        self, rows: Texts, with_copies: Texts, findings: Findings, reach: float, guessing: bool
    ) -> None:
        self._rows, self._with_copies = rows, with_copies
        self.others = with_copies[with_copies.numbers < findings.first_planted]
        self.findings, self._reach, self._guessing = findings, reach, guessing
        self.unsure: dict[LengthBand, BucketSearch] = {}
        self._guessed: set[LengthBand] = set()

    def run(self, bands: list[LengthBand], budget: Budget) -> None:
        shares = self._shares(bands)
        whole = self._affordable(shares, budget)
        others = self._with_copies if self.unsure or len(whole) < len(shares) else self.others
        rows, threshold = self.rows_in(whole), self.findings.threshold
        for places, other_places, edits in distances.all_within(threshold, rows, others):
            self.findings.add(rows, places, others, other_places, edits)
        for band, share in shares.items():
            if band in whole:
                self.unsure.pop(band, None)
            else:
                self.unsure[band] = self._in_buckets(band, budget.times(share))

    def guess(self, bands: list[LengthBand]) -> None:
        """Comparing whole tells nothing of the unmatched rows. Buckets suggest a text for each."""
        for band, share in self._shares(bands).items():
            if band not in self._guessed:
                self._in_buckets(band, ONLY_GUESSING.times(share))

    def rows_in(self, bands: Iterable[LengthBand]) -> Texts:
        is_in = np.zeros(len(self._rows), bool)
        for band in bands:
            is_in[band.texts.numbers] = True
        return self._rows[is_in[self._rows.numbers]]

    def _shares(self, bands: list[LengthBand]) -> dict[LengthBand, float]:
        """The root favours small bands, which are those of unusual and so of hard lengths."""
        roots = {band: len(band.texts) ** 0.5 for band in bands if len(self._facing(band))}
        return {band: root / sum(roots.values()) for band, root in roots.items()}

    def _affordable(self, shares: dict[LengthBand, float], budget: Budget) -> list[LengthBand]:
        """The bands to compare whole."""
        seconds = {
            band: costs.seconds_for_all(self._reach, band.texts, self.others).sum()
            for band in shares
        }
        if sum(seconds.values()) <= budget.whole_block:
            return list(shares)
        whole = []
        for band, share in shares.items():
            limit = budget.other_bands
            if costs.is_sifted(band.texts.lengths.mean(), self._reach):
                # No sieve thins a crowd, most of whose pairs would not be listed anyway.
                self.findings.expect(band.texts, self._facing(band))
                limit = limit if self.findings.is_crowded else budget.short_bands
            if seconds[band] <= limit * max(share, _LEAST_SHARE):
                whole.append(band)
        return whole

    def _facing(self, band: LengthBand) -> Texts:
        return self._with_copies[slice(*self._with_copies.span(self._reach, band.texts))]

    def _in_buckets(self, band: LengthBand, budget: Budget) -> BucketSearch:
        search = self.unsure.get(band)
        search = search or BucketSearch(band, self._facing(band), self.findings, self._reach)
        search.run(budget, self._guessing and band not in self._guessed)
        self._guessed.add(band)
        return search
