"""Gathering a version's datasheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lineage.history.query.cells import cells_in, split_columns
from lineage.history.query.selection import ids_where, task_of
from lineage.history.read.timeline import Timeline
from lineage.history.records import guidelines, locks, models
from lineage.history.records.audits import audit_of
from lineage.history.records.checks import check_of
from lineage.history.records.details import ColumnInfo
from lineage.history.records.log import version_of
from lineage.history.records.masked_exports import maskings
from lineage.model.ordering import in_order
from lineage.model.record_kinds import AUDIT, CHECK
from lineage.release.card.data_file import data_file
from lineage.release.card.labelling import task_sheet
from lineage.release.card.results import Card, Part, TaskSheet
from lineage.release.models.graph import dataset_name
from lineage.release.stats.summary import stats, stats_of_tasks
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import checked_name

_QUESTIONS = {
    "Purpose": "Why was this dataset made, by whom, and who paid for it?",
    "Source": "Where do the texts come from, in which languages, and how were they sampled?",
    "Consent": "Did the authors of the texts agree to this use, and how can they withdraw?",
    "Annotators": "Who are they, how were they recruited and paid, and may they be named here?",
    "Sensitive content": "Which personal details or offensive content remain in the texts?",
    "Uses": "What is the dataset fit for, and what should it not be used for?",
    "Biases": "Whom and what does it under-represent?",
    "Maintenance": "Who maintains it, and how should it be cited?",
}


def card(
    catalog: Catalog, commit: Commit, name: str | None, license: str | None, data: Path | None
) -> Card:
    name, license = dataset_name(catalog, name), license and checked_name(license, "a licence")
    file = None if data is None else data_file(catalog, commit, data)
    columns, history = commit.body.columns, commit.versions
    tasks = [task_of(catalog, commit, c.name) for c in columns if c.role == "label"]
    figures = stats_of_tasks(catalog, commit, tasks) if tasks else [stats(catalog, commit)]
    sheets = [task_sheet(catalog, commit, *each) for each in zip(tasks, figures, strict=False)]
    ids = {each.id for each in history}
    return Card(
        name=name,
        license=license or None,
        version=version_of(catalog, commit),
        created=history[0].time,
        rows=figures[0].rows,
        columns=tuple(ColumnInfo(c.name, c.role, c.value_type) for c in columns),
        lengths=figures[0].lengths,
        tasks=tuple(sheets),
        splits=tuple(_parts(catalog, commit)),
        guidelines=tuple(each for each in guidelines.listing(catalog, commit) if each.rank),
        audits=tuple(audit_of(r, c) for c in history for r in catalog.records(AUDIT, of=c)),
        checks=tuple(check_of(r, c) for c in history for r in catalog.records(CHECK, of=c)),
        maskings=tuple(maskings(catalog, commit)),
        erased=len(Timeline.at(catalog, commit).erased_rows()),
        erased_in_store=len(catalog.erased_ids),
        models=tuple(each for each in models.listing(catalog) if each.commit in ids),
        data=file,
        open_questions=dict(_open_questions(sheets, license)),
    )


def _parts(catalog: Catalog, commit: Commit) -> Iterator[Part]:
    locked = {(lock.column, lock.value) for lock in locks.listing(catalog)}
    for column in split_columns(commit):
        cells = cells_in(catalog, commit, ids_where(catalog, commit, None), column)
        rows = dict(cells.alias("value").value_counts().iter_rows())
        for value in (*in_order(cells.drop_nulls().unique()), None):
            if value in rows:
                yield Part(column.name, value, rows[value], (column.key, value) in locked)


def _open_questions(tasks: Sequence[TaskSheet], license: str | None) -> Iterator[tuple[str, str]]:
    yield from _QUESTIONS.items()
    if any(task.unattributed for task in tasks):
        yield "Labels without an annotator", "Who or what made them?"
    if any(each.kind == "unstated" for task in tasks for each in task.labellers):
        yield "Annotators of no stated kind", "Are they all people?"
    if not license:
        yield "Licence", "Under which licence may the texts and the labels be used?"
