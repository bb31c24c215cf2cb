"""The command line: its output, its exit codes, and its JSON against the schemas."""

import polars as pl
import pytest

from tests.support import files_in


@pytest.fixture
def history(cli, write):
    write("a.csv", "id,text,label\n1,the food was good,pos\n2,slow,neg\n3,fine,neu\n")
    write("b.csv", "id,text,label,reason\n1,the food was not good,neg,negation\n")
    write("g1.md", "Judge the words.\n")
    write("g2.md", "Judge the meaning.\n")
    first = cli("commit a.csv --guideline g1 -m first")
    cli("commit b.csv --guideline g2 --annotator a --update-text")
    return first


def test_commit_says_what_it_read_and_did(cli, history):
    assert "Read 3 records from a.csv (id: id; text: text; label: label)" in history.stdout
    assert "Created a store" in history.stdout
    assert "3 added" in history.stdout
    assert "nothing to commit" in cli("commit b.csv").stdout
    assert cli.json("commit b.csv")["version"] is None


def test_diff_shows_groups_transitions_and_marked_words(cli, history):
    lines = [" ".join(line.split()) for line in cli("diff v1 v2").stdout.splitlines()]
    assert lines[0] == "v1 → v2: 1 relabelled, 1 text edited"
    assert {
        "g2 1 1 relabelled, 1 text edited",
        "a 1 1 relabelled, 1 text edited",
        "pos neg 1",
    } < set(lines)
    assert lines[-1].startswith("1 text the food was {+not +}good a g2 v2 ")
    assert lines[-1].endswith("negation")


def test_diff_writes_the_contracts_columns(cli, history):
    cli("diff v1 --id 1 -o out.csv")
    columns = [
        "id",
        "change",
        "column",
        "old",
        "new",
        "annotator",
        "guideline",
        "reason",
        "version",
    ]
    assert pl.read_csv("out.csv").columns == columns
    assert cli("diff v2 v2 -o -").stdout == ",".join(columns) + "\n"


@pytest.mark.parametrize(
    ("command", "schema"),
    [
        ("commit a.csv --base HEAD --dry-run", "commit"),
        ("revert v2", "commit"),
        ("init --labels pos,neg,neu", "init"),
        ("diff v1", "diff"),
        ("diff a.csv", "diff"),
        ("log", "log"),
        ("show v1", "show"),
        ("blame 1", "blame"),
        ("hash a.csv", "hash"),
        ("verify --deep", "verify"),
        ("tag done", "tag"),
        ("guideline list", "guideline"),
        ("guideline show g1", "guideline"),
        ("sql --schema", "sql-schema"),
        ("sql 'FROM label_events'", "sql"),
    ],
)
def test_every_command_prints_text_or_json(cli, history, command, schema):
    assert cli.json(command, schema=schema)
    assert cli(command).stdout.strip()


@pytest.mark.parametrize(
    "command", ["commit a.csv --base HEAD", "revert v2", "tag t", "init", "guideline add g1 g1.md"]
)
def test_dry_runs_write_nothing(cli, history, tmp_path, command):
    before = files_in(tmp_path)
    cli(f"{command} --dry-run -m why")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("diff v1 v9", 1, "no version 'v9'"),
        ("diff v1 missing.csv", 1, "missing.csv"),
        ("diff v1 v2 -o out.doc", 2, "out.doc"),
        ("commit missing.csv", 1, "missing.csv"),
        ("blame 99", 1, "no row '99'"),
        ("export --where 'nope = 1'", 1, "nope"),
        ("export -o .lineage/manifests/00000001.json", 2, "inside a store"),
        ("export -o nowhere/out.csv", 1, "cannot be written"),
        ("sql 'SELEC 1'", 1, "syntax error"),
        ("tag v7", 2, "cannot be a tag"),
        ("revert", 2, "VERSION"),
        ("log --store elsewhere", 1, "no store"),
        ("guideline diff g1 g2", 1, "no document"),
    ],
)
def test_errors_are_one_message_with_an_exit_code(cli, history, command, code, message):
    result = cli(command, code=code)
    assert message in result.stderr
    assert result.stdout == ""


