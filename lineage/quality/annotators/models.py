"""Compare a model's or rule's votes with people's, class by class.

It is held to what one person manages against another, and not to a consensus, which is easier to
match for those who made it.
"""

from typing import Any

import numpy as np

from lineage.quality.agreement.estimate import Z
from lineage.quality.annotators.results import ModelClass, ModelComparison
from lineage.quality.arrays import Codes, Floats, Mask, sums
from lineage.quality.methods.ballots import Ballots


def compared_with_people(ballots: Ballots, by_person: Mask) -> list[ModelComparison]:
    people = ballots.counts(by_person)
    people.eliminate_zeros()
    votes = np.flatnonzero(~by_person & (ballots.others(by_person) > 0))
    votes = votes[np.argsort(ballots.annotator[votes], kind="stable")]
    models, starts = np.unique(ballots.annotator[votes], return_index=True)
    names = ballots.classes.to_list()
    return [
        ModelComparison(
            ballots.annotators[int(model)],
            len(own),
            _classes(people[ballots.row[own]], ballots.label[own], names),
        )
        for model, own in zip(models, np.split(votes, starts[1:]), strict=False)
    ]


def _classes(people: Any, said: Codes, names: list[str]) -> tuple[ModelClass, ...]:
    """`people` counts their votes on the rows of which the model `said` something."""
    cells = people.tocoo()
    voters = people.sum(axis=1)[cells.row]
    share, hit = cells.data / voters, said[cells.row] == cells.col

    def total(by_cell: Floats) -> Floats:
        return sums(cells.col, by_cell, len(names))

    given, wanted, found = np.bincount(said, minlength=len(names)), total(share), total(share * hit)
    rows = np.bincount(cells.col, minlength=len(names))
    weight, second = share * (voters > 1), (cells.data - 1) / (voters - 1).clip(1)
    paired = total(weight)
    divisor = np.where(paired > 0, paired, 1)
    among_people, gap = total(weight * second) / divisor, total(weight * (hit - second)) / divisor
    # A made-up row each way keeps a few rows from looking like certainty.
    reach = Z * np.sqrt(total((weight * (hit - second - gap[cells.col])) ** 2) + 2) / divisor
    low, high = (gap - reach).clip(-1), (gap + reach).clip(max=1)
    return tuple(
        ModelClass(
            names[k],
            int(rows[k]),
            float(found[k] / wanted[k]) if rows[k] else None,
            float(found[k] / given[k]) if given[k] else None,
            float(among_people[k]) if paired[k] else None,
            float(gap[k]) if paired[k] else None,
            (float(low[k]), float(high[k])) if paired[k] else None,
        )
        for k in np.flatnonzero(rows + given)
    )
