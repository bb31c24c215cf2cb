"""Committing files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions, names
from lineage.formats.readers import opened
from lineage.formats.records.reading import Records
from lineage.formats.tables.table import Table
from lineage.history.commit.checks.doubling import refuse_doubling
from lineage.history.commit.checks.erased_rows import without_erased
from lineage.history.commit.checks.old_exports import refuse_undoing
from lineage.history.commit.checks.outdated import require_unchanged
from lineage.history.commit.checks.returned_answers import new_answers
from lineage.history.commit.checks.review_sheets import only_decided, refuse_replacing_decisions
from lineage.history.commit.checks.warnings import notes_on, warnings_on, withdrawn_before
from lineage.history.commit.columns.returned_sheets import without_instructions
from lineage.history.commit.intake import Intake, known_to, take_in
from lineage.history.commit.labels import name_spellings
from lineage.history.commit.plan.bases import base_of, on_other_copies, origin_of
from lineage.history.commit.plan.other_datasets import refuse_unrelated
from lineage.history.commit.plan.own_commits import OwnCommits, described, folder_in
from lineage.history.commit.plan.planning import Plan, plan
from lineage.history.commit.settings import SIDES, CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records import batches, lock_checks
from lineage.history.records.tasks import with_declared
from lineage.history.write.draft import pending
from lineage.history.write.outcome import Outcome
from lineage.history.write.saving import save
from lineage.model import progress
from lineage.model.batches import SHEET, BatchProgress
from lineage.model.columns import ANNOTATOR_KINDS, Task
from lineage.model.dates import past_moment
from lineage.model.records import Record, Stamp
from lineage.model.results import CommitResult, FileReading
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction, checked_name, checked_text


class Committing:
    """A commit that can be tried more than once. It reads its files again after a lost race."""

    def __init__(
        self,
        inputs: Sequence[Any],
        options: ReadOptions,
        settings: CommitSettings,
        store_is_above: bool = False,
        measure: batches.Measure | None = None,
    ) -> None:
        if not inputs:
            raise UsageError("there is no file to commit")
        # A pipe gives its bytes once, so each file is opened once.
        self.inputs = [opened(data, options) for data in inputs]
        self.options, self.settings = options, _checked(settings)
        self.store_is_above, self.measure = store_is_above, measure
        self._date = None if settings.date is None else past_moment(settings.date).isoformat()
        self._read_for: object = None
        self._intake: Intake | None = None
        self._commit_ids: dict[str, str] = {}
        self._declarations: list[Record] = []
        # What the files were last read against.
        self.known = Known()

    def __call__(self, transaction: Transaction) -> CommitResult:
        catalog = transaction.catalog
        all_new = not (catalog.all_commits or transaction.dry_run)
        timeline, stamp = Timeline.of(catalog), transaction.stamp
        intake, planned, earlier = self.plan(catalog, timeline, stamp, all_new)
        copies: list[str] = []
        # A batch's sheets have had checks of their own.
        unchecked = [file for file in intake.files if not file.is_returned]
        if planned.has_base and self.settings.base is None:
            copies += on_other_copies(earlier)
        elif unchecked and not planned.has_base:
            refuse_undoing(earlier, self.settings, planned.coverage, planned.outcome)
            refuse_replacing_decisions(earlier, self.settings, planned.outcome)
        timeline, outcome = planned.timeline, planned.outcome
        notes = (*planned.notes, *copies, *notes_on(timeline, intake, self.settings, outcome))
        warnings = (*planned.warnings, *warnings_on(timeline, outcome))
        if self.settings.base is None and not self.settings.snapshot and timeline.commits:
            for file in unchecked if planned.has_base or planned.coverage.is_whole else ():
                warnings += tuple(earlier.taken_back(file, origin_of(file, None)))
        warnings += tuple(refuse_doubling(timeline, outcome, self.settings.confirm))
        warnings += tuple(withdrawn_before(catalog.standing, timeline, outcome))
        warnings += tuple(self._on_date(timeline))
        returned = self._progress(catalog, intake, outcome, stamp)
        result = publish(transaction, timeline, outcome, *self._declarations)
        read = tuple(reading_of(file) for file in intake.files)
        return replace(result, read=read, notes=notes, warnings=warnings, batches=returned)

    def tasks_filled(self) -> tuple[Task, ...]:
        """Those that the files have a column for, once they are read."""
        intake = self._intake
        return tuple(intake.tasks[key] for key in intake.labels) if intake else ()

    def _on_date(self, timeline: Timeline) -> Iterator[str]:
        """A version holds all earlier work, so its date would name work that was done after it."""
        for last in timeline.commits[-1:]:
            if self._date and datetime.fromisoformat(self._date) < last.time:
                yield (
                    f"This is dated before {last.version}, whose work it includes. A date names "
                    "the last version up to it, so commit old files oldest first."
                )

    def _progress(
        self, catalog: Catalog, intake: Intake, outcome: Outcome, stamp: Stamp
    ) -> tuple[BatchProgress, ...]:
        """The batches that the files are sheets of, as they will stand after this commit."""
        sheets = {code for f in intake.files if f.is_returned for code in f.carried[SHEET].unique()}
        if not sheets:
            return ()
        timeline = Timeline.of(catalog)
        events = pl.concat([batches.answered(timeline), pending(outcome.events, timeline, stamp)])
        named = batches.named_in(batches.batches(catalog), sheets)
        return tuple(batches.progress_of(each, timeline, events, self.measure) for each in named)

    def plan(
        self, catalog: Catalog, timeline: Timeline, stamp: Stamp, all_new: bool = False
    ) -> tuple[Intake, Plan, OwnCommits]:
        catalog, self._declarations = with_declared(catalog, stamp, self.settings.tasks or {})
        self.known, handed_out = known_to(catalog, timeline), batches.batches(catalog)
        tasks = catalog.tasks_at(timeline.commits[-1]) if timeline.commits else catalog.tasks
        # Ids, labels and names are read against the stored ones, which a lost race has changed.
        reading = ([commit.id for commit in timeline.commits[-1:]], tasks)
        self.settings = name_spellings.as_stored(self.settings, timeline)
        inputs, on_files = without_instructions(self.inputs, handed_out)
        if self._intake is None or reading != self._read_for:
            self._intake = take_in(
                inputs,
                self.options,
                self.settings,
                self.known,
                tasks,
                timeline,
                catalog.annotator_kinds,
                all_new,
                handed_out,
                self._commit(catalog, self.settings.base),
            )
            self._read_for = reading
        is_first = not (timeline.commits or catalog.commits or self.settings.verbatim)
        if is_first and self._intake.rows.is_empty():
            raise InputError(f"{self._intake.files[0].table.name} has no rows")
        if self.store_is_above:
            refuse_unrelated(self._intake, timeline, catalog.path)
        if seen := self._commit(catalog, self.settings.unchanged_since):
            require_unchanged(timeline, seen, self._intake, self.settings)
        with progress.step("Comparing"):
            intake, kinds = self._intake, catalog.annotator_kinds
            if self.settings.is_history or not self.settings.verbatim:
                intake = without_erased(intake, catalog, timeline)
            if not self.settings.verbatim:
                intake = only_decided(intake, timeline, self.settings)
            intake, on_answers = new_answers(intake, handed_out, timeline, self.settings)
            settings, stated = self.settings, self._commit(catalog, self.settings.base)
            earlier = OwnCommits(catalog, timeline, intake, stamp.author, settings.annotator)
            # A snapshot is meant whole, wherever it came from.
            base = base_of(earlier, stated) if stated or not settings.snapshot else None
            planned = plan(timeline, intake, settings, stamp, base, kinds, catalog)
        copies = tuple(described(f, origin_of(f, stated), settings.annotator) for f in intake.files)
        outcome = planned.outcome.made_by("commit", copies=copies, date=self._date)
        if any(file.source.sha256 for file in intake.files):
            folders = tuple(folder_in(catalog.path.parent, file) for file in intake.files)
            outcome = outcome.made_by("commit", folders=folders, options=self._stated())
        notes = [*on_files, *planned.notes, *on_answers, *(base.notes() if base else ())]
        return intake, replace(planned, outcome=outcome, notes=notes), earlier

    def _stated(self) -> dict[str, Any]:
        """The options with which `status` tries the files again."""
        settings = {name: getattr(self.settings, name) for name in CommitSettings.REMEMBERED}
        reading: Mapping[str, Any] = self.options
        given = {n: v if isinstance(v, str | bool) else list(names(v)) for n, v in reading.items()}
        stated = {name: value for name, value in given.items() if value != []}
        return stated | {name: value for name, value in settings.items() if value}

    def _commit(self, catalog: Catalog, name: str | None) -> Commit | None:
        """What a name meant at the first attempt: HEAD moves when another writer wins."""
        if name is None:
            return None
        return catalog.resolve(self._commit_ids.setdefault(name, catalog.resolve(name).id))


def publish(
    transaction: Transaction, timeline: Timeline, outcome: Outcome, *also: Record
) -> CommitResult:
    """Make `outcome` the next version, unless it holds nothing, and add `also` either way."""
    head, body, dry_run = timeline.head, outcome.body, transaction.dry_run
    transaction.require_own_branch()
    branch = transaction.catalog.branch
    if outcome.is_empty:
        if also:
            transaction.publish(*also)
        return CommitResult(
            None, None, head.dataset_hash, head.rows, dry_run=dry_run, branch=branch
        )
    commit = prepared(transaction, timeline, outcome)
    transaction.publish(commit.record, *also)
    return CommitResult(
        version=commit.version,
        commit=None if dry_run else commit.id,
        dataset_hash=body.dataset_hash,
        rows=body.rows,
        votes=body.events.get("vote", 0),
        counts=body.counts,
        created_store=not (dry_run or transaction.catalog.manifests),
        dry_run=dry_run,
        branch=branch,
    )


def prepared(transaction: Transaction, timeline: Timeline, outcome: Outcome) -> Commit:
    """The commit, written but not yet published, if the locks allow it."""
    if lock_checks.overridden(transaction, timeline, outcome):
        body = replace(outcome.body, lock_override=transaction.override_lock)
        outcome = replace(outcome, body=body)
    return save(transaction, outcome)


def reading_of(file: Records) -> FileReading:
    columns = columns_by_role(file.table, file.roles)
    return FileReading(file.table.name, file.source.records, columns)


def columns_by_role(table: Table, roles: Roles) -> dict[str, tuple[str, ...]]:
    labels = [key for key in roles.keys("label") if key not in roles.vote_keys]
    if (gathered := roles.gathered) and not gathered.has_votes:
        labels = list(dict.fromkeys([*labels, *gathered.keys]))
    keys = {
        "id": roles.id,
        "text": roles.keys("text"),
        "label": labels,
        "votes": roles.vote_keys,
        "annotator": gathered.columns[len(gathered.keys) :] if gathered else [],
    }
    keys |= {detail: [key] for detail, key in roles.details.items()}
    keys |= {"attributes": roles.keys("attribute"), "ignored": roles.ignored}
    header = table.columns
    return {role: tuple(header[key] or key for key in each) for role, each in keys.items() if each}


def _checked(settings: CommitSettings) -> CommitSettings:
    if settings.annotator_kind not in (None, *ANNOTATOR_KINDS):
        raise UsageError(
            f"there is no kind of annotator {quoted(settings.annotator_kind)}",
            f"Use one of: {', '.join(ANNOTATOR_KINDS)}.",
        )
    if settings.prefer not in (None, *SIDES):
        raise UsageError(f"there is no side {quoted(settings.prefer)}", "Prefer file or store.")
    guideline, annotator = settings.guideline, settings.annotator
    return replace(
        settings,
        guideline=None if guideline is None else checked_name(guideline, "a guideline"),
        annotator=None if annotator is None else checked_name(annotator, "an annotator"),
        reason=checked_text(settings.reason, "the reason"),
    )
