from datetime import date

import polars as pl
import pytest

import lineage
from lineage.history.sql import query as queries
from lineage.model import records
from tests.support import files_in


@pytest.fixture
def history(repo, commit):
    commit("id,text,label", "1,one,pos", "2,two,neg")
    repo.tag("it's done")
    commit("id,text,label", "1,one,", "2,two,pos", snapshot=True)
    commit("id,late column", "1,x")
    return repo


def test_a_cleared_label_stays_cleared_and_a_late_column_shows(history):
    assert history.sql("FROM dataset").rows() == [
        ("1", "one", None, "x"),
        ("2", "two", "pos", None),
    ]


def test_views_follow_at_while_functions_reach_every_version(history):
    counts = "SELECT (SELECT count(*) FROM commits), (SELECT count(*) FROM label_events)"
    assert history.sql(counts, at="v1").row(0) == (1, 2)
    assert history.sql("FROM dataset_at('v3')", at="v1").equals(history.read())


def test_functions_take_every_name_of_a_version(history):
    for name in ("v1", "V1", "HEAD~2", "v2~", "it's done", history.log()[-1].commit[:8]):
        quoted = name.replace("'", "''")
        assert history.sql(f"FROM dataset_at('{quoted}')").equals(history.read(name))
    for name in ("v4", "v0", "HEAD~3", "HEAD~x", "HEAD~1~1", "HEAD~1.2", "nope", ""):
        with pytest.raises(lineage.InputError, match="no version"):
            history.sql(f"FROM changes('v1', '{name}')")
        with pytest.raises(lineage.NotFoundError):
            history.read(name)


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO '{table}'",
        "WITH x AS (COPY (SELECT 1) TO '{table}') SELECT 1",
        "COPY dataset TO 'out.csv'",
        "FROM read_csv('round.csv')",
        "FROM 'round.csv'",
        "FROM read_text('round.csv')",
        "FROM read_parquet('{table}')",
        "FROM glob('*')",
        "ATTACH 'other.db'",
        "EXPORT DATABASE 'dump'",
        "SET enable_external_access = true",
        "SET temp_directory = '.'",
        "DELETE FROM dataset",
        "UPDATE dataset SET label = 'x'",
        "DROP VIEW dataset",
    ],
)
def test_a_query_can_neither_write_nor_read_files(history, tmp_path, query):
    before = files_in(tmp_path)
    with pytest.raises(lineage.InputError):
        history.sql(query.format(table=next(history.path.glob("texts/*"))))
    assert files_in(tmp_path) == before


def test_names_stay_names(repo):
    awkward = ['a"; DROP VIEW x; --', "b'c", "position", "depth", "at depth", "select", "x.y"]
    repo.commit(
        pl.DataFrame({"id": ["1"], "text": ["t"], "o'k": ["y"]} | {n: ["a"] for n in awkward}),
        label="o'k",
        task="o'k",
    )
    repo.commit(pl.DataFrame({"id": ["1"], "o'k": ["n"]} | {name: ["b"] for name in awkward}))
    assert repo.sql("FROM dataset_at('v1')").row(0) == ("1", "t", "y", *"a" * len(awkward))
    assert sorted(repo.sql("FROM changes('v1', 'v2')")["column"]) == sorted([*awkward, "o'k"])


def test_a_store_in_a_folder_that_looks_like_a_pattern(tmp_path, write):
    repo = lineage.open(tmp_path / "g[1] it's *" / "label=x" / "id=9")
    for label in ("pos", "neg"):
        repo.commit(write("a.csv", f"id,text,label\n1,t,{label}\n"))
    assert repo.read().rows() == repo.sql("FROM dataset").rows() == [("1", "t", "neg")]
    assert repo.diff("v1").changes["id", "old"].rows() == [("1", "pos")]


def test_a_prefix_of_two_ids_names_no_version(repo, commit, monkeypatch):
    content_id = records._content_id
    monkeypatch.setattr(records, "_content_id", lambda content: f"abcd{content_id(content)[4:]}")
    first = commit("id,text", "1,one").commit
    commit("id,text", "1,two")
    assert repo.sql(f"SELECT text FROM dataset_at('{first[:20]}')").item() == "one"
    with pytest.raises(lineage.InputError, match="no version"):
        repo.sql("FROM dataset_at('abcd')")


def test_a_result_is_exact_or_refused(history):
    def first(db, cells):
        return pl.concat(queries.run(db, f"SELECT {cells}")).row(0)

    with history.connect() as db:
        cells = """{'ORBIT': 1, 'HUGEINT': [sum(9007199254740993)]},
            {'a b': 1, 'i': INTERVAL 1 DAY}"""
        assert first(db, cells) == (
            {"ORBIT": 1, "HUGEINT": [9007199254740993]},
            "{'a b': 1, 'i': 1 day}",
        )
        for cell in (f"{2**100}", f"[{2**100}]", f"{2**128 - 1}::UHUGEINT"):
            with pytest.raises(lineage.InputError, match="does not fit in 64 bits"):
                first(db, cell)
        with pytest.raises(lineage.InputError, match="year outside"):
            first(db, "DATE '20000-01-01'")
        assert db.cursor().sql("SELECT current_setting('TimeZone')").fetchall() == [("UTC",)]


def test_results_of_any_type_come_out(cli, history):
    query = """SELECT 1 AS a, 2 AS a, sum(1) AS s, 'nan'::DOUBLE AS n, INTERVAL 1 DAY AS i,
        [1] AS l, 'infinity'::TIMESTAMP AS t, 0.5 AS d WHERE '界;' != ';'; /* done; */"""
    assert cli.json(["sql", query]) == [
        {"a": 1, "a_1": 2, "s": 1, "n": None, "i": "1 day", "l": [1], "t": None, "d": 0.5}
    ]
    for suffix in ("csv", "jsonl", "parquet"):
        cli(["sql", "FROM commits", "-o", f"commits.{suffix}"])
    assert pl.read_csv("commits.csv")["tags"][0] == """["it's done"]"""


def test_an_infinite_date_is_null_at_any_depth(history):
    query = """SELECT ['infinity'::DATE, DATE '2025-01-02'], map {1: '-infinity'::TIMESTAMP},
        {'a b': [{t: 'infinity'::TIMESTAMPTZ, n: sum(1)}]}, NULL::STRUCT(day DATE)"""
    assert history.sql(query).row(0) == (
        [None, date(2025, 1, 2)],
        {1: None},
        {"a b": [{"t": None, "n": 1}]},
        None,
    )
    with pytest.raises(lineage.InputError, match="year outside"):
        history.sql("SELECT {day: [DATE '20000-01-01']}")


@pytest.mark.parametrize("where", ["label=pos", 'label="pos"', "text=one two", "text=1"])
def test_a_text_without_its_quotes_is_pointed_out(history, where):
    with pytest.raises(lineage.InputError, match="single quotes") as caught:
        history.read(where=where)
    assert "__duckdb" not in str(caught.value)


def test_only_public_views_are_suggested(history):
    with pytest.raises(lineage.InputError, match='mean "dataset"'):
        history.sql("FROM datset")
    with pytest.raises(lineage.InputError) as caught:
        history.sql("FROM labels")
    assert "_labels" not in str(caught.value)
