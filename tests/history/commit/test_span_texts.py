import json
from pathlib import Path

import pytest

from lineage.errors import InputError

PAIR = {"premise": "Mail ann@example.com, Ann", "hypothesis": "Bob is no friend of Ann, or of Cy"}
SPANS = [
    {"end": 3, "label": "PER", "on": "hypothesis", "start": 0},
    {"end": 25, "label": "PER", "on": "premise", "start": 22},
]


def studio(data, *marks):
    results = [
        {"from_name": "label", "to_name": tag, "type": "labels"}
        | {"value": {"start": start, "end": start + 3, "text": words, "labels": ["PER"]}}
        for tag, start, words in marks
    ]
    answers = [{"completed_by": 1, "result": results}]
    return json.dumps([{"id": 1, "data": {"id": "a", **data}, "annotations": answers}])


def stored(repo):
    return json.loads(repo.read()["label"][0])


def formats():
    return {json.loads(p.read_text())["format"] for p in Path(".lineage/manifests").glob("*.json")}


@pytest.mark.parametrize("tags", [("premise", "hypothesis"), ("t1", "t2")])
def test_label_studio_says_which_text(repo, write, tags):
    file = write("a.json", studio(PAIR, (tags[0], 22, "Ann"), (tags[1], 0, "Bob")))
    assert not repo.commit(file).warnings
    assert stored(repo) == SPANS and 2 in formats()
    repo.export("tasks.json", format="label-studio")
    [task] = json.loads(Path("tasks.json").read_text())
    marks = {(r["to_name"], r["value"]["text"]) for r in task["predictions"][0]["result"]}
    assert marks == {("premise", "Ann"), ("hypothesis", "Bob")}


def test_a_lone_text_is_not_named(repo, write):
    file = write("a.json", studio({"text": "Bob left"}, ("text", 0, "Bob")))
    assert repo.commit(file).version and not repo.commit(file).version
    assert stored(repo) == [{"end": 3, "label": "PER", "start": 0}] and formats() == {1}


def test_an_answer_that_named_no_text_is_not_new_for_naming_it(repo, write):
    file = studio(PAIR, ("premise", 22, "Ann"))
    unnamed = write("a.json", file.replace('"to_name": "premise", ', ""))
    assert "do not say which" in repo.commit(unnamed).warnings[0]
    assert not repo.commit(write("b.json", file)).version and formats() == {1}


def test_a_span_must_fit_the_text_that_it_names(repo, write):
    row = PAIR | {"label": [{"start": 31, "end": 33, "label": "PER", "on": "Premise"}]}
    with pytest.raises(InputError, match="ends beyond the text"):
        repo.commit(write("a.jsonl", json.dumps(row)))


@pytest.mark.parametrize("format", ["jsonl", "csv", "huggingface"])
@pytest.mark.parametrize("mask_pii", [False, True])
def test_spans_keep_their_texts_through_an_export(repo, write, format, mask_pii):
    repo.commit(write("a.jsonl", json.dumps(PAIR | {"id": "a", "label": SPANS})))
    repo.export(f"out.{format}", format=format, mask_pii=mask_pii)
    if format == "jsonl":
        row = json.loads(Path("out.jsonl").read_text())
        assert [row[s["on"]][s["start"] : s["end"]] for s in row["label"]] == ["Bob", "Ann"]
    assert not repo.commit(f"out.{format}").version


def test_the_same_place_in_another_text_is_another_span(repo, write):
    repo.commit(write("a.jsonl", json.dumps(PAIR | {"id": "a", "label": SPANS})))
    guess = {"id": "a", "prediction": [span | {"on": "premise"} for span in SPANS]}
    scores = repo.evaluate(write("guess.jsonl", json.dumps(guess))).metrics
    assert scores["micro_f1"] == 0.5
