"""Taking an annotator's votes out of the count."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, counted, listed
from lineage.history import rules
from lineage.history.commit.committing import publish
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.write.draft import Draft, marking
from lineage.history.write.outcome import settle
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction, checked_name, checked_text


@dataclass(frozen=True, kw_only=True)
class Withdrawal(CommitResult):
    """What `withdraw` did. `withdrawn` counts votes, and the next three count labels.

    `flipped` took another value, `tied` are newly tied, and `unlabelled` have no vote left.
    """

    annotators: tuple[str, ...]
    withdrawn: int
    flipped: int
    tied: int
    unlabelled: int
    _changes: pl.DataFrame = field(repr=False, compare=False)

    _previewed = ("changes",)

    @property
    def changes(self) -> pl.DataFrame:
        """The changed labels: id, task, change (flipped, tied or unlabelled), old and new."""
        return self._changes


def withdraw(
    transaction: Transaction, annotators: Sequence[str], reason: str | None, task: str | None
) -> Withdrawal:
    catalog = transaction.catalog
    catalog.resolve("HEAD")
    if not annotators or (reason := checked_text(reason, "the reason")) is None:
        raise UsageError("a withdrawal needs an annotator and a reason")
    given = (checked_name(name, "an annotator") for name in annotators)
    names = sorted({catalog.aliases.get(name, name) for name in given})
    theirs = (pl.col("kind") == "vote") & pl.col("voter").is_in(names)
    if task is not None:
        theirs &= pl.col("task") == catalog.task_named(task).name

    timeline = Timeline.of(catalog)
    with reading_store():
        cast = timeline.scan("events").select("id", "task", "kind", timeline.voter).collect()
    voters = cast.filter(kind="vote")["voter"].drop_nulls().unique().sort()
    if unknown := [name for name in names if name not in voters]:
        known = f"Votes have come from {listed(voters, most=20)}." if len(voters) else None
        raise NotFoundError(f"no vote has come from {listed(unknown)}", known)
    ids = cast.filter(theirs)["id"].unique(maintain_order=True)
    timeline = timeline.narrowed(ids)
    history = rules.live(timeline.events(ids))
    marks = marking(history.filter(theirs), "retract", transaction.stamp, reason)
    draft = Draft.of_events(timeline, catalog.tasks, marks.with_columns(withdrawn=True))
    outcome = settle(timeline, draft, transaction.stamp)
    outcome = outcome.made_by("withdraw", settings={"annotators": names})

    columns = ("id", "task", "status")
    before = timeline.lines("labels", columns=columns).unique(["id", "task"], keep="last")
    lines = outcome.labels.join(before, on=["id", "task"], how="left", suffix="_before")
    changes = _changes(lines)
    kinds = dict(changes["change"].value_counts().iter_rows())
    decisions = history.filter(pl.col("voter").is_in(names), kind="adjudication").height
    lapsed = lines.filter(pl.col("status") != "consensus", status_before="consensus").height
    notes = [
        f"The consensus on {counted(lapsed, 'label')} lapses with its votes; "
        "`lineage aggregate --commit` draws a new one."
    ] * bool(lapsed)
    notes += [f"Their {counted(decisions, 'adjudication')} will stand."] * bool(decisions)
    return Withdrawal(
        **vars(replace(publish(transaction, timeline, outcome), notes=tuple(notes))),
        annotators=tuple(names),
        withdrawn=marks.height,
        flipped=kinds.get("flipped", 0),
        tied=kinds.get("tied", 0),
        unlabelled=kinds.get("unlabelled", 0),
        _changes=changes,
    )


def _changes(lines: pl.DataFrame) -> pl.DataFrame:
    old, new, status = pl.col("old_label"), pl.col("label"), pl.col("status")
    change = (
        pl.when((status == "tied") & pl.col("status_before").ne_missing("tied"))
        .then(pl.lit("tied"))
        .when((status == "unlabelled") & (pl.col("status_before") != "unlabelled"))
        .then(pl.lit("unlabelled"))
        .when(old.ne_missing(new))
        .then(pl.lit("flipped"))
    )
    changes = lines.select("id", "task", change=change, old=old, new=new).drop_nulls("change")
    return changes.sort("change", pl.col("id").str.len_chars(), "id", "task")
