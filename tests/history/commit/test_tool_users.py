"""Two installs of a tool give their users the same names."""

import json
import random
from datetime import datetime, timedelta

import pytest

import lineage


def answer(label, begun, changed=None, who=1, **more):
    """Times are minutes. Label Studio takes a new annotation's two times a moment apart."""
    created = datetime(2025, 3, 1) + timedelta(minutes=begun)
    updated = created + timedelta(minutes=(changed or begun) - begun, microseconds=20)
    picked = {"from_name": "tone", "to_name": "text", "value": {"choices": [label]}}
    times = {"created_at": created.isoformat(), "updated_at": updated.isoformat()}
    return {"completed_by": who, "result": [picked]} | times | more


@pytest.fixture
def export(write):
    """export("a.json", [answers on row 1], [answers on row 2], ...)"""

    def export(name, *rows, **more):
        tasks = [
            {"id": n, "data": {"text": f"text {n}"}, "annotations": answers} | more
            for n, answers in enumerate(rows, 1)
        ]
        return write(name, json.dumps(tasks))

    return export


@pytest.fixture
def votes(repo):
    return lambda: repo.sql("SELECT id, annotator, label FROM votes ORDER BY ALL").rows()


@pytest.fixture
def first(export):
    return export("first.json", [answer("pos", 10)], [answer("neg", 11)])


@pytest.mark.parametrize(
    "second",
    [
        [answer("neg", 20), answer("neg", 21)],
        [answer("neg", 1), answer("neg", 2)],
        [answer("pos", 20), answer("neg", 21)],
        [answer("neg", 10), answer("neg", 11)],
        [answer("neg", 1, changed=30), answer("neg", 2)],
    ],
    ids=["later", "earlier", "agreeing", "at the same times", "revised across"],
)
def test_a_second_install_does_not_replace_the_first(repo, export, first, votes, second):
    path = export("second.json", *([each] for each in second))
    with pytest.raises(lineage.InputError, match="one at a time"):
        repo.commit(first, path)
    repo.commit(first)
    with pytest.raises(lineage.InputError, match=r"votes of '1' in v1(.|\n)*--annotator NAME"):
        repo.commit(path)
    repo.commit(path, annotator="ann2")
    assert [vote[:2] for vote in votes()] == [("1", "1"), ("1", "ann2"), ("2", "1"), ("2", "ann2")]


@pytest.mark.parametrize("seed", range(4))
def test_cumulative_exports_of_one_install_just_work(repo, export, votes, seed):
    rng, rows = random.Random(seed), [{} for _ in range(3)]
    for minute in range(1, 13):
        who, row = rng.choice([1, 2]), rng.choice(rows)
        row[who] = rng.choice("abc"), row.get(who, (None, minute))[1], minute
        if minute % 2 == 0:
            repo.commit(export("a.json", *([answer(*r[w], who=w) for w in r] for r in rows)))
    assert votes() == [
        (str(n), str(who), row[who][0]) for n, row in enumerate(rows, 1) for who in sorted(row)
    ]


def test_the_same_person_may_label_again(repo, export, first, votes):
    repo.commit(first, guideline="g1")
    again = export("again.json", [answer("neg", 20)])
    assert repo.commit(again, guideline="g2", dry_run=True).votes == 1
    repo.commit(again, annotator="1")
    assert votes() == [("1", "1", "neg"), ("2", "1", "neg")]


def test_a_user_who_was_named_is_known_again(repo, export, first, votes):
    repo.commit(first, annotator="ann1")
    more = export("more.json", [answer("pos", 10)], [answer("neg", 11)], [answer("pos", 12)])
    assert repo.commit(more).votes == 1
    assert {vote[1] for vote in votes()} == {"ann1"}


def test_naming_a_user_late_does_not_count_them_twice(repo, cli, first):
    repo.commit(first)
    assert "annotators alias 1 ann1" in cli("commit first.json --annotator ann1", code=1).stderr
    cli("annotators alias 1 ann1")
    assert repo.commit(first, annotator="ann1").version is None


def test_predictions_and_gold_keep_their_names(repo, export):
    model = {"model_version": "m", "result": answer("neg", 1)["result"]}
    path = export("a.json", [answer("pos", 1, ground_truth=True)], predictions=[model])
    repo.commit(path, annotator="ann1", with_predictions=True)
    assert repo.sql("SELECT kind, annotator FROM label_events ORDER BY ALL").rows() == [
        *(("gold", "1"), ("vote", "ann1"), ("vote", "m"))
    ]


def test_several_users_are_named_one_by_one(repo, export, votes):
    repo.commit(export("a.json", [answer("pos", 1), answer("pos", 2, who=2)]))
    path = export("b.json", [answer("neg", 3), answer("neg", 4, who=2)])
    for given, message in (
        (None, "--annotator 1=NAME,2=NAME"),
        ("ann", "--annotator 1=NAME,2=NAME"),
        ("1=c", "votes of '2'"),
        ("3=c", "The users are '1', '2'"),
    ):
        with pytest.raises(lineage.LineageError, match=message):
            repo.commit(path, annotator=given)
    repo.commit(path, annotator="1=c,2=d")
    assert votes() == [("1", "1", "pos"), ("1", "2", "pos"), ("1", "c", "neg"), ("1", "d", "neg")]


def test_the_option_is_not_ignored_beside_a_tables_own_names(commit):
    with pytest.raises(lineage.UsageError, match="names one person"):
        commit("id,annotator,label", "1,a,x", "1,b,y", annotator="c")
    with pytest.raises(lineage.UsageError, match="names one person"):
        commit("id,a,b", "1,x,y", vote_columns=["a", "b"], annotator="c")


def test_diff_picks_out_one_of_a_files_annotators(commit, cli, write):
    commit("id,text", "1,one", "2,two")
    write("votes.csv", "id,annotator,label\n1,a,mine\n2,b,theirs\n")
    shown = cli("diff votes.csv --annotator a").stdout
    assert ("mine" in shown, "theirs" in shown) == (True, False)


def test_doccanos_admin_has_no_times_to_be_known_by(repo, write, votes):
    def admin(*labels):
        lines = [f"{n},text {n},{label}," for n, label in enumerate(labels, 1)]
        return write("admin.csv", "\n".join(["id,text,label,Comments", *lines]))

    repo.commit(admin("pos", ""))
    repo.commit(admin("pos", "neg"))
    with pytest.raises(lineage.InputError, match="--annotator admin"):
        repo.commit(admin("neg", "neg"))
    repo.commit("admin.csv", annotator="admin")
    repo.commit(admin("neg", "neg", "pos"))
    assert [vote[2] for vote in votes()] == ["neg", "neg", "pos"]


def test_prodigy_without_a_named_session(repo, write):
    def dataset(time):
        line = {"text": "a", "_input_hash": 1, "_task_hash": 1, "answer": "accept", "label": "X"}
        return write("a.jsonl", json.dumps(line | {"_annotator_id": "news", "_timestamp": time}))

    repo.commit(dataset(1743429900))
    with pytest.raises(lineage.InputError, match="votes of 'news'"):
        repo.commit(dataset(1743439900))
