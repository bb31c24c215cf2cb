"""Handing out work, measuring annotators, weighing their votes, and finding wrong labels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data, StrPath, as_texts
from lineage.formats.options import Names, ReadOptions, checked
from lineage.model.display import Results

if TYPE_CHECKING:
    from lineage.model.batches import BatchProgress
    from lineage.model.columns import Task
    from lineage.quality.aggregation.results import Aggregation
    from lineage.quality.agreement.results import AgreementReport
    from lineage.quality.annotators.results import AnnotatorsReport
    from lineage.quality.assigning.settings import Assignment
    from lineage.quality.audit.confident_learning import Method
    from lineage.quality.audit.results import AuditReport
    from lineage.quality.audit.sources import FileReader
    from lineage.quality.judging.results import JudgeReport
    from lineage.quality.review import ReviewQueue
    from lineage.store.catalog import Catalog
    from lineage.store.commits import Commit


class Quality(Base):
    def assign(
        self,
        to: Names,
        folder: StrPath | None = None,
        *,
        rows: int | None = None,
        where: str | None = None,
        pilot: int | None = None,
        overlap: float = 0,
        gold: float = 0,
        unsure: bool = False,
        task: str | None = None,
        guideline: str | None = None,
        format: str = "xlsx",
        seed: int = 0,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Assignment:
        """Write a shuffled sheet for each annotator into `folder`, and record the batch.

        It takes the rows that are not out already, and that meet `where` or else have no label.
        `commit` knows a returned sheet by itself.
        """
        from lineage.quality.assigning.assign import assign
        from lineage.quality.assigning.settings import AssignSettings

        settings = AssignSettings(
            to=tuple(as_texts(to)),
            task=task,
            guideline=guideline,
            rows=rows,
            where=where,
            pilot=pilot,
            overlap=overlap,
            gold=gold,
            unsure=unsure,
            format=format.lower().replace("_", "-"),
            seed=seed,
        )
        path = None if folder is None else Path(folder)
        return self._write(lambda t: assign(t, path, settings), message, dry_run)

    def batches(self) -> list[BatchProgress]:
        """Every batch that was handed out, oldest first, with what has come back of it."""
        from lineage.history.records.batches import progress
        from lineage.quality.assigning.overlap import overlap_of

        catalog = self._catalog()
        catalog.require_store()
        return Results(progress(catalog, overlap_of))

    def close_batch(
        self, name: str, *, message: str | None = None, dry_run: bool = False
    ) -> BatchProgress:
        """Stop waiting for a batch, so that its unanswered rows can be handed out again."""
        from lineage.history.records.batches import close

        return self._write(lambda t: close(t, name), message, dry_run)

    def agreement(
        self,
        at: str = "HEAD",
        *,
        task: str | None = None,
        where: str | None = None,
        ordinal: bool = False,
        by: str | None = None,
    ) -> AgreementReport:
        """Raw agreement, Fleiss' and Cohen's kappa and Krippendorff's alpha, with intervals.

        `ordinal` gives the labels an order. `by` is "guideline" or an attribute.
        """
        from lineage.quality.agreement.measure import measure_agreement

        return measure_agreement(*self._at(at), task, where, ordinal, by)

    def annotators(
        self,
        at: str = "HEAD",
        *,
        gold: Data | None = None,
        adjudicated: bool = False,
        where: str | None = None,
        by: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> AnnotatorsReport:
        """Each annotator's accuracy, ability, lean and flag, and each row's difficulty.

        `gold` is a file or table of known answers, read with `reading`, or a column of the
        version. `adjudicated` takes decisions as gold too. `task` names the task, if need be.
        """
        from lineage.quality.annotators.assess import assess_annotators

        return assess_annotators(*self._at(at), checked(reading), where, gold, adjudicated, by)

    def judge(
        self,
        at: str = "HEAD",
        *,
        annotators: Names = (),
        epsilon: float = 0.1,
        ordinal: bool = False,
        by: str | None = None,
        task: str | None = None,
        where: str | None = None,
    ) -> JudgeReport:
        """Whether each model can label in place of people, and where it errs.

        It judges the `annotators` named, or else those of the kind model. `epsilon` is how far one
        may lag behind a person, and `by` names an attribute.
        """
        from lineage.history.query.selection import task_of
        from lineage.quality.judging.judge import judge

        catalog, commit = self._at(at)
        judged = task_of(catalog, commit, task)
        return judge(catalog, commit, judged, as_texts(annotators), epsilon, where, by, ordinal)

    def aggregate(
        self,
        at: str = "HEAD",
        *,
        method: str | None = None,
        task: str | None = None,
        where: str | None = None,
        ordinal: bool = False,
        bayesian: bool = False,
        chains: int | None = None,
        draws: int | None = None,
        seed: int | None = None,
        commit: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        override_lock: str | None = None,
    ) -> Aggregation:
        """Each row's most probable label, given its votes and how reliable their annotators are.

        `method` is auto (the default), majority, dawid-skene (the default if `bayesian`), glad or
        minimax. `commit` makes a version with these labels.
        """
        from lineage.quality.aggregation import weighing
        from lineage.quality.aggregation.settings import AggregationSettings

        settings = AggregationSettings.checked(
            method, ordinal, bayesian, chains=chains, draws=draws, seed=seed
        )
        if not commit:
            return weighing.aggregate(*self._at(at), task, where, settings)
        return self._write(
            lambda t: weighing.aggregate_and_commit(t, at, task, where, settings),
            message,
            dry_run,
            override_lock,
        )

    def audit(
        self,
        probabilities: Data | None = None,
        *,
        score: str | None = None,
        positive: str | int | None = None,
        method: Method = "confident-learning",
        threshold: float | None = None,
        at: str = "HEAD",
        where: str | None = None,
        record: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> AuditReport:
        """The labels that are probably wrong, by confident learning. No label is changed.

        `probabilities` are out-of-fold predictions, as `evaluate` reads them. Without them a model
        makes its own, on folds that keep texts nearer than `threshold` together. `task` names the
        label, where there are several. `record` keeps the result, for `review` and `card`.
        """
        from lineage.history.query.selection import task_of
        from lineage.leakage.results import LeakSettings
        from lineage.quality.audit.audit import audit
        from lineage.quality.audit.recording import record_audit
        from lineage.release.splits.audit_folds import held_out_folds
        from lineage.release.splits.duplicates import check_threshold

        threshold = LeakSettings.threshold if threshold is None else threshold
        check_threshold(threshold)
        catalog, commit = self._at(at)
        task = task_of(catalog, commit, checked(reading).get("task"))
        folds = partial(held_out_folds, catalog, commit, threshold)
        read = _file_reader(catalog, commit, task, probabilities, reading, score, positive)
        report = audit(catalog, commit, task, where, method, read, folds)
        if not record:
            return report
        write = partial(record_audit, commit=commit, report=report, filtered=where is not None)
        return replace(report, recorded=self._write(write, message, dry_run))

    def review(
        self,
        probabilities: Data | None = None,
        *,
        at: str = "HEAD",
        where: str | None = None,
        limit: int | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ReviewQueue:
        """The rows whose votes disagree, or whose label is suspect, stale or outdated.

        Suspects come from `probabilities`, or else from the last recorded audit. `task` names the
        label, where there are several.
        """
        from lineage.history.query.selection import task_of
        from lineage.quality.audit.audit import audit
        from lineage.quality.review import review

        catalog, commit = self._at(at)
        task, audited = task_of(catalog, commit, checked(reading).get("task")), None
        if read := _file_reader(catalog, commit, task, probabilities, reading):
            audited = audit(catalog, commit, task, where, "confident-learning", read)
        return review(catalog, commit, task, where, limit, audited)


def _file_reader(
    catalog: Catalog,
    commit: Commit,
    task: Task,
    data: Data | None,
    options: ReadOptions,
    score: str | None = None,
    positive: str | int | None = None,
) -> FileReader | None:
    if data is None:
        return None
    from lineage.release.evaluation.class_probabilities import read_probabilities
    from lineage.release.evaluation.entries import PredictionReader

    of_file = options.copy()
    of_file.pop("task", None)
    reader = PredictionReader(of_file, score, positive)
    return partial(read_probabilities, catalog, commit, task, data, reader)
