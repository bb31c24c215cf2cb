"""Labels that are typed into an exported workbook as the pages show them."""

import json

import openpyxl
import polars as pl
import pytest

from lineage.errors import InputError


def edited(repo, tmp_path, label, **cells):
    repo.commit(pl.DataFrame({"id": ["a", "b"], "text": ["Ada", "Ada met Bob"], "label": label}))
    repo.export(file := tmp_path / "rows.xlsx")
    book = openpyxl.load_workbook(file)
    sheet = book.worksheets[0]
    for place, cell in cells.items():
        sheet[place] = cell
    book.save(file)
    repo.commit(file)
    return [json.loads(row.label) for row in repo.rows().rows]


ADA = '[{"start":0,"end":3,"label":"PER"}]'


def test_the_empty_set_is_no_class(repo, tmp_path):
    found = edited(repo, tmp_path, ['["joy"]', '["pride"]'], C2="(no labels)", C3="joy, pride")
    assert found == [[], ["joy", "pride"]]


def test_spans_are_found_in_the_text_beside_them(repo, tmp_path):
    found = edited(repo, tmp_path, ADA, C2="(no spans)", B3="Then Ada met Bob", C3='"Bob" PER')
    assert found == [[], [{"start": 13, "end": 16, "label": "PER"}]]


def test_words_that_the_text_lacks_are_refused(repo, tmp_path):
    with pytest.raises(InputError, match=r"row 3.*Eve"):
        edited(repo, tmp_path, ADA, C3='"Eve" PER')
