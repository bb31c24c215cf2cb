"""Seeded crowds of simulated annotators, whose rows' true classes are known."""

import numpy as np
import polars as pl


def drawn(votes: pl.DataFrame, votes_a_row: int | None, seed: int) -> pl.DataFrame:
    """At most so many of each row's votes, at random. None keeps them all."""
    if votes_a_row is None:
        return votes
    shuffled = votes[np.random.default_rng(seed).permutation(votes.height)]
    return shuffled.filter(pl.int_range(pl.len()).over("id") < votes_a_row)


def crowd(
    rows: int,
    annotators: int,
    classes: int,
    votes_a_row: int = 5,
    *,
    skill: float = 2.2,
    spammers: float = 0.1,
    imbalance: float = 1.0,
    shared_errors: float = 0.0,
    ordinal: bool = False,
    seed: int = 0,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The votes (id, annotator, label), and the truth (id, label).

    Annotators differ in volume, ability and lean. The rarest class is exp(`imbalance`) times
    rarer than the commonest. `shared_errors` is how far a row misleads all its annotators alike.
    """
    chance = np.random.default_rng(seed)
    shares = np.exp(-imbalance * np.linspace(0, 1, classes))
    truth = chance.choice(classes, rows, p=shares / shares.sum())
    volume = 1 / np.sqrt(np.arange(1, annotators + 1))
    first = chance.choice(annotators, (rows, 1), p=volume / volume.sum())
    gaps = chance.integers(1, annotators // votes_a_row + 1, (rows, votes_a_row))
    voters = (first + gaps.cumsum(axis=1) - gaps[:, :1]) % annotators

    ability = np.maximum(chance.normal(skill, 0.4 * skill, annotators), 0.1)
    ability[chance.random(annotators) < spammers] = 0
    lean = chance.normal(0, 0.5, (annotators, classes))
    distance = np.abs(truth[:, None] - np.arange(classes))
    appeal = -0.8 * distance if ordinal else distance == 0
    appeal = appeal + shared_errors * chance.normal(size=appeal.shape)
    labels = [
        (ability[who, None] * appeal + lean[who] + chance.gumbel(size=appeal.shape)).argmax(axis=1)
        for who in voters.T
    ]
    votes = pl.DataFrame(
        {
            "id": np.arange(rows).repeat(votes_a_row),
            "annotator": voters.ravel(),
            "label": np.column_stack(labels).ravel(),
        }
    ).cast(pl.String)
    return (
        votes.with_columns(annotator="ann" + pl.col("annotator")),
        pl.DataFrame({"id": np.arange(rows), "label": truth}).cast(pl.String),
    )
