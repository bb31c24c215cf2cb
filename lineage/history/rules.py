"""Which label a row has. These are the only label rules; `docs/labels.md` states them in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.model.columns import RANK, Task
from lineage.model.frames import aligned, among, are_distinct, is_among, last_per_id, without
from lineage.model.hashing import NO_TEXT, vote_hashes
from lineage.model.kinds.base import kind_of

RETRACTIONS = ("retract", "restore")
# The events that give no label, but say something of another event.
MARKS = (*RETRACTIONS, "remap")
# Whether an adjudication gives a row its label.
IS_DECIDED = pl.col("status").is_in(["adjudicated", "contested"])
# Whether no label has more than half of a row's votes.
LACKS_MAJORITY = 2 * pl.col("agreeing") <= pl.col("votes")
# A vote that came without a name. Those that one commit gives a row are one tally.
IS_UNNAMED = pl.col("annotator").is_null()
# The columns that name an event in every copy of a store.
EVENT = ["commit", "seq"]

_OUTCOME = {
    "id": pl.String(),
    "label": pl.String(),
    "status": pl.String(),
    "votes": pl.Int64(),
    "agreeing": pl.Int64(),
    "annotators": pl.List(pl.String),
    "guideline": pl.String(),
    "reason": pl.String(),
    "labelled_at": pl.Datetime("us"),
    "text_hash": pl.Binary(),
}
_kind, _label, _order = pl.col("kind"), pl.col("label"), pl.col("order")


def resolve(
    events: pl.DataFrame, task: Task, guidelines: Sequence[str], format: int = 2
) -> pl.DataFrame:
    """The label, status and credit of each row that `events` bear on, and the text they are about.

    `events` are one task's, as `Timeline.events` gives them; `guidelines` are oldest first.
    `format` is the store format whose rules apply; see `old_labels`.
    """
    standing = _standing(events, task)
    outcome = _from_sets(standing.sets)
    if standing.votes.height:
        votes = _counted(standing.votes, guidelines)
        voted = _from_votes(votes, task, format)
        if standing.consensus.height:
            agreed = _from_consensus(standing.consensus, votes, task)
            voted = pl.concat([without(voted, agreed["id"]), agreed])
        outcome = pl.concat([without(outcome, voted["id"]), voted])
    if standing.adjudications.height:
        decided = _from_adjudications(standing)
        outcome = pl.concat([without(outcome, decided["id"]), decided])
    return outcome


def no_outcome() -> pl.DataFrame:
    return pl.DataFrame(schema=_OUTCOME)


def counted_votes(events: pl.DataFrame, task: Task, guidelines: Sequence[str]) -> pl.DataFrame:
    return _counted(_standing(events, task).votes, guidelines)


def bases(votes: pl.DataFrame, task: Task) -> pl.DataFrame:
    """For each id, the `basis` of a consensus that is drawn from these counted votes.

    New names for classes leave it as it is, unless they make one class of two that the votes name.
    """
    first = pl.col("basis").cast(pl.String).fill_null(_label)
    said = votes.select("id", "annotator", label=first)
    merged = pl.DataFrame(schema={"id": pl.String, "classes": pl.Int64})
    if votes["basis"].count():
        names = (kind_of(task).class_names(label) for label in (first, _label))
        own = among(votes, votes.drop_nulls("basis")["id"])
        own = own.select("id", then=next(names), now=next(names))
        then, now = (
            pl.col(name).explode().drop_nulls().n_unique().cast(pl.Int64)
            for name in ("then", "now")
        )
        merged = own.group_by("id").agg(classes=then - now).filter(pl.col("classes") != 0)
    return vote_hashes(said, merged)


def is_stale(label: pl.Expr, labelled_text: pl.Expr, text: pl.Expr) -> pl.Expr:
    """A label given before its row had any text is not stale once it has one."""
    return (label.is_not_null() & (labelled_text != text) & (labelled_text != NO_TEXT)).fill_null(
        False
    )


def live(events: pl.DataFrame) -> pl.DataFrame:
    """The events that label and are not retracted, with their classes' names as they are now."""
    events = remapped(events)
    if not (is_mark := events["kind"].is_in(RETRACTIONS)).any():
        return events
    gone = retracted(events.filter(is_mark))
    return events.filter(~is_mark).join(gone, on=EVENT, how="anti", maintain_order="left")