def test_tags_take_no_number_and_move_only_by_force(cli, history):
    cli("tag best v1 -m submitted")
    assert "already names v1" in cli("tag best v2", code=4).stderr
    assert cli.json("hash best")["versions"] == ["v1"]
    cli("tag best --force")
    assert [(v["version"], v["tags"]) for v in cli.json("log")] == [("v2", ["best"]), ("v1", [])]
    cli("tag best --delete")
    assert cli.json("tag") == []


def test_a_guidelines_document_never_changes(cli, history, tmp_path):
    cli.json("guideline add g1 g1.md")
    cli("guideline add g2 g2.md")
    cli("guideline add g1 g1.md")
    cli("guideline add g1 g2.md", code=4)
    assert cli("guideline show g1").stdout == "Judge the words.\n"
    assert "-Judge the words.\n+Judge the meaning." in cli.json("guideline diff g1 g2")["diff"]
    cli("guideline show g2 -o copy.md")
    assert (tmp_path / "copy.md").read_text() == "Judge the meaning.\n"


def test_a_query_comes_from_an_argument_a_file_or_stdin(cli, history, write):
    query = "SELECT label FROM dataset WHERE id = '1'; -- the first row\n"
    write("q.sql", "\ufeff" + query)
    for arguments in (["q.sql"], ["-f", "q.sql"], ["-"], [], [query]):
        assert (
            cli(["sql", *arguments, "--at", "v1", "-o", "-"], input=query).stdout == "label\npos\n"
        )


def test_the_store_is_found_upward_or_where_it_is_named(cli, history, tmp_path, monkeypatch):
    (tmp_path / "deep/er").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "deep/er")
    assert len(cli.json("log")) == 2
    cli(["--store", "own", "commit", tmp_path / "a.csv"])
    assert len(cli.json("log --store own")) == len(cli.json("log --store own/.lineage")) == 1
    monkeypatch.setenv("LINEAGE_STORE", "own")
    assert len(cli.json("log")) == 1


def test_text_stays_text_in_the_terminal_and_the_report(cli, write, tmp_path):
    text = "[bold]x[/nope] :smile: \x1b]0;title\x07 <script>"
    write("a.csv", "id,text,label\n1,t,pos\n")
    write("b.csv", f"id,text,label,reason\n1,{text},{text},{text}\n")
    cli("commit a.csv")
    cli(["commit", "b.csv", "-m", text])
    for command in ("diff v1", "blame 1", "log", "show", "sql 'FROM dataset'"):
        assert r"[bold]x[/nope] :smile: \x1b]0;title\x07 <script>" in cli(command).stdout
    cli("diff v1 -o report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_every_list_goes_to_the_terminal_a_file_or_json(cli, history, write, tmp_path):
    cli(["commit", write("c.csv", "id,split\n2,test\n")])
    for setup in ("tag t", "lock test", "remote add origin shared", "token add ann1"):
        cli(setup)
    cli("annotators alias a ann1")
    cli("erase 3 --reason asked --yes")
    for command, schema, first in (
        ("tag", "tag", "t"),
        ("tag list", "tag", "t"),
        ("branch list", "branches", "main"),
        ("lock", "locks", "split"),
        ("guideline", "guideline", "g1"),
        ("remote", "remotes", "origin"),
        ("remote list", "remotes", "origin"),
        ("token", "token", "ann1"),
        ("annotators alias", "aliases", "a"),
        ("erase --list", "erasures", '["3"]'),
    ):
        assert cli.json(f"{command} -o list.csv", schema=schema)
        assert pl.read_csv("list.csv").item(0, 0) == first
        assert cli(f"{command} -o -").stdout == (tmp_path / "list.csv").read_text("utf-8-sig")
        assert first.strip('["]') in cli(command).stdout
    assert "no models" in cli("model").stderr
    assert "give no name" in cli("tag u -o list.csv", code=2).stderr


def test_a_file_is_not_taken_for_a_guidelines_name(cli, history):
    assert "lineage guideline add g2 g2.md" in cli("guideline add g2.md", code=2).stderr
    assert [each["name"] for each in cli.json("guideline")] == ["g1", "g2"]


def test_switching_to_a_version_names_what_was_meant(cli, history):
    assert "revert --to v1" in cli("switch v1", code=1).stderr
    assert "there is no branch" in cli("switch nowhere", code=1).stderr


def test_switch_keeps_its_message(cli, history, tmp_path):
    cli("switch -c other -m 'a second opinion'")
    assert "a second opinion" in max(tmp_path.glob(".lineage/manifests/*.json")).read_text()
