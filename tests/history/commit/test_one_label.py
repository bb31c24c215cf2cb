"""What a label's cell is taken to mean."""

import json
import random
import re
import shlex

import polars as pl
import pytest

import lineage
from lineage.history.commit.labels import label_reading
from lineage.model.records import task_from_json


@pytest.fixture
def give(repo):
    """give(labels, start=0, **options) commits them to consecutive ids."""

    def give(labels, start=0, **options):
        cells = [each if isinstance(each, str) else json.dumps(each) for each in labels]
        ids = [f"r{start + n}" for n in range(len(cells))]
        return repo.commit(pl.DataFrame({"id": ids, "label": cells}), **options)

    return give


@pytest.fixture
def stored(repo):
    return lambda: repo.read()["label"].cast(pl.String).to_list()


@pytest.fixture
def asked(give):
    """The commands that a refusal offers, without their first word."""

    def asked(labels, match, **options):
        with pytest.raises(lineage.InputError, match=match) as refusal:
            give(labels, **options)
        return [shlex.split(each) for each in re.findall("`lineage (.*?)`", refusal.value.hint)]

    return asked


def kind(repo):
    return repo.tasks()[0].kind


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["POS", "pos", "neg"], {"pos", "neg"}),
        (["POS"] * 9 + ["pos"] * 8, {"POS"}),
        (["Sport", "sport", "World", "world"] * 5, {"sport", "world"}),
        (["1.0", "1.0", "1", "0.0", "+1"], {"1", "0"}),
        (["MB"] * 20 + ["Mb"], {"MB"}),
        (["4.5", "4.50", "atm fee", "atm_fee", "atm_fee."], {"4.5", "atm_fee"}),
        (["'+a", "+a", "'-", "'tis"], {"+a", "-", "'tis"}),
        (
            ['{"b": 1.10, "a": "x"}', "{'a': 'x', 'b': 1.1}"],
            {'{"a":"x","b":1.10}', '{"a":"x","b":1.1}'},
        ),
        (['{"b": 1, "a": [2]}', '{"a":[2],"b":1,"c":null}'], {'{"a":[2],"b":1}'}),
        (
            [["A", "b"], ["a"], ["a", "Bee"], ["a"], ["a"], ["a"]],
            {'["a","b"]', '["a"]', '["Bee","a"]'},
        ),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_spellings_are_one_class_in_any_order(give, stored, cells, classes, seed):
    give(random.Random(seed).sample(cells, len(cells)))
    assert set(stored()) == classes


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("True", "true"),
        ("1.0", "1"),
        ("MB", "Mb"),
        (["Fee", "x"], ["x", "FEE"]),
        ([[0, 1, "PER"]], [{"start": 0, "end": 1, "label": "per"}]),
    ],
)
def test_a_stored_spelling_wins(give, first, second):
    give([first])
    assert give([second]).version is None


def test_a_span_that_is_recounted_keeps_the_stored_spelling(repo, stored):
    def row(id, span):
        return pl.DataFrame(
            {"id": [id], "text": [f"😀😀 Rina {id}"], "label": [json.dumps([span])]}
        )

    repo.commit(row("1", [3, 7, "NAME"]))
    repo.commit(row("2", {"start": 5, "end": 9, "label": "name", "text": "Rina"}))
    assert len(set(stored())) == 1


@pytest.mark.parametrize("cells", [["MB", "Mb", "GB"] * 4, ["1.1", "1.10", "1.2"]])
@pytest.mark.parametrize(("answer", "classes"), [(0, 3), (1, 2)])
def test_labels_that_may_be_meant_apart(repo, cli, give, asked, stored, cells, answer, classes):
    cli(asked(cells, "meant apart")[answer])
    give(cells)
    assert len(set(stored())) == classes
    repo.export("out.csv")
    assert repo.hash("out.csv").versions == ("v1",)


def test_a_code_is_not_taken_for_a_stored_one(give, asked):
    give(["1.1", "1.2"])
    asked(["1.10", "1.11"], "meant apart")
    assert give(["1.10", "1.20"]).version is None


def test_annotators_may_each_keep_to_a_spelling(repo):
    votes = {"id": list("abcd"), "x": ["MB", "GB"] * 2, "y": ["Mb", "Gb"] * 2}
    repo.commit(pl.DataFrame(votes), vote_columns=["x", "y"])
    assert repo.sql("SELECT count(DISTINCT label) FROM votes").item() == 2


def test_a_store_with_both_spellings_keeps_them(repo, give, stored, monkeypatch):
    cells = ["POS", "pos", "pos", "1", "1.0", "a#b", "b#a", "'+x", '{"b": 1, "a": 2}']
    with monkeypatch.context() as patch:

        def as_typed(reading):
            cells = reading.lines.select("cell", text="cell", label="cell")
            reading.cells, reading.distinct = cells, cells.height

        patch.setattr(label_reading.LabelReading, "run", as_typed)
        give(cells)
    repo.export("out.csv")
    assert repo.hash("out.csv").versions == ("v1",)
    assert repo.commit("out.csv").version is None
    give(["Pos"], start=20)
    assert stored() == [*cells, "pos"]


