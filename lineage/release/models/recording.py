"""Adding a model to the store."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from lineage.errors import ConflictError, quoted
from lineage.formats.options import ReadOptions
from lineage.history.query.selection import task_of
from lineage.history.records.models import Model, model_of, model_records
from lineage.history.records.record_tables import table_of
from lineage.model.record_kinds import MODEL
from lineage.release.models.metrics import Metrics, together
from lineage.release.models.provenance import artifact_at, code_at
from lineage.release.models.rows import RowChoice, rows_used
from lineage.release.models.tested_rows import of_test_rows, part_scored, require_task
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction, checked_name


class ModelRecording:
    """Everything is read once, however often the write has to be tried."""

    def __init__(
        self,
        catalog: Catalog,
        commit: Commit,
        name: str,
        sides: tuple[RowChoice, RowChoice],
        options: ReadOptions,
        metrics: list[Metrics],
        params: dict[str, Any],
        code: str | None,
        artifact: Path | None,
        force: bool,
    ) -> None:
        self._name, self._force = checked_name(name, "a model"), force
        task = options.get("task")
        task = None if task is None else task_of(catalog, commit, task).name
        train, test = sides
        evaluations = [each for each in metrics if each.rows_hash]
        for each in evaluations:
            require_task(each, task)
        if evaluations and test.where is None and test.ids is None:
            test = replace(test, ids=part_scored(catalog, commit, evaluations[0]))
        self._rows, warnings = rows_used(catalog, commit, (train, test), options)
        if len(tested := self._rows.filter("test")["id"]):
            metrics = [
                of_test_rows(catalog, commit, m, tested) if m.rows_hash else m for m in metrics
            ]
        self._warnings = (*warnings, *(w for m in metrics for w in _warnings(catalog, commit, m)))
        revision = code_at(code)
        self._body = {
            "name": self._name,
            "commit": commit.id,
            "dataset_hash": commit.body.dataset_hash,
            "task": task,
            "train_rows": int(self._rows["train"].sum()),
            "test_rows": int(self._rows["test"].sum()),
            "overlap": self._rows.filter("train", "test").height,
            "metrics": together(metrics),
            "code": revision and asdict(revision),
            "artifact": artifact and asdict(artifact_at(artifact)),
            **({"params": params} if params else {}),
        }

    def __call__(self, transaction: Transaction) -> Model:
        catalog = transaction.catalog
        if earlier := model_records(catalog).get(self._name):
            same = earlier.body == self._body and table_of(catalog, earlier).equals(self._rows)
            if same and transaction.stamp.message in (None, earlier.message):
                return replace(model_of(catalog, earlier), warnings=self._warnings)
            if not self._force:
                raise ConflictError(
                    f"the model {quoted(self._name)} is already recorded, on "
                    f"{model_of(catalog, earlier).version}, and this one differs",
                    "Choose another name, or pass --force to replace it.",
                )
        record = transaction.add(MODEL, self._body, self._rows)
        id = None if transaction.dry_run else record.id
        return replace(model_of(catalog, record), id=id, warnings=self._warnings)


def _warnings(catalog: Catalog, commit: Commit, metrics: Metrics) -> Iterator[str]:
    if metrics.dataset_hash not in (None, commit.body.dataset_hash):
        versions = catalog.versions_with(metrics.dataset_hash or "")
        yield (
            f"The metrics were measured on {versions[-1] if versions else 'another dataset'}, but "
            f"the model is recorded on {commit.version}. --at names the version that it saw."
        )
    if not metrics.ok:
        yield "The metrics come from predictions that failed eval's checks."
