"""How often each annotator gave the expected answer, and what they gave instead."""

import numpy as np
import polars as pl

from lineage.model.intervals import wilson
from lineage.quality.agreement.results import Table
from lineage.quality.annotators.results import Accuracy
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import Ballots


def accuracies(ballots: Ballots, expected: Codes) -> list[Accuracy | None]:
    """`expected` is each vote's right class, or -1."""
    size = len(ballots.annotators)
    rows = np.bincount(ballots.annotator[expected >= 0], minlength=size)
    correct = np.bincount(ballots.annotator[expected == ballots.label], minlength=size)
    return [
        Accuracy(n, right, right / n, wilson(right / n, n)) if n else None
        for n, right in zip(rows.tolist(), correct.tolist(), strict=True)
    ]


def confusion_tables(ballots: Ballots, expected: Codes) -> list[Table]:
    classes = ballots.classes.to_list()
    votes = pl.DataFrame({"who": ballots.annotator, "right": expected, "said": ballots.label})
    cells = votes.filter(pl.col("right") >= 0).group_by(pl.all()).len().sort(pl.all())
    tables: list[dict[str, dict[str, float]]] = [{} for _ in ballots.annotators]
    for who, right, said, count in cells.iter_rows():
        tables[who].setdefault(classes[right], {})[classes[said]] = count
    return list(tables)