@pytest.mark.parametrize(
    "cells",
    [
        ["b#a", "c", "a#c"],
        ["b, a", "a", "b"],
        ["[b, a]", "[c]"],
        ["[b, a]", "a", "c"],
        ["['b' 'a']", "['c']"],
        ["b;a", "a;b", "C#"],
    ],
)
def test_joined_labels_are_sets(repo, give, stored, cells):
    give(cells)
    assert (kind(repo), stored()[0]) == ("set", '["a","b"]')
    assert give(["a|b"]).version is None


@pytest.mark.parametrize(
    "cells",
    [
        ["C#", "C", "F#", "Java"],
        ["Travel, leisure", "Travel", "Food, drink"],
        ["FOOD#PRICE", "FOOD#QUALITY", "DRINK#PRICE"],
        ["Washington", "Washington, DC", "New York", "New York, New York"],
        ["250.00", "486", *(f"{n}.{n % 9 + 1}" for n in range(100, 900, 37))],
        ["[UNK]", "[PAD]"],
        ["1", "1,5", "2", "4,5", "5"],
        [str(n / 2) for n in range(1, 21)],
        ["0", "0.25", "0.5", "0.75", "1"],
        [f"{heading}.{item}" for heading in range(1, 9) for item in range(1, 8)],
        [f"{n:03}.{n % 7}" for n in range(1, 400, 9)],
    ],
)
def test_these_stay_classes(repo, give, stored, cells):
    give(cells)
    assert kind(repo) == "class"
    assert [each.removesuffix(".0") for each in stored()] == [c.removesuffix(".0") for c in cells]


def test_pairs_may_be_ordered(cli, give, asked, stored):
    cli(*asked(["en|de", "de|en"], "one label or several"))
    give(["en|de", "de|en", "fr|en"])
    give(["en|fr"], start=3)
    assert stored() == ["en|de", "de|en", "fr|en", "en|fr"]


def test_a_class_in_another_order_is_that_class(repo, give, asked):
    give(["a#b", "c#d"])
    asked(["b#a"], "in another order")
    assert give(["b#a"], label_separator="#").version is None
    give(["e"], start=2)
    assert give(["b#a", "d#c"]).version is None


def test_several_classes_are_not_a_new_one(cli, give, asked, stored):
    give(["Travel", "leisure"])
    asked(["[Travel, leisure]"], "is several labels")
    cli(*asked(["Travel, leisure"], "is several labels"))
    give(["Travel, leisure"])
    assert stored()[0] == "Travel, leisure"


