"""Files that have a plausible wrong reading: each is read rightly, refused, or warned of."""

import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import lineage


def label_studio(*tasks):
    return json.dumps(
        [
            {"id": n, "data": data, "annotations": [{"completed_by": 1, "result": result}]}
            for n, (data, result) in enumerate(tasks, 1)
        ]
    )


def span(to_name, start, end, text):
    value = {"start": start, "end": end, "text": text, "labels": ["P"]}
    return [{"from_name": "names", "to_name": to_name, "type": "labels", "value": value}]


@pytest.fixture
def wide(commit):
    commit("id,text,a,b", "1,one,pos,neg", "2,two,pos,pos", vote_columns=["a", "b"])


def test_known_annotators_columns_are_votes_beside_a_label_column_too(repo, commit, wide):
    sheet = ("id,text,label,a,b", "1,one,,neg,neg", "2,two,pos,neg,neg")
    assert commit(*sheet, adjudicate=True, dry_run=True).votes == 0
    assert commit(*sheet).votes == 4
    assert repo.read().rows() == [("1", "one", "neg"), ("2", "two", "neg")]


@pytest.mark.parametrize("label", ["[0, 1, 0]", "[0, 1]", '[""B"", ""O"", ""O""]'])
def test_lists_whose_order_matters_are_no_sets(commit, label):
    with pytest.raises(lineage.InputError, match="line 2: the order"):
        commit("id,text,label", f'1,a b c,"{label}"')


def test_span_triples_among_words_are_no_class(commit):
    with pytest.raises(lineage.InputError, match="not a list of spans"):
        commit("id,text,label", '1,Ann,"[[0,3,""P""]]"', "2,rain,none")


def test_spans_on_one_of_a_pair_are_never_moved_to_the_other(repo, write):
    task = {"premise": "Bob ran far", "hypothesis": "Al sat"}, span("hypothesis", 0, 2, "Al")
    assert not repo.commit(write("a.json", label_studio(task))).warnings
    assert json.loads(repo.read()["label"].item())[0]["on"] == "hypothesis"
    repo.export("out.json", format="label-studio")
    (shown,) = json.loads(Path("out.json").read_text())
    assert [result["to_name"] for result in shown["predictions"][0]["result"]] == ["hypothesis"]


def test_the_text_is_the_field_that_spans_were_marked_on(repo, write):
    task = {"text": "x", "body": "So Al sat"}, span("body", 3, 5, "Al")
    repo.commit(write("a.json", label_studio(task)))
    assert repo.read()["text"].item() == "So Al sat"


def test_answers_left_empty_are_counted(repo, write):
    result = repo.commit(write("a.json", label_studio(({"text": "t"}, []))))
    assert "Not counted as votes: 1 empty answer." in result.notes


def test_a_flat_export_with_the_old_label_beside_the_answer_is_refused(commit):
    commit("id,text,label", "r1,one,pos")
    export = ("id,text,label,polarity,annotator,annotation_id,lead_time", "r1,one,pos,neg,1,1,2.5")
    with pytest.raises(lineage.InputError, match="--label"):
        commit(*export)
    assert commit(*export, label="polarity").counts.relabelled == 1


def test_a_row_of_familiar_words_is_no_header(commit):
    assert commit("text,pos", "dog,noun", "question,class", "run,verb").rows == 3


def test_an_unusual_split_keeps_its_name(repo, tmp_path):
    (tmp_path / "hub").mkdir()
    for name in ("train", "holdout-0", "holdout-1"):
        pl.DataFrame({"id": [name], "text": [name]}).write_parquet(f"hub/{name}.parquet")
    repo.commit("hub")
    assert repo.read()["split"].to_list() == ["holdout", "holdout", "train"]


@pytest.mark.parametrize(
    "extra",
    [
        {"source": "web", "doc-metadata": {"a": 1}},
        {"annotator": "r", "answer": "accept", "spans": []},
    ],
)
def test_plain_json_with_a_field_like_a_tools(repo, write, extra):
    repo.commit(write("a.jsonl", json.dumps({"id": 1, "text": "a", "label": "pos"} | extra)))
    assert repo.read()["id", "text", "label"].row(0) == ("1", "a", "pos")


def test_prodigy_blocks_without_a_span_say_that_there_is_none(repo, write):
    task = {"_input_hash": 1, "_task_hash": 1, "_view_id": "blocks", "answer": "accept"}
    repo.commit(write("a.jsonl", json.dumps(task | {"text": "hi", "tokens": [{"text": "hi"}]})))
    assert repo.read()["label"].item() == "[]"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["id", "text", "label"], [1, "a", '=IF(1,"pos")']], "formula in C2"),
        (
            [["id", "text", "label", None], ["id", "text", "a", "b"], [1, "t", "x", "y"]],
            "header goes on",
        ),
    ],
)
def test_workbooks_that_would_lose_labels(repo, rows, message):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    with pytest.raises(lineage.InputError, match=message):
        repo.commit("a.xlsx")
