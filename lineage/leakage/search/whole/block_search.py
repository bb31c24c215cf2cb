"""One block against the rows, shelf by shelf: compared whole if that is cheap, else in buckets."""

from collections.abc import Iterable

import numpy as np

from lineage.leakage.search.buckets.length_bands import Shelf
from lineage.leakage.search.buckets.search import BucketSearch
from lineage.leakage.search.comparing import costs, distances
from lineage.leakage.search.comparing.budgets import ONLY_GUESSING, Allowance
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.texts import Texts

# However few its rows, a shelf may be compared whole in this share of the time.
_LEAST_SHARE = 0.1


class BlockSearch:
    """`with_copies` are the block's texts and the planted copies, and `others` the former alone.

    `unsure` has the shelves that may have missed a pair, with their buckets for another search.
    """

    def __init__(
        self, rows: Texts, with_copies: Texts, findings: Findings, reach: float, guessing: bool
    ) -> None:
        self._rows, self._with_copies = rows, with_copies
        self.others = with_copies[with_copies.numbers < findings.first_planted]
        self.findings, self._reach, self._guessing = findings, reach, guessing
        self.unsure: dict[Shelf, BucketSearch] = {}
        self._guessed: set[Shelf] = set()

    def run(self, shelves: list[Shelf], allowance: Allowance) -> None:
        shares = self._shares(shelves)
        whole = self._affordable(shares, allowance)
        others = self._with_copies if self.unsure or len(whole) < len(shares) else self.others
        rows, threshold = self.rows_on(whole), self.findings.threshold
        for places, other_places, edits in distances.all_within(threshold, rows, others):
            self.findings.add(rows, places, others, other_places, edits)
        for shelf, share in shares.items():
            if shelf in whole:
                self.unsure.pop(shelf, None)
            else:
                self.unsure[shelf] = self._in_buckets(shelf, allowance.times(share))

    def guess(self, shelves: list[Shelf]) -> None:
        """Comparing whole tells nothing of the unmatched rows. Buckets suggest a text for each."""
        for shelf, share in self._shares(shelves).items():
            if shelf not in self._guessed:
                self._in_buckets(shelf, ONLY_GUESSING.times(share))

    def rows_on(self, shelves: Iterable[Shelf]) -> Texts:
        is_on = np.zeros(len(self._rows), bool)
        for shelf in shelves:
            is_on[shelf.texts.numbers] = True
        return self._rows[is_on[self._rows.numbers]]

    def _shares(self, shelves: list[Shelf]) -> dict[Shelf, float]:
        """The root favours small shelves, which are those of unusual and so of hard lengths."""
        roots = {shelf: len(shelf.texts) ** 0.5 for shelf in shelves if len(self._facing(shelf))}
        return {shelf: root / sum(roots.values()) for shelf, root in roots.items()}

    def _affordable(self, shares: dict[Shelf, float], allowance: Allowance) -> list[Shelf]:
        """The shelves to compare whole."""
        seconds = {
            shelf: costs.seconds_for_all(self._reach, shelf.texts, self.others).sum()
            for shelf in shares
        }
        if sum(seconds.values()) <= allowance.whole_block:
            return list(shares)
        whole = []
        for shelf, share in shares.items():
            limit = allowance.other_shelves
            if costs.is_sifted(shelf.texts.lengths.mean(), self._reach):
                # No sieve thins a crowd, most of whose pairs would not be listed anyway.
                self.findings.expect(shelf.texts, self._facing(shelf))
                limit = limit if self.findings.is_crowded else allowance.short_shelves
            if seconds[shelf] <= limit * max(share, _LEAST_SHARE):
                whole.append(shelf)
        return whole

    def _facing(self, shelf: Shelf) -> Texts:
        return self._with_copies[slice(*self._with_copies.span(self._reach, shelf.texts))]

    def _in_buckets(self, shelf: Shelf, allowance: Allowance) -> BucketSearch:
        search = self.unsure.get(shelf)
        search = search or BucketSearch(shelf, self._facing(shelf), self.findings, self._reach)
        search.run(allowance, self._guessing and shelf not in self._guessed)
        self._guessed.add(shelf)
        return search
