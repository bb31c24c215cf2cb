"""Models as the store records them. `schemas/v1/records/model.json` describes the record."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from lineage.errors import NotFoundError, listed, quoted
from lineage.history.records.record_tables import table_of
from lineage.model.display import Result
from lineage.model.record_kinds import MODEL, ModelBody
from lineage.model.records import Record, filled
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Code:
    """A model's code. `dirty` if tracked files differed from `revision`; None if unknown."""

    revision: str
    dirty: bool | None


@dataclass(frozen=True)
class Artifact:
    name: str
    sha256: str
    bytes: int
    files: int


@dataclass(frozen=True)
class Model(Result):
    """A model of `version`. `id` is None after a dry run. `overlap` rows are in train and test."""

    name: str
    id: str | None
    version: str
    commit: str
    dataset_hash: str
    task: str | None
    train_rows: int
    test_rows: int
    overlap: int
    metrics: Mapping[str, float]
    params: Mapping[str, Any]
    code: Code | None
    artifact: Artifact | None
    time: datetime
    author: str
    message: str | None
    warnings: tuple[str, ...] = ()

    @property
    def params_in_words(self) -> dict[str, str]:
        """Texts as they are, and other values as JSON."""
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in self.params.items()
        }


def commit_of(catalog: Catalog, record: Record[ModelBody]) -> Commit:
    return catalog.all_commits[record.body["commit"]]


def model_of(catalog: Catalog, record: Record[ModelBody]) -> Model:
    code, artifact = record.body["code"], record.body["artifact"]
    return record.shown_as(
        Model,
        version=commit_of(catalog, record).version,
        params=record.body.get("params", {}),
        code=code and filled(Code, code),
        artifact=artifact and filled(Artifact, artifact),
        warnings=(),
    )


def model_records(catalog: Catalog) -> dict[str, Record[ModelBody]]:
    """Each name's newest record, oldest first."""
    known = (r for r in catalog.records(MODEL) if r.body["commit"] in catalog.all_commits)
    newest = {record.body["name"]: record for record in known}
    return dict(sorted(newest.items(), key=lambda item: item[1].time))


def listing(catalog: Catalog) -> list[Model]:
    catalog.require_store()
    return [model_of(catalog, record) for record in model_records(catalog).values()]


def record_named(catalog: Catalog, name: str) -> Record[ModelBody]:
    catalog.require_store()
    records = model_records(catalog)
    if name not in records:
        hint = f"The store has: {listed(records, most=12) or 'none yet'}."
        raise NotFoundError(f"there is no model {quoted(name)}", hint)
    return records[name]


def models_using(catalog: Catalog, ids: pl.Series) -> list[str]:
    """The names of the models that were trained or tested on any of these rows.

    A record that was replaced counts too, because its model may still be in use.
    """
    names = {
        record.body["name"]
        for record in catalog.records(MODEL)
        if table_of(catalog, record)["id"].is_in(ids.implode()).any()
    }
    return sorted(names)
