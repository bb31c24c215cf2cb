"""A vote is for an answer, on whichever side its file shows that answer."""

import json

import pytest

from lineage import InputError

ZETA, ALPHA = "Zeta is my answer.", "Alpha, of course!"
SHOWN = {"prompt": "Which letter?", "answer_a": ZETA, "answer_b": ALPHA}
CROSSED = SHOWN | {"answer_a": ALPHA, "answer_b": ZETA}
WORDS = ["apples and pears", "a walk by the sea", "Nine is no prime.", "Why not?", "Go west", "42!"]


@pytest.fixture
def saved(write):
    return lambda name, *rows: write(name, "".join(json.dumps(row) + "\n" for row in rows))


def voted_for(repo):
    answer = "CASE v.label WHEN 'a' THEN answer_a WHEN 'b' THEN answer_b ELSE v.label END"
    return sorted(repo.sql(f"SELECT {answer} FROM votes v JOIN dataset USING (id)").to_series())


@pytest.mark.parametrize(
    ("votes", "options"),
    [
        ({"annotator_labels": ["a", "a", "tie"]}, {}),
        ({"x": ["A", "left", "equal"], "who": [*"xyz"]}, {"votes": "x", "annotator_column": "who"}),
        ({"x": {"a": 2, "tie": 1}}, {"vote_counts": "x"}),
        ({"first": 2, "second": 0, "tie": 1}, {"vote_counts": ["first", "second", "tie"]}),
        ({"ann1": "a", "ann2": "a", "ann3": "tie"}, {}),
    ],
)
@pytest.mark.parametrize("id", [{}, {"id": 1}])
def test_published_votes_follow_their_answers(repo, saved, votes, options, id):
    repo.init(kind="preference")
    repo.commit(saved("rows.jsonl", id | CROSSED))
    repo.commit(saved("votes.jsonl", id | SHOWN | votes), **options)
    assert voted_for(repo) == [ZETA, ZETA, "tie"]


def test_a_mark_for_each_side_follows_its_answer(repo, saved):
    repo.init(kind="preference")
    repo.commit(saved("a.jsonl", SHOWN | {"left": 1, "right": 0}), label_columns=["left", "right"])
    assert repo.read()["answer_b", "label"].rows() == [(ZETA, "b")]


@pytest.mark.parametrize("apart", [True, False])
def test_a_new_pair_may_be_shown_to_each_annotator_in_another_order(repo, saved, apart):
    x = SHOWN | {"id": 1, "annotator": "x", "label": "a"}
    y = CROSSED | {"id": 1, "annotator": "y", "label": "b"}
    repo.init(kind="preference")
    repo.commit(
        *([saved("x.jsonl", x), saved("y.jsonl", y)] if apart else [saved("v.jsonl", x, y)])
    )
    assert voted_for(repo) == [ZETA, ZETA]


def test_answers_keep_their_sides_where_ids_start_again_in_each_split(repo, saved):
    train = [
        {"id": n, "prompt": f"Q{n}", "chosen": w, "rejected": "No."} for n, w in enumerate(WORDS)
    ]
    test = [{"id": n, "prompt": f"T{n}", "chosen": ZETA, "rejected": ALPHA} for n in range(3)]
    repo.commit(saved("train.jsonl", *train), saved("test.jsonl", *test))
    test[0]["chosen"] = "Ah, " + ZETA
    counts = repo.commit(saved("test.jsonl", *test)).counts
    assert (counts.text_edited, counts.relabelled) == (1, 0)
    repo.commit(saved("x.jsonl", SHOWN | {"id": 1, "prompt": "T1", "label": "a"}), annotator="x")
    assert voted_for(repo) == [ZETA]


def test_empty_answers_and_scores_come_back(repo, saved, tmp_path):
    pairs = [
        {"chosen": "Because so.", "rejected": "", "score_chosen": 1, "score_rejected": None},
        {"chosen": "Like this.", "rejected": "No idea.", "score_chosen": 3, "score_rejected": 2},
    ]
    repo.commit(saved("pairs.jsonl", *pairs))
    repo.export(out := tmp_path / "out.jsonl")
    assert [json.loads(line) for line in out.read_text().splitlines()] == pairs


@pytest.mark.parametrize(
    "cells", [("2024-01-02T10:00:00Z", "2024-01-03 09:00 UTC"), ("refund", "billing")]
)
def test_dates_and_classes_under_those_names_are_no_answers(repo, commit, cells):
    lines = (f"{n},Essay {n},pos,{cells[n % 2]},{cells[1 - n % 2]}" for n in range(12))
    commit("id,text,label,chosen,rejected", *lines)
    assert repo.read().columns == ["id", "text", "label", "chosen", "rejected"]


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_masked_export_comes_back_with_its_winners(repo, saved, has_ids):
    same = "Word after word. " * 9
    answers = [
        ("Mail zed@example.org", "Mail amy@example.org"),
        ("zed@example.org will do", "+44 20 7946 0958 will do"),
        (f"{same}amy@example.org{same}", f"{same}b, or zed@example.org{same}"),
        (f"{same}zed@example.org{same}", f"{same}b, or amy@example.org{same}"),
    ]
    pairs = [
        ({"id": n} if has_ids else {}) | {"prompt": f"Q{n}", "chosen": won, "rejected": lost}
        for n, (won, lost) in enumerate([*answers, *(pair[::-1] for pair in answers)])
    ]
    repo.commit(saved("pairs.jsonl", *pairs))
    repo.export("masked.jsonl", mask_pii=True)
    result = repo.commit("masked.jsonl")
    assert (result.version, result.warnings) == (None, ())


@pytest.mark.parametrize("name", ["chosen", "score_rejected"])
def test_a_column_of_one_side_needs_both_answers(repo, saved, cli, name):
    pair = {"id": 1, "chosen": ZETA, "rejected": ALPHA, "score_chosen": 2, "score_rejected": 1}
    repo.commit(saved("pairs.jsonl", pair))
    with pytest.raises(InputError, match="not both answers"):
        repo.commit(saved("side.jsonl", {"id": 1, name: "Other"}))
    repo.commit("side.jsonl", attribute=name)
    record = json.loads(cli("export --format jsonl").stdout)
    assert (record[name], record["answer_b"], record["label"]) == ("Other", ZETA, "b")
