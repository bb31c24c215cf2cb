"""Columns that are worked on together give what each gives alone."""

import random

import polars as pl
import pytest

from lineage.formats.tables.table import tidy
from lineage.model import wide
from lineage.model.columns import LINE, Column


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


def test_a_later_commit_looks_at_each_column_a_fixed_number_of_times(repo, commit, monkeypatch):
    looks, key, equals = [], Column.key.fget, Column.__eq__
    monkeypatch.setattr(Column, "key", property(lambda own: looks.append(1) or key(own)))
    monkeypatch.setattr(Column, "__eq__", lambda own, other: looks.append(1) or equals(own, other))

    def looks_at(width):
        header = ",".join(["id,text", *(f"c{n}" for n in range(width))])
        commit(header, "1,one" + f",old {width}" * width)
        looks.clear()
        commit(header, "1,one" + f",new {width}" * width)
        return len(looks)

    narrow, wide = looks_at(50), looks_at(200)
    assert wide < 4.2 * narrow
