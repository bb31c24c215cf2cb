"""How far the rows that matched nothing are from their nearest text."""

import numpy as np

from lineage.leakage.search.comparing import costs, distances
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.texts import Texts

_SECONDS_TO_FIND = 3
_SECONDS_TO_GUESS = 2
_MOST_TIMES_LONGER = 100


def find_nearest(rows: Texts, others: Texts, findings: Findings) -> bool:
    """Give them their true distance, if that is cheap."""
    rows = rows[findings.nearest[rows.numbers] >= findings.threshold]
    if costs.seconds_for_nearest(rows, others) > _SECONDS_TO_FIND:
        return False
    if len(rows) and len(others):
        findings.nearest[rows.numbers] = distances.nearest_distances(rows, others)
    return True


def guess_nearest(rows: Texts, others: Texts, findings: Findings) -> None:
    """Give those that nothing came near the distance of their likeliest text, or a bound on it."""
    if not len(others):
        return
    rows = rows[np.isinf(findings.nearest[rows.numbers])]
    alike_in_length = others.lengths.searchsorted(rows.lengths).clip(max=len(others) - 1)
    alike_in_length -= others.partition[alike_in_length] == rows.partition
    guesses = findings.guesses[rows.numbers]
    others = others[np.where(guesses < 0, alike_in_length, np.argsort(others.numbers)[guesses])]
    may_pair = rows.partition != others.partition
    # Beside a book a sentence is as far as can be, and cutting the book up for each would not end.
    is_dwarfed = may_pair & (others.lengths > _MOST_TIMES_LONGER * rows.lengths)
    findings.nearest[rows.numbers[is_dwarfed]] = 1
    rows, others = rows[may_pair & ~is_dwarfed], others[may_pair & ~is_dwarfed]
    longer = np.maximum(rows.lengths, others.lengths)
    if 2 * costs.seconds_per_pair(longer).sum() > _SECONDS_TO_GUESS:
        bounds = distances.edits_at_most(rows.strings, others.strings, longer) / longer
        findings.nearest[rows.numbers] = bounds
        # A match has to be measured exactly.
        close = bounds < findings.threshold
        rows, others, longer = rows[close], others[close], longer[close]
    places = np.arange(len(rows))
    edits = distances.edits_between(rows.strings, others.strings, longer)
    findings.add(rows, places, others, places, edits)
