"""Measure each annotator's bias towards a class, against the others on the same rows.

Each vote's difference is 1 or 0, less the class's share of the row's other votes. So a batch that
is mostly one class is no lean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from lineage.model.intervals import Z
from lineage.quality.agreement.estimate import MISS
from lineage.quality.annotators.results import GroupLean, Lean
from lineage.quality.arrays import Codes, Floats, Mask, sums
from lineage.quality.methods.ballots import Ballots

_LEAST_LEAN = 0.05
_ROUNDS = 3
_NEAR_THE_STRONGEST = 0.75


@dataclass(frozen=True, eq=False)
class _Leans:
    """One line for each label that a unit, an annotator or their votes in a group, gave."""

    unit: Codes
    label: Codes
    rows: Codes
    own: Codes
    others: Floats
    squares: Floats

    @property
    def difference(self) -> Floats:
        return (self.own - self.others) / self.rows

    @property
    def error(self) -> Floats:
        """With a made-up row each way, so that a few equal differences are no certainty."""
        scatter = self.squares + 2 - (self.own - self.others) ** 2 / (self.rows + 2)
        return np.sqrt(scatter) / self.rows

    def clear(self, classes: int) -> Mask:
        tests = max(1, len(np.unique(self.unit))) * classes
        bar = stdtrit(self.rows, 1 - MISS / 2 / tests) * self.error
        return np.asarray(self.difference >= np.maximum(bar, _LEAST_LEAN))

    def described(self, lines: Codes, clear: Mask, classes: list[str]) -> list[Lean]:
        low, high = ((self.difference + reach * self.error).clip(-1, 1) for reach in (-Z, Z))
        return [
            Lean(
                classes[self.label[n]],
                int(self.rows[n]),
                float(self.own[n] / self.rows[n]),
                float(self.others[n] / self.rows[n]),
                (float(low[n]), float(high[n])),
                bool(clear[n]),
            )
            for n in lines
        ]


def leans(ballots: Ballots, heard: Mask) -> dict[int, Lean]:
    """Each annotator's surest lean, clear or not."""
    found, clear, _ = _against_the_level(ballots, heard, ballots.annotator)
    order = np.lexsort((-(found.difference / found.error).round(9), ~clear, found.unit))
    best = order[np.unique(found.unit[order], return_index=True)[1]]
    described = found.described(best, clear, ballots.classes.to_list())
    return dict(zip(found.unit[best].tolist(), described, strict=True))


def group_leans(
    ballots: Ballots, heard: Mask, group: Codes, values: Sequence[str | None]
) -> dict[int, list[GroupLean]]:
    """The clear leans within groups. `group` is each vote's place in `values`."""
    classes = ballots.classes.to_list()
    unit = ballots.annotator * len(values) + group
    found, clear, heard = _against_the_level(ballots, heard, unit)
    whole = _measured(ballots, heard, ballots.annotator)
    lines = np.flatnonzero(clear)
    lines = lines[np.argsort(-found.difference[lines], kind="stable")]
    keys = whole.unit * len(classes) + whole.label
    by_annotator: dict[int, list[GroupLean]] = {}
    for n, lean in zip(lines, found.described(lines, clear, classes), strict=True):
        who, value = divmod(int(found.unit[n]), len(values))
        m = np.searchsorted(keys, who * len(classes) + found.label[n])
        excess = whole.own[m] - whole.others[m] - found.own[n] + found.others[n]
        rest = whole.rows[m] - found.rows[n]
        elsewhere = float(excess / rest) if rest else None
        each = GroupLean(**vars(lean), group=values[value], elsewhere=elsewhere)
        by_annotator.setdefault(who, []).append(each)
    return by_annotator


def _against_the_level(ballots: Ballots, heard: Mask, unit: Codes) -> tuple[_Leans, Mask, Mask]:
    """Beside one who leans, all seem to lean the other way, so the strongest go unheard."""
    classes = len(ballots.classes)
    found = _measured(ballots, heard, unit)
    for _ in range(_ROUNDS):
        leaning = found.clear(classes) & np.isin(found.unit, unit[heard])
        if not leaning.any():
            break
        leaning &= found.difference >= _NEAR_THE_STRONGEST * found.difference[leaning].max()
        fewer = heard & ~np.isin(unit, found.unit[leaning])
        # Only a row's minority is set aside: of two who differ, neither is the measure.
        before, after = (np.bincount(ballots.row, each) for each in (heard, fewer))
        fewer = np.where((2 * after > before)[ballots.row], fewer, heard)
        if np.array_equal(fewer, heard):
            break
        heard, found = fewer, _measured(ballots, fewer, unit)
    return found, found.clear(classes), heard


def _measured(ballots: Ballots, heard: Mask, unit: Codes) -> _Leans:
    rows, _, classes = ballots.shape
    others = ballots.others(heard)
    kept = others > 0
    if not kept.any():
        return _Leans(unit[:0], unit[:0], unit[:0], unit[:0], np.zeros(0), np.zeros(0))
    unit, row, label, is_heard = unit[kept], ballots.row[kept], ballots.label[kept], heard[kept]
    counts, weight = ballots.counts(heard), 1 / others[kept]
    cells, cell = np.unique(unit * classes + label, return_inverse=True)
    line, of_label = np.divmod(cells, classes)
    shape = (unit.max() + 1, rows)
    # The row's counts hold the vote itself if it is heard, which is then taken back out.
    same = counts[row, label] * weight
    backed = same - is_heard * weight
    shares = (csr_array((weight, (unit, row)), shape) @ counts)[line, of_label]
    squares = (csr_array((weight**2, (unit, row)), shape) @ counts.power(2))[line, of_label]
    shares = (shares + sums(cell, backed - same)).clip(0)
    squares += sums(cell, (1 - backed) ** 2 - same**2)
    return _Leans(line, of_label, np.bincount(unit)[line], np.bincount(cell), shares, squares)
