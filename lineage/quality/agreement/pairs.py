"""The pairs of annotators that share rows, and their tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array, triu

from lineage.model import progress
from lineage.model.kinds.base import Kind
from lineage.model.ordering import as_people_count
from lineage.quality.agreement import cohen
from lineage.quality.agreement.results import OrdinalPair, Pair, Table
from lineage.quality.agreement.scale import Scale
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import Ballots

_MOST_ANNOTATORS = 1000
_MOST_PAIRS = 10_000
_MOST_SHARED_ROWS = 30_000_000
_MOST_TABLES = 200


def pairs_of(ballots: Ballots, kind: Kind, scale: Scale | None) -> tuple[list[Pair], bool]:
    """The pairs, those that share most rows first; and whether a limit left any out."""
    rows, annotators, _ = ballots.shape
    shared = ballots.is_shared[ballots.row]
    # A label is stored plus one, since a sparse matrix's 0 is no vote.
    places = (ballots.annotator[shared], ballots.row[shared])
    labels = csr_array((ballots.label[shared] + 1, places), shape=(annotators, rows))
    first, second, is_cut = _chosen(labels)
    names, classes = ballots.annotators.to_list(), ballots.classes.to_list()
    pairs: list[Pair] = []
    with progress.step("Comparing pairs", len(first)) as advance:
        for one in np.unique(first):
            ranks = np.flatnonzero(first == one)
            tables = _tables(labels, one, second[ranks], len(classes))
            tabled = np.count_nonzero(ranks < _MOST_TABLES) if kind.is_one_class else 0
            shown = {number: _table(tables, number, classes) for number in range(tabled)}
            others = [names[other] for other in second[ranks]]
            pairs += _measured(names[one], others, tables, shown, kind, scale)
            advance(len(ranks))
    pairs.sort(key=lambda pair: (-pair.rows, as_people_count(pair.a), as_people_count(pair.b)))
    return pairs, is_cut


def _chosen(labels: Any) -> tuple[Codes, Codes, bool]:
    volumes = np.diff(labels.indptr)
    busiest = np.sort(np.argsort(-volumes, kind="stable")[:_MOST_ANNOTATORS])
    voted = labels[busiest].astype(bool).astype(np.int32)
    overlaps = triu(voted @ voted.T, k=1).tocoo()
    order = np.lexsort((overlaps.col, overlaps.row, -overlaps.data))[:_MOST_PAIRS]
    order = order[np.cumsum(overlaps.data[order]) <= _MOST_SHARED_ROWS]
    is_cut = len(order) < overlaps.nnz or np.count_nonzero(volumes) > _MOST_ANNOTATORS
    return busiest[overlaps.row[order]], busiest[overlaps.col[order]], bool(is_cut)


def _tables(labels: Any, one: int, others: Codes, classes: int) -> cohen.Tables:
    theirs = labels[others].tocoo()
    own = labels[[one]].toarray()[0][theirs.col]
    both = own > 0
    keys = (theirs.row[both].astype(np.intp) * classes + own[both] - 1) * classes
    cells, count = np.unique(keys + theirs.data[both] - 1, return_counts=True)
    pair, cell = np.divmod(cells, classes**2)
    return cohen.Tables(pair, cell // classes, cell % classes, count.astype(np.float64), classes)


def _measured(
    one: str,
    others: list[str],
    tables: cohen.Tables,
    shown: dict[int, Table],
    kind: Kind,
    scale: Scale | None,
) -> Iterator[Pair]:
    plain = cohen.plain(tables)
    kappas = {"kappa": plain} if kind.classifies else {}
    if scale is not None:
        kappas["linear"] = cohen.linear(tables, scale.steps)
        kappas["quadratic"] = cohen.quadratic(tables, scale.steps)
    for number, rows in enumerate(tables.rows.astype(int).tolist()):
        differ = float(plain.expected[number])
        values = {name: each.value(number) if differ else None for name, each in kappas.items()}
        bounds = {name: kappas[name].interval(number, rows, differ) for name in values if differ}
        undefined = kind.why_no_kappa or (None if differ else "both gave one label throughout")
        intervals = {name: each for name, each in bounds.items() if each}
        figures = (rows, float(1 - plain.observed[number]), 1 - differ, values.get("kappa"))
        shared = (one, others[number], *figures, intervals, undefined, shown.get(number))
        yield (
            OrdinalPair(*shared, values["linear"], values["quadratic"]) if scale else Pair(*shared)
        )


def _table(tables: cohen.Tables, pair: int, classes: list[str]) -> Table:
    table: dict[str, dict[str, float]] = {}
    for cell in np.flatnonzero(tables.pair == pair):
        line = table.setdefault(classes[tables.first[cell]], {})
        line[classes[tables.second[cell]]] = int(tables.count[cell])
    return table
