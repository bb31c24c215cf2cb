"""Keep what is new on a returned sheet, and keep it from undoing work done since it went out."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import ConflictError, advice, counted, listed
from lineage.history import rules
from lineage.history.commit.intake import Intake
from lineage.history.commit.plan.own_commits import was_read_by
from lineage.history.commit.rows.repeats import locate
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch, named_in
from lineage.model.batches import is_another_copy
from lineage.model.frames import aligned, last_per_id, without

_ANSWER = ["sheet", "id", "voter"]
_label, _cast, _sheet = pl.col("label"), pl.col("labelled_at"), pl.col("sheet")


def new_answers(
    intake: Intake, batches: Sequence[Batch], timeline: Timeline, settings: CommitSettings
) -> tuple[Intake, list[str]]:
    """`intake` without the answers that have come back before, and notes."""
    labels, notes = dict(intake.labels), list[str]()
    for key, lines in intake.labels.items():
        if "sheet" not in lines.columns or not lines["sheet"].count():
            continue
        given = _each_once(lines.drop_nulls("sheet").with_columns(timeline.voter), intake)
        asked = pl.concat(batch.lines for batch in named_in(batches, set(given["sheet"].unique())))
        history = rules.live(timeline.events(asked["id"].unique()))
        history = history.filter(task=intake.tasks[key].name)
        given = _unrecorded(given, history, intake, timeline, settings, notes)
        parts, earlier = [lines.filter(_sheet.is_null())], list[str]()
        for batch in batches:
            earlier += batch.sheets
            if (own := given.filter(_sheet.is_in(list(batch.sheets)))).height:
                own = _before_later_votes(own, history, batch, earlier, notes)
                own = own if settings.confirm else _before_later_sets(own, history, batch, notes)
                parts.append(own.drop("voter"))
        labels[key] = pl.concat(parts, how="diagonal")
    return replace(intake, labels=labels), notes


def _each_once(given: pl.DataFrame, intake: Intake) -> pl.DataFrame:
    """Of two answers to one ticket, only their times can tell which stands."""
    clashes = given.filter(_cast.is_null()).filter(_label.n_unique().over(_ANSWER) > 1)
    if clashes.height:
        one, other = clashes.sort(_ANSWER).unique([*_ANSWER, "label"], maintain_order=True)[
            :2, "record"
        ]
        raise ConflictError(
            f"{intake.place(one)} and {intake.place(other)} give two answers to one line of "
            f"{clashes.sort(_ANSWER)['voter'][0]}'s sheet",
            advice(
                "Nothing was written.",
                "If two people filled in copies of it, commit each by itself, with {--annotator}.",
                "Otherwise commit only the later file.",
            ),
        )
    by_time = given.sort("labelled_at", maintain_order=True)
    return by_time.unique(_ANSWER, keep="last").sort("record")


def _unrecorded(
    given: pl.DataFrame,
    history: pl.DataFrame,
    intake: Intake,
    timeline: Timeline,
    settings: CommitSettings,
    notes: list[str],
) -> pl.DataFrame:
    """An answer that its annotator has changed since comes from an older copy of the sheet."""
    stored = history.drop_nulls("sheet").sort("time", maintain_order=True)
    past = stored.group_by(_ANSWER).agg(
        labels="label", last_time=pl.col("time").last(), last_reason=pl.col("reason").last()
    )
    lines = given.join(past, on=_ANSWER, how="left", maintain_order="left").with_columns(
        is_changed=(_label != pl.col("labels").list.last()).fill_null(False)
    )
    was_given = pl.col("labels").list.contains(_label) & (not settings.confirm)
    is_old = pl.col("is_changed") & (_cast <= pl.col("last_time")).fill_null(was_given)
    if len(ids := lines.filter(is_old)["id"]):
        notes.append(
            advice(
                "Left out {some} that a later copy of the sheet has changed: {which}.",
                "If this copy is the latest, pass {--confirm}.",
                some=counted(len(ids), "answer"),
                which=listed(ids, len(ids)),
            )
        )
    for _, own in lines.filter(~is_old).group_by("sheet", "voter", maintain_order=True):
        # Answers with times come from a tool, which knows whose they are.
        is_named = settings.annotator or settings.confirm or own["labelled_at"].count()
        name, before = own["voter"][0], stored.filter(sheet=own["sheet"][0])
        if before.height and not is_named:
            _refuse_other_copy(own, given.filter(sheet=own["sheet"][0]), before, intake, timeline)
        if len(ids := own.filter("is_changed")["id"]):
            notes.append(
                f"This changes {counted(len(ids), 'earlier answer')} of {name}: "
                f"{listed(ids, len(ids))}."
            )
        if settings.annotator and name not in before["voter"]:
            notes += _on_second_credit(own, intake, before, timeline)
    # Only its time can tell that another remark on the same answer is the later one.
    is_reworded = (_cast > pl.col("last_time")) & pl.col("reason").ne_missing(pl.col("last_reason"))
    is_new = pl.col("labels").is_null() | (pl.col("is_changed") & ~is_old) | is_reworded
    return lines.filter(is_new).select(given.columns)


def _refuse_other_copy(
    own: pl.DataFrame, given: pl.DataFrame, before: pl.DataFrame, intake: Intake, timeline: Timeline
) -> None:
    """Careful people agree on nearly all rows, so few changes do not prove a sheet to be one's own.

    It must also be the very file that gave the answers. `given` and `before` are the whole sheet's.
    """
    name, (file, _) = own["voter"][0], locate(intake.files, own["record"][0])
    commits = set(before["commit"])
    read_it = [c.id for c in timeline.ancestry if c.id in commits and was_read_by(c, file)]
    from_file = before.filter(pl.col("commit").is_in(read_it))
    if from_file.height and (other := from_file["voter"][-1]) not in given["voter"]:
        raise ConflictError(
            f"{file.table.name} is {name}'s sheet, but was last committed as {other}'s answers",
            advice("Nothing was written.", "Say whose answers these are with {--annotator}."),
        )
    answered, changed = before.filter(voter=name)["id"].unique(), own.filter("is_changed")
    lacked = without(answered.to_frame(), given["id"]).height
    is_same_file = without(changed, from_file.filter(voter=name)["id"]).is_empty()
    if changed.height and (
        not is_same_file or is_another_copy(changed.height + lacked, len(answered))
    ):
        raise ConflictError(
            f"{intake.place(changed['record'][0])}: this is {name}'s sheet, and would change "
            f"{changed.height:,} of the {len(answered):,} answers that came back on it before",
            advice(
                "Nothing was written.",
                "If these are {name}'s corrections, pass {--annotator} {as_word}.",
                "If somebody else filled in this copy, name them instead.",
                name=name,
                as_word=shlex.quote(name),
            ),
        )


def _on_second_credit(
    own: pl.DataFrame, intake: Intake, before: pl.DataFrame, timeline: Timeline
) -> Iterator[str]:
    """One person's answers under two names would look like perfect agreement."""
    file, _ = locate(intake.files, own["record"][0])
    for commit in timeline.ancestry if file.source.sha256 else ():
        is_same = any(source.sha256 == file.source.sha256 for source in commit.body.sources)
        if is_same and len(names := before.filter(commit=commit.id)["voter"]):
            yield (
                f"{commit.version} recorded this very file as {names[0]}'s answers, which stay. "
                f"If that was a mistake, run `lineage revert {commit.version}`."
            )


