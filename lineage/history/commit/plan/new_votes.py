"""Telling new votes from those that an export only repeats."""

from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from lineage.errors import advice, counted
from lineage.history import rules
from lineage.history.commit.plan.bases import FileBase
from lineage.model.columns import RANK
from lineage.model.frames import among, last_per_id

SAME_VOTE = ("id", "voter", "label", "labelled_at")
_VOTER = ["id", "voter"]
_is_timed = pl.col("labelled_at").is_not_null()
_record, _NUMBER = pl.col("record"), "number"


def new_votes(
    given: pl.DataFrame,
    parts: Iterable[tuple[pl.DataFrame, pl.DataFrame]],
    confirm: bool,
    notes: list[str],
) -> pl.DataFrame:
    """The votes of `given` that are new.

    Each of `parts` has some rows' votes, with their `number` in `given`, and those rows' live
    events in this task.
    """
    counts, has_stored = Counter[str](), False
    named, unnamed = [], []
    for votes, history in parts:
        has_stored |= "vote" in history["kind"]
        named.append(_new_named(votes.filter(~rules.IS_UNNAMED), history, confirm, counts)[_NUMBER])
        if votes["annotator"].has_nulls():
            unnamed.append(_new_tallies(votes.filter(rules.IS_UNNAMED), history, confirm, counts))
    notes += _notes(counts)
    numbers = pl.concat(named).sort()
    new = given if len(numbers) == given.height else given[numbers]
    if has_stored and not (new["record"].diff() > 0).all():
        new = new.sort(_record, ~_is_timed, maintain_order=True)
    if not unnamed:
        return new
    return pl.concat([new, pl.concat(unnamed).sort(_record, "label", _NUMBER).drop(_NUMBER)])


def _notes(counts: Counter[str]) -> Iterator[str]:
    if counts["held"]:
        yield f"The store already held {counted(counts['held'], 'vote')} of these."
    if counts["outdated"]:
        yield (
            f"{counted(counts['outdated'], 'vote')} will not count, being older than the same "
            "annotator's latest. A vote without a time takes that of its commit."
        )
    if counts["repeated"]:
        yield advice(
            "{some} only repeated the annotator's latest and went unrecorded; {--confirm} "
            "records them as rechecked.",
            some=counted(counts["repeated"], "vote"),
        )
    if counts["unnamed"]:
        yield f"The store already held {counted(counts['unnamed'], 'vote')} without a name."


def _new_named(
    given: pl.DataFrame, history: pl.DataFrame, confirm: bool, counts: Counter[str]
) -> pl.DataFrame:
    stored = history.filter(kind="vote")
    if given["labelled_at"].count():
        given = given.filter(~_is_timed | pl.struct(SAME_VOTE).is_last_distinct())
    if stored.is_empty():
        return given
    timed, untimed = given.filter(_is_timed), given.filter(~_is_timed)
    latest = rules.latest_votes(stored)
    unseen = timed.join(stored, on=SAME_VOTE, how="anti")
    against = unseen.join(latest, on=["id", "voter"], suffix="_stored")
    changed = untimed if confirm else _recast(untimed, latest, history)
    counts.update(
        held=timed.height - unseen.height,
        outdated=against.filter(pl.col("labelled_at") < pl.col("time"), _differs("label")).height,
        repeated=untimed.height - changed.height,
    )
    return pl.concat([unseen, changed])


def _new_tallies(
    given: pl.DataFrame, history: pl.DataFrame, confirm: bool, counts: Counter[str]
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
    tallies = _new_named(as_one(given), stored.sort(RANK), confirm, Counter())
    new = among(given, tallies["id"])
    counts.update(unnamed=given.height - new.height)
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
