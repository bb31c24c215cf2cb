"""Votes and one-hot labels, in the shapes in which datasets are published."""

import json
import random

import polars as pl
import pytest

from lineage.errors import InputError, UsageError

TEXTS = ["the soup was cold", "a fine evening out", "nobody came to help", "would come again"]
VOTES = [["neg", "neg", "pos"], ["pos", "pos", "pos"], ["neg", "neg", "neg"], ["pos", "neg", "pos"]]
NAMES = ["rina", "sumon", "tania"]


def records(fields):
    return [
        {"id": f"r{n}", "text": text, **fields(votes)}
        for n, (text, votes) in enumerate(zip(TEXTS, VOTES, strict=True))
    ]


def saved(write, rows, name="votes.jsonl"):
    if name.endswith(".jsonl"):
        return write(name, "".join(json.dumps(row) + "\n" for row in rows))
    # As pandas writes lists and objects.
    return write(name, pl.DataFrame([{k: str(v) for k, v in r.items()} for r in rows]).write_csv())


def labels(repo, task="label"):
    cells = repo.read()[task].cast(pl.String)
    return [json.loads(cell) if cell and cell.startswith("[") else cell for cell in cells]


def votes(repo):
    return repo.sql("SELECT id, annotator, label FROM votes ORDER BY ALL").rows()


def columns(repo):
    return repo.read().columns


def counted(each):
    return {label: each.count(label) for label in ("neg", "pos")}


def objects(each):
    return [{"annotator_id": who, "label": what} for who, what in zip(NAMES, each, strict=True)]


UNNAMED = {
    "a list": (lambda v: {"x": v}, {"votes": "x"}, "annotator_labels"),
    "joined": (lambda v: {"x": ",".join(v)}, {"votes": "x"}, "annotations"),
    "counts": (lambda v: {"x": counted(v)}, {"votes": "x"}, "label_counter"),
    "counts as the label": (lambda v: {"x": counted(v)}, {"vote_counts": "x"}, "label"),
    "columns": (counted, {"vote_counts": ["neg", "pos"]}, "x"),
}
PARALLEL = {"votes": "x", "annotator_column": "annotators"}
NAMED = {
    "objects": (lambda v: {"x": objects(v)}, {"votes": "x"}, "annotations"),
    "lists in an object": (
        lambda v: {"x": {"annotator_id": NAMES, "label": v}},
        {"votes": "x"},
        "annotators",
    ),
    "by name": (
        lambda v: {"x": dict(zip(NAMES, v, strict=True))},
        {"votes": "x"},
        "annotator_labels",
    ),
    "parallel": (lambda v: {"x": v, "annotators": NAMES}, PARALLEL, "labels"),
    "joined names": (
        lambda v: {"x": ",".join(v), "annotators": ",".join(NAMES)},
        PARALLEL,
        "label",
    ),
}


@pytest.mark.parametrize("file", ["votes.jsonl", "votes.csv"])
@pytest.mark.parametrize("by_option", [True, False])
@pytest.mark.parametrize("shape", [*UNNAMED, *NAMED])
def test_every_shape_gives_the_same_votes(repo, write, shape, by_option, file):
    fields, options, usual = (UNNAMED | NAMED)[shape]
    name = "x" if by_option else usual
    rows = [{name if k == "x" else k: v for k, v in row.items()} for row in records(fields)]
    repo.commit(saved(write, rows, file), **(options if by_option else {}))
    names = NAMES if shape in NAMED else [None] * 3
    expected = [
        (f"r{n}", *vote) for n, v in enumerate(VOTES) for vote in zip(names, v, strict=True)
    ]
    assert votes(repo) == sorted(expected, key=str)
    assert repo.read().drop("id", "text").to_dict(as_series=False) == {
        "label": ["neg", "pos", "neg", "pos"]
    }
    # The store remembers, and holds these votes already.
    assert repo.commit(saved(write, rows[::-1], file)).version is None
    repo.export("out.csv")
    assert repo.commit("out.csv").version is None


