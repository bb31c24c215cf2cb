"""Read a commit's files and combine them into one set of rows, attributes and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.formats.tokens.tags import are_tags
from lineage.history.commit.columns.file_reading import columns_of, read_files
from lineage.history.commit.columns.returned_sheets import credit_answers
from lineage.history.commit.labels import given_labels
from lineage.history.commit.labels.annotator_names import name_annotators
from lineage.history.commit.labels.sheet_labels import read_labels_in_words
from lineage.history.commit.rows import repeats
from lineage.history.commit.rows.row_identity import identify_rows
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch
from lineage.model.columns import AnnotatorKind, Column, Task, keys_of
from lineage.model.kinds.base import kind_of
from lineage.model.ordering import as_people_count
from lineage.model.tagging import Tagging
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, taggings_of


@dataclass
class Intake:
    """A commit's input. `rows` and `attributes` align, a line an id; `labels` has one a label.

    rows: id, record (its index in `texts`), text_hash, of_votes, annotator, guideline, reason.
    labels, by task key: id, record, kind, label, annotator, guideline, reason, labelled_at and
    annotator_kind. Details are null unless the file gives them, but for a vote's annotator.
    Only where some file tells them, there are also sheet and shown_first.
    """

    files: list[Records]
    columns: list[Column]
    tasks: dict[str, Task]
    texts: Spool
    rows: pl.DataFrame
    attributes: pl.DataFrame
    labels: dict[str, pl.DataFrame]
    warnings: list[str] = field(default_factory=list)

    def place(self, record: int) -> str:
        return repeats.place(self.files, record)

    def guidelines(self, default: str | None) -> list[str]:
        """The guidelines named, by earliest labelled time and then naturally: g2 before g10."""
        uses = [self.rows.select("guideline", labelled_at=pl.lit(None, pl.Datetime("us")))]
        uses += [labels.select("guideline", "labelled_at") for labels in self.labels.values()]
        named = pl.concat(uses).with_columns(
            pl.col("guideline").fill_null(pl.lit(default, pl.String))
        )
        first = dict(named.drop_nulls("guideline").group_by("guideline").min().iter_rows())
        names = sorted(first, key=as_people_count)
        return names if None in first.values() else sorted(names, key=first.__getitem__)


def known_to(catalog: Catalog, timeline: Timeline) -> Known:
    """The columns at the end of `timeline`, or the store's newest if it is empty."""
    columns = (timeline if timeline.commits else Timeline(catalog.commits)).head.columns
    keys = {column.key for column in columns}
    unused = [Column(task.name, "label") for key, task in catalog.tasks.items() if key not in keys]
    taggings = [
        *(Tagging(names=task.labels) for task in catalog.tasks.values() if are_tags(task.labels)),
        *(taggings_of(timeline.commits[-1]).values() if timeline.commits else ()),
    ]
    return Known([*columns, *unused], catalog.column_names, catalog.tasks, taggings=taggings)


def take_in(
    inputs: Sequence[Any],
    options: ReadOptions,
    settings: CommitSettings,
    known: Known,
    tasks: Mapping[str, Task],
    timeline: Timeline,
    annotator_kinds: Mapping[str, AnnotatorKind],
    all_new: bool = False,
    batches: Sequence[Batch] = (),
    base: Commit | None = None,
) -> Intake:
    texts = Spool()
    of_votes = settings.gives_votes
    files = read_files(inputs, options, known, texts, of_votes, all_new, timeline, batches)
    credit_answers(files, settings)
    warnings = [warning for file in files for warning in file.warnings]
    warnings += identify_rows(files, texts, timeline, settings.verbatim)
    timeline = Timeline().with_aliases(timeline.aliases) if settings.verbatim else timeline
    columns = columns_of(files)
    name_annotators(files, settings, timeline)
    read_labels_in_words(files, options, tasks, timeline, batches, texts)
    given = given_labels.labels_of(
        files, options, settings, tasks, timeline, annotator_kinds, base, batches
    )
    warnings += given.warnings
    rows, attributes = repeats.one_line_an_id(files, keys_of(columns, "attribute"), texts, warnings)
    text_keys = list(dict.fromkeys(keys_of([*known.columns, *columns], "text")))
    labels = {}
    for key, lines in given.labels.items():
        if kind_of(given.tasks[key]).marks_text:
            from lineage.history.commit.labels.span_checks import spans_on_texts

            lines = spans_on_texts(
                lines, given.tasks[key], files, rows, text_keys, texts, timeline, settings, warnings
            )
        if kind_of(given.tasks[key]).is_written:
            from lineage.history.commit.labels.given_answers import fitted_answers

            lines = fitted_answers(lines, given.tasks[key], text_keys, texts, timeline, warnings)
        if rows.height < texts.height:
            lines = repeats.one_decision_an_id(files, lines, warnings)
        labels[key] = lines.drop("cell")
    return Intake(files, columns, given.tasks, texts, rows, attributes, labels, warnings)
