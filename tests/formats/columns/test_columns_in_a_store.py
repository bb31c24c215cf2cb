"""A store's own cells tell what a column under a new name holds."""

import random
from itertools import permutations

import openpyxl
import polars as pl
import pytest

import lineage
from tests.formats.columns.test_several_files import LABELS, rows_of, shards


@pytest.fixture
def stored(commit):
    commit("id,text,label", "1,The lamp flickers,neg", "2,The seat is soft,pos")


@pytest.mark.parametrize("seed", range(6))
def test_one_by_one_is_as_together(tmp_path, write, seed):
    paths, meant = shards(random.Random(seed), write, LABELS)
    for number, order in enumerate(permutations(paths)):
        repo = lineage.open(tmp_path / f"store{number}" / ".lineage")
        for path in order:
            repo.commit(path)
        assert rows_of(repo) == meant


@pytest.mark.parametrize(
    ("role", "lines"),
    [
        ("label", ["id,sentiment", "2,neg"]),
        ("label", ["id,text,class", "3,The lid cracked,neu"]),
        ("label", ["id,category", "1,NEG", "2,pos"]),
        ("attributes", ["id,category", "1,light", "2,chairs"]),
        ("attributes", ["id,score", "1,0.25", "2,1"]),
        ("attributes", ["id,prediction", "1,pos", "2,neg"]),
        ("text", ["id,essay", "1,The lamp flickers"]),
        ("text", ["id,comment", "3,The lid cracked"]),
        ("text", ["id,Body Copy", "1,The lamp flickers", "3,The lid cracked"]),
        ("attributes", ["id,clean_text", "1,the lamp flickers", "2,The seat is soft"]),
        ("attributes", ["id,comment", "1,Was hard to judge"]),
    ],
)
def test_cells_settle_a_name(commit, stored, role, lines):
    assert commit(*lines).read[0].columns[role] == (lines[0].split(",")[-1],)


@pytest.mark.parametrize(
    ("role", "name", "lines"),
    [
        ("label", "category", ["id,text,category", "3,a,light", "4,b,chairs"]),
        ("label", "intent", ["id,intent", "1,repair", "2,praise"]),
        ("label", "verdict", ["id,verdict", "1,pos", "2,pos"]),
        ("label", "class", ["id,class", "2,neu"]),
        ("label", "category", ["id,category", "1,POS", "2,neg"]),
        ("text", "essay", ["id,essay", "1,The lamp flickers a bit"]),
        ("text", "full_text", ["id,full_text", "1,The lamp flickers a bit"]),
        ("text", "body", ["id,body", "1,Bought in May for a desk"]),
    ],
)
def test_two_readings_are_refused_and_both_ways_work(
    repo, write, refused, stored, role, name, lines
):
    message = refused(path := write("a.csv", "\n".join(lines)))
    assert f"--{role} {name}" in message
    assert f"--attribute {name}" in message
    assert repo.commit(path, dry_run=True, **{role: name}).read[0].columns[role] == (name,)
    repo.commit(path, attribute=name)
    assert name in repo.read().columns
    assert repo.commit(path).version is None


@pytest.mark.parametrize(
    ("kept", "left", "label"), [("sentiment", "label", "neg"), ("label", "sentiment", "neu")]
)
def test_the_old_name_beside_the_stores_own(repo, commit, write, refused, kept, left, label):
    commit("id,text,sentiment", "1,a,pos")
    path = write("a.csv", "id,label,sentiment\n1,neu,neg\n")
    assert f"--label {kept} --ignore {left}" in refused(path)
    repo.commit(path, label=kept, ignore=left)
    assert repo.read().rows() == [("1", "a", label)]


@pytest.mark.parametrize("lines", [("id,a,b,c", "1,pos,neg,neg"), ("id,c", "1,neg")])
def test_a_new_annotators_column_is_asked_about(commit, lines):
    commit("id,text,a,b", "1,one,pos,neg", vote_columns=["a", "b"])
    voters = lines[0].split(",")[1:]
    with pytest.raises(lineage.InputError, match=f"--vote-columns {','.join(voters)}"):
        commit(*lines)
    assert commit(*lines, vote_columns=voters).votes


def test_the_annotators_of_every_file_are_remembered(repo, commit, write):
    paths = write("a.csv", "id,a\n1,pos\n"), write("b.csv", "id,b\n1,neg\n")
    repo.commit(*paths, vote_columns=["a", "b"])
    assert commit("id,a,b", "2,pos,neg").votes == 2


def test_a_stored_class_na_comes_back(repo, commit):
    first = repo.commit(pl.DataFrame({"id": ["1", "2"], "label": ["NA", "7"]}))
    repo.export("out.csv")
    assert repo.hash("out.csv").dataset_hash == first.dataset_hash
    assert repo.commit("out.csv").version is None
    assert commit("id,annotator,label", "2,a,NA").votes == 1


def test_na_is_no_new_class_unasked(write, refused, stored):
    assert "--labels neg,pos,NA" in refused(write("a.csv", "id,label\n1,NA\n"))


def test_a_workbook_without_a_header(repo, refused):
    book = openpyxl.Workbook()
    for row in ([1, "Works well", "pos"], [2, "It broke", "neg"], [3, "Too loud", "neg"]):
        book.active.append(row)
    book.save("a.xlsx")
    assert "--id 1 --text 2 --label 3" in refused("a.xlsx")
    assert repo.commit("a.xlsx", header=False, id="1", text="2", label="3").rows == 3
