"""Telling apart the people whom two installs of a tool call by one name, such as `1` or `admin`.

A later export from one install still shows the earlier answers: with the times that they had, or
begun before those times and changed since. Another install's export does not.
"""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl

from lineage.errors import InputError, advice, counted, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.records.times import parse_times
from lineage.formats.tables.layout import ANSWER_KIND, BEGUN
from lineage.history import rules
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, Task
from lineage.model.kinds.base import canonical_labels, cells_renamed
from lineage.model.labels import BadLabelError

# `source` is a stored vote's commit, or a file, numbered on from the last commit.
_VOTE = ("source", "id", "task", "annotator", "label", "guideline", "labelled_at")
_time, _old_time = pl.col("labelled_at"), pl.col("labelled_at_old")
_same_label = (pl.col("label") == pl.col("label_old")).fill_null(True)
# A new annotation's two times are taken a moment apart.
_MOMENT = pl.duration(milliseconds=100)


def keep_users_apart(
    files: Sequence[Records], names: Mapping[str, str], settings: CommitSettings, timeline: Timeline
) -> None:
    """Refuse votes that may replace a namesake's, and know a user who was given a name before.

    `names` are those that --annotator gave to the files' users.
    """
    if len(files) == 1 and not timeline.commits:
        return
    first = len(timeline.commits) + 1
    found = [_local_votes(file, n, settings, timeline) for n, file in enumerate(files, first)]
    if not (parts := [votes for votes in found if votes is not None]):
        return
    votes = pl.concat(parts)
    stored = rules.live(timeline.events(votes["id"].unique())).filter(kind="vote")
    stored = stored.with_columns(_comparable(stored["label"]), source=pl.col(DEPTH).cast(pl.Int64))
    # A snapshot is meant to take the place of whatever the store holds.
    stored = stored.select(_VOTE).filter(not settings.snapshot)
    for source, user, name, owner in _owners(votes, stored, timeline):
        file = files[source - first]
        if user in names:
            raise InputError(
                f"{file.table.name} repeats votes that the store has from {quoted(owner)}, which "
                f"would count again as those of {quoted(name)}",
                advice(
                    "Leave out {--annotator}.",
                    "To rename them, run `lineage annotators alias {name}`.",
                    name=shlex.join([owner, name]),
                ),
            )
        is_user = pl.col("annotator").eq(user) & pl.col(ANSWER_KIND).is_null()
        renamed = pl.when(is_user).then(pl.lit(owner)).otherwise(pl.lit(file.voters))
        file.voters = file.lines.select(renamed.alias("annotator")).to_series()
        file.notes.append(f"The user {quoted(user)} is {quoted(owner)}, whose votes it repeats.")
        votes = votes.filter((pl.col("source") != source) | (pl.col("user") != user))
    unvouched = votes.filter(
        pl.col("user") == pl.col("annotator"), ~pl.col("user").is_in(list(names))
    )
    clashes = _clashes(unvouched, pl.concat([stored, votes.select(_VOTE)]))
    if clashes.height:
        source, old = clashes.select("source", "source_old").row(0)
        earlier = files[old - first].table.name if old >= first else None
        clashes = clashes.filter(source=source)
        raise _refusal(
            files[source - first],
            clashes,
            earlier or timeline.commits[old - 1].version,
            bool(earlier),
        )


def _local_votes(
    file: Records, source: int, settings: CommitSettings, timeline: Timeline
) -> pl.DataFrame | None:
    """The votes of users with a local name. `user` is that, and `annotator` what they will have."""
    layout = file.table.layout
    if layout is None or layout.local_names is None or not file.labels or settings.adjudicate:
        return None
    lines = file.lines.select(
        "id",
        "labelled_at",
        ANSWER_KIND,
        pl.col("guideline").fill_null(pl.lit(settings.guideline, pl.String)),
        source=pl.lit(source, pl.Int64),
        user=pl.col("annotator").fill_null(pl.lit(layout.default_annotator, pl.String)),
        annotator=pl.lit(file.voters),
    )
    is_local = pl.col("user").str.contains(f"^(?:{layout.local_names})$")
    is_local &= pl.col(ANSWER_KIND).is_null()
    if not lines.select(is_local.any()).item():
        return None
    begun = pl.concat(batch[BEGUN] for batch in file.table.batches())
    lines = lines.with_columns(begun=parse_times(begun, None).fill_null(lines["labelled_at"]))
    tasks = {task.name: task for task in timeline.head.tasks}
    parts = []
    for key, cells in file.labels.items():
        name = file.roles.columns[key].name
        task = tasks.get(name) or Task(name, layout.questions.get(key) or "class")
        labels = cells.clear(len(cells))
        with suppress(BadLabelError):  # a later step names it
            labels = _comparable(
                canonical_labels(cells_renamed(cells, task, task.former_names), task)
            )
        part = lines.with_columns(task=pl.lit(name), label=labels)
        parts.append(part.filter(is_local, cells.is_not_null()))
    return pl.concat(parts).select(*_VOTE, "user", "begun")