def _before_later_votes(
    given: pl.DataFrame, history: pl.DataFrame, batch: Batch, earlier: list[str], notes: list[str]
) -> pl.DataFrame:
    """Date an answer from its batch, where its annotator has voted on the row elsewhere since."""
    handed_out = batch.record.time.replace(tzinfo=None)
    later = history.filter(
        pl.col("time") > handed_out, ~_sheet.is_in(earlier).fill_null(False), kind="vote"
    )
    vote = pl.struct("id", "voter")
    is_late = _cast.is_null() & vote.is_in(later.select(vote).to_series().implode())
    is_late &= pl.col("kind") == "vote"
    if len(ids := given.filter(is_late)["id"]):
        notes.append(
            f"{counted(len(ids), 'answer')} will not count, because the annotator has voted again "
            f"since {batch.name} went out: {listed(ids, len(ids))}."
        )
    return given.with_columns(labelled_at=pl.when(is_late).then(handed_out).otherwise(_cast))


def _before_later_sets(
    given: pl.DataFrame, history: pl.DataFrame, batch: Batch, notes: list[str]
) -> pl.DataFrame:
    """Mark each vote with the label that was set on its row while the sheet was out."""
    sets = last_per_id(history.filter(kind="set")).drop_nulls("label")
    later = aligned(given["id"], sets.filter(~pl.col("commit").is_in(list(batch.commit.made_of))))
    given = given.with_columns(predates=pl.when(pl.col("kind") == "vote").then(later["commit"]))
    against = given.filter(pl.col("predates").is_not_null(), _label != later["label"])
    if len(ids := against["id"].unique(maintain_order=True)):
        notes.append(
            f"{counted(against.height, 'vote')} will not overturn a label that was set after "
            f"{batch.name} went out: {listed(ids, len(ids))}."
        )
    return given
