"""Pages of rows and changes, and figures over time."""

import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import lineage
from lineage.errors import NotFoundError, UsageError
from lineage.history.query import memo, row_index
from lineage.history.read.timeline import Timeline
from lineage.model.tables import TABLES


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    repo, file = lineage.open(folder, author="lead"), folder / "round.csv"
    for lines in (
        "1,Good (very) day,pos\n2,ΚΑΛΗ μέρα,pos\n3,bad day,neg\n10,x.y,\n",
        "1,Good (very) day,neg\n2,ΚΑΛΗ μέρα,neu\n3,bad night,neg\n",
    ):
        file.write_text(f"id,text,label\n{lines}", encoding="utf-8")
        repo.commit(file)
    return folder


@pytest.fixture
def small(built, repo, tmp_path):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    return repo


def ids(page):
    return [each.id for each in getattr(page, "rows", None) or getattr(page, "changes", ())]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["1", "2", "3", "10"]),
        ({"search": "DAY"}, ["1"]),
        ({"search": "day", "at": "v1"}, ["1", "3"]),
        ({"search": " day  (VERY "}, ["1"]),
        ({"search": "καλη"}, ["2"]),
        ({"search": "."}, ["10"]),
        ({"search": "1"}, ["1", "10"]),
        ({"label": "neg", "search": "bad"}, ["3"]),
        ({"status": "unlabelled"}, ["10"]),
    ],
)
def test_rows(small, options, expected):
    page = small.rows(**options)
    assert (ids(page), page.total) == (expected, len(expected))


def test_a_page_has_its_texts_and_the_whole_total(small):
    page = small.rows(offset=2, limit=1)
    assert (page.total, page.rows[0].texts, page.rows[0].label) == (4, {"text": "bad night"}, "neg")
    assert small.rows(offset=10**30).rows == small.changes("v1", offset=10**30).changes == ()
    for bad in ({"offset": -1}, {"limit": 10**6}, {"status": "x"}, {"search": "a" * 501}):
        with pytest.raises(UsageError):
            small.rows(**bad)


def test_rows_without_texts_or_labels(repo, commit, tmp_path):
    commit("id,annotator,label", "a1,ann1,x", "b1,ann1,y")
    assert ids(repo.rows(search="B")) == ["b1"]
    bare = lineage.open(tmp_path / "bare")
    bare.commit(pl.DataFrame({"id": ["1"], "text": ["a"]}))
    assert (bare.rows().task, bare.rows().rows[0].status, bare.tasks()) == (None, "unlabelled", [])


def test_changes(small):
    page = small.changes("v1", "v2")
    assert (ids(page), page.counts) == (["1", "2", "3"], small.diff("v1", "v2").counts)
    assert ids(small.changes("v1", label="neu")) == ["2"]
    assert ids(small.changes("v1", label="pos", offset=1)) == ["2"]
    assert ids(small.changes("v1", label="bad day")) == []
    assert small.changes("v1", change="text_edited").changes[0].texts == {"text": "bad night"}
    with ThreadPoolExecutor(4) as pool:
        pages = pool.map(lambda n: ids(small.changes("v1", offset=n % 3, limit=1)), range(12))
    assert list(pages) == [["1"], ["2"], ["3"]] * 4


def test_a_preview_takes_the_options_of_commit(small):
    file = pl.DataFrame({"key": ["1"], "label": ["neu"]})
    diff = small.preview(file, at="v1", id="key", guideline="g", annotator="ann1", reason="why")
    line = diff.changes["old", "new", "guideline", "annotator", "reason"].rows()
    assert (line, len(small.log())) == ([("pos", "neu", "g", "ann1", "why")], 2)
    with pytest.raises(TypeError, match="snapshots"):
        small.preview(file, snapshots=True)


def test_changes_go_by_their_versions_present_names(small):
    small.branch("other")
    other = lineage.open(small.path, branch="other")
    for id in "13":
        other.commit(pl.DataFrame({"id": [id], "label": ["new"]}))

    def versions():
        return [change.version for change in small.changes("v2", "other").changes]

    assert versions() == ["other:v3", "other:v4"]
    small.merge("other:v3")
    assert versions() == ["v3", "other:v4"]


def test_a_file_is_no_version(small):
    with pytest.raises(NotFoundError, match="no version"):
        small.changes("v1", "round.csv")


def test_sets_count_and_match_by_member(repo):
    repo.init(kind="set")
    repo.commit(pl.DataFrame({"id": ["1", "2"], "label": ['["a","b"]', '["b"]']}))
    repo.commit(pl.DataFrame({"id": ["1", "2"], "label": ['["b"]', "[]"]}))
    assert ids(repo.rows("v1", label="a")) == ids(repo.changes("v1", label="a")) == ["1"]
    assert [(b.labelled, b.classes) for b in repo.trend().balance] == [
        (2, {"a": 1, "b": 2}),
        (2, {"b": 1}),
    ]