def _comparable(labels: pl.Series) -> pl.Series:
    """Without what a later step may still put right: case, and the offsets and texts of spans."""
    distinct = labels.drop_nulls().unique()
    plain = distinct.str.replace_all(r'"(start|end)":[0-9]+|"on":"[^"]*",|^\["|"\]$', "")
    return labels.replace(distinct, plain.str.to_lowercase()).alias("label")


def _owners(
    votes: pl.DataFrame, stored: pl.DataFrame, timeline: Timeline
) -> list[tuple[int, str, str, str]]:
    """Source, user, the name meant for them, and the other name that has their very answers."""
    same = votes.join(stored, on=["id", "task", "labelled_at"], suffix="_old")
    matches = same.group_by("source", "user", "annotator", "annotator_old").agg(
        are_theirs=_same_label.all() & (_time.n_unique() > 1)
    )
    aliases = timeline.aliases
    name, owner = (pl.col(c).replace(aliases) for c in ("annotator", "annotator_old"))
    found = matches.filter("are_theirs").filter(~(name == owner).any().over("source", "user"))
    # Two users of one export are two people, whatever their times.
    others = votes.select("source", annotator_old="annotator", other="user").unique()
    found = found.join(others, on=["source", "annotator_old"], how="anti")
    found = found.filter(pl.struct("source", "user").is_unique())
    return found.drop("are_theirs").sort("source", "user").rows()


def _clashes(votes: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The votes that meet a namesake's from a commit or file which theirs does not continue."""
    pairs = votes.join(earlier, on=["id", "task", "annotator"], suffix="_old").filter(
        pl.col("source_old") < pl.col("source"),
        # A new guideline's votes are meant to take the place of the old ones, whoever cast them.
        (pl.col("guideline") == pl.col("guideline_old")).fill_null(True),
    )
    is_timed = _time.is_not_null() & _old_time.is_not_null()
    at_once = (_time == _old_time).fill_null(True)
    begun = pl.col("begun")
    rows = (
        pairs.with_columns(
            at_once=at_once,
            repeats=at_once & _same_label,
            begins=is_timed & ~at_once & _old_time.is_between(begun, begun + _MOMENT),
            spans=is_timed & _old_time.is_between(begun, _time),
        )
        .group_by("source", "id", "task", "annotator")
        .agg(pl.col("source_old").min(), pl.col("at_once", "repeats", "begins", "spans").any())
    )
    sure, spans = pl.col("repeats") | pl.col("begins"), pl.col("spans")
    # One answer cannot have two labels at one time. Without times, that is any change.
    contradicts = pl.col("at_once") & ~pl.col("repeats")
    # Among many answers, a few times may meet by chance.
    continues = ((sure.any() & ((sure | spans).mean() >= 0.1)) | spans.all()) & ~contradicts.any()
    return rows.filter(~continues.over("source", "source_old")).sort(
        "source", "source_old", "annotator"
    )


def _refusal(file: Records, clashes: pl.DataFrame, earlier: str, is_file: bool) -> InputError:
    users = clashes["annotator"].unique().sort().to_list()
    is_alone = (
        file.lines.filter(pl.col(ANSWER_KIND).is_null())["annotator"].drop_nulls().n_unique() < 2
    )
    other, same = "NAME", users[0]
    if not is_alone:
        other, same = (",".join(f"{u}={new or u}" for u in users) for new in ("NAME", None))
    return InputError(
        f"{file.table.name} would replace the votes of {listed(users)} in {earlier} on "
        f"{counted(clashes['id'].n_unique(), 'row')}, and may be someone else's: each install of "
        "the tool gives out such names anew",
        advice(
            "Commit the files one at a time." * is_file,
            "If these are another person's answers, pass {--annotator} {other}.",
            "If the same person labelled again, pass {--annotator} {same}.",
            other=shlex.quote(other),
            same=shlex.quote(same),
        ),
    )
