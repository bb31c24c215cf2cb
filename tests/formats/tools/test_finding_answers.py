"""Answers are found wherever they stand, and a file whose answers would be lost is refused."""

import json
from pathlib import Path

import polars as pl
import pytest

import lineage
from tests.formats.tools.test_label_studio import annotation, choice, result, task


def argilla(number, **questions):
    """A flattened record, with one submitted response for each value."""
    record = {"id": f"r{number}", "status": "pending", "_server_id": None, "text": f"t{number}"}
    for name, values in questions.items():
        record[f"{name}.responses"] = values
        record[f"{name}.responses.users"] = [f"u{n}" for n in range(len(values))]
        record[f"{name}.responses.status"] = ["submitted"] * len(values)
    return record


def old_doccano(number, *annotations):
    own = {"annotations": list(annotations), "meta": {}, "annotation_approver": None}
    return {"id": number, "text": f"text {number}"} | own


def stored(number, who, label, task_number=5):
    about = {"id": task_number, "data": {"text": f"text {task_number}"}}
    return choice({"id": who, "email": f"{who}@example.org"}, label, id=number, task=about)


ENTITY = {"id": 1, "label": "X", "start_offset": 0, "end_offset": 1}
FLAT = {"annotator": 1, "annotation_id": 1, "lead_time": 1, "sentiment": "pos"}
# Each tool's record without an answer, and what an answer adds to it.
LATE = {
    "argilla": (lambda n: {"id": f"r{n}", "text": f"t{n}"}, argilla(99, label=["pos"])),
    "label studio": (
        lambda n: {"id": n, "data": {"text": f"t{n}"}},
        {"annotations": [choice(1, "pos")]},
    ),
    "json-min": (lambda n: {"id": n, "text": f"t{n}"}, FLAT),
    "prodigy": (
        lambda n: {"text": f"t{n}", "_input_hash": n},
        {"answer": "accept", "accept": ["pos"], "_annotator_id": "set-a"},
    ),
    "old doccano": (
        lambda n: {"id": n, "text": f"t{n}", "annotations": []},
        {"annotations": [{"label": 2, "user": 1}]},
    ),
    "doccano": (
        lambda n: {"id": n, "text": f"t{n}", "entities": [], "relations": []},
        {"entities": [ENTITY]},
    ),
}


@pytest.mark.parametrize("tool", LATE)
def test_the_first_answer_may_stand_anywhere(repo, write_json, tool):
    pending, answer = LATE[tool]
    records = [*map(pending, range(1, 99)), pending(99) | answer]
    outcome = repo.commit(write_json("a.jsonl", records))
    assert (outcome.rows, outcome.votes) == (99, 1)
    assert repo.read().columns == ["id", "text", "label"]


def test_an_export_in_a_frame_or_inside_one_object(repo, write):
    tasks = [task(1, {"text": "a"}), task(2, {"text": "b"}, choice(1, "pos"), choice(2, "neg"))]
    assert repo.commit(pl.DataFrame(tasks), dry_run=True).votes == 2
    assert repo.commit(write("a.json", json.dumps({"tasks": tasks, "total": 2}))).votes == 2


def test_old_doccano_names_each_user(repo, write, write_json, events):
    first = old_doccano(1, {"label": 2, "user": 1}, {"label": 3, "user": 2})
    repo.commit(write_json("a.jsonl", [first, old_doccano(2, {"label": 3, "user": 1})]))
    assert events() == [("1", "1", "2"), ("1", "2", "3"), ("2", "1", "3")]
    lines = ["annotation_approver,id,label,text,user", ",1,2,text 1,1", ",1,3,text 1,2"]
    assert repo.hash(write("a.csv", "\n".join([*lines, ",2,3,text 2,1"]))).versions == ("v1",)


def test_old_doccano_spans(repo, write_json, events):
    marks = [{"label": 7, "start_offset": a, "end_offset": a + 1, "user": 1} for a in (3, 5)]
    repo.commit(write_json("a.jsonl", [old_doccano(1, *marks) | {"text": "😀 a b"}]))
    spans = '[{"end":3,"label":"7","start":2},{"end":5,"label":"7","start":4}]'
    assert events() == [("1", "1", spans)]


def test_doccano_with_the_text_in_data(repo, write_json, events):
    lines = [
        {"id": 1, "data": "In Oslo", "label": [[3, 7, "LOC"]]},
        {"id": 2, "data": "No", "label": []},
    ]
    repo.commit(write_json("ann1.jsonl", lines))
    assert repo.read()["text"].to_list() == ["In Oslo", "No"]
    assert events() == [("1", "ann1", '[{"end":7,"label":"LOC","start":3}]')]


def test_doccano_with_an_empty_last_column(repo, write, events):
    first = write("ann1.csv", "id,text,label,Comments,\n1,a,neg,,\n")
    repo.commit(first, write("ann2.csv", "id,text,label,Comments\n1,a,pos,\n"))
    assert events() == [("1", "ann1", "neg"), ("1", "ann2", "pos")]
    assert repo.read().columns == ["id", "text", "label"]


@pytest.mark.parametrize("suffix", [".json", ""])
@pytest.mark.parametrize("as_folder", [False, True])
def test_label_studios_one_file_an_annotation(repo, write, events, suffix, as_folder):
    Path("out").mkdir()
    answers = [stored(9, "a", "neg"), stored(10, "b", "pos"), stored(11, "a", "pos", 6)]
    answers.append(stored(12, "c", "pos") | {"was_cancelled": True})
    files = [write(f"out/{each['id']}{suffix}", json.dumps(each, indent=1)) for each in answers]
    assert repo.commit(*(["out"] if as_folder else files)).rows == 2
    assert events("id, left(annotator, 1), label") == [
        *(("5", "a", "neg"), ("5", "b", "pos"), ("6", "a", "pos"))
    ]