def remapped(events: pl.DataFrame) -> pl.DataFrame:
    """The events but for remaps, each with the label that the last remap of it gave.

    A vote keeps its first label as its `basis`, so that a consensus outlasts a renaming.
    """
    if not (is_mark := events["kind"] == "remap").any():
        return events
    new = pl.col("new_label")
    first = pl.when(new.is_not_null() & (_kind == "vote")).then(_label.cast(pl.Binary))
    return (
        events.filter(~is_mark)
        .join(last_remaps(events), on=EVENT, how="left", maintain_order="left")
        .with_columns(label=new.fill_null(_label), basis=pl.coalesce("basis", first))
        .drop("new_label")
    )


def last_remaps(events: pl.DataFrame) -> pl.DataFrame:
    """Each `EVENT` that has been remapped, with its `new_label`."""
    marks = events.filter(_kind == "remap")
    marks = marks.select(commit="target_commit", seq="target_seq", new_label="label")
    return marks.unique(EVENT, keep="last")


def retracted(events: pl.DataFrame) -> pl.DataFrame:
    """Each `EVENT` on which the last word is a retraction."""
    return subjects(_last_marks(events).filter(_kind == "retract"))


def withdrawn(events: pl.DataFrame) -> pl.DataFrame:
    """The votes on which the last word is a withdrawal."""
    targets = subjects(_last_marks(events).filter("withdrawn"))
    return remapped(events).join(targets, on=EVENT, how="semi", maintain_order="left")


def subjects(events: pl.DataFrame) -> pl.DataFrame:
    """The `EVENT` that each is about: the one that it retracts or restores, or else itself.

    A remap is about none, since it makes nothing stand or fall.
    """
    events = events.filter(_kind != "remap")
    return events.select(pl.coalesce(f"target_{name}", name).alias(name) for name in EVENT)


def _last_marks(events: pl.DataFrame) -> pl.DataFrame:
    """The last word on each event decides."""
    marks = events.filter(_kind.is_in(RETRACTIONS))
    return marks.unique(["target_commit", "target_seq"], keep="last") if marks.height else marks


def latest_votes(votes: pl.DataFrame) -> pl.DataFrame:
    """Each annotator's latest, and each row's latest tally: by labelled time, then in order."""
    by_time = votes.sort("time", maintain_order=True)
    is_latest = pl.struct("id", "voter").is_last_distinct()
    if votes["annotator"].has_nulls():
        of_last_tally = pl.col(RANK) == pl.col(RANK).last().over("id", "voter")
        is_latest = pl.when(IS_UNNAMED).then(of_last_tally).otherwise(is_latest)
    return by_time.filter(is_latest)


# `latest_votes` for the view `votes`, where DuckDB can narrow it to the rows that a query asks for.
# `tests/history/sql/test_event_rules.py` holds the two together.
IS_LATEST_VOTE_SQL = """rank() OVER (
    PARTITION BY id, task, annotator
    ORDER BY ordered_at DESC, rank DESC, if(annotator IS NULL, 0, seq) DESC
) = 1"""


@dataclass(frozen=True)
class _Standing:
    """The events that nothing has replaced. `text_hash` is now the text last labelled."""

    sets: pl.DataFrame
    votes: pl.DataFrame
    adjudications: pl.DataFrame
    consensus: pl.DataFrame


def _standing(events: pl.DataFrame, task: Task) -> _Standing:
    predating = events.filter(pl.col("predates").is_not_null())
    events = live(events).with_row_index("order")
    if task.abstain is not None:
        events = _without_abstaining_decisions(events, task.abstain)
    sets = events.filter(_kind == "set")
    votes = events.filter(_kind == "vote")
    adjudications = last_per_id(events.filter(_kind == "adjudication"))
    if adjudications.height:
        adjudications = _after(adjudications, sets.filter("snapshot"))
    if not are_distinct(sets["id"]):
        sets = sets.filter(pl.col(RANK) == pl.col(RANK).max().over("id"))
    if votes.is_empty() and adjudications.is_empty():
        return _Standing(sets, votes, adjudications, events.clear())

    votes = _after(votes, sets)
    if sets["labelled_at"].count() or predating.height:
        votes = _cast_since(votes, sets, predating)
    if task.abstain is not None:
        votes = _without_abstaining_votes(votes, task.abstain)
    by_person = pl.col("annotator_kind") == "person"
    if not votes.select(by_person.all()).item():
        people = pl.concat(
            [sets.filter(_label.is_not_null()), votes.filter(by_person), adjudications]
        )
        votes = votes.filter(by_person | ~is_among(people["id"]))

    columns = ("id", "order", "text_hash", "old_text")
    labelled = pl.concat(frame.select(columns) for frame in (sets, votes, adjudications))
    # A late label of an earlier text does not make that text the newest again.
    newest = last_per_id(labelled.sort(~pl.col("old_text").fill_null(False), "order")).select(
        "id", newest_text="text_hash"
    )
    text = pl.col("text_hash")

    def on_newest_text(frame: pl.DataFrame, keep: pl.Expr) -> pl.DataFrame:
        frame = frame.with_columns(aligned(frame["id"], newest)["newest_text"]).filter(keep)
        return frame.with_columns(text_hash="newest_text").drop("newest_text")

    return _Standing(
        sets,
        on_newest_text(votes, (text == pl.col("newest_text")) | (text == NO_TEXT)),
        on_newest_text(adjudications, pl.col("id").is_not_null()),
        _after(events.filter(_kind == "consensus"), sets),
    )


