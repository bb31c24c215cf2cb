"""The kind `text`: how answers come in, what votes give, and how they go out."""

import json

import polars as pl
import pytest

import lineage
from lineage import InputError

CONTEXT = "Denver beat Carolina. The Denver Broncos won."
SQUAD = {
    "version": "v2.0",
    "data": [
        {
            "title": "Bowl",
            "paragraphs": [
                {
                    "context": CONTEXT,
                    "qas": [
                        {
                            "id": "q1",
                            "question": "Who won?",
                            "answers": [
                                {"text": "Denver Broncos", "answer_start": 26},
                                {"text": "Denver", "answer_start": 26},
                                {"text": "Denver", "answer_start": 26},
                            ],
                            "is_impossible": False,
                        },
                        {"id": "q2", "question": "When?", "answers": [], "is_impossible": True},
                    ],
                },
                {"context": "Not asked about yet.", "qas": [{"id": "q3", "question": "Why?"}]},
            ],
        }
    ],
}
ANSWERS = [
    {"text": ["Denver Broncos", "Denver", "Denver"], "answer_start": [26, 26, 26]},
    {"text": [], "answer_start": []},
    None,
]


def exported(cli, column="answers"):
    return [json.loads(line)[column] for line in cli("export --format jsonl").stdout.splitlines()]


@pytest.fixture
def squad(repo, write):
    repo.commit(write("dev.json", json.dumps(SQUAD)))
    return repo


def test_squad_goes_out_as_a_trainer_reads_it(squad, cli):
    assert exported(cli) == ANSWERS
    squad.export("out.parquet")
    rows = pl.read_parquet("out.parquet")
    assert rows.columns == ["id", "title", "context", "question", "answers"]
    assert rows["answers"].to_list() == ANSWERS
    assert json.loads(cli("export --format squad").stdout) == SQUAD


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "xlsx", "huggingface", "squad"])
def test_an_export_is_the_same_dataset(squad, format):
    name = {"huggingface": "out", "squad": "out.json"}.get(format, f"out.{format}")
    squad.export(name, format=format)
    assert squad.commit(name).version is None
    assert lineage.open("new").commit(name).dataset_hash == squad.commit(name).dataset_hash


@pytest.mark.parametrize(
    "cell",
    [
        '{"text": ["Carolina"], "answer_start": [12]}',
        '[{"answer_start": "12", "text": "Carolina", "answer_end": 20}]',
        '{"text": "Carolina", "answer_start": 12}',
        "{'text': array(['Carolina'], dtype=object), 'answer_start': array([12], dtype=int32)}",
        '["Carolina"]',
        "Carolina",
    ],
)
def test_a_correction_takes_the_shape_of_its_task(squad, cli, cell):
    squad.commit(pl.DataFrame({"id": ["q2"], "answers": [cell]}))
    assert exported(cli)[1] == {"text": ["Carolina"], "answer_start": [12]}


def test_typed_words_keep_the_place_of_the_stored_answer(squad, cli, commit):
    assert commit("id,answers", "q1,Denver Broncos | Denver", "q2,(no answer)").version is None
    commit("id,answer", "q1,Denver", "q2,in 2016", "q3,(no answer)")
    assert [each["answer_start"] for each in exported(cli)] == [[26], [-1], []]


def test_answers_without_their_starts_are_refused(repo):
    rows = {"id": ["1"], "question": ["q"], "answers": ['{"text":["a","b"],"answer_start":[1]}']}
    with pytest.raises(InputError, match="does not give each answer a text and a start"):
        repo.commit(pl.DataFrame(rows))


def test_lists_of_answers_stay_lists(repo, write, cli):
    answers = [["14 December 1972", "December 1972"], ["Bob Russell"], ["one season"]]
    lines = (json.dumps({"question": f"q{n}?", "answer": each}) for n, each in enumerate(answers))
    repo.commit(write("nq.jsonl", "\n".join(lines)))
    assert exported(cli, "answer") == answers


def test_an_answer_is_kept_to_the_letter(repo, cli):
    answers = ["[1, 2]", '{"b": 1, "a": 2}', "A | b, c", "a | B, c", "1.0", "1", "[unclosed", "[]"]
    repo.init(kind="text")
    repo.commit(pl.DataFrame({"id": list("abcdefgh"), "text": list("abcdefgh"), "label": answers}))
    assert exported(cli, "label") == answers


