import random

import polars as pl
import pytest

import lineage

PIECES = ["_", "x", "0041", "_x0042_", "_x005F", "\r", "\x01", "<r>", "</r>", " ", "😀", "&", "a"]


def test_any_text_comes_back_from_a_workbook(repo):
    rng = random.Random(0)
    texts = ["_x0041_x0042_", "_x0041\x01", "<r>\x01_x0041_</r>"]
    texts += ["".join([*rng.choices(PIECES, k=6), "."]) for _ in range(300)]
    repo.commit(pl.DataFrame({"id": map(str, range(len(texts))), "text": texts}))
    repo.export("rows.xlsx")
    copy = lineage.open("copy")
    copy.commit("rows.xlsx")
    assert copy.read()["text"].to_list() == texts


def test_an_emoji_takes_two_of_a_cells_characters(repo):
    repo.commit(pl.DataFrame({"id": ["1"], "text": ["😀" * 16_383 + "a"]}))
    repo.export("fits.xlsx")
    assert repo.hash("fits.xlsx").versions == ("v1",)
    repo.commit(pl.DataFrame({"id": ["2"], "text": ["😀" * 16_384]}))
    with pytest.raises(lineage.InputError, match="row 2 is longer"):
        repo.export("long.xlsx")