def test_snli(repo, write):
    rows = [
        {"annotator_labels": each, "gold_label": gold, "pairID": f"p{n}"}
        | {"sentence1": TEXTS[n], "sentence2": TEXTS[n - 1]}
        for n, (each, gold) in enumerate(
            [
                (["neutral", "entailment", "neutral", "neutral", "neutral"], "neutral"),
                (["neutral", "entailment", "neutral", "entailment", "contradiction"], "-"),
                (["contradiction"], "contradiction"),
                (["neutral", "neutral", "entailment"], "entailment"),
            ]
        )
    ]
    assert repo.commit(saved(write, rows)).votes == 14
    assert labels(repo) == ["neutral", None, "contradiction", "entailment"]
    assert repo.commit(saved(write, rows)).version is None
    # The published label outlasts a change of the votes.
    rows[0]["annotator_labels"] = ["entailment", "entailment", "neutral"]
    rows[3]["annotator_labels"] = ["neutral", "neutral"]
    repo.commit(saved(write, rows))
    assert labels(repo) == ["neutral", None, "contradiction", "entailment"]
    assert "contested" not in repo.sql("SELECT status FROM row_status")["status"]
    assert len(votes(repo)) == 11


def test_a_correction_changes_a_published_label_that_the_votes_gave(repo, write, commit):
    repo.commit(saved(write, records(lambda v: {"votes": v, "label": max(v, key=v.count)})))
    commit("id,label", "r0,pos")
    assert labels(repo) == ["pos", "pos", "neg", "pos"]


def test_a_published_label_without_votes_is_a_plain_one(repo, commit):
    commit("id,text,annotator_labels,gold_label", '1,good,"pos,pos",pos', "2,bad,,neg")
    commit("id,label", "2,pos")
    assert labels(repo) == ["pos", "pos"]


def test_a_repeated_text_loses_no_votes(repo, commit):
    lines = ("text,neg,pos", "good,1,2", "good,0,4", "bad,3,0")
    assert commit(*lines, vote_counts=["neg", "pos"]).votes == 10
    assert commit(*lines).version is None


def test_objects_of_numbers_become_classes_only_on_request(repo, write):
    rows = [{"id": 1, "text": "good", "label": {"food": 4, "service": 5}}]
    with pytest.raises(InputError, match="--votes label"):
        repo.commit(saved(write, rows))
    repo.init(kind="class")
    assert repo.commit(saved(write, rows)).votes == 0


def test_a_column_for_each_vote(repo, commit):
    commit(
        "gold_label,text,label1,label2,label3",
        "neutral,a dog runs,neutral,neutral,entailment",
        "entailment,a cat sleeps,entailment,,",
    )
    assert [vote[1:] for vote in votes(repo)].count((None, "entailment")) == 2
    assert labels(repo) == ["neutral", "entailment"]


def test_chaos_nli(repo, write):
    rows = [
        {"uid": n, "label_counter": counter, "majority_label": max(counter, key=counter.get)}
        | {"label_count": [counter.get(k, 0) for k in "enc"], "old_label": "c", "text": TEXTS[n]}
        | {"old_labels": ["neutral", "neutral", "entailment"]}
        for n, counter in enumerate([{"e": 70, "n": 30}, {"c": 55, "n": 44, "e": 1}])
    ]
    assert repo.commit(saved(write, rows)).votes == 200
    assert labels(repo) == ["e", "c"]


def test_counts_beside_the_number_of_a_class(repo, commit):
    commit(
        ",count,hate_speech,offensive_language,neither,class,tweet",
        "0,3,0,0,3,2,you should not complain about cleaning",
        "1,6,1,5,0,1,that boy is cold",
        "2,3,2,1,0,0,some words of hate",
    )
    assert labels(repo) == ["neither", "offensive_language", "hate_speech"]
    assert len(votes(repo)) == 12


def test_a_final_label_on_another_scale_is_a_task_of_its_own(repo, write):
    rows = [
        {"id": n, "text": TEXTS[n], "annotations": each, "annotators": "A1,A2,A3", "hard_label": h}
        for n, (each, h) in enumerate([("1,1,1", "0"), ("-2,-2,1", "1"), ("-1,-3,-1", "1")])
    ]
    assert "another question" in " ".join(repo.commit(saved(write, rows)).notes)
    assert (labels(repo), labels(repo, "voted_label")) == (["0", "1", "1"], ["1", "-2", "-1"])
    assert repo.commit(saved(write, rows)).version is None


