from itertools import combinations

import polars as pl
import pytest

from lineage import InputError
from lineage.leakage.search.parallel import blocks
from tests.leakage.plain_search import Writer, plain_pairs, table


def families(seed):
    writer = Writer(seed)
    texts = [writer.edited(text, 0.14) for text in writer.texts(50, (6, 20, 60)) for _ in range(4)]
    return writer.chance.sample(sorted(set(map(str.strip, texts))), 180)


def listed(report):
    return set(report.pairs.select("id", "other_id").iter_rows())


@pytest.mark.parametrize("exhaustive", [True, False])
def test_each_pair_once_and_no_group_chains(repo, monkeypatch, exhaustive):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8_000)
    texts = families(1)
    expected = {(a, b) for a, b in plain_pairs(texts, texts, raw=True) if int(a) > int(b)}
    report = repo.dupes(table(texts), raw=True, exhaustive=exhaustive)
    assert (listed(report), report.pair_count) == (expected, len(expected))
    assert report.matched_rows == len({row for pair in expected for row in pair})
    groups = report.groups.group_by("group").agg("id")["id"].to_list()
    assert max(map(len, groups)) == 4
    assert all((b, a) in expected for ids in groups for a, b in combinations(ids, 2))


def test_a_row_between_two_unlike_rows_joins_only_one(repo):
    report = repo.dupes(table(["aaaaaaaaaa", "bbaaaaaaaa", "aaaaaaaacc"], label=["x", "y", "x"]))
    assert report.pairs.select("id", "other_id", "group").rows() == [
        ("2", "1", 1),
        ("3", "1", None),
    ]
    assert (report.group_count, report.conflicting_groups) == (1, 1)


def test_equal_rows_are_listed_once_against_the_first(repo):
    report = repo.dupes(table(["other", *["same text"] * 10_000, "SAME TEXT", "same texts"]))
    assert listed(report) == {(str(number), "2") for number in range(3, 10_004)}
    assert [band.pairs for band in report.bands] == [9999, 1, 0, 1, 0]
    assert (report.group_count, report.groups.height) == (1, 10_002)


def test_no_duplicates(repo):
    report = repo.dupes(table(["one thing", "another", None], id=["a", "b", "c"]))
    assert (report.pair_count, report.group_count, report.empty_rows) == (0, 0, 1)
    assert repo.dupes(table(["alone"])).nearest["distance"].to_list() == [None]


@pytest.mark.parametrize("exhaustive", [True, False])
def test_across_finds_every_row_that_has_a_match_on_another_side(repo, exhaustive):
    texts = families(2)
    texts += texts[:40] + texts[:20]
    sides = Writer(2).chance.choices(["train", "test", "dev"], (6, 2, 1), k=len(texts))
    expected = {
        (a, b) for a, b in plain_pairs(texts, texts) if sides[int(a) - 1] != sides[int(b) - 1]
    }
    report = repo.dupes(table(texts, split=sides), across="split", exhaustive=exhaustive)
    assert listed(report) <= expected
    assert set(report.nearest.filter("matched")["id"]) == {a for a, _ in expected}
    assert (report.pairs["across"] != report.pairs["other_across"]).all()


def test_across_needs_two_sides_and_counts_rows_on_neither(repo):
    rows = table(["a text"] * 3, split=["train", "test", None])
    report = repo.dupes(rows, across="split")
    assert listed(report) == {("2", "1")}
    assert "1 row with no 'split'" in report.warnings[0]
    with pytest.raises(InputError, match="fewer than two values"):
        repo.dupes(rows[1:], across="split")
    with pytest.raises(InputError, match="no column 'fold'"):
        repo.dupes(rows, across="fold")


QUESTION = "How many sharks swim past the lighthouse each morning?"
EDITED = QUESTION.replace("swim", "swam")
PAGE = f"  A quiz for the whole family.\r\n{EDITED} Answers next week, by post."


def test_a_row_inside_a_longer_one(repo, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)
    texts = [QUESTION, "Something else altogether, and long enough", QUESTION + "!", QUESTION, PAGE]
    assert listed(repo.dupes(table(texts))) == {("3", "1"), ("4", "1")}
    report = repo.dupes(table(texts), contained=True)
    inside = report.pairs.filter(kind="contained")
    assert inside.select("id", "other_id", "group").rows() == [("1", "5", None), ("3", "5", None)]
    assert PAGE[inside["start"][0] : inside["end"][0]] == EDITED
    assert (report.pair_count, report.matched_rows, report.exhaustive) == (4, 4, True)


def test_rows_inside_others_across_sides(repo):
    rows = table([PAGE, QUESTION, QUESTION, QUESTION]).with_columns(
        split=pl.Series(["train", "train", "test", "test"])
    )
    inside = repo.dupes(rows, across="split", contained=True).pairs.filter(kind="contained")
    assert inside.select("id", "other_id").rows() == [("3", "1"), ("4", "1")]
