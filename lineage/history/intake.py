"""The files of one commit, read and checked against each other: what they ask the store to hold."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.errors import InputError, counted, listed, quoted
from lineage.formats.options import ReadOptions
from lineage.formats.records import Records, read_records
from lineage.formats.roles import Known
from lineage.formats.spool import Spool
from lineage.history import repeats
from lineage.history.timeline import Timeline
from lineage.model.columns import LINE, AnnotatorKind, Column, Task, keys_of
from lineage.model.labels import BadLabelError, canonical_labels, inferred_kind
from lineage.store.catalog import Catalog


@dataclass(frozen=True)
class Settings:
    """What a commit is told about its files, beyond how to read them."""

    guideline: str | None = None
    annotator: str | None = None
    annotator_kind: AnnotatorKind | None = None
    reason: str | None = None
    snapshot: bool = False
    adjudicate: bool = False
    confirm: bool = False
    update_text: bool = False
    base: str | None = None


@dataclass
class Intake:
    """`rows` and `attributes` have one aligned line an id; `labels` has one a label given.

    rows: id, record (its index in `texts`), text_hash, of_votes, annotator, guideline, reason.
    labels, by task key: id, record, kind, label, annotator, guideline, reason, labelled_at and
    annotator_kind. Details are null unless the file gives them, but for a vote's annotator.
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
        """Those named, by their earliest labelled time and then as people count: g2 before g10."""
        uses = [self.rows.select("guideline", labelled_at=pl.lit(None, pl.Datetime("us")))]
        uses += [labels.select("guideline", "labelled_at") for labels in self.labels.values()]
        named = pl.concat(uses).with_columns(
            pl.col("guideline").fill_null(pl.lit(default, pl.String))
        )
        first = dict(named.drop_nulls("guideline").group_by("guideline").min().iter_rows())
        names = sorted(first, key=lambda name: re.sub("[0-9]+", lambda m: m[0].zfill(20), name))
        return names if None in first.values() else sorted(names, key=first.__getitem__)


def known_to(catalog: Catalog, timeline: Timeline) -> Known:
    """The columns at the end of `timeline`, or the store's newest if it is empty."""
    columns = (timeline if timeline.commits else Timeline(catalog.commits)).head.columns
    keys = {column.key for column in columns}
    unused = [Column(task.name, "label") for key, task in catalog.tasks.items() if key not in keys]
    return Known([*columns, *unused], catalog.column_names)


def take_in(
    inputs: Sequence[Any],
    options: ReadOptions,
    settings: Settings,
    known: Known,
    tasks: Mapping[str, Task],
    timeline: Timeline,
) -> Intake:
    texts, files, columns = Spool(), list[Records](), dict[str, Column]()
    of_votes = settings.adjudicate or settings.annotator is not None
    for data in inputs:
        files.append(read_records(data, options, known, texts, of_votes))
        _require_labels(files[-1])
        found = [c for c in files[-1].roles.columns.values() if known.named(c.key) is None]
        known = Known([*known.columns, *found], known.column_names)
    warnings: list[str] = []
    for file in files:
        if not file.roles.id:
            warnings += _derive_ids(file, timeline)
        warnings += repeats.drop_varying_attributes(file)
        for column in file.roles.columns.values():
            if columns.setdefault(column.key, column).role != column.role:
                raise InputError(f"the files give the column {quoted(column.name)} two roles")

    tasks = dict(tasks)
    for key in keys_of(columns.values(), "label"):
        if key not in tasks:
            given = [f.labels[k] for f in files for k in f.labels if f.roles.columns[k].key == key]
            tasks[key] = Task(columns[key].name, inferred_kind(pl.concat(given)))
    labels = {
        key: _labels(files, key, tasks[key], settings) for key in keys_of(columns.values(), "label")
    }
    rows, attributes = repeats.one_line_an_id(
        files, keys_of(columns.values(), "attribute"), warnings
    )
    if rows.height < texts.height:
        labels = {
            key: repeats.one_decision_an_id(files, lines, warnings) for key, lines in labels.items()
        }
    return Intake(files, list(columns.values()), tasks, texts, rows, attributes, labels, warnings)


def _require_labels(file: Records) -> None:
    if file.of_votes and not file.labels:
        raise InputError(
            f"{file.table.name} has no label column, so it holds no votes or decisions",
            f"Its columns are {listed(file.table.columns.values(), most=20)}. "
            "Name one with --label.",
        )


def _derive_ids(file: Records, timeline: Timeline) -> list[str]:
    """A text that the store has is that row; any other gets an id made from its hash."""
    stored = timeline.rows().select("text_hash", stored="id")
    stored = stored.join(file.lines, on="text_hash", how="semi")
    derived = "t" + pl.col("text_hash").bin.slice(0, 8).bin.encode("hex")
    shared = stored.filter(pl.col("text_hash").is_duplicated())
    if shared.height:
        same_text = pl.col("text_hash") == shared["text_hash"][0]
        first = file.table.place(file.lines.filter(same_text)[LINE][0])
        raise InputError(
            f"{first}: this text is that of the rows {listed(shared.filter(same_text)['stored'])}",
            "Add an id column, or name it with --id, to say which is meant.",
        )
    lines = file.lines.join(stored, on="text_hash", how="left", maintain_order="left")
    file.lines = lines.with_columns(id=pl.coalesce("stored", derived)).drop("stored")
    new = lines["stored"].null_count()
    if new and any(commit.body.column_names.get("id") for commit in timeline.commits):
        return [
            f"{file.table.name} has no id column, though the store's rows have ids: "
            f"{counted(new, 'text')} matched no row and became new rows. --id names the column."
        ]
    return []


def _labels(files: list[Records], task_key: str, task: Task, settings: Settings) -> pl.DataFrame:
    parts, start = [], 0
    for file in files:
        for key, cells in file.labels.items():
            if file.roles.columns[key].key != task_key:
                continue
            try:
                label = file.labels[key] = canonical_labels(cells, task)
            except BadLabelError as error:
                place = file.place((cells == error.label).arg_true()[0])
                raise InputError(f"{place}: {error.message}", error.hint) from None
            annotator = pl.col("annotator").fill_null(pl.lit(settings.annotator, pl.String))
            if key in file.roles.vote_columns:
                annotator = pl.lit(file.table.columns[key])
            kind = pl.when(annotator.is_null()).then(pl.lit("set")).otherwise(pl.lit("vote"))
            part = file.lines.with_columns(
                record=pl.int_range(start, start + file.lines.height),
                kind=pl.lit("adjudication") if settings.adjudicate else kind,
                label=label,
                annotator=annotator,
            )
            columns = ("id", "record", "kind", "label", "annotator", "guideline", "reason")
            parts.append(
                part.select(
                    *columns, "labelled_at", annotator_kind=pl.lit(None, pl.String)
                ).drop_nulls("label")
            )
        start += file.lines.height
    return pl.concat(parts)
