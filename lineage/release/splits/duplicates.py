"""Which rows must stay together: those that any chain of duplicates joins."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.inputs.reading import stored_fields, stored_words, version_input
from lineage.leakage.results import LeakSettings, Recall
from lineage.leakage.search.comparing.findings import PAIR
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.dupes_search import near_texts
from lineage.leakage.search.parallel import workers
from lineage.leakage.search.screening import screened
from lineage.leakage.search.templates import Templates
from lineage.leakage.search.whole.coverage import Coverage
from lineage.leakage.settings import check_settings, reach_of
from lineage.model import progress
from lineage.model.frames import aligned
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# The search holds no more pairs than this at once.
_MAX_PAIRS = LeakSettings.max_pairs


@dataclass(frozen=True)
class Duplicates:
    """`texts` numbers each row's text, below the number of rows; an empty one is like no other.

    `near` has pairs of those numbers, `row` and `other`, with their `distance`. `recall` is None
    where nothing can have been missed.
    """

    texts: Array
    near: pl.DataFrame = field(default_factory=PAIR.to_frame)
    recall: Recall | None = None
    warnings: tuple[str, ...] = ()
    templates: tuple[str, ...] = ()

    def clusters(self, below: float = 1) -> Array:
        """Each row's cluster, by the pairs at a distance `below` this."""
        near = self.near.filter(pl.col("distance") < below)
        clusters: Array = components(len(self.texts), near)[self.texts]
        return clusters


def components(nodes: int, pairs: pl.DataFrame) -> Array:
    """A number for each node, which it shares with all that `row` and `other` join it to."""
    if pairs.is_empty():
        return np.arange(nodes)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = (pairs["row"].to_numpy(), pairs["other"].to_numpy())
    graph = coo_array((np.ones(pairs.height, bool), ends), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def check_threshold(threshold: float) -> None:
    """As in `dupes`, but 0 asks for equal texts alone."""
    if threshold != 0:
        check_settings(LeakSettings(threshold))


def find_duplicates(
    catalog: Catalog,
    commit: Commit,
    ids: pl.Series,
    threshold: float,
    exhaustive: bool | None = None,
) -> Duplicates:
    """`ids` are sorted, so that even what a search misses does not depend on row order."""
    if not stored_words(stored_fields(commit.body.columns, "whole"), commit.body.columns):
        return Duplicates(np.arange(len(ids)))
    with progress.step("Reading texts"):
        texts = DistinctTexts.of(_joined_texts(catalog, commit, ids), raw=False)
    numbers = np.full(len(ids), -1)
    numbers[texts.members["place"].to_numpy()] = texts.members["number"].to_numpy()
    empty = np.flatnonzero(numbers < 0)
    numbers[empty] = len(texts) + np.arange(len(empty))
    if threshold == 0 or len(texts) < 2:
        return Duplicates(numbers)

    settings, templates = LeakSettings(threshold, max_pairs=_MAX_PAIRS), Templates.of(texts.texts)
    with workers.threads() as running:
        kept, planted = np.arange(len(texts)), Tally()
        if not exhaustive:
            kept, planted = screened(templates.set_aside(texts.texts), reach_of(settings), running)
        likely = DistinctTexts.of(texts.texts[kept], raw=True)
        near, coverage = _links(
            likely, templates, settings, exhaustive, running, len(kept) < len(texts)
        )
    near = near.with_columns(row=kept[near["row"]], other=kept[near["other"]])
    recalls = [coverage.described()["recall"], planted.recall("planted") if planted.known else None]
    recall = min(filter(None, recalls), key=lambda one: (not one.known, one.estimate), default=None)
    return Duplicates(numbers, near, recall, tuple(coverage.warnings(_MAX_PAIRS)), templates.pieces)


def _links(
    texts: DistinctTexts,
    templates: Templates,
    settings: LeakSettings,
    exhaustive: bool | None,
    running: workers.Workers,
    is_part: bool,
) -> tuple[pl.DataFrame, Coverage]:
    """Enough near pairs to join every cluster, and the coverage of the last search for them."""
    near, partition = PAIR.to_frame(), np.arange(len(texts))
    while partition.any():
        found, coverage = near_texts(
            texts, partition, templates, settings, exhaustive, running, is_part
        )
        near = pl.concat([near, found.select(PAIR.names())])
        if not coverage.truncated or found.is_empty():
            coverage.truncated = False
            return near, coverage
        # A dropped pair may be the only link between two clusters, so look between them.
        partition = components(len(texts), near)
    return near, Coverage(texts)


def _joined_texts(catalog: Catalog, commit: Commit, ids: pl.Series) -> pl.Series:
    """As `dupes` reads them."""
    version = version_input(commit.version, catalog, commit, {}, "whole", ())
    rows = pl.concat(batch.select("id", "text") for batch in version.batches())
    return aligned(ids, rows)["text"]
