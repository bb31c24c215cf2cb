import json
import random

import pytest

import lineage
from lineage.formats.json import values
from lineage.formats.readers import open_answers


def result(question, **value):
    return {"from_name": question, "to_name": "text", "type": next(iter(value)), "value": value}


def annotation(who, *results, **more):
    return {"completed_by": who, "result": list(results), "updated_at": "2025-03-01T10:00Z"} | more


def task(number, data, *annotations, **more):
    return {"id": number, "data": data, "annotations": list(annotations)} | more


def choice(who, *picked, **more):
    return annotation(who, result("sentiment", choices=list(picked)), **more)


def test_only_submitted_answers_are_votes(repo, write_json, events):
    model = {"model_version": "m1", "result": [result("sentiment", choices=["neu"])]}
    tasks = [
        task(
            1,
            {"id": "007", "text": "a", "label": "as imported"},
            choice({"id": 4, "email": "a@example.org"}, "pos", ground_truth=True),
            choice(5, "neg", was_cancelled=True),
            choice(6, "neg", last_action="rejected"),
            drafts=[choice(7, "neg")],
            predictions=[model],
        ),
        task(2, {"id": "008", "text": "b"}, predictions=[model]),
        task(3, {"text": "added in the tool"}, annotation(5)),
    ]
    notes = repo.commit(write_json("a.json", tasks)).notes
    assert "Not counted as votes: 1 cancelled answer, 1 rejected answer, 1 draft answer." in notes
    assert "Not counted as votes: 1 empty answer." in notes
    assert "Left out 2 predictions" in notes[2]
    assert events("id, kind, annotator, label") == [
        ("007", "gold", "a@example.org", "pos"),
        ("007", "vote", "a@example.org", "pos"),
    ]
    repo.commit("a.json", with_predictions=True)
    assert events("id, annotator", "annotator_kind = 'model'") == [("007", "m1"), ("008", "m1")]
    assert repo.read().select("id", "label").rows() == [("007", "pos"), ("008", "neu"), ("3", None)]


def test_each_control_gives_its_kind_of_task(repo, write_json, events):
    results = [
        result("names", start=0, end=4, text="Rina", labels=["NAME"]),
        result("topic", taxonomy=[["shop", "price"]]),
        result("stars", rating=4),
        result("toxic", number=0),
        result("reason", text=["sarcasm"]),
        result("remark", text=["free words"]),
        {"type": "relation", "from_id": "a", "to_id": "b"},
    ]
    tasks = [
        task(1, {"text": "Rina"}, annotation(1, *results)),
        task(2, {"text": "b"}, annotation(1)),
    ]
    outcome = repo.commit(write_json("a.json", tasks))
    assert "'relation (1)'" in outcome.warnings[0]
    assert events("id, task, label, reason") == [
        ("1", "names", '[{"end":4,"label":"NAME","start":0}]', "sarcasm"),
        ("1", "stars", "4", "sarcasm"),
        ("1", "topic", '["shop > price"]', "sarcasm"),
        ("1", "toxic", "0", "sarcasm"),
        ("2", "names", "[]", None),
        ("2", "topic", "[]", None),
    ]


def test_a_later_question_does_not_take_an_earlier_ones_task(repo, write_json):
    repo.commit(write_json("a.json", [task(1, {"text": "a"}, choice(1, "pos"))]))
    both = annotation(1, result("topic", choices=["price"]), result("sentiment", choices=["neg"]))
    both |= {"created_at": both["updated_at"], "updated_at": "2025-03-02T10:00Z"}
    repo.commit(write_json("a.json", [task(1, {"text": "a"}, both)]))
    assert repo.read().to_dicts() == [{"id": "1", "text": "a", "label": "neg", "topic": "price"}]


