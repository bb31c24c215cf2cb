"""Recording models, and tracing what they saw."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Unpack

from lineage.api.base import Base, Data, StrPath
from lineage.formats.options import ReadOptions, checked

if TYPE_CHECKING:
    from lineage.history.records.models import Model
    from lineage.release.evaluation.results import Evaluation
    from lineage.release.models.graph import Graph
    from lineage.release.models.impact import Impact

    Figures: TypeAlias = Mapping[str, float] | Evaluation | StrPath


class Models(Base):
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
        `code` is a revision, by default git's. `task` names the task, if it is only one of them.
        """
        from lineage.release.models.metrics import metrics_of
        from lineage.release.models.recording import Recording
        from lineage.release.models.rows import Side

        sides = Side("train", train_where, train_ids), Side("test", test_where, test_ids)
        figures = metrics_of(*metrics) if isinstance(metrics, list) else metrics_of(metrics)
        path = None if artifact is None else Path(artifact)
        write = Recording(*self._at(at), name, sides, checked(reading), figures, code, path, force)
        return self._write(write, message, dry_run)

    def models(self) -> list[Model]:
        """The oldest first."""
        from lineage.history.records.models import listing

        return listing(self._catalog())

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
