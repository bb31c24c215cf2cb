"""Give the rows of files named train, dev and test the attribute `split`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from lineage.errors import counted, listed
from lineage.formats.records.reading import Records
from lineage.formats.tables.splits import SPLIT, split_in, usual_split
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import Column, keys_of
from lineage.model.frames import aligned

_PLACEHOLDERS = ("-1", "-1.0")
# So many rows of a test split are not all of one class.
_MANY_ROWS = 20


def name_splits(files: Sequence[Records], timeline: Timeline) -> None:
    """Add the attribute to the files of several splits, or of a dataset that came in splits."""
    names = [None if SPLIT in file.table.columns else _split_of(file.table.name) for file in files]
    if not any(names):
        return
    stored = stored_splits(timeline)
    if stored:
        # The splits that `lineage split` draws have nothing to do with any file's name.
        applies = all(commit.body.operation != "split" for commit in timeline.commits)
    else:
        applies = len(set(filter(None, names))) > 1 and not _came_unsplit(files, timeline)
    if not applies or any(c.key == SPLIT and c.role != "attribute" for c in timeline.head.columns):
        return
    spellings = {usual_split(split): split for split in stored}
    for file, name in zip(files, names, strict=True):
        split = name and (name if name in stored else spellings.get(usual_split(name), name))
        if split and not (stored and _is_of_other_splits(file, split, timeline)):
            columns = file.table.columns | {SPLIT: SPLIT}
            file.table = replace(file.table, columns=columns, split=split)
            file.roles.columns[SPLIT] = Column(SPLIT, "attribute")
            file.attributes[SPLIT] = pl.repeat(split, file.lines.height, eager=True).alias(SPLIT)


def keep_stored_splits(files: Sequence[Records], timeline: Timeline) -> None:
    """A file's name moves no row to another split. The lines must have their ids."""
    if SPLIT not in keys_of(timeline.head.columns, "attribute"):
        return
    for file in (file for file in files if file.table.split):
        ids = file.lines["id"]
        is_new = ~ids.is_in(timeline.rows(ids.unique())["id"].implode())
        stored = aligned(ids, timeline.cells("attributes", ids.unique(), [SPLIT]))[SPLIT]
        file.attributes[SPLIT] = file.attributes[SPLIT].zip_with(is_new, stored)
        if len(files) == 1 and not is_new.any():
            del file.attributes[SPLIT], file.roles.columns[SPLIT]


def clear_hidden_labels(files: Sequence[Records], timeline: Timeline) -> None:
    """A test split whose every label is -1 has none, where other splits have labels."""
    having = [file for file in files if SPLIT in file.attributes]
    for file in having:
        splits = file.attributes[SPLIT]
        tests = [name for name in splits.drop_nulls().unique() if usual_split(name)[:4] == "test"]
        is_test = splits.is_in(tests).fill_null(False)
        for key, cells in file.labels.items():
            shown = cells.filter(is_test).drop_nulls()
            if shown.is_empty() or shown[0] not in _PLACEHOLDERS or shown.n_unique() > 1:
                continue
            task, placeholder = file.roles.columns[key], shown[0]
            others = [timeline.labels(task.name, columns=["label"])["label"]]
            others += (
                labels.filter(~is_test) if each is file else labels
                for each in files
                for own, labels in each.labels.items()
                if each.roles.columns[own].key == task.key
                and (each is file or (labels != placeholder).any())
            )
            used = pl.concat(others).drop_nulls()
            # An earlier release stored the placeholder, and the same file must change nothing.
            is_many = len(shown) >= _MANY_ROWS and not others[0].is_in(_PLACEHOLDERS).any()
            if len(used) and (is_many or not used.is_in(_PLACEHOLDERS).any()):
                file.labels[key] = cells.set(is_test, None)
                file.notes.append(
                    f"Read {counted(len(shown), 'row')} of {listed(tests)} in {file.table.name} "
                    f"as unlabelled, since every label there is {placeholder}."
                )


def stored_splits(timeline: Timeline) -> list[str]:
    if SPLIT not in keys_of(timeline.head.columns, "attribute"):
        return []
    with reading_store():
        splits = timeline.scan("attributes", [SPLIT]).select(SPLIT).unique().collect()
    return sorted(splits[SPLIT].drop_nulls())


def _split_of(name: str) -> str | None:
    """By the file's name, or else by a folder that is named as a split and no more."""
    path = PurePath(name)
    folder = path.parent.name.lower()
    return split_in(path.name) or (folder if split_in(folder) == folder else None)


def _came_unsplit(files: Sequence[Records], timeline: Timeline) -> bool:
    """Whether the store took these files, or others of several splits, without the attribute."""
    commits = [commit.record.body["sources"] for commit in timeline.commits]
    digests = {source["sha256"] for sources in commits for source in sources} - {None}
    return all(file.source.sha256 in digests for file in files) or any(
        len({split_in(source["name"]) for source in sources} - {None}) > 1 for sources in commits
    )


def _is_of_other_splits(file: Records, split: str, timeline: Timeline) -> bool:
    """A round may be called `test_round.csv`, and be mostly about the rows of train."""
    rows = timeline.rows().join(file.lines.select("text_hash").unique(), on="text_hash")
    if not file.roles.keys("text") or rows.is_empty():
        return False
    splits = aligned(rows["id"], timeline.cells("attributes", rows["id"], [SPLIT]))[SPLIT]
    fits = rows.with_columns(fits=splits.eq_missing(split)).group_by("text_hash")
    return bool((~fits.agg(pl.col("fits").any())["fits"]).sum() * 2 > file.lines.height)
