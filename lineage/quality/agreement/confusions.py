"""Count the pairs of labels that annotators confuse."""

from typing import Any

import numpy as np
from scipy.sparse import diags_array, triu

from lineage.quality.agreement.results import Confusion, Table
from lineage.quality.agreement.tallies import Tallies

_CONFUSIONS_LISTED = 10
_CLASSES_TABLED = 300


def confusions(tallies: Tallies, classes: list[str]) -> tuple[list[Confusion], Table]:
    """The commonest pairs of unlike labels, and Krippendorff's table of coincidences.

    In that table each vote is shared out among the other votes on its row.
    """
    counts, weights = tallies.counts, 1 / (tallies.votes - 1)
    met = counts.T @ diags_array(weights) @ counts
    unlike = triu(met, k=1).tocoo()
    commonest = np.lexsort((unlike.col, unlike.row, -unlike.data.round(9)))[:_CONFUSIONS_LISTED]
    given = counts.tocsc()
    listed = []
    for cell in commonest:
        a, b, share = unlike.row[cell], unlike.col[cell], unlike.data[cell] / unlike.data.sum()
        rows = given[:, [a]].multiply(given[:, [b]]).nnz
        listed.append(Confusion(classes[a], classes[b], rows, float(share)))
    return listed, _table(met - diags_array(counts.T @ weights), tallies, classes)


def _table(coincidences: Any, tallies: Tallies, classes: list[str]) -> Table:
    kept = np.sort(np.argsort(-tallies.totals, kind="stable")[:_CLASSES_TABLED])
    cells = coincidences.tocsr()[kept][:, kept].tocoo()
    table: dict[str, dict[str, float]] = {classes[k]: {} for k in kept if tallies.totals[k]}
    for a, b, weight in zip(kept[cells.row], kept[cells.col], cells.data.round(9), strict=True):
        if weight:
            table[classes[a]][classes[b]] = float(weight)
    return table
