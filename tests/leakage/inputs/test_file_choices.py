"""`--where` and `--task` on a file, and the wording of the readers' advice."""

import polars as pl
import pytest

from lineage import InputError, NotFoundError
from lineage.errors import advice
from lineage.leakage.inputs.hints import CORPUS, reworded

ROWS = """comment_text,target,size
the parcel never came,neg,10
the parcel never came,neg,9
the parcel never came,pos,11
lovely shoes,pos,12
"""


def test_a_condition_sees_numbers_and_both_names_of_a_column(cli, repo, write, tmp_path):
    write("rows.csv", ROWS)
    write("web.csv", "text\nThe parcel never came\n")
    report = repo.dupes("rows.csv", where="size > 9 AND text = comment_text")
    assert (report.rows, report.read[0].records) == (3, 4)
    assert report.pairs.select("id", "other_id").rows() == [("3", "1")]
    cli("leak rows.csv --against web.csv --where \"target = 'pos'\" --export-clean clean.csv")
    assert pl.read_csv("clean.csv")["size"].to_list() == [12]
    assert "no row" in cli("dupes rows.csv --where false", code=1).stderr


@pytest.mark.parametrize("method", ["dupes", "shortcuts"])
def test_a_task_must_be_the_file_s_or_the_store_s(repo, write, method):
    path = write("rows.csv", ROWS)
    with pytest.raises(NotFoundError, match="no task 'mood'"):
        getattr(repo, method)(path, task="mood")
    assert getattr(repo, method)(path, task="size").read[0].columns["label"] == ("size",)
    repo.commit(pl.DataFrame({"text": ["x"], "label": ["pos"]}), task="mood")
    assert getattr(repo, method)(path, task="mood").read[0].columns["label"] == ("target",)


@pytest.mark.parametrize(
    ("given", "for_a_corpus"),
    [
        (
            advice("Pass {--no-quotes}", ", or {--quotes} if so."),
            "Pass --corpus-no-quotes, or --corpus-quotes if so.",
        ),
        (
            advice("Name it with {--label}", ", or with {--attribute} if not."),
            "Name it with --corpus-label.",
        ),
        (
            advice("It is 'a. --id', unless {--annotator} is.", "Pass {--format}."),
            "Pass --corpus-format.",
        ),
        (advice("Its columns are '--id', 'b'.", "Pass {--task}."), "Its columns are '--id', 'b'."),
    ],
)
def test_advice_names_only_options_that_exist(given, for_a_corpus):
    assert reworded(given, CORPUS) == for_a_corpus


def test_advice_about_a_corpus(repo, write):
    rows = write("rows.csv", ROWS)
    export = write("ann1.jsonl", '{"id":1,"text":"lovely shoes","label":["pos"],"Comments":[]}\n')
    said = " ".join(repo.leak(rows, against=export).warnings)
    assert "--corpus-format" in said
    assert "--annotator" not in said
    with pytest.raises(InputError, match="--corpus-encoding"):
        repo.leak(rows, against=write("web.csv", "text\nsmörgås\n".encode("cp1252")))