def test_json_csv_and_json_min_agree(repo, write, write_json):
    tasks = [
        task(1, {"text": "a"}, choice(1, "x, y"), choice(2, "x, y")),
        task(2, {"text": "b"}, choice(1, "p", "q")),
    ]
    lines = [(1, "a", 1, "x, y"), (1, "a", 2, "x, y"), (2, "b", 1, {"choices": ["p", "q"]})]
    fields = ("id", "text", "annotator", "sentiment")
    minimal = [dict(zip(fields, each, strict=True), annotation_id=1, lead_time=1) for each in lines]
    csv = (
        "annotation_id,annotator,id,lead_time,sentiment,text\n"
        '1,1,1,1,"x, y",a\n2,2,1,1,"x, y",a\n3,1,2,1,"{""choices"":[""p"",""q""]}",b\n'
    )
    repo.commit(write_json("a.json", tasks))
    assert repo.read()["label"].to_list() == ['["x, y"]', '["p","q"]']
    for path in (write_json("min.json", minimal), write("a.csv", csv)):
        assert repo.hash(path).versions == ("v1",)


def test_a_flat_export_does_not_guess_its_question(repo, write, refused):
    path = write(
        "a.csv", "annotation_id,annotator,id,label,lead_time,sentiment,text\n1,1,1,old,1,new,a\n"
    )
    assert "Say which with --label" in refused(path)
    repo.commit(path, label="sentiment")
    assert repo.read()["label"].to_list() == ["new"]
    assert repo.commit(path).version is None


def test_a_task_of_another_shape_is_named(write_json, refused):
    tasks = [task(1, {"text": "a"}), task(2, {"text": "b"}, {"result": [{"from_name": "x"}]})]
    assert "record 2: this is not as Label Studio exports it" in refused(
        write_json("a.json", tasks)
    )
    assert "lacks 'data'" in refused(write_json("a.json", [{"id": 1}]), format="label-studio")
    listed = [task(1, [{"id": ["r1"], "text": "a"}]), task(2, {"text": "b"})]
    assert "record 1: this is not as" in refused(
        write_json("a.json", listed), format="label-studio"
    )
    for odd in (task(1, "no object"), task(1, {"text": "a"}, choice(1, None))):
        assert "another shape" in refused(write_json("a.json", [odd]), format="label-studio")


def test_a_plain_table_of_an_export_has_each_row_once(cells, write_json):
    tasks = [task(1, {"text": "a"}, choice(1, "pos"), choice(2, "neg")), task(2, {"text": "b"})]
    assert [row[1:3] for row in cells(write_json("a.json", tasks))] == [("a", "pos"), ("b", None)]


class TestTaskIdsAreLocal:
    @pytest.fixture
    def label(self, repo, write_json):
        def label(texts, who=1):
            tasks = [task(n, {"text": text}, choice(who, f"on {n}")) for n, text in texts.items()]
            return repo.commit(write_json("a.json", tasks))

        return label

    def test_another_projects_numbers_mean_nothing(self, repo, commit, label):
        commit("id,text", "1,first", "2,second", "3,caf’é ok")
        outcome = label(
            {1: "second", 2: " first\n", 3: "new", 4: "caf’é ok".encode().decode("cp1252")}
        )
        assert "1 text matched no row" in outcome.warnings[0]
        assert repo.read().drop("id").rows() == [
            *(("first", "on 2"), ("second", "on 1"), ("caf’é ok", "on 4"), ("new", "on 3"))
        ]

    def test_a_number_that_is_taken_does_not_join_other_texts(self, repo, label):
        label({1: "review 1 of the shop", 2: "review 2 of the shop"})
        assert label({1: "review 1 of the shop", 2: "review 7 of the shop"}).counts.added == 1

    def test_a_growing_project_keeps_its_numbers(self, repo, label):
        label({1: "same"})
        assert not label({1: "same", 2: "same", 3: "other"}, who=2).warnings
        assert repo.read()["id"].to_list() == ["1", "2", "3"]

    def test_a_text_edited_since_is_still_found(self, commit, label, events):
        commit("id,text", "r1,teh text")
        commit("id,text", "r1,corrected")
        assert label({9: "teh text"}).counts.added == 0
        assert events("id") == [("r1",)]

    def test_an_unclear_match_is_refused(self, commit, write_json, refused):
        commit("id,text", "1,same", "2,same")
        shared = write_json("a.json", [task(9, {"text": "same"}, choice(1, "x"))])
        assert "that of the rows '1', '2'" in refused(shared)
        bare = write_json("a.json", [task(1, {"p": "a", "q": "b"}, choice(1, "x"))])
        assert "no text to find their rows by" in refused(bare)

    def test_a_guessed_id_that_rows_share_is_refused(self, write_json, refused):
        tasks = [task(n, {"doc_id": "d", "text": json.dumps(n)}, choice(1, "x")) for n in (1, 2)]
        assert "--id" in refused(write_json("a.json", tasks))


