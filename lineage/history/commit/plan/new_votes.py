"""Telling new votes from those that an export only repeats."""

import polars as pl

from lineage.errors import advice, counted
from lineage.history import rules
from lineage.history.commit.plan.bases import FileBase
from lineage.model.columns import RANK
from lineage.model.frames import among, last_per_id

SAME_VOTE = ("id", "voter", "label", "labelled_at")
_VOTER = ["id", "voter"]
_is_timed = pl.col("labelled_at").is_not_null()


def new_votes(
    given: pl.DataFrame, history: pl.DataFrame, confirm: bool, notes: list[str]
) -> pl.DataFrame:
    """The votes of `given` that are new. `history` has the same rows' live events in this task."""
    if given["annotator"].has_nulls():
        named = new_votes(given.filter(~rules.IS_UNNAMED), history, confirm, notes)
        unnamed = _new_tallies(given.filter(rules.IS_UNNAMED), history, confirm, notes)
        return pl.concat([named, unnamed])
    stored = history.filter(kind="vote")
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
    changed = untimed if confirm else _recast(untimed, latest, history)
    if changed.height < untimed.height:
        notes.append(
            advice(
                "{some} only repeated the annotator's latest and went unrecorded; {--confirm} "
                "records them as rechecked.",
                some=counted(untimed.height - changed.height, "vote"),
            )
        )
    return pl.concat([unseen, changed]).sort("record", maintain_order=True)


def _new_tallies(
    given: pl.DataFrame, history: pl.DataFrame, confirm: bool, notes: list[str]
) -> pl.DataFrame:
    """Votes without a name are new or old together, as if a row's tally were one vote."""

    def as_one(votes: pl.DataFrame, *apart: str) -> pl.DataFrame:
        tally = pl.col("label").sort().str.join("\0")
        ones = votes.group_by("id", *apart, maintain_order=True).agg(
            pl.exclude("label").first(), tally
        )
        return ones.with_columns(annotator=pl.lit(""), voter=pl.lit("")).select(votes.columns)

    # The lines of one row add up, unless one repeats another.
    lines = as_one(given, "record").unique(["id", "label"], keep="last")
    given = given.filter(pl.col("record").is_in(lines["record"].implode()))
    given = given.with_columns(pl.col("labelled_at").max().over("id"))
    others = history.filter(pl.col("kind") != "vote")
    stored = pl.concat([others, as_one(history.filter(rules.IS_UNNAMED, kind="vote"), RANK)])
    tallies = new_votes(as_one(given), stored.sort(RANK), confirm, [])
    new = among(given, tallies["id"]).sort("record", "label")
    if repeated := given.height - new.height:
        notes.append(f"The store already held {counted(repeated, 'vote')} without a name.")
    return new


def not_withdrawn(
    given: pl.DataFrame, withdrawn: pl.DataFrame, confirm: bool, notes: list[str]
) -> pl.DataFrame:
    """Drop withdrawn votes that an export still lists. One without a time may be a new vote."""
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


def not_changed_since(given: pl.DataFrame, history: pl.DataFrame, base: FileBase) -> pl.DataFrame:
    """Drop the votes that the base showed, where the annotator has voted again since."""
    stored = history.filter(kind="vote")
    later = base.unseen(stored)
    then = rules.latest_votes(stored.join(later, on=rules.EVENT, how="anti"))
    outdated = then.join(later, on=_VOTER, how="semi").with_columns(labelled_at=None)
    same = outdated.select(SAME_VOTE).cast({"labelled_at": pl.Datetime("us")})
    return given.join(same, on=SAME_VOTE, how="anti", nulls_equal=True, maintain_order="left")


def _recast(given: pl.DataFrame, latest: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """The votes without times that are new, and those that were cast again beside them.

    A cumulative sheet also repeats votes from before a decision or an edit of the text. To record
    those again would overturn it.
    """
    decisions = history.filter(pl.col("kind").is_in(["set", "adjudication"]))
    pairs = (
        given.filter(pl.struct(_VOTER).is_last_distinct())
        .join(latest, on=_VOTER, how="left", suffix="_stored")
        .join(last_per_id(decisions).select("id", decided=RANK), on="id", how="left")
    )
    is_new = (
        pl.col("added")  # a row that is added again starts afresh
        | _differs("label")
        | _differs("annotator_kind")
        | (_differs("guideline") & pl.col("guideline").is_not_null())
        | (_differs("text_hash") & (pl.col("shown") | pl.col("text_edited")))
    )
    if "shown_first" in given.columns:  # to be asked again the other way round is a new question
        is_new |= _differs("shown_first") & pl.col("shown_first_stored").is_not_null()
    is_past = (pl.col("decided") > pl.col(RANK)).fill_null(False) | _differs("text_hash")
    recast = pairs.filter(is_new | (is_new.any().over("id") & ~is_past))
    return given.join(recast, on=_VOTER, how="semi", maintain_order="left")


def _differs(name: str) -> pl.Expr:
    return pl.col(name).ne_missing(pl.col(f"{name}_stored"))
