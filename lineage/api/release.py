"""Splitting a dataset, scoring and recording models, and describing it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from lineage.api.base import Base, Data, StrPath
from lineage.formats.options import Names, ReadOptions, checked, names
from lineage.model.display import Results

if TYPE_CHECKING:
    from lineage.history.records.locks import Lock
    from lineage.history.records.models import Model
    from lineage.release.evaluation.results import Evaluation
    from lineage.release.models.graph import Graph
    from lineage.release.models.impact import Impact
    from lineage.release.splits.results import Split

    Params: TypeAlias = Mapping[str, Any] | StrPath
    Figures: TypeAlias = Mapping[str, float] | Evaluation | StrPath
    from lineage.release.card.results import Card


class Release(Base):
    def split(
        self,
        *,
        folds: int | None = None,
        test: float | None = None,
        seed: int | None = None,
        group_by: str | None = None,
        threshold: float | None = None,
        exhaustive: bool | None = None,
        task: str | None = None,
        where: str | None = None,
        redo: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        override_lock: str | None = None,
    ) -> Split:
        """Commit the attribute `fold` or `split`, stratified, with duplicates on one side.

        Only rows without a value get one, unless `redo`. What is None is as in the split that is
        being continued, or else seed 0 and threshold 0.3.
        """
        from lineage.release.splits.splitting import Splitting

        settings = {"folds": folds, "test": test, "seed": seed, "group_by": group_by}
        settings |= {"threshold": threshold, "task": task}
        splitting = Splitting(settings, where, redo, exhaustive)
        return self._write(splitting, message, dry_run, override_lock)

    def lock(
        self,
        value: str | int,
        *,
        column: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Lock:
        """Make writes that change the rows of this split or fold raise `LockedError`."""
        from lineage.history.records import locks

        return self._write(lambda t: locks.lock(t, str(value), column), message, dry_run)

    def unlock(
        self,
        value: str | int,
        *,
        column: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Lock:
        from lineage.history.records import locks

        return self._write(lambda t: locks.unlock(t, str(value), column), message, dry_run)

    def locks(self) -> list[Lock]:
        from lineage.history.records import locks

        catalog = self._catalog()
        catalog.require_store()
        return Results(locks.listing(catalog))

    def evaluate(
        self,
        predictions: Data,
        *,
        at: str = "HEAD",
        where: str | None = None,
        by: Names = (),
        score: str | None = None,
        positive: str | int | None = None,
        cutoff: float | None = None,
        compare: Data | None = None,
        leaks: Data | None = None,
        noise: float | None = None,
        resamples: int | None = None,
        seed: int = 0,
        **reading: Unpack[ReadOptions],
    ) -> Evaluation:
        """Check a file or table of predictions against a version's rows, and score it.

        A failed check raises nothing: see the result's `ok`. `label` and `score` name the columns
        of predicted labels and of scores, and `positive` the class that scores speak for.
        `compare` is a second model's predictions, `leaks` the pairs that `leak` found, and `noise`
        the share of labels that are wrong. `resamples=0` turns the intervals off.
        """
        from lineage.release.evaluation.entries import PredictionReader
        from lineage.release.evaluation.evaluation import EvaluationSettings, evaluate

        read = PredictionReader(reading, score, positive, cutoff)
        return evaluate(
            *self._at(at),
            predictions,
            read,
            EvaluationSettings(
                reading.get("task"), where, names(by), compare, leaks, noise, resamples, seed
            ),
        )

    def add_model(
        self,
        name: str,
        *,
        at: str = "HEAD",
        train_where: str | None = None,
        test_where: str | None = None,
        train_ids: Data | None = None,
        test_ids: Data | None = None,
        metrics: Figures | list[Figures] | None = None,
        params: Params | list[Params] | None = None,
        code: str | None = None,
        artifact: StrPath | None = None,
        force: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> Model:
        """Record what a model saw. It takes no version number; only `force` reuses a name.

        Rows are named by SQL conditions, or by ids in a list, file or table, and otherwise by the
        column `split`. `metrics` are numbers by name, an evaluation, or a JSON file of either.
        `params` are its settings by name, or a JSON or YAML file of them.
        `code` is a revision, by default git's. `task` names the task, if it is only one of them.
        """
        from lineage.release.models.metrics import metrics_of
        from lineage.release.models.params import params_of
        from lineage.release.models.recording import ModelRecording
        from lineage.release.models.rows import RowChoice

        sides = RowChoice("train", train_where, train_ids), RowChoice("test", test_where, test_ids)
        figures = metrics_of(metrics)
        path = None if artifact is None else Path(artifact)
        write = ModelRecording(
            *self._at(at),
            name,
            sides,
            checked(reading),
            figures,
            params_of(params),
            code,
            path,
            force,
        )
        return self._write(write, message, dry_run)

    def models(self) -> list[Model]:
        """The oldest first."""
        from lineage.history.records.models import listing

        return Results(listing(self._catalog()))

    def model(self, name: str) -> Model:
        from lineage.history.records.models import model_of, record_named

        catalog = self._catalog()
        return model_of(catalog, record_named(catalog, name))

    def impact(self, name: str, *, at: str = "HEAD") -> Impact:
        """A model's rows that were since relabelled, edited, removed, erased or found leaked."""
        from lineage.release.models.impact import impact

        catalog, commit = self._at(at)
        return impact(catalog, name, commit)

    def graph(self, at: str = "HEAD", *, name: str | None = None) -> Graph:
        """Files, versions, models and checks. `name` is the dataset's, by default its folder's."""
        from lineage.release.models.graph import graph

        return graph(*self._at(at), name)

    def card(
        self,
        at: str = "HEAD",
        *,
        name: str | None = None,
        license: str | None = None,
        data: StrPath | None = None,
    ) -> Card:
        """The facts of a version's datasheet. `data` is the export that is published with it."""
        from lineage.release.card.card import card

        return card(*self._at(at), name, license, None if data is None else Path(data))
