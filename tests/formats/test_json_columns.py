"""The type of a structured column is that of all its batches, which need not fit in memory."""

import json

import polars as pl
import pytest

from lineage.formats.arrow import json_columns
from lineage.formats.tables.writing import JSON

CASES = {
    "late items": ([[], [], ["a"]], pl.List(pl.String)),
    "a late value": ([None, None, {"a": 1}], pl.Struct({"a": pl.Int64})),
    "a late key": ([{"a": 1}, {"a": 2}, {"a": 3, "b": 4}], JSON),
    "a late type": ([[1], [2], ["x"]], JSON),
    "a huge number": ([[1], [2], [2**70]], JSON),
}


@pytest.mark.parametrize("case", CASES)
def test_the_last_batch_decides_too_though_all_wait_on_disk(monkeypatch, case):
    monkeypatch.setattr(json_columns, "READER_BYTES", 0)
    values, kind = CASES[case]
    cells = (None if value is None else json.dumps(value) for value in values)
    frames = (pl.DataFrame({"v": [cell]}, schema={"v": pl.String}) for cell in cells)
    rows = pl.concat(json_columns.with_types(json_columns.as_json(f, ["v"]) for f in frames))
    assert rows.schema["v"] == kind
    back = map(json.loads, rows["v"].ext.storage()) if kind == JSON else rows["v"].to_list()
    assert list(back) == values


def test_uneven_values_are_passed_on_before_later_batches_are_read():
    batches = [[], ['{"a":1}', '{"b":2}'], ["3"]]  # an export's first is empty
    frames = (pl.DataFrame({"v": cells}, schema={"v": pl.String}) for cells in batches)
    typed = json_columns.with_types(json_columns.as_json(f, ["v"]) for f in frames)
    assert (next(typed).height, next(frames)["v"].to_list()) == (2, ["3"])
