"""Who gave the labels on each line of a commit's files."""

import shlex
from collections.abc import Mapping, Sequence

import polars as pl

from lineage.errors import UsageError, advice, counted, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.layout import ANSWER_KIND
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline

_annotator, _by_person = pl.col("annotator"), pl.col(ANSWER_KIND).is_null()


def name_annotators(files: Sequence[Records], settings: CommitSettings, timeline: Timeline) -> None:
    """Give each file its `voters`. Predictions and gold keep the names that the file gives."""
    names, default = _given_names(files, settings.annotator, timeline.aliases)
    for file in files:
        layout = file.table.layout
        fallback = pl.lit(default or (layout and layout.default_annotator), pl.String)
        who = _annotator.replace(names) if names else _annotator
        who = pl.when(_by_person).then(who.fill_null(fallback)).otherwise(_annotator)
        file.voters = file.lines.select(who.alias("annotator")).to_series()
        _note_empty_answers(file)
    if any(file.table.layout and file.table.layout.local_names for file in files):
        from lineage.history.commit.labels.tool_users import keep_users_apart

        keep_users_apart(files, names, settings, timeline)


def _given_names(
    files: Sequence[Records], given: str | None, aliases: Mapping[str, str]
) -> tuple[dict[str, str], str | None]:
    """What --annotator calls the files' users, and whoever labelled the lines that name none."""
    if given is None:
        return {}, None
    users: dict[str, None] = {}
    has_unnamed = False
    for file in files:
        answers = file.lines.select("annotator", ANSWER_KIND).filter(_by_person, _has_label(file))
        has_own_column = file.labels.keys() - {*file.roles.vote_columns, file.roles.published}
        has_unnamed |= bool(has_own_column and answers["annotator"].has_nulls())
        named = file.lines.filter(_by_person)["annotator"].drop_nulls()
        users |= dict.fromkeys(named.unique(maintain_order=True))
    if users and "=" in given:
        return _pairs(given, list(users)), None
    columns = [file.table.columns[key] for file in files for key in file.roles.vote_columns]
    if has_unnamed or not (users or columns):
        return {given: given}, given
    if len(users) == 1:
        return dict.fromkeys(users, given), None
    # `diff` picks out one of a file's annotators with the same option.
    if any(given in (name, aliases.get(name)) for name in (*users, *columns)):
        files[0].notes.append(
            f"{quoted(given)} is one of several annotators, who keep their names."
        )
        return {given: given}, None
    example = shlex.quote(",".join(f"{user}=NAME" for user in list(users)[:2]))
    raise UsageError(
        f"--annotator names one person, and these answers are those of {listed(users or columns)}",
        advice(
            "Leave it out to keep their names, or rename them: {--annotator} {example}."
            if users
            else "Leave {--annotator} out to keep their names.",
            example=example,
        ),
    )


def _pairs(given: str, users: list[str]) -> dict[str, str]:
    """`1=ann1,2=ann2` as each user's name."""
    names = {}
    for pair in given.split(","):
        user, _, name = map(str.strip, pair.partition("="))
        if user not in users or not name:
            raise UsageError(
                f"{quoted(pair)} in --annotator does not give one of the users a name",
                f"The users are {listed(users, most=20)}. Write {users[0]}=NAME.",
            )
        names[user] = name
    return names


def _has_label(file: Records) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.lit(c).is_not_null() for c in file.labels.values()))


def _note_empty_answers(file: Records) -> None:
    if file.table.layout and file.table.layout.blank_is_none is not None:
        is_empty = _by_person & _annotator.is_not_null() & ~_has_label(file)
        if empty := file.lines.select(is_empty.sum()).item():
            file.notes.append(f"Not counted as votes: {counted(empty, 'empty answer')}.")
