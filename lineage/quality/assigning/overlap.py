"""Agreement on the rows of a batch that several people have answered."""

import polars as pl

from lineage.model.batches import Overlap
from lineage.model.columns import Task


def overlap_of(votes: pl.DataFrame, task: Task) -> Overlap:
    # Every commit is given this function, and few need numpy and scipy.
    from lineage.quality.agreement.figures import Panel
    from lineage.quality.agreement.scale import scale_of

    figures = Panel(votes, task, scale_of(task, votes["label"], ordinal=False)).figures()
    return Overlap(figures.rows, figures.raw, figures.fleiss, figures.alpha)