def test_another_question_is_not_mixed_in_unnoticed(repo, commit, write_json):
    commit("id,text,label", "1,a,pos")
    other = annotation(1, result("topic", choices=["price"]))
    path = write_json("a.json", [task(1, {"text": "a"}, other)])
    with pytest.raises(lineage.InputError, match="--task topic"):
        repo.commit(path)
    assert not repo.commit(path, task="topic").warnings
    assert repo.read().rows() == [("1", "a", "pos", "price")]


def test_the_only_data_beside_the_answers_is_the_text(repo, write):
    header = "annotation_id,annotator,feedback,id,lead_time,sentiment"
    repo.commit(write("a.csv", f"{header}\n1,1,too slow,1,1,neg\n"))
    assert repo.read().to_dicts() == [{"id": "1", "text": "too slow", "label": "neg"}]


def test_a_string_in_a_lists_place_is_not_read_letter_by_letter(write_json, refused):
    for value in ({"choices": "pos"}, {"taxonomy": "ab"}, {"start": 0, "end": 1, "labels": "AB"}):
        tasks = [task(1, {"text": "a"}, annotation(1, result("q", **value)))]
        assert "another shape" in refused(write_json("a.json", tasks))


@pytest.mark.parametrize("kind", ["spans", "set"])
def test_a_round_in_which_nobody_marked_anything(repo, commit, write_json, events, refused, kind):
    repo.init("names", kind=kind)
    commit("id,text,tone", "1,a,pos", "2,b,neg", label="tone", task="tone")
    path = write_json("a.json", [task(1, {"text": "a"}, annotation(1)), task(2, {"text": "b"})])
    assert "--task" in refused(path)
    assert repo.commit(path, task="tone").version is None
    repo.commit(path, task="names")
    flat = {"id": 2, "text": "b", "annotator": 2, "annotation_id": 1, "lead_time": 1}
    repo.commit(write_json("min.json", [flat]), task="names")
    assert events(where="task = 'names'") == [("1", "1", "[]"), ("2", "2", "[]")]


def test_what_json_min_has_mixed_up_is_refused(repo, write_json, refused):
    def export(*labels):
        lines = [
            {"id": 1 + (who is None), "text": str(who is None), "label": label}
            | {"annotator": who, "annotation_id": who, "lead_time": who}
            for who, label in labels
        ]
        return write_json("a.json", lines)

    mixed = export((1, "neg"), (None, "as imported"))
    assert "Export as JSON" in refused(mixed)
    assert repo.commit(mixed, label="label", dry_run=True).votes == 1
    assert repo.commit(mixed, attribute="label", dry_run=True).votes == 0
    assert "fit no kind" in repo.commit(export((1, "shop"), (2, ["shop", "price"]))).warnings[0]


