import json

import polars as pl
import pytest

from tests.support import files_in

LEAK = "leak --against corpus.csv"
EVERYTHING = f"{LEAK} --export-clean clean.csv --record --remove --reason public -m tidy"


@pytest.fixture(autouse=True)
def store(cli, write):
    write("rows.csv", "id,text,label\n1,the parcel never came,neg\n2,lovely shoes,pos\n")
    write("corpus.csv", "text\nThe parcel never came!\n")
    cli("commit rows.csv")


def test_all_at_once(cli, repo):
    done = json.loads(cli(f"{EVERYTHING} --json").stdout)
    assert (done["clean_rows"], done["removal"]["version"]) == (1, "v2")
    assert pl.read_csv("clean.csv")["id"].to_list() == [2]
    assert repo.log()[0].message == "tidy"
    assert "public" in cli("diff v1 v2").stdout
    assert cli.json("show v1")["checks"] == [done["check"]]
    assert "1 of 2 rows matched corpus.csv" in cli("show v1").stdout
    assert "corpus.csv" not in cli("show v2").stdout


def test_a_dry_run(cli, tmp_path):
    before = files_in(tmp_path)
    printed = cli(f"{EVERYTHING} --dry-run").output
    for words in ("Would write 1 clean row", "Would record", "Would commit v2: 1 removed"):
        assert words in printed
    assert files_in(tmp_path) == before


def test_rows_on_stdout_are_not_mixed_with_messages(cli):
    assert len(cli(f"{EVERYTHING} -o -").stdout.splitlines()) == 2


def test_a_file_is_read_again_with_the_same_options(cli, write, tmp_path):
    write("odd.txt", "words;n\nthe parcel never came;1\nsmörgås;2\n".encode("cp1252"))
    cli(f"{LEAK} odd.txt --text words --delimiter ; --encoding cp1252 --export-clean clean.jsonl")
    assert (tmp_path / "clean.jsonl").read_text("utf-8") == '{"words":"smörgås","n":"2"}\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--reason why", "add --remove"),
        ("-m why", "add --record or --remove"),
        ("rows.csv --remove", "acts on a version"),
        ("rows.csv --record", "acts on a version"),
        ("--export-clean clean.docx", "cannot write"),
        ("- --export-clean clean.csv", "save them to a file"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_search(cli, arguments, message):
    assert message in cli(f"leak --against missing.csv {arguments}", code=2).stderr


def test_a_dry_run_says_that_the_pairs_are_written(cli):
    assert "-o is written in a dry run" in cli(f"{EVERYTHING} --dry-run -o pairs.csv").stderr
    assert pl.read_csv("pairs.csv")["id"].to_list() == [1]


def test_locked_rows_are_removed_only_with_a_reason(cli, repo, commit):
    commit("id,split", "1,test")
    repo.lock("test")
    cli(f"{LEAK} --override-lock public", code=2)
    cli(f"{LEAK} --remove", code=3)
    cli(f"{LEAK} --remove --override-lock public")
    assert repo.read()["id"].to_list() == ["2"]
