"""What goes to a labelling tool is what the tool accepts, and forges no vote on its way back."""

import io
import json
from pathlib import Path

import polars as pl
import pytest

from lineage.formats.tools.task_files import Dataset
from lineage.formats.writers import write_tasks
from lineage.model.columns import Task


@pytest.mark.parametrize("label", ["pos", '"[""a""]"', '"[[0,1,""X""]]"'])
def test_a_doccano_round_trip_forges_no_votes(repo, commit, write_json, label):
    commit("id,text,label", f"r1,a,{label}", "r2,b,")
    repo.export("tasks.jsonl", format="doccano")
    assert repo.commit("tasks.jsonl").version is None
    tasks = map(json.loads, Path("tasks.jsonl").read_text().splitlines())
    back = [
        each | {"id": n, "label": each["label"] or [], "Comments": []}
        for n, each in enumerate(tasks, 1)
    ]
    assert repo.commit(write_json("importer.jsonl", back)).version is None


def written(tool, kind, label, choices=(), text="a", **more):
    data = Dataset("v1", ["text"], [], [Task("q", kind)], {"q": choices}, **more)
    file = io.BytesIO()
    write_tasks(tool, [pl.DataFrame({"id": ["1"], "text": [text], "q": [label]})], file, data)
    return json.loads(file.getvalue())


def test_doccano_gets_labels_that_are_asked_for_in_its_own_offsets():
    spans = '[{"start":0,"end":1,"label":"X"},{"start":4,"end":5,"label":"Y"}]'
    assert written("doccano", "spans", spans, text="a 😀 b", labels_asked=True)["label"] == [
        [0, 1, "X"],
        {"start_offset": 5, "end_offset": 6, "label": "Y", "text": "b"},
    ]


@pytest.mark.parametrize(
    ("kind", "label", "choices", "used", "value"),
    [
        ("ordinal", "4", ["1", "4"], None, {"rating": 4}),
        ("ordinal", "4", ["1", "4"], "choices", {"choices": ["4"]}),
        ("ordinal", "low", ["low", "high"], None, {"choices": ["low"]}),
        ("class", "4", ["1", "4"], None, {"choices": ["4"]}),
        ("class", "4", ["1", "4"], "rating", {"rating": 4}),
        ("number", "0.5", [], None, {"number": 0.5}),
        ("set", '["a > b","c"]', ["a > b", "c"], None, {"taxonomy": [["a", "b"], ["c"]]}),
        ("set", '["c"]', ["c"], "taxonomy", {"taxonomy": [["c"]]}),
        ("set", '["c"]', ["c"], None, {"choices": ["c"]}),
    ],
)
def test_a_prediction_is_in_its_controls_shape(kind, label, choices, used, value):
    (task,) = written("label-studio", kind, label, choices, controls={"q": used} if used else {})
    (result,) = task["predictions"][0]["result"]
    assert (result["type"], result["value"]) == (*value, value)
