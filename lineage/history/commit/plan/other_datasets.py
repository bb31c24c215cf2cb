"""Refusing a file that belongs to another dataset than the store's."""

import shlex
from pathlib import Path

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.history.commit.intake import Intake
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import keys_of
from lineage.model.hashing import NO_TEXT
from lineage.model.kinds.base import kind_of

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 200, 1000
# An edit keeps more of its text than this, and other questions on one topic share about 0.6.
_ALIKE = 0.7
_NEIGHBOURS = 4
_MANY_ROWS = 3


def refuse_reused_ids(
    intake: Intake, rows: pl.DataFrame, given: pl.DataFrame, stored: pl.DataFrame, compared: int
) -> None:
    """Refuse ids that start again from 0, which would overwrite other rows' texts.

    `rows` are those whose `given` texts differ from the `stored`, of `compared` that show any.
    """
    if rows.height < 2 or rows.height * 2 <= compared:
        return
    step = rows.height // _SAMPLED_ROWS + 1
    new, old = (_joined(texts.gather_every(step)) for texts in (given, stored))
    unlike = _unlike(new, old)
    count = rows.height * len(unlike) // len(new)
    from_the_first = count > 1 and rows.height == compared and rows["position"].min() == 0
    if count * 2 > compared and (count >= _MANY_ROWS or from_the_first):
        first = unlike[0]
        row = rows.row(first * step, named=True)
        raise InputError(
            f"{intake.place(row['record'])}: the id {quoted(row['id'])} has the text "
            f"{quoted(new[first])} here and {quoted(old[first])} in the store, and most of the "
            f"{counted(compared, 'known id')} differ as much",
            advice(
                "If they are other rows whose ids start again, keep them apart with "
                "{--id-prefix} {stem}.",
                "If the texts were rewritten, pass {--update-text}.",
                stem=_stem(intake),
            ),
        )


def _joined(texts: pl.DataFrame) -> list[str]:
    cells = pl.exclude("id").str.head(_SAMPLED_CHARACTERS)
    return (
        texts.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series().to_list()
    )


def _unlike(new: list[str], old: list[str]) -> list[int]:
    """Rows that share a template are all alike, so an edit must be nearest to its own row."""
    from rapidfuzz.distance.Indel import normalized_similarity as similarity

    new, old = ([" ".join(text.casefold().split()) for text in each] for each in (new, old))

    def is_edit(index: int) -> bool:
        text, own = new[index], old[index]
        others = {old[(index + n) % len(old)] for n in range(1, _NEIGHBOURS + 1)} - {own}
        rivals = (similarity(text, other) for other in others)
        fewer, more = sorted((set(text.split()), set(own.split())), key=len)
        is_part = own in text or text in own or fewer < more
        return is_part or similarity(text, own) > max([_ALIKE, *rivals])

    return [index for index in range(len(new)) if not is_edit(index)]


def _stem(intake: Intake) -> str:
    name = intake.files[0].source.name
    return shlex.quote(name.partition(".")[0]) if "." in name else "test"


def refuse_unrelated(intake: Intake, timeline: Timeline, store: Path) -> None:
    """Refuse unrelated files for a store in a parent folder, which the user may not know of."""
    if not timeline.commits or _shares_shape(intake, timeline) or _shares_rows(intake, timeline):
        return
    raise InputError(
        f"{intake.files[0].table.name} shares neither rows nor columns and labels with the store "
        f"in {store.parent}, above this folder",
        advice(
            "To start a store of its own here, pass {--store} . once.",
            "To add it to that one, pass {--store} {parent}",
            parent=shlex.quote(str(store.parent)),
        ),
    )


def _shares_rows(intake: Intake, timeline: Timeline) -> bool:
    """Ids alone prove little where there are texts: most datasets count from 0 or 1."""
    with_text = intake.rows.filter(pl.col("text_hash") != NO_TEXT)
    by_text = with_text.height and keys_of(timeline.head.columns, "text")
    key, rows = ("text_hash", with_text) if by_text else ("id", intake.rows)
    shared = timeline.scan("rows").filter(pl.col(key).is_in(rows[key].implode())).head(1)
    with reading_store():
        return not shared.collect().is_empty()


def _shares_shape(intake: Intake, timeline: Timeline) -> bool:
    """Whether the store has met the files' texts and labels by these names, and some labels."""
    met = {column.key for column in timeline.head.columns}
    met |= {key for c in timeline.commits for keys in c.body.column_names.values() for key in keys}
    for file in intake.files:
        if not met.issuperset([*file.roles.keys("text"), *file.roles.keys("label")]):
            return False
    for key, lines in intake.labels.items():
        task = intake.tasks[key]
        used = timeline.labels(task.name, columns=["label"])["label"].drop_nulls()
        is_open = kind_of(task).is_one_class and not task.labels
        # One class on either side may be only a part of the task's.
        is_telling = is_open and min(used.n_unique(), lines["label"].n_unique()) > 1
        if is_telling and not lines["label"].is_in(used.implode()).any():
            return False
    return True