@pytest.mark.parametrize(
    "cells",
    [
        ["0.0", "0.16666666666666666", "0.3", "1.0"],
        ["0.13", "0.65", "0.75"],
        [str(n / 10) for n in range(1500, 1990, 7)],
        [str(n / 10) for n in range(11)],
        [str(n / 10) for n in range(10, 51)] * 5,
        [f"0,{n}" for n in range(11, 99, 7)],
    ],
)
def test_many_fractions_are_numbers(repo, give, stored, cells):
    give(cells)
    assert kind(repo) == "number"
    assert list(map(float, stored())) == [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize("repeats", [1, 3])
def test_scattered_fractions_may_be_codes(repo, cli, give, asked, repeats):
    cells = [f"{n}.{n % 9 + 1}" for n in range(100, 900, 17)] * repeats
    cli(asked(cells, "codes or measured numbers")[0])
    give(cells)
    assert kind(repo) == "class"


@pytest.mark.parametrize("first", [["0", "1"], ["3.8", "4.2", "1.6"], ["0.1", "0.6", "0.7"] * 2])
def test_a_class_task_gains_no_fractions(repo, give, asked, first):
    give(first)
    cells = [str(n / 17) for n in range(17)]
    asked(cells, "measured numbers")
    give(cells, task="score")
    assert {task.name: task.kind for task in repo.tasks()}["score"] == "number"


@pytest.mark.parametrize(("answer", "classes"), [(0, 5), (1, 3)])
@pytest.mark.parametrize("is_later", [False, True])
def test_every_place_of_a_code_counts(cli, give, asked, stored, is_later, answer, classes):
    first, second = ["250.0", "401.9", "V58.6"], ["250.00", "401.90"]
    if is_later:
        give(first)
    cli(asked(second if is_later else first + second, "meant apart")[answer])
    give(first + second)
    assert len(set(stored())) == classes


@pytest.mark.parametrize(("tags", "size", "rows"), [(8, 3, 100), (5, 2, 100), (4, 3, 9), (2, 2, 4)])
def test_lists_of_one_length_are_sets(give, stored, tags, size, rows):
    lists = [random.Random(n).sample("abcdefgh"[:tags], size) for n in range(rows)]
    give(lists)
    assert [json.loads(each) for each in stored()] == [sorted(each) for each in lists]


@pytest.mark.parametrize(
    "lists",
    [
        [["b", "a", "c"], ["a", "b", "c"]],
        [["A", "B"], ["B", "A"]] * 4,
        [["B-PER", "O", "O"], ["O"]],
        [["O", "B-LOC"]],
        [["DET", "NOUN", "VERB", "DET", "NOUN"], ["VERB"]],
        [[1, 0, 0], [0, 1, 0]],
        [*(random.Random(n).sample("abcd", 4) for n in range(30)), ["b", "a"]],
    ],
)
@pytest.mark.parametrize("exists", [False, True])
def test_a_list_in_order_is_no_set(repo, give, asked, lists, exists):
    if exists:
        give([["x", "y"], ["x"]])
    else:
        repo.init(kind="set")
    asked(lists, "seems to matter")
    assert give(lists, label_separator=",").version


def test_a_chat_is_no_list_of_spans(give, asked):
    chat = [{"role": "user", "content": "start"}]
    asked([chat], "chat's messages")


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("classes", [["0", "1", "2"], ["pos", "neg", "neu"]])
def test_stray_answers_are_no_votes(repo, give, classes, declared):
    if declared:
        repo.init(labels=classes)
    give(classes * 10)
    strays = ["garbage", "garbage", "I cannot tell from this text alone", json.dumps(classes)]
    result = give([*strays, *classes * 8], annotator="m", annotator_kind="model")
    assert (result.votes, "4 unusable answers" in " ".join(result.notes)) == (24, True)
    assert give(["rubbish", classes[0].upper()], start=28, annotator="m").votes == 1


def test_a_model_may_be_first_to_use_a_class(give):
    model = {"annotator": "m", "annotator_kind": "model"}
    give(["pos", "neg"] * 20)
    assert give(["pos", "irony", "neg", "oops"] + ["pos", "irony", "neg"] * 9, **model).votes == 30
    assert give(["neutral", "positive"], start=50, **model).votes == 1


def test_a_model_alone_shows_the_classes(repo, give):
    result = give([*"012" * 5, "7", "garbage"], annotator="m", annotator_kind="model")
    assert result.votes == 16


@pytest.mark.parametrize(
    "answers",
    [
        ["refusal", "compliance"] * 3,
        ["error", "ok"] * 50,
        ["Server error", *"abcdefgh"] * 10,
        ["1", "2", "3", "4+"] * 30,
        ["Mortgage", "Loan", "Credit reporting, credit repair, or other reports", "Mortgage"],
    ],
)
def test_a_large_share_of_a_lone_model_is_a_class(give, stored, answers):
    give(answers, annotator="m", annotator_kind="model")
    assert stored() == answers


@pytest.mark.parametrize("by_people", [["pos"], ["pos", "neg"]])
def test_scraps_are_no_votes_however_few_the_labels(give, by_people):
    give(by_people)
    answers = ["pos", "neg", "[", "[", "{", '{"label": "po', "..."]
    assert give(answers, annotator="m", annotator_kind="model").votes == 2


def test_a_model_that_never_answers_the_question_is_refused(give, asked):
    give(["0", "1"])
    asked(["yes", "no"] * 5, "none of the model's answers", annotator="m", annotator_kind="model")


@pytest.mark.parametrize("declaration", [{}, {"abstain": "skip"}, {"labels": ["X", "Y"]}])
@pytest.mark.parametrize(("label", "seen"), [([[0, 1, "X"]], "spans"), (["X", "Y"], "set")])
def test_a_task_has_no_kind_until_one_is_seen(repo, give, declaration, label, seen):
    repo.init(**declaration)
    repo.commit(pl.DataFrame({"id": ["r0"], "label": [None]}, dict.fromkeys(["id", "label"], str)))
    give([label])
    assert kind(repo) == repo.init(abstain="unsure").kind == seen
    assert repo.verify(deep=True).ok


def test_a_kind_that_was_given_holds(repo, asked):
    repo.init(kind="class")
    asked([[[0, 1, "X"]]], "is a list of spans")


def test_format_1_wrote_class_for_no_kind():
    task = {"name": "label", "labels": [], "abstain": None}
    assert task_from_json(task | {"kind": "class"}).open_kind
    assert not task_from_json(task | {"kind": "set"}).open_kind


def test_a_tool_may_ask_another_question(repo, commit, write):
    commit("id,text,label", "1,one,pos", "2,two,neg")
    result = [{"from_name": "topic", "type": "choices", "value": {"choices": ["sport"]}}]
    annotations = [{"completed_by": 1, "result": result}]
    tasks = [{"id": 1, "data": {"text": "one"}, "annotations": annotations}]
    path = write("export.json", json.dumps(tasks))
    with pytest.raises(lineage.InputError, match="--task topic"):
        repo.commit(path)
    assert repo.commit(path, task="label", dry_run=True).votes == 1
    repo.commit(path, task="topic")
    assert repo.read().select("label", "topic").row(0) == ("pos", "sport")


def test_a_rare_name_that_is_built_like_the_others_is_a_class(give):
    classes = ["Part-Of", "Result-In", "Time"] * 20
    give(classes)
    answers = [*classes[3:], "None-of-the-above", "None-of-the-above", "garbage"]
    assert give(answers, annotator="m", annotator_kind="model").votes == 59