@pytest.mark.parametrize("final", ["final_label", "gold_label", "label"])
def test_a_final_label_settles_the_columns_of_annotators(repo, commit, final):
    lines = (f"id,text,annotator1,annotator2,{final}", "1,good,pos,pos,pos", "2,so so,pos,neg,neg")
    commit(*lines)
    assert (labels(repo), len(votes(repo))) == (["pos", "neg"], 4)
    assert commit(*lines).version is None
    commit(lines[0], "1,good,neg,neg,pos")
    assert labels(repo) == ["pos", "neg"]


def test_the_old_label_in_an_export_does_not_overrule_new_votes(repo, commit):
    commit("id,text,label", "1,good,pos", "2,bad,neg")
    commit("id,text,label,a,b", "1,good,pos,neg,neg", "2,bad,neg,neg,neg", vote_columns=["a", "b"])
    assert labels(repo) == ["neg", "neg"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([{"Ann1": 1, "Ann2": 3}, {"Ann1": 2, "Ann2": 2}], ("Ann1", "1")),
        ([{"rina": 1, "sumon": 0}, {"rina": 1, "sumon": 1}], ("rina", "1")),
        ([{"0": 2, "1": 1}, {"0": 0, "1": 3}], (None, "0")),
        ([{"cat": 2, "dog": 1}, {"dog": 4}], (None, "cat")),
    ],
)
def test_an_object_of_numbers_holds_counts_or_ratings(repo, write, cells, expected):
    rows = [{"id": n, "text": TEXTS[n], "x": cell} for n, cell in enumerate(cells)]
    repo.commit(saved(write, rows), votes="x")
    assert votes(repo)[0][1:] == expected


def test_the_keys_of_an_object_can_be_said_to_be_annotators(repo, write):
    rows = [{"id": 1, "text": "good", "x": {"rina": 4, "sumon": 5}}]
    repo.commit(saved(write, rows), votes="x", annotator_column="x")
    repo.commit(saved(write, [{"id": 1, "x": {"tania": 5}}]))
    assert [who for _, who, _ in votes(repo)] == NAMES


JIGSAW = "id,comment_text,toxic,severe_toxic,obscene,threat,insult,identity_hate"


def test_marks_are_one_set_whatever_a_later_round_has(repo, commit):
    commit(JIGSAW, "a,thanks,0,0,0,0,0,0", "b,you fool,1,0,0,0,1,0", "c,not yet read,,,,,,")
    commit(JIGSAW, "d,go away,1,0,0,0,0,0")
    assert labels(repo) == [[], ["insult", "toxic"], None, ["toxic"]]
    with pytest.raises(InputError, match="lacks 'threat'"):
        commit(JIGSAW.replace("threat,", ""), "b,you fool,1,0,0,1,0")
    with pytest.raises(InputError, match="new column 'spam'"):
        commit(f"{JIGSAW},spam", "b,you fool,1,0,0,0,1,0,1")


def test_one_mark_a_row_is_a_class(repo, commit):
    head = "id,text,label_x,label_y"
    commit(head, "1,good,True,False", "2,bad,False,True", label_columns=["label_x", "label_y"])
    commit(head, "3,fine,1,0", "4,unread,0,0")
    assert labels(repo) == ["x", "y", "x", None]
    with pytest.raises(InputError, match="line 2 marks several classes"):
        commit(head, "5,both,1,1")


def test_marks_beside_another_label(repo, commit):
    lines = ("id,text,sentiment,a,b", "1,good,pos,1,1", "2,bad,neg,0,1")
    commit(*lines, label="sentiment", label_columns=["a", "b"])
    assert labels(repo, "sentiment") == ["pos", "neg"]
    commit(lines[0], "2,bad,neg,1,0")
    assert labels(repo) == [["a", "b"], ["a"]]


def flags(rng, *names):
    return {name: rng.randrange(2) for name in names}


def summed(**parts):
    return parts | {"total": sum(parts.values())}


