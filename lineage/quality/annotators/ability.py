"""GLAD's abilities with their uncertainty, and its rows' difficulties."""

import numpy as np
import polars as pl

from lineage.quality.arrays import Floats, sums
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.glad import Glad, chance_right


def ability_errors(ballots: Ballots, fit: Glad) -> Floats:
    """Standard errors from the posterior's curvature (Laplace's approximation).

    A vote informs less where its row's class is in doubt, and where the row's easiness rests on it.
    """
    ability, easiness = fit.abilities[ballots.annotator], fit.easiness[ballots.row]
    expected = chance_right(ability * easiness, len(ballots.classes))
    right = fit.posteriors.ravel()[ballots.cell]
    known = expected * (1 - expected) * easiness**2
    on_easiness = known * ability**2
    free = 1 - on_easiness / (1 + sums(ballots.row, on_easiness)[ballots.row])
    uncertainty = right * (1 - right) * easiness**2
    information = sums(ballots.annotator, (known - uncertainty) * free).clip(0)
    return np.asarray(1 / np.sqrt(1 + information))


def difficulties(ballots: Ballots, fit: Glad | None) -> pl.DataFrame:
    """A lone vote says nothing of its row's difficulty, unless the answer is known."""
    counts = ballots.counts()
    rows = pl.DataFrame(
        {
            "id": ballots.ids,
            "votes": ballots.votes_a_row,
            "agreeing": counts.max(axis=1).toarray().astype(np.int64) if counts.nnz else [],
            "difficulty": 1 / fit.easiness if fit else [None] * len(ballots.ids),
        },
        schema_overrides={"agreeing": pl.Int64, "difficulty": pl.Float64},
    )
    rows = rows.with_columns(
        pl.when(pl.Series(ballots.is_tested)).then(pl.col("difficulty").round(6))
    )
    return rows.sort("difficulty", descending=True, nulls_last=True, maintain_order=True)