def _without_abstaining_decisions(events: pl.DataFrame, abstain: str) -> pl.DataFrame:
    """They say nothing, except that in a snapshot the row is then unlabelled."""
    abstains = _label.eq_missing(abstain) & (_kind != "vote")
    return events.filter(~abstains | pl.col("snapshot")).with_columns(
        pl.when(~abstains).then(_label)
    )


def _without_abstaining_votes(votes: pl.DataFrame, abstain: str) -> pl.DataFrame:
    """An abstention also takes back the same annotator's earlier votes, or earlier tallies."""
    later_abstentions = (_label == abstain).cum_sum(reverse=True).over("id", "voter")
    by_time = votes.sort("time", RANK, IS_UNNAMED & (_label != abstain), maintain_order=True)
    return by_time.filter(later_abstentions == 0).sort("order")


def _after(events: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """The events that come after their row's last mark."""
    last = aligned(events["id"], last_per_id(among(marks.select("id", "order"), events["id"])))
    return events.filter((events["order"] > last["order"]).fill_null(True))


def _cast_since(votes: pl.DataFrame, sets: pl.DataFrame, predating: pl.DataFrame) -> pl.DataFrame:
    """Without the votes that were committed after their row's last set, but cast before it.

    `predating` say so of themselves or, if a merge found it out, of the votes that they restore.
    """
    last = aligned(votes["id"], last_per_id(sets.select("id", "labelled_at", "commit")))
    earlier = (votes["labelled_at"] < last["labelled_at"]) | (votes["predates"] == last["commit"])
    marked = subjects(predating).with_columns(last_set=predating["predates"])
    return (
        votes.with_columns(last_set=last["commit"])
        .filter(~earlier.fill_null(False))
        .join(marked, on=[*EVENT, "last_set"], how="anti", maintain_order="left")
        .drop("last_set")
    )


def _counted(votes: pl.DataFrame, guidelines: Sequence[str]) -> pl.DataFrame:
    rank = pl.col("guideline").replace_strict(
        list(guidelines), range(len(guidelines)), default=None, return_dtype=pl.Int32
    )
    if votes["guideline"].drop_nulls().n_unique() > 1:
        votes = votes.with_columns(rank=rank)
        is_latest = pl.col("rank") == pl.col("rank").max().over("id")
        votes = votes.filter(is_latest.fill_null(True)).drop("rank")
    return latest_votes(votes)


def _from_sets(sets: pl.DataFrame) -> pl.DataFrame:
    """One commit sets a row twice only when a text without an id is repeated: a tie."""
    status = pl.when(_label.is_null()).then(pl.lit("unlabelled")).otherwise(pl.lit("set"))
    outcome = _outcome(sets, status=status, annotators=pl.concat_list("annotator"))
    if are_distinct(sets["id"]):
        return outcome
    tied = pl.col("id").is_duplicated()
    return last_per_id(
        outcome.with_columns(
            pl.when(~tied).then(_label),
            status=pl.when(tied).then(pl.lit("tied")).otherwise("status"),
        )
    )


def _from_votes(votes: pl.DataFrame, task: Task, format: int) -> pl.DataFrame:
    """Format 1 knew no compromise. One that changes nothing leaves the credit where it is."""
    kind = kind_of(task)
    if (combined := kind.combined(votes.select("id", "label"))) is not None:
        return _from_all(votes, combined.with_columns(is_level=False))
    voted = _plurality(votes, format)
    if format == 1 or not kind.compromises:
        return voted
    votes = among(votes, voted.filter(LACKS_MAJORITY)["id"])
    if votes.is_empty():
        return voted
    found = kind.compromise(votes.select("id", "label"), task)
    others = _from_all(among(votes, found["id"]), found)
    others = others.join(voted, on=["id", "label", "status"], how="anti", nulls_equal=True)
    return pl.concat([without(voted, others["id"]), others])


def _plurality(votes: pl.DataFrame, format: int) -> pl.DataFrame:
    """A tie gives no label. In format 1 it did, if the newest commit backed just one leader."""
    votes = votes.with_columns(support=pl.len().over("id", "label"))
    leading = votes.filter(pl.col("support") == pl.col("support").max().over("id"))
    leaders = leading.select("id", "label").unique()
    is_alone = pl.col("id").is_unique()
    winners = leaders.filter(is_alone).with_columns(status=pl.lit("voted"))
    # A row left without a label is credited to all whose votes count; in format 1, to the newest.
    shares_credit = pl.col("winner").is_null()
    if format == 1:
        is_newest = pl.col(RANK) == pl.col(RANK).max().over("id")
        shares_credit &= is_newest
        backed = leaders.filter(~is_alone).join(votes.filter(is_newest), ["id", "label"], "semi")
        winners = pl.concat([winners, backed.filter(is_alone).with_columns(status=pl.lit("tied"))])
    votes = votes.join(
        winners.rename({"label": "winner"}), on="id", how="left", maintain_order="left"
    )
    agrees = _label.eq_missing(pl.col("winner"))
    return _credit(
        votes.with_columns(
            pl.col("status").fill_null("tied"), agrees=agrees, credited=agrees | shares_credit
        )
    )


def _from_all(votes: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Labels that a kind's own rule made, such as a mean, are credited to every voter."""
    winner = pl.col("winner")
    labels = labels.select("id", "is_level", winner="label")
    votes = votes.join(labels, "id", "left", maintain_order="left")
    is_tied = winner.is_null() | pl.col("is_level")
    status = pl.when(is_tied).then(pl.lit("tied")).otherwise(pl.lit("voted"))
    return _credit(votes.with_columns(status=status, agrees=_label == winner, credited=True))


def _credit(votes: pl.DataFrame) -> pl.DataFrame:
    totals = votes.group_by("id").agg(
        pl.col("status", "text_hash").first(),
        label=pl.col("winner").first(),
        votes=pl.len(),
        agreeing=pl.col("agrees").sum(),
        guideline=pl.col("guideline").max(),
    )
    credited = votes.filter("credited")
    names = (
        credited.sort("annotator")
        .group_by("id")
        .agg(pl.col("labelled_at").max(), annotators="annotator")
    )
    if credited["annotator"].has_nulls():
        named = pl.col("annotators").list.drop_nulls()
        names = names.with_columns(pl.when(named.list.len() > 0).then(named))
    reasons = last_per_id(credited.select("id", "reason").drop_nulls())
    return _outcome(totals.join(names, on="id").join(reasons, on="id", how="left"))


def _from_consensus(consensus: pl.DataFrame, votes: pl.DataFrame, task: Task) -> pl.DataFrame:
    """The latest on each row that was drawn from the very votes that count now."""
    votes = among(votes, consensus["id"])
    fitting = consensus.join(bases(votes, task), on=["id", "basis"], maintain_order="left")
    chosen = last_per_id(fitting).select("id", "label", "annotator", "reason")
    tallies = (
        votes.join(chosen.select("id", winner="label"), on="id")
        .group_by("id")
        .agg(
            pl.col("text_hash").first(),
            pl.col("guideline").max(),
            votes=pl.len(),
            agreeing=(_label == pl.col("winner")).sum(),
        )
    )
    return _outcome(
        chosen.join(tallies, on="id"),
        status=pl.lit("consensus"),
        annotators=pl.concat_list("annotator"),
        labelled_at=pl.lit(None),
    )


def _from_adjudications(standing: _Standing) -> pl.DataFrame:
    decisions = standing.adjudications
    later = pl.concat([standing.sets, latest_votes(standing.votes)]).join(
        decisions.select("id", decided="label", decided_at="order"), on="id"
    )
    against = later.filter(_order > pl.col("decided_at"), _label != pl.col("decided"))
    contested = is_among(against["id"])
    return _outcome(
        decisions,
        status=pl.when(contested).then(pl.lit("contested")).otherwise(pl.lit("adjudicated")),
        annotators=pl.concat_list("annotator"),
    )


def _outcome(frame: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
    if frame.is_empty():
        return no_outcome()
    uncounted = {name: pl.lit(0) for name in ("votes", "agreeing") if name not in frame.columns}
    frame = frame.with_columns(**columns, **uncounted)
    return frame.select(pl.col(name).cast(kind) for name, kind in _OUTCOME.items())
