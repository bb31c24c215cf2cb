"""Files that are named for their splits."""

import json

import pytest

import lineage
from lineage.formats.tables.splits import split_in

TRAIN = "id,text,label\n0,The lamp flickers,neg\n1,The seat is soft,pos\n2,It charges fast,pos\n"
TEST = "id,text,label\n0,Nobody answers the phone,neg\n1,Delivery was quick,pos\n"


@pytest.fixture
def both(repo, write):
    files = write("train.csv", TRAIN), write("sst_test.csv", TEST)
    repo.commit(*files)
    return files


def read(repo, *columns):
    return repo.read().select(columns).rows()


def test_the_names_that_tell_a_split():
    named = {
        "train.jsonl": "train",
        "dev_set.csv": "dev",
        "sst_test.tsv": "test",
        "train-00000-of-00002.parquet": "train",
        "valid.txt.gz": "valid",
        "val2017.json": "val",
        "TestSet.csv": "test",
        "myTrainData.csv": "train",
        "dev_mismatched.tsv": "dev_mismatched",
        "eng.testb": "testb",
    }
    others = ("contest.csv", "latest.csv", "devices.csv", "train_test.csv", "eval.csv", "étest.csv")
    assert {name: split_in(name) for name in (*named, *others)} == named | dict.fromkeys(others)


def test_ids_that_go_on_stay_as_they_are(repo, write):
    repo.commit(write("train.csv", TRAIN), write("dev.csv", "id,text\n7,Fine\n"))
    assert read(repo, "id", "split") == [
        ("0", "train"),
        ("1", "train"),
        ("2", "train"),
        ("7", "dev"),
    ]
    repo.commit(write("validation.csv", "id,text,label\n8,Good,pos\n0,,pos\n"))
    repo.commit(write("test.csv", TEST))
    assert read(repo, "id", "split")[4:] == [("8", "dev"), ("test|0", "test"), ("test|1", "test")]
    assert read(repo, "split", "label")[0] == ("train", "pos")


def test_ids_that_start_again_get_their_split(repo, both, write):
    assert read(repo, "id") == [("train|0",), ("train|1",), ("train|2",), ("test|0",), ("test|1",)]
    for files in (both, both[::-1], both[:1], both[1:]):
        assert repo.commit(*files).version is None
    assert repo.commit(*both, snapshot=True).version is None
    repo.export("test_copy.csv")
    assert repo.commit("test_copy.csv").version is None
    repo.commit(write("dev.csv", "id,text\n9,Quite dull\n"))
    assert read(repo, "id", "split")[-1] == ("dev|9", "dev")


@pytest.mark.parametrize(
    ("name", "lines", "row"),
    [
        ("test_fixes.csv", "id,label\n0,neu", "test|0"),
        ("round.csv", "id,split,label\n0,test,neu", "test|0"),
        ("round.csv", "id,text,label\n0,The lamp flickers,neu", "train|0"),
        ("test_round.csv", "id,text,label\n0,The lamp flickers,neu", "train|0"),
        ("round.csv", "id,label\n2,neu", "train|2"),
        ("round.csv", "id,label\ntest|1,neu", "test|1"),
    ],
)
def test_a_later_file_says_which_split_it_is(repo, both, write, name, lines, row):
    counts = repo.commit(write(name, lines)).counts
    assert (counts.added, counts.relabelled, counts.attributes_edited) == (0, 1, 0)
    assert repo.read().filter(label="neu")["id"].to_list() == [row]


@pytest.mark.parametrize("lines", ["id,label\n0,neu", "id,text\n0,Quite another text"])
def test_a_bare_id_of_several_rows_is_refused(repo, both, write, lines):
    with pytest.raises(lineage.InputError, match=r"may mean 'test\|0', 'train\|0'"):
        repo.commit(write("round.csv", lines))


def test_predictions_with_bare_ids(cli, both, write):
    write("pred.csv", "id,label\n0,neg\n1,pos\n")
    cli("eval pred.csv", code=3)
    assert cli.json("eval pred.csv --where \"split = 'test'\"")["ok"]


def test_one_text_in_two_splits_is_two_rows(repo, write):
    train = write("train.csv", "text,label\nThanks,pos\nToo loud,neg\n")
    test = write("test.csv", "text,label\nThanks,pos\nLovely,pos\n")
    assert repo.commit(test, train).rows == 4
    thanks = repo.read().filter(text="Thanks").sort("id")
    assert thanks["split"].to_list() == ["train", "test"]
    assert repo.commit(train, test).version is None
    repo.commit(write("test.csv", "text,label\nThanks,neu\nLovely,pos\n"))
    assert repo.read().filter(label="neu")["split"].to_list() == ["test"]
    assert repo.commit(write("dev.csv", "text,label\nThanks,pos\nDull,neg\n")).counts.added == 2


@pytest.mark.parametrize(
    ("train", "test", "label"),
    [
        ("0", "id,text\n5,c\n", None),
        ("0", "id,text,label\n5,c,-1\n", None),
        ("-1", "id,text,label\n5,c,-1\n", -1),
    ],
)
def test_a_test_split_without_labels(repo, write, train, test, label):
    repo.commit(write("train.csv", f"id,text,label\n1,a,1\n2,b,{train}\n"), write("test.csv", test))
    assert read(repo, "label")[-1] == (label,)


def test_one_file_with_splits_whose_ids_start_again(repo, write):
    parts = {name: [{"idx": 0, "text": f"A text of {name}"}] for name in ("train", "test")}
    path = write("all.json", json.dumps(parts))
    repo.commit(path)
    assert read(repo, "id") == [("train|0",), ("test|0",)]
    assert repo.commit(path).version is None


def test_files_that_came_one_by_one_stay_without_a_split(repo, write):
    files = write("train.csv", TRAIN), write("dev.csv", "id,text\n7,Fine\n")
    for file in files:
        repo.commit(file)
    assert repo.commit(*files).version is None
    assert "split" not in repo.read().columns


def test_a_name_says_nothing_of_splits_that_were_drawn(repo, write):
    repo.commit(write("all.csv", TRAIN + "3,Too loud,neg\n"))
    repo.split(test=0.5)
    repo.commit(write("test_more.csv", "id,text\n7,Fine\n"))
    assert read(repo, "split")[-1] == (None,)