def test_an_erasure_empties_the_memos(small):
    assert small.changes("v1", "v2", change="text_edited").changes[0].new == "bad night"
    assert ids(small.rows("v2", search="night")) == ["3"]
    small.erase("3", reason="asked")
    assert ids(small.rows("v2", search="night")) == []
    assert all(key[1][0] for each in memo._memos for key in each._values if key[0] == small.path)
    assert "night" not in repr(small.changes("v1", "v2"))


def test_trend_is_each_version_measured_alone(repo):
    draw = random.Random(3)

    def vote(on, names):
        votes = [(str(n), name, draw.choice("aab")) for n in range(12) for name in names]
        on.commit(pl.DataFrame(votes, ["id", "annotator", "label"], orient="row"))

    vote(repo, ["ann1", "ann2"])
    repo.branch("other")
    vote(lineage.open(repo.path, branch="other"), ["ann3"])
    vote(repo, ["ann4"])
    repo.merge("other")
    repo.withdraw("ann1", reason="guessing")
    repo.commit(pl.DataFrame({"id": ["1", "2", "3"], "label": ["c", "a", "a"]}), snapshot=True)
    repo.revert()
    trend = repo.trend()
    assert len(trend.balance) == len(trend.agreement) == 6
    for balance, agreement in zip(trend.balance, trend.agreement, strict=True):
        labels = Counter(row.label for row in repo.rows(balance.version).rows if row.label)
        assert (balance.classes, balance.labelled) == (labels, labels.total())
        assert agreement.alpha == pytest.approx(repo.agreement(agreement.version).alpha)


@pytest.mark.parametrize("seed", range(2))
def test_trend_follows_votes_that_are_replaced_renamed_or_lose_their_row(repo, seed):
    draw = random.Random(seed)

    def vote(names, day, labels="abc"):
        rows = draw.sample(range(30), 20)
        votes = [(str(n), name, draw.choice(labels)) for n in rows for name in names]
        votes = pl.DataFrame(votes, ["id", "annotator", "label"], orient="row")
        repo.commit(votes.with_columns(labelled_at=pl.lit(f"2024-01-{day:02}")))

    vote(["ann1", "ann2", "ann3"], 5)
    vote(["ann1", "ann4"], 9)
    vote(["ann1", "ann2"], 7)
    repo.remap({"c": "b"})
    repo.rm([row.id for row in repo.rows().rows[:6]], reason="spam")
    repo.revert()
    repo.alias({"ann4": "ann3"})
    vote(["ann2", "ann5"], 11, "ab")
    repo.withdraw("ann2", reason="guessing")
    repo.erase(repo.rows().rows[0].id, reason="asked")
    measured = repo.trend().agreement
    assert len(measured) >= 8
    for each in measured:
        alone = repo.agreement(each.version)
        assert (each.rows, each.alpha) == (alone.rows, pytest.approx(alone.alpha))
        assert each.interval == pytest.approx(alone.intervals["alpha"])


def test_the_index_reads_what_a_scan_reads(small, commit, monkeypatch):
    monkeypatch.setattr(row_index, "ROW_GROUP", 2)
    monkeypatch.setattr(row_index, "_READ_WHOLE_BYTES", 0)
    commit("id,text,lang,label", "10,x.z,el,pos", "11,new,en,neg")
    catalog, head = small._at("HEAD")
    for wanted in (["10"], ["11", "1", "3", "absent"], []):
        wanted = pl.Series("id", wanted, pl.String)
        indexed = row_index.narrowed(catalog, head, wanted, *TABLES)
        for table in TABLES:
            keys = {"texts": ["text"], "attributes": ["lang"]}.get(table, [])
            assert indexed.lines(table).equals(Timeline(head.line).lines(table, wanted, keys))


def test_a_memo_keeps_to_its_weight_and_keeps_no_failure(small):
    kept, catalog = memo.Memo(5, len), small._catalog()
    assert [kept.get(catalog, n, lambda: "ab") for n in (1, 2, 1, 3)] == ["ab"] * 4
    assert [kept.get(catalog, n, lambda: "") for n in (1, 2, 3)] == ["ab", "", "ab"]
    with pytest.raises(ZeroDivisionError):
        kept.get(catalog, 4, lambda: 1 / 0)
    assert kept.get(catalog, 4, lambda: "c") == "c"


def test_blame_suggests_an_id_in_another_case(repo, commit):
    commit("id,text", "T1,one", "T2,two")
    with pytest.raises(lineage.NotFoundError, match=r"Did you mean 'T1'\?"):
        repo.blame("t1")
    with pytest.raises(lineage.NotFoundError, match=r"before it$"):
        repo.blame("t3")