def test_people_answer_and_the_diff_marks_the_words(repo, commit, cli):
    repo.init(kind="text")
    commit("id,question,answer", "a,Capital?,It is Lyon", "b,River?,the Seine")
    votes = ["a,ann,It is Paris", "a,bob,It is Paris", "a,cy,Paris", "b,ann,Seine", "b,bob,Loire"]
    commit("id,annotator,answer", *votes, guideline="g2")
    assert exported(cli, "label") == ["It is Paris", None]
    assert "It is [-Lyon-]{+Paris+}" in cli("diff v1 v2").stdout
    assert "Loire" in cli("blame b").stdout


NAMES = [f"name {n}" for n in range(300)]
SENTENCES = [f"The parcel came {n} days late, and it was damaged." for n in range(40)]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("answer", ["Paris", "1912", "Marie Curie"], "text"),
        ("answer", [str(n * 7) for n in range(100)], "text"),
        ("answer", ["東京", "千九百十二年", "紫式部"], "text"),
        ("label", SENTENCES, "text"),
        ("target", NAMES, "text"),
        ("answer", ["A", "B", "C"], None),
        ("answer", ["yes", "no", "maybe"] * 20, None),
        ("answer", [str(n % 4) for n in range(100)], None),
        ("label", SENTENCES[:5] * 8, "class"),
        ("label", NAMES * 3, "class"),
        ("label", NAMES[:77], "class"),
        ("label", [f"Q{n}" for n in range(300)], "class"),
        ("label", ["very good product", "bad product overall", "not sure at all"], "class"),
        ("labels", [f"tag {n % 20}, tag {n // 20}" for n in range(300)] + ["tag 1"], "set"),
        ("answers", [json.dumps([f"t{n % 9}", f"u{n // 9}"]) for n in range(60)], None),
    ],
)
def test_which_first_labels_are_written_answers(repo, name, cells, kind):
    questions = [f"What about number {n}?" for n in range(len(cells))]
    repo.commit(pl.DataFrame({"question": questions, name: cells}))
    assert [task.kind for task in repo._catalog().tasks.values()] == [kind] * bool(kind)


def test_an_answer_beside_a_label_is_an_attribute(repo, commit):
    result = commit(
        "id,question,answer,label", "1,Who?,Marie Curie,right", "2,Where?,In Rome,wrong"
    )
    assert result.read[0].columns["attributes"] == ("answer",)


@pytest.mark.parametrize("kind", ["text", "ranking"])
def test_a_release_that_lacks_the_kind_would_refuse_the_store(repo, commit, kind):
    repo.init(kind=kind)
    commit("id,text,label", "1,t,b > a")
    manifests = sorted(repo.path.glob("manifests/*"))
    assert [json.loads(path.read_text())["format"] for path in manifests] == [2, 2]


def test_xquad(repo, real_data, cli):
    path = real_data / "published/xquad_en.json"
    assert repo.commit(path).rows == 1190
    assert repo.read()["context"].n_unique() == 240
    written = json.loads(cli("export --format squad").stdout)["data"]
    for question in (q for a in written for p in a["paragraphs"] for q in p["qas"]):
        assert not question.pop("is_impossible")
    assert written == json.loads(path.read_text(encoding="utf-8"))["data"]


def test_answers_go_to_label_studio_and_come_back(squad, cli, write):
    tasks = json.loads(cli("export --format label-studio").stdout)
    (shown,) = tasks[0].pop("predictions")[0]["result"]
    assert (shown["type"], shown["value"]) == ("textarea", {"text": ["Denver Broncos"]})
    typed = shown | {"value": {"text": ["Carolina"]}}
    done = tasks[0] | {"id": 1, "annotations": [{"completed_by": 7, "result": [typed]}]}
    assert squad.commit(write("done.json", json.dumps([done]))).votes == 1
    assert exported(cli)[0] == {"text": ["Carolina"], "answer_start": [12]}


@pytest.mark.parametrize("name", ["score", "category"])
def test_an_answer_beside_a_usual_label_is_what_was_judged(repo, commit, name):
    lines = (f"Why is {n} odd?,Because {n} leaves one over.,{n % 3}" for n in range(1, 40, 2))
    roles = commit(f"question,answer,{name}", *lines).read[0].columns
    assert (roles["label"], roles["attributes"]) == ((name,), ("answer",))
