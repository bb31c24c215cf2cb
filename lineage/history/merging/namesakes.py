"""Refuse a merge in which one user number stands for two people, from two installs of a tool."""

import polars as pl

from lineage.errors import ConflictError, counted, quoted
from lineage.history.merging.sides import CELL, Parent, Sides


def refuse_namesakes(sides: Sides) -> None:
    """Refuse a user number that both sides use with no vote in common, as two installs would."""
    one, other = (
        _numbered_votes(parent.own_live, parent) for parent in (sides.first, sides.second)
    )
    pairs = one.join(other, on=[*CELL, "voter"]).filter(
        pl.col("author") != pl.col("author_right"),
        (pl.col("guideline") == pl.col("guideline_right")).fill_null(True),
    )
    if pairs.is_empty():
        return
    every = (_numbered_votes(parent.live, parent) for parent in (sides.first, sides.second))
    shared = next(every).join(next(every), on=[*CELL, "voter", "labelled_at"])
    if (pairs := pairs.join(shared, on="voter", how="anti").sort("voter")).height:
        first = pairs.row(0, named=True)
        raise ConflictError(
            f"{first['author']} and {first['author_right']} have each committed votes of the user "
            f"{quoted(first['voter'])} on {counted(pairs['id'].n_unique(), 'row')}, and these may "
            "be two people: each install of a tool gives out such numbers anew",
            "If they are two, revert your commit of that export, and commit it again with "
            "--annotator NAME. If they are one, --ours or --theirs lets the later votes count.",
        )


def _numbered_votes(events: pl.DataFrame, parent: Parent) -> pl.DataFrame:
    authors = {commit.id: commit.record.author for commit in parent.timeline.ancestry}
    is_number = pl.col("voter").str.contains("^[0-9]+$")
    votes = events.filter(is_number, pl.col("labelled_at").is_not_null(), kind="vote")
    author = pl.col("commit").replace(authors)
    return votes.select(*CELL, "voter", "guideline", "labelled_at", author=author)
