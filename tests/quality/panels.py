"""Seeded votes by annotators who know the answer on a share of the rows, and else guess."""

import numpy as np
import polars as pl


def panel(seed, rows, knows, a_row=None, shares=(0.4, 0.35, 0.25), skew=0):
    """id, annotator (ann0, ...), label (0, ...) and truth. `skew` makes the first the busiest."""
    chance = np.random.default_rng(seed)
    knows, a_row = np.array(knows), a_row or len(knows)
    waits = chance.exponential(size=(rows, len(knows))) * np.arange(1, len(knows) + 1) ** skew
    who = np.argsort(waits, axis=1)[:, :a_row].ravel()
    row = np.repeat(np.arange(rows), a_row)
    truth = chance.choice(len(shares), rows, p=shares)[row]
    guess = chance.choice(len(shares), len(row), p=shares)
    label = np.where(chance.random(len(row)) < knows[who], truth, guess)
    votes = pl.DataFrame({"id": row, "annotator": who, "label": label, "truth": truth})
    return votes.cast(pl.String).with_columns(annotator="ann" + pl.col("annotator"))


def relabelled(votes, who, label, where=True):
    """`label` is an expression."""
    changes = (pl.col("annotator") == who) & where
    return votes.with_columns(label=pl.when(changes).then(label).otherwise("label"))
