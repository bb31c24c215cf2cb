"""Well-known datasets go in without options, and come out as their trainers read them."""

import json

import numpy as np
import polars as pl
import pytest

import lineage
from lineage.errors import InputError

ROWS = range(8)


def said(what, n):
    return f"This is the {what} of row {n}."


def prose(n, *names):
    return {name: said(name, n) for name in names}


def chat(n, reply="reply"):
    turns = {"user": said("request", n), "assistant": said(reply, n)}
    return [{"role": role, "content": words} for role, words in turns.items()]


def written(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def committed(tmp_path, records):
    repo = lineage.open(tmp_path)
    repo.commit(written(tmp_path / "data.jsonl", records))
    return repo


def exported(repo, tmp_path):
    repo.export(tmp_path / "out.jsonl")
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]


def named(repo, role):
    return [column.name for column in repo.show().columns if column.role == role]


@pytest.mark.parametrize(
    ("record", "texts", "labels"),
    [
        (
            lambda n: prose(n, "question", "passage") | {"answer": n % 2 == 0},
            ["question", "passage"],
            ["answer"],
        ),
        (
            lambda n: prose(n, "question", "sentence") | {"label": "ab"[n % 2]},
            ["question", "sentence"],
            ["label"],
        ),
        (
            lambda n: prose(n, "question1", "question2") | {"is_duplicate": n % 2},
            ["question1", "question2"],
            ["is_duplicate"],
        ),
        (
            lambda n: prose(n, "history", "human_ref_A", "human_ref_B") | {"labels": n % 2},
            ["history", "human_ref_A", "human_ref_B"],
            ["labels"],
        ),
        (
            lambda n: prose(n, "instruction", "response") | {"category": "xy"[n % 2]},
            ["instruction", "response"],
            ["category"],
        ),
        (
            lambda n: {"question": prose(n, "stem") | {"choices": ["x", "y"]}, "answerKey": "A"},
            ["question"],
            ["answerKey"],
        ),
        (lambda n: prose(n, "question") | {"answer": {"aliases": [f"A{n}"]}}, ["question"], []),
        (lambda n: {"id": f"p{n}", "post_tokens": said("post", n).split()}, ["post_tokens"], []),
        (
            lambda n: prose(n, "goal", "sol1", "sol2") | {"label": n % 2},
            ["goal", "sol1", "sol2"],
            ["label"],
        ),
        (
            lambda n: prose(n, "question", "A", "B", "C") | {"answer": "ABC"[n % 3]},
            ["question", "A", "B", "C"],
            ["answer"],
        ),
        (
            lambda n: prose(n, "premise", "choice1", "choice2") | {"question": "cause", "label": 1},
            ["premise", "choice1", "choice2", "question"],
            ["label"],
        ),
        (lambda n: {"dialog": [said("turn", n)] * 4, "emotion": [0, n, 0, 0]}, ["dialog"], []),
        (lambda n: prose(n, "text") | {"labels": {"yes": n / 10, "no": 0.1}}, ["text"], []),
        (lambda n: {"id": f"c{n}", "data": [said("turn", n), "Yes."]}, ["data"], []),
        (lambda n: {"translation": prose(n, "de", "en")}, ["translation"], []),
        (lambda n: {"messages": chat(n), "rater": "rina", "reason": "Clear."}, ["messages"], []),
        (
            lambda n: {"input": chat(n), **prose(n, "preferred_output", "non_preferred_output")},
            ["input", "preferred_output", "non_preferred_output"],
            [],
        ),
    ],
)
def test_roles_and_records(tmp_path, record, texts, labels):
    records = list(map(record, ROWS))
    repo = committed(tmp_path, records)
    assert (named(repo, "text"), named(repo, "label")) == (texts, labels)
    assert [{key: row[key] for key in records[0]} for row in exported(repo, tmp_path)] == records


def test_a_question_beside_a_code_is_one_text(tmp_path):
    records = [prose(n, "question") | {"context": "web", "label": "ab"[n % 2]} for n in ROWS]
    assert named(committed(tmp_path, records), "attribute") == ["context"]