def test_answers_in_an_unknown_shape_are_refused(repo, write_json, refused, cells):
    lines = [{"key": n, "text": f"t{n}", "responses": []} for n in range(30)]
    lines.append({"key": 30, "text": "t", "responses": [{"user_id": "a", "values": {"q": "pos"}}]})
    path = write_json("a.jsonl", lines)
    assert "holds answers in 'responses'" in refused(path)
    assert len(cells(path)) == repo.commit(path, attribute="responses").rows == 31
    assert repo.commit(path).version is None


def test_an_export_with_nothing_that_can_be_stored(repo, write_json, refused):
    box = annotation(1, result("box", x=1, y=2))
    path = write_json("a.json", [task(1, {"text": "a"}, box)])
    assert "--ignore box" in refused(path)
    assert "fit no kind" in refused(path, label="box")
    assert repo.commit(path, ignore="box").rows == 1


TYPED = ["The tone is clearly negative.", "ok", "Nothing in it is about the shop"]


def test_an_argilla_text_question_is_a_task_only_by_itself(repo, write_json, refused):
    records = [argilla(n, tone=["very good"], thoughts=[text]) for n, text in enumerate(TYPED)]
    only = write_json("b.json", [argilla(n, thoughts=[text]) for n, text in enumerate(TYPED)])
    other = lineage.open("other")
    assert other.commit(only).votes == 3
    assert (other.init().kind, other.read()["label"].to_list()) == ("text", TYPED)
    assert "Free text is left out" in " ".join(repo.commit(write_json("a.json", records)).notes)
    assert "free text" in refused(only)
    assert repo.read().row(0, named=True) == {"id": "r0", "text": "t0", "label": "very good"}


def test_long_choices_that_recur_are_a_task(repo, write_json):
    records = [argilla(n, verdict=[TYPED[n % 3]]) for n in range(6)]
    assert repo.commit(write_json("a.json", records)).votes == 6


def test_an_argilla_ranking_is_no_set(repo, write_json):
    records = [
        argilla(1, best=[["a", "b", "c"]], topics=[["x", "y"]]),
        argilla(2, best=[["c", "a", "b"]], topics=[["y", "x"]]),
    ]
    repo.commit(write_json("a.json", records))
    rows = repo.read().drop("id", "text").rows()
    assert rows == [('["a","b","c"]', '["x","y"]'), ('["c","a","b"]', '["x","y"]')]


def test_argillas_settings_say_what_each_question_is(repo, write, write_json):
    types = {"fix": "text", "best": "ranking", "verdict": "label_selection"}
    Path(".argilla").mkdir()
    questions = [{"name": name, "settings": {"type": type}} for name, type in types.items()]
    write(".argilla/settings.json", json.dumps({"questions": questions}))
    record = argilla(1, fix=["ok"], best=[["b", "a"]], verdict=[TYPED[0]])
    repo.commit(write_json("records.json", [record]))
    assert repo.read().rows() == [("r1", "t1", '["b","a"]', TYPED[0])]


def test_a_pending_record_has_only_drafts_where_one_response_completes(repo, write_json, events):
    records = [
        {"id": status, "status": status, "fields": {"text": status}}
        | {"responses": {"tone": [{"value": "pos", "user_id": "u1"}]}}
        for status in ("pending", "completed")
    ]
    assert not repo.commit(write_json("a.json", records)).warnings
    assert events() == [("completed", "u1", "pos")]


@pytest.mark.parametrize("blank", [choice(1), annotation(1)])
@pytest.mark.parametrize(
    ("kind", "picked", "label"), [(None, "ab", "[]"), ("set", "a", "[]"), ("class", "a", None)]
)
def test_no_choice_is_a_label_where_several_are_allowed(
    repo, write_json, blank, kind, picked, label
):
    if kind:
        repo.init(kind=kind, labels=["a", "b"])
    tasks = [task(1, {"text": "a"}, blank), task(2, {"text": "b"}, choice(1, *picked))]
    repo.commit(write_json("a.json", tasks))
    assert repo.read()["label"][0] == label
    assert repo.commit("a.json").version is None


def test_predictions_that_are_listed_by_id(repo, write_json, refused, events):
    path = write_json("a.json", [task(1, {"text": "a"}, choice(1, "pos"), predictions=[8])])
    assert "1 prediction by id alone" in refused(path, with_predictions=True)
    assert "by id alone" in str(repo.commit(path).notes)
    copy = {"id": 8, "model_version": "m", "result": [result("sentiment", choices=["neg"])]}
    begun = task(1, {"text": "a"}, choice(1, "pos", prediction=copy), predictions=[8])
    repo.commit(write_json("a.json", [begun]), with_predictions=True)
    assert events() == [("1", "1", "pos"), ("1", "m", "neg")]


def test_a_flat_exports_second_question_is_not_taken_for_data(repo, write, refused):
    lines = [f"{n},1,{n},1,pos,t{n},{('low', 'high')[n % 2]}" for n in range(1, 7)]
    header = "annotation_id,annotator,id,lead_time,sentiment,text,urgency"
    path = write("a.csv", "\n".join([header, *lines]))
    assert "'urgency' may be either" in refused(path)
    assert repo.commit(path, attribute="urgency", dry_run=True).votes == 6
    assert repo.commit(path, label=["sentiment", "urgency"]).votes == 12
    assert repo.commit(path).version is None
