"""Folds for out-of-fold predictions, which are not committed."""

import numpy as np
import polars as pl

from lineage.errors import counted
from lineage.leakage.arrays import Array
from lineage.release.splits.dealing import FREE, dealt
from lineage.release.splits.duplicates import find_duplicates
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_FOLDS = 5
# A cluster with more of a class than this would leave too little of it to learn from.
_MOST_OF_A_CLASS = 0.25
_ALWAYS_SMALL = 3


def held_out_folds(
    catalog: Catalog, commit: Commit, threshold: float, ids: pl.Series, classes: Array
) -> tuple[Array, list[str]]:
    """Each row's fold, and warnings. `ids` are sorted.

    Chains of near-duplicates can swallow a class, and a model that has not seen the class would
    doubt all of it. Such a chain is cut at its loosest links; equal texts are never parted.
    """
    duplicates = find_duplicates(catalog, commit, ids, threshold)
    units, warnings = duplicates.clusters(), list(duplicates.warnings)
    at_first = units
    for below in np.linspace(threshold, 0, 7)[1:]:
        if (is_swollen := _in_swollen_units(units, classes)).any():
            units = np.where(is_swollen, units.max() + 1 + duplicates.clusters(below), units)
    folds = dealt(units, classes, np.full(len(ids), FREE), np.ones(_FOLDS), seed=0)
    chains = pl.DataFrame({"chain": at_first, "fold": folds})
    if parted := chains.filter(pl.col("fold").n_unique().over("chain") > 1).height:
        warnings.append(
            f"Chains of near-duplicates join {counted(parted, 'row')}, with too much of a class "
            "for one fold, so only the closest of those are kept together."
        )
    return folds, warnings


def _in_swollen_units(units: Array, classes: Array) -> Array:
    most = np.maximum(_MOST_OF_A_CLASS * np.bincount(classes), _ALWAYS_SMALL)
    rows = pl.DataFrame({"unit": units, "class": classes, "most": most[classes]})
    swollen = rows.with_columns(over=pl.len().over("unit", "class") > pl.col("most"))
    return swollen.select(pl.col("over").any().over("unit")).to_series().to_numpy()