def test_a_split_without_labels_may_come_first(tmp_path):
    repo = committed(tmp_path, [prose(n, "#1 String", "#2 String") for n in ROWS])
    labelled = [prose(n + 10, "#1 String", "#2 String") | {"Quality": n % 2} for n in ROWS]
    repo.commit(written(tmp_path / "more.jsonl", labelled))
    assert named(repo, "label") == ["Quality"]


def test_a_pair_inside_an_object_is_the_text(tmp_path):
    records = [{"uid": n, "example": prose(n, "premise", "hypothesis")} for n in ROWS]
    repo = committed(tmp_path, records)
    assert named(repo, "text") == ["example.premise", "example.hypothesis"]


@pytest.mark.parametrize("count", [1, 3])
def test_bare_lists_of_turns_are_chats(tmp_path, count):
    chats = [chat(n) for n in range(count)]
    repo = committed(tmp_path, chats)
    assert exported(repo, tmp_path) == [{"messages": each} for each in chats]
    (tmp_path / "all.json").write_text(json.dumps(chats))
    repo.commit(tmp_path / "all.json")
    assert repo.show().version == "v1"


def test_one_list_of_labelled_turns_stays_rows(tmp_path):
    turns = [turn | {"label": "ok"} for turn in chat(0)]
    assert committed(tmp_path, [turns]).read().height == 2


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_empty_strings_come_back(tmp_path, suffix):
    records = [prose(n, "instruction", "output") | {"input": "x" * (n % 2)} for n in ROWS]
    repo, frame = lineage.open(tmp_path), pl.DataFrame(records)
    write = frame.write_ndjson if suffix == "jsonl" else frame.write_parquet
    write(tmp_path / f"data.{suffix}")
    repo.commit(tmp_path / f"data.{suffix}")
    # A spreadsheet cannot tell "" from null, so a round in one says nothing of it.
    frame.with_columns(checked=pl.lit("yes")).write_csv(tmp_path / "round.csv")
    repo.commit(tmp_path / "round.csv")
    repo.export(tmp_path / "out.parquet")
    wanted = frame["input"].to_list()
    assert [row["input"] for row in exported(repo, tmp_path)] == wanted
    assert pl.read_parquet(tmp_path / "out.parquet")["input"].to_list() == wanted
    assert repo.read()["input"].to_list() == wanted


def battle(n):
    return {"model_a": "big", "model_b": "small", "prompt": said("prompt", n)} | {
        f"conversation_{side}": chat(n, side) for side in "ab"
    }


def marks(*winners):
    return {f"winner_{side}": int(side in winners) for side in ("model_a", "model_b", "tie")}


@pytest.mark.parametrize("outcome", [lambda winner: {"winner": winner}, marks])
def test_battles_are_preferences(tmp_path, outcome):
    winners = ["model_a", "model_b", "tie"]
    repo = committed(tmp_path, [battle(n) | outcome(each) for n, each in enumerate(winners)])
    rows = exported(repo, tmp_path)
    assert [(row["chosen"], row["rejected"], row["model_chosen"]) for row in rows] == [
        (chat(0, "a"), chat(0, "b"), "big"),
        (chat(1, "b"), chat(1, "a"), "small"),
    ]


def test_battles_with_ids_keep_their_order(tmp_path):
    record = {"id": "p1", "response_a": "Zebras do.", "response_b": "Ants do.", "winner": "A"}
    rows = committed(tmp_path, [record]).read()
    assert rows.select("answer_a", "label").row(0) == ("Zebras do.", "a")


def test_two_winners_are_refused(tmp_path):
    with pytest.raises(InputError, match="a and b"):
        committed(tmp_path, [battle(0) | marks("model_a"), battle(1) | marks("model_a", "model_b")])


def test_a_hidden_score_is_no_label(tmp_path):
    scores = {"train": 2.5, "test": -1.0}
    files = [
        written(tmp_path / f"{split}.jsonl", [{"text": said(split, 0), "label": score}])
        for split, score in scores.items()
    ]
    repo = lineage.open(tmp_path)
    repo.commit(files)
    assert repo.read(where="split = 'test'")["label"].to_list() == [None]


