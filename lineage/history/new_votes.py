"""Telling new votes from those that an export only repeats."""

import polars as pl

from lineage.errors import counted
from lineage.history import rules
from lineage.model.frames import among

SAME_VOTE = ("id", "voter", "label", "labelled_at")
_is_timed = pl.col("labelled_at").is_not_null()


def new_votes(
    given: pl.DataFrame, stored: pl.DataFrame, confirm: bool, notes: list[str]
) -> pl.DataFrame:
    """Those of `given` to record. `stored` are the live votes on the same rows and task."""
    given = given.filter(~_is_timed | pl.struct(SAME_VOTE).is_last_distinct())
    timed, untimed = given.filter(_is_timed), given.filter(~_is_timed)
    if stored.is_empty():
        return given
    latest = rules.latest_votes(stored)
    unseen = timed.join(stored, on=SAME_VOTE, how="anti")
    if unseen.height < timed.height:
        notes.append(
            f"The store already held {counted(timed.height - unseen.height, 'vote')} of these."
        )
    against = unseen.join(latest, on=["id", "voter"], suffix="_stored")
    if outdated := against.filter(pl.col("labelled_at") < pl.col("time"), _differs("label")).height:
        notes.append(
            f"{counted(outdated, 'vote')} will not count, being older than the same annotator's "
            "latest. A vote without a time takes that of its commit."
        )
    changed = untimed if confirm else among(untimed, _with_a_changed_vote(untimed, latest))
    if changed.height < untimed.height:
        notes.append(
            f"{counted(untimed.height - changed.height, 'vote')} only repeated the "
            "annotator's latest and went unrecorded; --confirm records them as rechecked."
        )
    return pl.concat([unseen, changed]).sort("record", maintain_order=True)


def not_withdrawn(
    given: pl.DataFrame, withdrawn: pl.DataFrame, confirm: bool, notes: list[str]
) -> pl.DataFrame:
    """An export goes on listing withdrawn votes. One without a time may have been cast again."""
    if withdrawn.is_empty():
        return given
    same = given.join(withdrawn, on=SAME_VOTE, nulls_equal=True, suffix="_stored")
    again = (_differs("guideline") & pl.col("guideline").is_not_null()) | confirm
    repeats = same.filter(_is_timed | ~again).select("record", "voter")
    kept = given.join(repeats, on=["record", "voter"], how="anti", maintain_order="left")
    if kept.height < given.height:
        notes.append(
            f"{counted(given.height - kept.height, 'withdrawn vote')} went unrecorded. "
            "Reverting the withdrawal brings them back."
        )
    return kept


def _with_a_changed_vote(given: pl.DataFrame, latest: pl.DataFrame) -> pl.Series:
    pairs = given.filter(pl.struct("id", "voter").is_last_distinct()).join(
        latest, on=["id", "voter"], how="left", suffix="_stored"
    )
    return pairs.filter(
        pl.col("added")  # a row that is added again starts afresh
        | _differs("label")
        | _differs("annotator_kind")
        | (_differs("guideline") & pl.col("guideline").is_not_null())
        | (_differs("text_hash") & (pl.col("shown") | pl.col("text_edited")))
    )["id"]


def _differs(name: str) -> pl.Expr:
    return pl.col(name).ne_missing(pl.col(f"{name}_stored"))
