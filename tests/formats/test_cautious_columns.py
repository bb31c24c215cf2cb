"""A column replaces nothing on a guess, and an ordinary one is not refused."""

import random
import re
import shlex

import openpyxl
import pytest


def table(header, *columns, rows=120):
    """Each row's id and text, then each column's values in turn."""
    lines = (
        ",".join([str(n), f"The words of row {n}", *(each[n % len(each)] for each in columns)])
        for n in range(rows)
    )
    return "\n".join([f"id,text,{header}", *lines])


@pytest.mark.parametrize("options", [{}, {"ignore": "id"}, {"ignore": "text"}])
@pytest.mark.parametrize(
    ("stored", "name", "given"),
    [
        ("card billing", "sentiment", "negative"),
        ("joy anger neutral", "sentiment", "positive negative neutral"),
        ("1 2 3 4 5", "sentiment", "-1 0 1"),
        ("1 2 3 4 5", "class", "7 8 5"),
        ("hate none", "target", "women muslims none"),
        ("1 2 3 4 5", "score", "1 2 3"),
    ],
)
def test_a_second_question_keeps_the_labels(repo, write, refused, stored, name, given, options):
    repo.commit(write("a.csv", table("label", stored.split())))
    before = repo.read()["label"]
    path = write("b.csv", table(name, given.split()))
    assert f"--label {name} --task {name}" in refused(path, **options)
    repo.commit(path, label=name, task=name, **options)
    assert repo.read()["label"].equals(before)
    assert repo.read()[name].count() == 120


@pytest.mark.parametrize(
    ("stored", "name", "given"),
    [
        ("pos", "sentiment", "neg"),
        ("pos neg", "target", "neg pos neu"),
        ("a b a|b", "labels", "b|a"),
    ],
)
def test_a_correction_under_a_new_name(repo, write, stored, name, given):
    repo.commit(write("a.csv", table("label", stored.split())))
    assert repo.commit(write("b.csv", table(name, given.split()))).version
    assert repo.read().columns == ["id", "text", "label"]


@pytest.mark.parametrize("rows", [3, 300])
def test_a_round_without_a_header(repo, cli, write, refused, rows):
    repo.commit(write("a.csv", table("label", ["pos"], rows=rows)))
    path = write("b.csv", "".join(f"{n},{['neg', 'pos'][n % 2]}\n" for n in range(rows)))
    advice = re.search(r"as in (.*?)\.", refused(path))[1]
    cli(["commit", "b.csv", "--no-header", *shlex.split(advice)])
    assert (repo.read().height, repo.read()["label"][0]) == (rows, "neg")


@pytest.mark.parametrize(
    "line", ["{0},Title of story {0},What story {0} tells", "{0},Story {0} is told"]
)
def test_unsettled_columns_are_shown_and_not_guessed(write, refused, line):
    message = refused(write("a.csv", "\n".join(map(line.format, [1, 3, 2]))))
    assert "1 is '1', 2 is '" in message
    assert "as in" not in message


@pytest.mark.parametrize(("way", "labelled"), [(0, 80), (1, 120)])
def test_na_in_an_attribute_settles_no_label(repo, cli, write, refused, way, labelled):
    path = write("a.csv", table("label,age", ["EU", "NA", "AS"], ["NA", *["31"] * 119]))
    cli(re.findall("`lineage (.*?)`", refused(path))[way])
    repo.commit(path)
    assert repo.read()["label"].count() == labelled


@pytest.mark.parametrize(
    ("names", "values"),
    [("billing_country,shipping_country", "DE FR US"), ("cohesion,syntax,grammar", "1 2 3 4 5")],
)
def test_attributes_may_agree(repo, write, names, values):
    rng, values = random.Random(1), values.split()
    truth = rng.choices(values, k=120)
    columns = [[rng.choice([v, v, v, *values[:1]]) for v in truth] for _ in names.split(",")]
    result = repo.commit(write("a.csv", table(names, *columns)))
    assert result.read[0].columns["attributes"] == tuple(names.split(","))


@pytest.mark.parametrize(
    ("header", "columns", "label"),
    [
        ("polarity", [["pos", "neg"]], ("polarity",)),
        ("polarity", [["0.25", "-0.5"]], None),
        ("polarity,sentiment", [["1", "-1"], ["pos", "neg"]], ("sentiment",)),
        ("emotion,stance", [["joy", "anger"], ["for", "against"]], ("stance",)),
        ("topic", [["cars", "bees"]], None),
    ],
)
def test_weak_names_of_labels(repo, write, header, columns, label):
    result = repo.commit(write("a.csv", table(header, *columns)))
    assert result.read[0].columns.get("label") == label


def test_a_row_added_by_hand_is_known_by_its_text(repo, commit):
    commit("text,label", "The lamp flickers,neg", "The seat is soft,pos")
    repo.export("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.active.append([None, "The lid cracked", "neg"])
    book.save("out.xlsx")
    assert repo.commit("out.xlsx").rows == 3
    assert repo.commit("out.xlsx").version is None
    assert commit("text,label", "The lid cracked,neg").version is None
