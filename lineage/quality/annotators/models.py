"""Compare a model's or rule's votes with people's, class by class.

It is held to what one person manages against another, and not to a consensus, which is easier to
match for those who made it.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lineage.quality.annotators.results import ModelClass, ModelComparison
from lineage.quality.arrays import Codes, Mask, sums
from lineage.quality.judging import mistakes
from lineage.quality.judging.panel import Labels, Panel
from lineage.quality.methods.ballots import Ballots


def compared_with_people(ballots: Ballots, by_person: Mask) -> list[ModelComparison]:
    votes = np.flatnonzero(~by_person & (ballots.others(by_person) > 0))
    votes = votes[np.argsort(ballots.annotator[votes], kind="stable")]
    models, starts = np.unique(ballots.annotator[votes], return_index=True)
    people = (each[by_person] for each in (ballots.row, ballots.annotator, ballots.label))
    panel = Panel(Labels.plain(ballots.classes), ballots.ids, ballots.annotators, *people)
    found = []
    for model, own in zip(models, np.split(votes, starts[1:]), strict=False):
        said = np.full(len(ballots.ids), -1)
        said[ballots.row[own]] = ballots.label[own]
        classes = tuple(_classes(panel, said))
        found.append(ModelComparison(ballots.annotators[int(model)], len(own), classes))
    return found


def _classes(panel: Panel, said: Codes) -> Iterator[ModelClass]:
    names, votes = panel.labels.names, mistakes.compared(panel, said)
    parts = mistakes.parts(votes.with_columns(name=names.gather(votes["label"])), panel, {})
    by_name = {part.name: part for part in parts}
    hits = votes.filter(pl.col("said") == pl.col("label"))
    right = sums(hits["said"].to_numpy(), hits["weight"].to_numpy(), len(names))
    given = np.bincount(said[said >= 0], minlength=len(names))
    for k, name in enumerate(names):
        precision = float(right[k] / given[k]) if given[k] else None
        if p := by_name.get(name):
            yield ModelClass(name, p.rows, p.model, precision, p.people, p.difference, p.interval)
        elif given[k]:
            yield ModelClass(name, 0, None, precision, None, None, None)
