"""Columns that are worked on together give what each gives alone."""

import random

import polars as pl
import pytest

from lineage.formats.tables.table import tidy
from lineage.model import wide
from lineage.model.columns import LINE


def table(rows, columns, values):
    chance = random.Random(rows * columns)
    cells = {f"c{n}": chance.choices(values, k=rows) for n in range(columns)}
    return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))


@pytest.mark.parametrize("rows", [0, 1, 7, 40])
def test_by_column(rows, monkeypatch):
    monkeypatch.setattr(wide, "_CELLS_AT_ONCE", 20)
    frame = table(rows, 25, ["a", " b ", None, "a text too long to be stored inline "])
    done = wide.by_column(frame.get_columns(), lambda cells: cells.str.strip_chars())
    assert pl.DataFrame(list(done)).equals(frame.select(pl.all().str.strip_chars()))


@pytest.mark.parametrize("columns", [1, 3, 30])
def test_tidy(columns):
    frame = table(200, columns, ["a", *["", " ", None] * columns]).with_row_index(LINE)
    kept = [row for row in frame.rows() if "a" in row]
    assert tidy(frame).rows() == [tuple(None if c == "" else c for c in row) for row in kept]
