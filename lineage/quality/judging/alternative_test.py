"""The alternative annotator test of Calderon, Reichart and Dror (2025).

Each person is left out in turn. On each of their rows, they and the model are scored against the
other people, and d = [person at least as near] - [model at least as near]. The model wins against
them if a one-sided t-test finds mean(d) < epsilon, corrected by Benjamini-Yekutieli.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from lineage.quality.arrays import Codes, Floats, Mask
from lineage.quality.judging.panel import Panel

LEAST_ROWS, LEAST_PEOPLE = 30, 3
PASS_MARK = 0.5
_FALSE_DISCOVERIES = 0.05
# Sums of distances that differ by less than this share are equal, but for rounding.
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Contest:
    """For each of the `people` with enough `rows`: the `mean` and `spread` of d, and the share of
    rows on which the model is at least as near."""

    people: Codes
    rows: Floats
    mean: Floats
    spread: Floats
    advantage: Floats

    def p_values(self, epsilon: float, growth: float = 1) -> Floats:
        """`growth` asks what they would be with so many times the rows."""
        rows, gap = self.rows * growth, self.mean - epsilon
        with np.errstate(divide="ignore", invalid="ignore"):
            found: Floats = stdtr(rows - 1, gap * np.sqrt(rows) / self.spread)
        return np.nan_to_num(found, nan=1)

    def won(self, epsilon: float, growth: float = 1) -> Mask:
        p_values = self.p_values(epsilon, growth)
        ranks, ascending = np.arange(1, len(p_values) + 1), np.sort(p_values)
        bars = ranks / len(ranks) * _FALSE_DISCOVERIES / np.sum(1 / ranks)
        return p_values <= float(ascending[ascending <= bars].max(initial=-1))

    def winning_rate(self, epsilon: float, growth: float = 1) -> float:
        return float(self.won(epsilon, growth).mean())

    def passes(self, epsilon: float, growth: float = 1) -> bool:
        return self.winning_rate(epsilon, growth) >= PASS_MARK


def tested_votes(panel: Panel, said: Codes) -> Mask:
    """The named votes on rows that have the model's answer and another person's."""
    found: Mask = ((said >= 0) & (panel.voters > 1))[panel.row] & (panel.person >= 0)
    return found


def shared_rows(panel: Panel, said: Codes) -> Codes:
    """How many rows each person can be tested on."""
    return np.bincount(panel.person[tested_votes(panel, said)], minlength=len(panel.people))


def contest(panel: Panel, said: Codes) -> Contest:
    own = panel.from_each(said)
    from_all, person = panel.row_sums(own)[panel.row], panel.from_others
    lead, slack = from_all - own - person, _ROUNDING * (from_all + person)
    tested = tested_votes(panel, said)
    rows, losses, wins = (
        np.bincount(panel.person[each], minlength=len(panel.people))
        for each in (tested, tested & (lead > slack), tested & (lead < -slack))
    )
    people = np.flatnonzero(rows >= LEAST_ROWS)
    counts = rows[people].astype(float)
    behind, ahead = losses[people] / counts, wins[people] / counts
    variance = (behind + ahead - (behind - ahead) ** 2).clip(0) * counts / (counts - 1)
    return Contest(people, counts, behind - ahead, np.sqrt(variance), 1 - behind)


def is_nearer(panel: Panel, said: Codes, rival: Codes) -> bool:
    """Whether one set of answers is nearer to the people than another, by a paired t-test."""
    gaps = panel.row_sums(panel.from_each(said) - panel.from_each(rival)) / panel.voters
    gaps = gaps[said >= 0]
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    if not error:
        return bool(gaps.mean() < 0)
    return bool(stdtr(len(gaps) - 1, gaps.mean() / error) < _FALSE_DISCOVERIES)