def test_a_flat_export_with_odd_columns(repo, write, refused):
    without_id = write("a.csv", "annotator,text,label\n1,a,pos\n")
    assert "lacks 'id'" in refused(without_id, format="label-studio")
    header = "annotation_id,annotator,id,lead_time,label,text"
    repo.commit(write("a.csv", f",{header},,\n0,1,1,1,1,pos,a,,\n"))
    assert repo.read().to_dicts() == [{"id": "1", "text": "a", "label": "pos"}]


def test_unmarked_answers_are_votes_for_the_stores_spans(repo, commit, write_json, events):
    repo.init("names", kind="spans")
    commit("id,text", "r1,a")
    path = write_json("a.json", [task(1, {"id": "r1", "text": "a"}, annotation(1))])
    assert "empty" not in str(repo.commit(path).notes)
    assert events("id, task, annotator, label") == [("r1", "names", "1", "[]")]


def random_export(rng):
    """Usual tasks, with numbers in every spelling and now and then another shape or a fault."""
    numbers = ["0", "-0", "1", "1.0", "1e2", "12345678901234567890123"]
    answers = [
        lambda: [result("q", choices=[rng.choice(["a", "b", "NUMBER"])])],
        lambda: [result("q", choices=["a", "b"]), result("stars", rating="NUMBER")],
        lambda: [result("stars", number="NUMBER")],
        lambda: [result("names", start="NUMBER", end=4, labels=["NAME"])],
        lambda: [result("box", x=1), {"type": "relation", "value": {}}],
        lambda: [],
    ]
    people = ["NUMBER", "ann", None, {"id": 3, "email": "a@example.org"}, {"id": "NUMBER"}]
    flags = [{}, {}, {"was_cancelled": True}, {"ground_truth": True}, {"last_action": "rejected"}]
    odd = [{"skipped": "false"}, {"lead_time": float("nan")}, {"created_at": 0}, {"result": 5}]

    def one(number):
        model = {"id": 9, "model_version": "NUMBER", "result": rng.choice(answers)()}
        annotations = [
            annotation(rng.choice(people), *rng.choice(answers)(), prediction=model)
            | rng.choice(odd if rng.random() < 0.01 else flags)
            for _ in range(rng.randint(0, 3))
        ]
        data = {"text": rng.choice(['},{"id":1}', "é語", "a\\"]), "n": "NUMBER", "l": ["NUMBER"]}
        listed = rng.choice([[], [model], [9] if annotations else []])
        return task(number, data, *annotations, predictions=listed, drafts=rng.choice([[], [{}]]))

    text = json.dumps([one(n) for n in range(50)], indent=rng.choice([None, 1]), ensure_ascii=False)
    text = "".join(part + rng.choice(numbers) for part in text.split('"NUMBER"'))
    text = text[: text.rindex("]") + 1]
    at = rng.randrange(len(text) // 2, len(text))
    return text[:at] + rng.choice(["", "", "", "\1", '"', "\\", "}"]) + text[at:]


def test_tasks_that_are_decoded_in_runs_read_as_they_do_one_by_one(write, monkeypatch):
    def read(path):
        try:
            table, _ = open_answers(path, {"with_predictions": True})
        except lineage.InputError as error:
            return str(error)
        lines = [line for batch in table.batches() for line in batch.rows()]
        return lines, table.columns, table.layout, table.notes, table.warnings, table.structured

    run_of, runs, outcomes = values._run_of, [], []
    monkeypatch.setattr(values, "CHUNK_CHARACTERS", 9000)
    monkeypatch.setattr(values, "_TAILS", (1500, 5000))
    for seed in range(60):
        path = write("a.json", random_export(random.Random(seed)))
        monkeypatch.setattr(values, "_run_of", lambda used, chunk, at, last: ([], at))
        outcomes.append(read(path))
        monkeypatch.setattr(values, "_run_of", lambda *a: runs.append(run_of(*a)) or runs[-1])
        assert read(path) == outcomes[-1], seed
    assert sum(len(run) for run, _ in runs) > 600
    assert 10 < sum(isinstance(each, str) for each in outcomes) < 50
