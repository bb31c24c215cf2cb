"""Preferences: a pair is one row whichever side wins."""

import json
import random

import polars as pl
import pytest

import lineage

PAIRS = [
    {"prompt": "Capital of Peru?", "chosen": "Lima.", "rejected": "Cusco, I think."},
    {"prompt": "Name a prime.", "chosen": "Eleven is one.", "rejected": "Nine is one."},
    {"prompt": "Say hello.", "chosen": "Hello there!", "rejected": "Go away."},
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def exported(repo, tmp_path, **options):
    repo.export(tmp_path / "out.jsonl", **options)
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]


def reversed_pair(record):
    other = {"chosen": "rejected", "rejected": "chosen"}
    return {
        "_".join(other.get(word, word) for word in key.split("_")): value
        for key, value in record.items()
    }


def as_chat(record):
    turn = lambda role, key: [{"role": role, "content": record[key]}]  # noqa: E731
    return {"prompt": turn("user", "prompt")} | {
        key: turn("assistant", key) for key in ("chosen", "rejected")
    }


SHAPES = {
    "strings": PAIRS,
    "chats": [as_chat(each) for each in PAIRS],
    "no prompt": [{key: each[key] for key in ("chosen", "rejected")} for each in PAIRS],
    "ids and scores": [
        each | {"id": f"p{n}", "score_chosen": 8.5, "score_rejected": n, "chosen_by": "a rule"}
        for n, each in enumerate(PAIRS)
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_pairs_come_back_and_a_swap_is_one_relabelling(repo, write, tmp_path, cli, shape):
    records = SHAPES[shape]
    repo.commit(write("pairs.jsonl", lines(records)))
    assert exported(repo, tmp_path) == records

    first = reversed_pair(records[0])
    first = {("chosen_by" if key == "rejected_by" else key): value for key, value in first.items()}
    repo.commit(write("pairs.jsonl", lines([first, *records[1:]])), snapshot=True)
    assert "v1 → v2: 1 relabelled\n" in cli("diff v1 v2").stdout
    assert "answer_b wins → answer_a wins" in cli("diff v1 v2").stdout
    assert exported(repo, tmp_path) == [first, *records[1:]]
    assert cli("verify --deep")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.json"])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_export_committed_again_changes_nothing(repo, write, cli, name, shape):
    repo.commit(write("pairs.jsonl", lines(SHAPES[shape])))
    repo.export(name)
    cli(["commit", name, "--snapshot"])
    assert len(repo.log()) == 1


def test_an_edited_answer_keeps_its_side_whatever_it_now_sorts_as(repo, write, cli):
    records = [each | {"id": f"p{n}"} for n, each in enumerate(PAIRS)]
    repo.commit(write("pairs.jsonl", lines(records)))
    records[0]["chosen"] = "Ah, Lima."
    records[1] |= {"chosen": "Well, eleven is one.", "rejected": "And nine is one."}
    repo.commit(write("pairs.jsonl", lines(records)))
    assert "v1 → v2: 2 text edited\n" in cli("diff v1 v2").stdout


def test_votes_count_for_the_answer_whichever_way_it_was_shown(repo, write, tmp_path):
    draw = random.Random(4)
    repo.commit(write("pairs.jsonl", lines(PAIRS)))
    for annotator in ("ana", "bo", "cy"):
        votes = []
        for each in PAIRS:
            sides, winner = draw.choice(
                [(("chosen", "rejected"), "Response B"), (("rejected", "chosen"), "model_a")]
            )
            shown = dict(zip(("response_a", "response_b"), map(each.get, sides), strict=True))
            votes.append({"prompt": each["prompt"], **shown, "winner": winner})
        repo.commit(write(f"{annotator}.jsonl", lines(votes)), annotator=annotator)
    assert exported(repo, tmp_path) == [reversed_pair(each) for each in PAIRS]
    assert repo.sql("SELECT DISTINCT agreeing FROM row_status").rows() == [(3,)]


def test_lettered_answers_keep_their_order_for_votes_by_id(repo, commit, cli, tmp_path):
    cli("init --kind preference")
    commit("id,prompt,response_a,response_b", "1,Hi,Zzz,Aaa", "2,Yo,Yes.,No.", "3,Eh,Up,Down")
    commit("id,annotator,label", "1,ana,A", "2,ana,b", "3,ana,tie")
    assert [(each["chosen"], each["rejected"]) for each in exported(repo, tmp_path)] == [
        ("Zzz", "Aaa"),
        ("No.", "Yes."),
    ]
    assert "Left out 1 pair without a winner" in cli("export -o out.jsonl").output
    assert len(exported(repo, tmp_path, columns=["answer_a", "answer_b", "label"])) == 3
    with pytest.raises(lineage.InputError, match="'chosen' names neither answer"):
        commit("id,annotator,label", "1,bo,chosen")


def test_the_order_of_answers_without_labels_hides_the_winner(repo, write, tmp_path):
    repo.commit(write("pairs.jsonl", lines(PAIRS)))
    blank = exported(repo, tmp_path, labels=False)
    other = lineage.open(tmp_path / "other")
    other.commit(write("reversed.jsonl", lines(map(reversed_pair, PAIRS))))
    assert exported(other, tmp_path, labels=False) == blank


def test_a_hugging_face_export_has_chosen_and_rejected(repo, write, tmp_path):
    repo.commit(write("pairs.jsonl", lines(SHAPES["chats"])))
    repo.export("hub", format="huggingface")
    rows = pl.read_ipc_stream(next(tmp_path.glob("hub/train/*.arrow")))
    assert rows.select("prompt", "chosen", "rejected").to_dicts() == SHAPES["chats"]


def test_flags_of_those_names_are_attributes(repo, commit):
    commit("id,text,label,chosen,rejected", "1,A fine essay,pos,yes,no", "2,Too short,neg,no,yes")
    assert repo.sql("SELECT chosen FROM dataset ORDER BY id").rows() == [("yes",), ("no",)]


def test_columns_that_an_option_names_stay_as_they_are(repo, write):
    repo.commit(write("pairs.jsonl", lines(PAIRS)), text=["chosen", "rejected"])
    repo.commit(write("pairs.jsonl", lines(PAIRS)))
    assert len(repo.log()) == 1


def test_published_preferences_come_back(repo, real_data, tmp_path):
    path = real_data / "published/preferences.json"
    repo.commit(path)
    assert exported(repo, tmp_path) == json.loads(path.read_text(encoding="utf-8"))