def test_measures_named_by_letters_are_no_choices(tmp_path):
    records = [prose(n, "sentence") | {"a": n, "b": n * 7, "label": n % 2} for n in ROWS]
    assert named(committed(tmp_path, records), "attribute") == ["a", "b"]


@pytest.mark.parametrize(
    ("texts", "labels", "last"),
    [
        (("sentence1", "sentence2"), ["entailment", "neutral", "contradiction", "-"], None),
        (("premise", "hypothesis"), [0, 1, 2, -1], None),
        (("premise", "hypothesis"), [0, 1, -1], -1),
        (("text",), [0, 1, 2, -1], -1),
        (("text",), ["+", "neutral", "-"], "-"),
    ],
)
def test_a_pair_without_a_majority_has_no_label(tmp_path, texts, labels, last):
    records = [prose(n, *texts) | {"gold_label": label} for n, label in enumerate(labels)]
    assert committed(tmp_path, records).read()["label"].to_list() == [*labels[:-1], last]


@pytest.mark.parametrize("span", [{"start": 0, "end": 4, "label": "X"}, [0, 4, "X"]])
@pytest.mark.parametrize("name", ["spans", "entities"])
def test_labelled_offsets_are_the_labels(tmp_path, name, span):
    repo = committed(tmp_path, [prose(n, "text") | {name: [span] * (n % 2)} for n in ROWS])
    assert [row["label"] for row in exported(repo, tmp_path)[:2]] == [
        [],
        [{"start": 0, "end": 4, "label": "X"}],
    ]
    repo.commit(written(tmp_path / "next.jsonl", [prose(1, "text") | {name: []}]))
    assert exported(repo, tmp_path)[1]["label"] == []


def ratings(people, shown=lambda item, person: item):
    return [
        {"id": f"{person}{item}", "rater_id": person, "item_id": item, "label": "ok"}
        | prose(item, "prompt")
        | prose(shown(item, person), "response")
        for person in people
        for item in ROWS
    ]


def test_votes_with_their_own_ids_meet_on_their_item(tmp_path):
    repo = committed(tmp_path, ratings("ab"))
    repo.commit(written(tmp_path / "next.jsonl", ratings("c")))
    assert repo.read()["id"].to_list() == list(map(str, ROWS))
    assert repo.sql("SELECT count(*) FROM votes").item() == 3 * len(ROWS)


def test_different_texts_on_one_item_stay_apart(tmp_path):
    records = ratings("ab", shown=lambda item, person: person + str(item))
    assert committed(tmp_path, records).read().height == len(records)


def as_numpy_prints(turns):
    return str(np.array(turns, dtype=object))


@pytest.mark.parametrize("printed", [str, as_numpy_prints, json.dumps])
@pytest.mark.parametrize("names", [["messages"], ["chosen", "rejected"]])
def test_chats_that_were_printed_into_a_csv_file(tmp_path, names, printed):
    records = [{name: chat(n, f"""{name}'s "{{a}} {{b}}"\n""") for name in names} for n in ROWS]
    cells = [{name: printed(turns) for name, turns in record.items()} for record in records]
    pl.DataFrame(cells).write_csv(tmp_path / "data.csv")
    repo = lineage.open(tmp_path)
    repo.commit(tmp_path / "data.csv")
    assert exported(repo, tmp_path) == records
    repo.commit(written(tmp_path / "data.jsonl", records))
    repo.commit(tmp_path / "data.csv")
    assert repo.show().version == "v1"


def test_a_row_that_was_not_scored_has_no_label(tmp_path):
    marks = [(1, 1, 0), (0, 0, 0), (-1, -1, -1)]
    names = ("toxic", "obscene", "insult")
    records = [prose(n, "text") | dict(zip(names, m, strict=True)) for n, m in enumerate(marks)]
    repo = committed(tmp_path, records[:2])
    repo.commit(written(tmp_path / "test_labels.jsonl", records[2:]))
    assert [row["label"] for row in exported(repo, tmp_path)] == [["obscene", "toxic"], [], None]
