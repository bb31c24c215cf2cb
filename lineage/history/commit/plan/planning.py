"""What committing some files would do, worked out without writing anything."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.history.commit.columns.file_reading import column_names
from lineage.history.commit.intake import Intake
from lineage.history.commit.plan.bases import FileBase
from lineage.history.commit.plan.coverage import RowCoverage
from lineage.history.commit.plan.edit_conflicts import EditConflicts
from lineage.history.commit.plan.event_plan import EventPlan
from lineage.history.commit.plan.row_plan import RowPlan
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records.guidelines import in_order
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import Outcome, settle
from lineage.model.columns import AnnotatorKind, Column, keys_of
from lineage.model.records import Stamp
from lineage.model.tables import conform
from lineage.store.catalog import Catalog

LARGE_ROWS = 50_000
_NO_LABELS = pl.DataFrame(
    schema={"id": pl.String, "record": pl.Int64}
    | dict.fromkeys(("kind", "label", "annotator", "guideline", "reason"), pl.String)
    | {"labelled_at": pl.Datetime("us"), "annotator_kind": pl.String}
)


@dataclass(frozen=True)
class Plan:
    """What a commit would do. `timeline` is the history it builds on, with tables already read."""

    timeline: Timeline
    outcome: Outcome
    coverage: RowCoverage
    has_base: bool
    notes: list[str]
    warnings: list[str]


def plan(
    timeline: Timeline,
    intake: Intake,
    settings: CommitSettings,
    stamp: Stamp,
    base: FileBase | None = None,
    annotator_kinds: Mapping[str, AnnotatorKind] | None = None,
    catalog: Catalog | None = None,
) -> Plan:
    """The `catalog` knows of batches, whose guidelines keep their place if they return late."""
    named = intake.guidelines(settings.guideline)
    if settings.guideline is not None and settings.guideline not in named:
        named.append(settings.guideline)
    stated = _stated_kinds(intake, settings)
    all_rows, stored = intake.rows, timeline.head.rows
    intake, timeline = _narrowed(intake, timeline, settings, base is not None)
    base, conflicts = base and base.on(timeline), EditConflicts(settings.prefer)
    columns = _columns(timeline, intake, settings)
    row_plan = RowPlan(timeline, base, intake, settings, columns, stamp.author, conflicts)
    row_plan.set_aside = all_rows.height - intake.rows.height
    revision, rows = row_plan.run()
    known = row_plan.set_aside + int((~rows["added"]).sum())
    coverage = RowCoverage(known, stored, bool(keys_of(intake.columns, "text")))

    by_use = list(dict.fromkeys([*timeline.guidelines, *named]))
    guidelines = in_order(catalog, timeline.guidelines, named) if catalog else by_use
    kinds = {**(annotator_kinds or {}), **stated}
    line_texts = pl.concat(file.lines["text_hash"] for file in intake.files)
    plans = [
        EventPlan(
            timeline,
            base,
            intake.tasks[key],
            intake.labels.get(key, _NO_LABELS),
            rows,
            line_texts,
            settings,
            stamp,
            guidelines,
            kinds,
            coverage,
            conflicts,
        )
        for key in keys_of(columns, "label")
        if key in intake.labels or settings.snapshot
    ]
    events = pl.concat([conform(pl.DataFrame(), "events"), *(each.run() for each in plans)])
    both_changed = conflicts.warnings(base.name, settings.snapshot) if base else []

    given = {(column.role, column.key) for column in intake.columns}
    absent = {(column.role, column.key) for column in columns} - given
    if not settings.snapshot:
        absent = set()
    elif base is not None:  # texts are not tallied, and rows added since may hold some
        absent = {(role, key) for role, key in absent if role != "text"}
    draft = Draft(
        columns,
        intake.tasks,
        revision,
        events,
        named,
        frozenset(absent),
        settings.guideline,
        settings.reason,
        guideline_order=None if guidelines == by_use else tuple(guidelines),
    )
    outcome = settle(timeline, draft, stamp)
    body = replace(
        outcome.body,
        annotator_kinds=stated,
        sources=tuple(file.source for file in intake.files),
        column_names=column_names(intake.files),
        controls={
            file.roles.columns[key].key: control
            for file in intake.files
            for key, control in (file.table.layout.controls if file.table.layout else {}).items()
            if key in file.labels
        },
        taggings={
            file.roles.columns[key].key: tagging
            for file in intake.files
            for key, tagging in file.table.taggings.items()
            if key in file.labels
        },
    )
    return Plan(
        timeline,
        replace(outcome, body=body),
        coverage,
        base is not None,
        [note for file in intake.files for note in file.notes]
        + row_plan.notes
        + [_of_task(note, each, plans) for each in plans for note in each.notes],
        intake.warnings
        + row_plan.warnings
        + both_changed
        + [_of_task(w, each, plans) for each in plans for w in each.warnings],
    )


def _narrowed(
    intake: Intake, timeline: Timeline, settings: CommitSettings, has_base: bool
) -> tuple[Intake, Timeline]:
    """Both without the rows that cannot change, where finding those out saves time."""
    if not settings.snapshot and intake.rows.height < timeline.head.rows / 4:
        return intake, timeline.narrowed(intake.rows["id"])
    is_large = min(intake.rows.height, timeline.head.rows) >= LARGE_ROWS
    if not is_large or settings.confirm or has_base:
        return intake, timeline

    from lineage.history.commit.plan.unchanged import without_unchanged

    intake, ids = without_unchanged(intake, timeline, settings.snapshot)
    return intake, timeline if ids is None else timeline.narrowed(ids)


def _of_task(message: str, about: EventPlan, plans: list[EventPlan]) -> str:
    named = advice("{task}: {message}", task=about.task.name, message=message)
    return named if len(plans) > 1 else message


def _columns(timeline: Timeline, intake: Intake, settings: CommitSettings) -> list[Column]:
    """The store's columns, then the files' new ones."""
    stored = {(column.role, column.key): column for column in timeline.head.columns}
    new = [column for column in intake.columns if (column.role, column.key) not in stored]
    for column in new:
        clash = next((old for old in stored.values() if old.key == column.key), None)
        if clash is not None and not settings.snapshot:
            raise InputError(
                f"{quoted(column.name)} is read as {column.role}, "
                f"but the store has it as {clash.role}",
                advice("A column changes its role only in a {--snapshot} of the whole dataset."),
            )
    marked = {(column.role, column.key) for column in intake.columns if column.structured}
    kept = (replace(c, structured=True) if key in marked else c for key, c in stored.items())
    return [*kept, *(column.blank() for column in new)]


def _stated_kinds(intake: Intake, settings: CommitSettings) -> dict[str, AnnotatorKind]:
    if settings.annotator_kind is None:
        return {}
    names = {name for labels in intake.labels.values() for name in labels["annotator"].unique()}
    return dict.fromkeys(sorted(names - {None}), settings.annotator_kind)
