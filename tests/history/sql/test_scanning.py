"""The views read only what a query uses, and answer as a table of all their rows would."""

import subprocess
import sys

import polars as pl
import pytest

import lineage
from lineage.history.sql import dataset
from tests.store.damage import flipped


@pytest.fixture
def history(repo, commit):
    commit("id,text,label,n,place_", "1,one,pos,5,a", "2,two,neg,,b", "3,cell0_,,7,", "4,x,pos,1,a")
    commit("id,text,label,n,place_", "5,five,neg,7,b", "2,two,pos,,b", "1,one,,6,a", snapshot=True)
    return repo


def test_any_condition_and_columns_give_what_a_plain_table_gives(history):
    conditions = (
        "true", "id = '2'", "id = 'none'", "id IS NULL", "id IN ('1', '5')", "id != '1'",
        "id = '1' OR label = 'neg'", "id = '2' AND text = 'one'", "label IS NULL", "n > 5",
        "text LIKE 't%'", "text LIKE '%e'", "text = 'cell0_'", "place_ = 'a' AND label >= 'p'",
        "id IN (SELECT id FROM dataset_at('v1') WHERE label = 'neg')",
    )  # fmt: skip
    with history.connect() as db:
        for source, at in (("dataset", "v2"), ("dataset_at('v1')", "v1")):
            db.register("given", history.read(at))
            db.execute("CREATE OR REPLACE TEMP TABLE plain AS FROM given")
            for number, condition in enumerate(conditions):
                cells = ("*", "count(*)", "label", "n, id")[number % 4]
                found, expected = (
                    db.sql(f"SELECT {cells} FROM {each} WHERE {condition}").fetchall()
                    for each in (source, "plain")
                )
                assert found == expected, condition


def test_one_query_reads_several_versions(history):
    query = """SELECT id, a.label, b.label FROM dataset_at('v1') AS a
        FULL JOIN dataset_at('v2') AS b USING (id) JOIN dataset USING (id) ORDER BY id"""
    assert history.sql(query).rows() == [
        ("1", "pos", None),
        ("2", "neg", "pos"),
        ("5", None, "neg"),
    ]
    assert history.sql("SELECT count(*) FROM _states").item() == 4 + 3


def test_a_task_without_labels_has_its_column_as_in_an_export(repo, commit):
    commit("id,text", "1,one")
    repo.init(task="topic", labels=["a", "b"])
    for source in ("dataset", "dataset_at('v1')"):
        assert repo.sql(f"FROM {source}").to_dicts() == [{"id": "1", "text": "one", "topic": None}]
    assert repo.sql("FROM dataset").schema == repo.read().schema
    assert repo.read(where="topic > 3 OR topic IS NULL").height == 1


@pytest.mark.parametrize(
    ("table", "reads_it", "does_not"),
    [
        ("texts", "SELECT text FROM dataset", "SELECT label FROM dataset"),
        ("labels", "SELECT id FROM dataset WHERE label = 'pos'", "FROM texts"),
        ("events", "FROM votes", "FROM dataset"),
    ],
)
def test_damage_is_noticed_by_the_queries_that_read_it(history, table, reads_it, does_not):
    expected = history.sql(does_not)
    for path in history.path.glob(f"{table}/*"):
        path.chmod(0o644)
        path.write_bytes(flipped(path.read_bytes(), 20))
    with pytest.raises(lineage.DamagedStoreError, match="SHA-256"):
        history.sql(reads_it)
    assert history.sql(does_not).equals(expected)


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_what_ends_a_scan_is_not_blamed_on_the_query(history, monkeypatch, error):
    def failing(*_):
        raise error

    monkeypatch.setattr(dataset, "assembled", failing)
    with pytest.raises(error):
        history.sql("FROM dataset")
    with pytest.raises(error):
        history.read(where="label = 'pos'")


def test_rows_that_are_not_shown_are_counted(cli, history):
    query = "FROM range(70000)"
    assert "and 69,998 more rows" in cli(["sql", query, "--limit", 2]).output
    assert cli.json(["sql", query, "--limit", "40000"])[-1] == {"range": 39_999}
    cli(["sql", query, "--limit", 1, "--json", "-o", "all.csv"])
    assert pl.read_csv("all.csv").height == 70_000


def test_the_command_does_not_import_pandas(history):
    command = [sys.executable, "-X", "importtime", "-m", "lineage", "sql", "FROM dataset"]
    done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8", check=True)
    assert "five" in done.stdout
    assert "pyarrow.dataset" in done.stderr
    assert "pandas.core" not in done.stderr
