"""Reading a file of predictions: its ids, and the columns that may hold what a model said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import polars as pl

from lineage.errors import InputError
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.known import Known
from lineage.formats.files.source import Source
from lineage.formats.json.records import table_of
from lineage.formats.json.values import JsonFile
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.predictions.probabilities import id_keys, ids_in
from lineage.formats.readers import open_table, opened
from lineage.formats.tables import usual_names
from lineage.formats.tables.ahead import read_ahead
from lineage.formats.tables.table import Table
from lineage.model import progress
from lineage.model.columns import LINE, column_key
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.column_names import Columns, first, fold_column, usual_columns
from lineage.release.evaluation.packed import unpacked


@dataclass(frozen=True)
class PredictionFile:
    """`cells` has `LINE` and the columns in use, and is aligned with `ids`, which may repeat."""

    table: Table
    id_keys: Sequence[str]
    columns: Columns
    fold: str | None
    ids: pl.Series
    cells: pl.DataFrame

    def name_of(self, key: str) -> str:
        return self.table.columns[key] or key

    def only(self, kept: pl.Series) -> "PredictionFile":
        return replace(self, ids=self.ids.filter(kept), cells=self.cells.filter(kept))


def _by_id(data: Any, options: ReadOptions) -> Table | None:
    """A mapping, or a JSON file that is one, from each id to its prediction, as SQuAD's are."""
    name = "the predictions"
    if isinstance(data, Source) and data.suffix == ".json":
        objects = list(islice(JsonFile(data).objects(careful=True), 2))
        name, data = data.name, objects[0][1] if len(objects) == 1 else None
    if not isinstance(data, Mapping) or not data:
        return None
    columns = {*map(column_key, column_options(options)), *usual_names.ALL, "prediction"}
    are_records = any(
        isinstance(value[0] if isinstance(value, list) and value else value, dict)
        for value in data.values()
    )
    if are_records or any(column_key(str(key)) in columns for key in data):
        return None
    records = ({"id": str(id), "prediction": value} for id, value in data.items())
    return table_of(enumerate(records, 1), name, "record")


def read_file(
    data: Any, options: ReadOptions, score: str | None, known: Known, answers: TrueLabels | None
) -> PredictionFile:
    data = opened(data, options)
    table = data if isinstance(data, Table) else _by_id(data, options)
    table = table or open_table(data, options)[0]
    if not table.columns:
        raise InputError(f"{table.name} has no rows")
    ids = id_keys(table, options, known)
    claims = Claims(table, known)
    claims.take(ids)
    label, scores = claims.given(options.get("label")), claims.given(score)
    if answers and (answers.one_a_row or answers.kind == "sets") and not (label and scores):
        spread = unpacked(table, ids, scores or label, answers)
        if spread is not table:
            table, claims, label, scores = spread, Claims(spread, known), [], []
            claims.take(ids)
    fold = fold_column(claims)
    if label or scores:
        columns = Columns(first(label), first(scores), named=True)
    else:
        columns = usual_columns(claims, answers)
    keys = list(dict.fromkeys(filter(None, [*ids, fold, *columns.keys, *columns.rivals])))
    batches = [pl.DataFrame(schema={LINE: pl.Int64} | dict.fromkeys(keys, pl.String))]
    with progress.step(f"Reading {table.name}") as advance:
        for batch in read_ahead(table.batches()):
            batches.append(batch.select(LINE, *keys))
            advance(batch.height)
    cells = pl.concat(batches, rechunk=True)
    if cells.is_empty():
        raise InputError(f"{table.name} has no rows")
    return PredictionFile(table, ids, columns, fold, ids_in(table, cells, ids), cells)