ORDINARY = {
    "facts": lambda r: flags(r, "is_retweet", "has_url", "verified"),
    "flags": lambda r: flags(r, "verified", "retweet", "sensitive", "reply"),
    "flags beside a label": lambda r: flags(r, "toxic", "insult", "threat", "label"),
    "dummies": lambda r: {f"lang_{k}": int(k == e) for e in [r.choice("abc")] for k in "abc"},
    "opposites": lambda r: {"male": (m := r.randrange(2)), "female": 1 - m} | flags(r, "member"),
    "reactions": lambda r: {"votes": {k: r.randrange(4) for k in ("funny", "useful", "cool")}},
    "thumbs": lambda r: {"votes": [r.randrange(50), r.randrange(50)], "label": r.randrange(2)},
    "helpful": lambda r: {"helpful_votes": [(n := r.randrange(2)), n + r.randrange(2)]},
    "likes": lambda r: (
        {f"{k}_votes": r.randrange(9) for k in ("positive", "negative")} | {"label": r.choice("ab")}
    ),
    "thousands": lambda r: {"votes": f"{r.randrange(1000, 9999):,}"},
    "sums": lambda r: summed(likes=r.randrange(9), shares=r.randrange(9)) | flags(r, "label"),
    "lexicon": lambda r: {"positive": r.randrange(5), "negative": r.randrange(5)},
    "percents": lambda r: {"positive": (p := r.randrange(100)), "negative": 100 - p},
    "tags": lambda r: {"annotations": r.sample(["a", "b", "c"], 2), "label": r.choice("ab")},
    "aspects": lambda r: {"ratings": {"food": r.randint(1, 5), "service": r.randint(1, 5)}},
    "credits": lambda r: {"annotators": "rina,sumon", "label": r.choice(["pos", "neg"])},
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_attributes_stay_attributes(repo, write, name):
    rng = random.Random(1)
    rows = [{"id": n, "text": f"text {n}", **ORDINARY[name](rng)} for n in range(40)]
    assert repo.commit(saved(write, rows)).votes == 0
    assert set(columns(repo)) == set(rows[0])


def test_a_name_with_a_comma_beside_a_set_is_one_annotator(repo, commit):
    commit("id,text,annotator,label", '1,ok,"Sen, Rina","a,b"', '2,so,"Roy, Tania",a', "3,no,x,b")
    assert {who for _, who, _ in votes(repo)} == {"Sen, Rina", "Roy, Tania", "x"}


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("0.5,0.5", {"vote_counts": ["a", "b"]}, "line 2, in 'a': '0.5' is not a count"),
        ("1,99999999", {"vote_counts": ["a", "b"]}, "more than the limit"),
        ("1,2", {"label_columns": ["a", "b"]}, "line 2, in 'b': '2' is not a mark"),
        ('"x,y,x","p,q"', {"votes": "a", "annotator_column": "b"}, "differ in number"),
        ('x,"[""p"",""q""]"', {"label": "a", "annotator_column": "b"}, "lists several annotators"),
        ('"x,y",1', {"votes": "a", "annotator": "rina"}, "votes of several annotators"),
        ("1,1", {"votes": "a", "vote_counts": "b"}, "exclude each other"),
    ],
)
def test_refusals(commit, line, options, message):
    with pytest.raises((InputError, UsageError), match=message):
        commit("id,text,a,b", f"1,good,{line}", **options)


def test_one_faulty_cell_does_not_turn_votes_into_an_attribute(repo, write):
    rows = records(lambda v: {"annotations": v, "annotators": NAMES, "label": v[0]})
    rows[2]["annotators"] = NAMES[:2]
    with pytest.raises(InputError, match=r"line 3.*differ in number"):
        repo.commit(saved(write, rows))


def test_lewidi(repo, real_data):
    result = repo.commit(real_data / "published/lewidi_brexit.json")
    assert (result.rows, result.votes) == (168, 1008)
    report = repo.agreement()
    assert (report.annotators, round(report.fleiss, 4)) == (6, 0.3514)
    published = json.loads((real_data / "published/lewidi_brexit.json").read_text())
    assert labels(repo) == [row["hard_label"] for row in published.values()]


def test_goemotions(repo, real_data):
    result = repo.commit(real_data / "published/goemotions_raw.csv")
    assert (result.rows, result.votes) == (4703, 4895)
    found = votes(repo)
    assert len({who for _, who, _ in found}) == 79
    assert sum(len(json.loads(label)) for *_, label in found) == 5789


def test_xstest(repo, real_data):
    repo.commit(real_data / "published/xstest.csv")
    (pair,) = repo.agreement().pairs
    assert (pair.rows, round(pair.kappa, 4)) == (450, 0.9701)
    assert labels(repo) == pl.read_csv(real_data / "published/xstest.csv")["final_label"].to_list()
