import polars as pl
import pytest

import lineage
from lineage.errors import InputError
from lineage.formats.writers import write_rows
from lineage.model.columns import Task
from lineage.release.evaluation import class_probabilities
from lineage.release.evaluation.entries import PredictionReader

CLEAN = pl.DataFrame({"id": ["007", "b"], "neg": [0.25, 1.0], "Very good": [0.75, 0.0]})
CLASSES = ["neg", "Very good"]


def read_probabilities(path, classes, ids=("1", "2"), id="id"):
    """For a store whose rows take the classes in turn."""
    ids = [*ids, *classes[len(ids) :]]
    rows = pl.DataFrame({"id": ids, "label": (classes * 2)[: len(ids)]})
    repo = lineage.open()
    repo.init(labels=classes)
    repo.commit(rows.rename({"id": id}), id=id)
    return class_probabilities.read_probabilities(
        *repo._at("HEAD"), Task(), path, PredictionReader({}), rows, classes
    )


def as_frame(read):
    return read.values.insert_column(0, read.ids).sort("id")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_every_format_reads_alike(suffix):
    write_rows([CLEAN], f"p.{suffix}")
    assert as_frame(read_probabilities(f"p.{suffix}", CLASSES, CLEAN["id"])).equals(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        "ID,p_very_good,P_NEG,fold\n007,0.75,0.25,1\n b ,0,1,2\n",
        "\ufeffid;neg;Very good\r\n007;0,25;7,5E-01\r\nb;1,000;0\r\n",
        "id,neg,very good\n007,25%,75 %\nb,100%,0%\n",
        "essay,neg,p_very good\n007, .25,0.75\nb,1.0000001,-1e-9\n",
    ],
)
def test_files_as_people_save_them(write, text):
    read = read_probabilities(write("p.csv", text), CLASSES, CLEAN["id"], "essay")
    assert as_frame(read).equals(CLEAN)


@pytest.mark.parametrize(
    ("header", "classes", "found"),
    [
        ("p_0.0,p_1.0", ["1", "0"], {"1": 0.6, "0": 0.4}),
        ("p_id,p_en", ["id", "en"], {"id": 0.4, "en": 0.6}),
        ("a,p_a", ["a", "p_a"], {"a": 0.4, "p_a": 0.6}),
    ],
)
def test_columns_find_their_classes(write, header, classes, found):
    path = write("p.csv", f"id,{header}\n1,0.4,0.6\n")
    assert read_probabilities(path, classes).values.row(0, named=True) == pytest.approx(found)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\n1,.5,.5\n2,1,0\n1,.4,.6", "repeats '1'"),
        ("id,a,b\n1,.5,.5\n2,x,1", "line 3: 'a' is 'x', which is not a finite number"),
        ("id,a,b\n1,NaN,1", "line 2: 'a' is 'NaN'"),
        ("id,a,b\n1,-0.2,1.2", "between 0 and 1"),
        ("id,a,b,c\n1,.3,.3,.4", r"(?s)sum to 0.6, not 1.*named like 'c'"),
        ("a,b\n.5,.5", "no id column"),
        ("id,a,b\n,.5,.5", "line 2: the id is empty"),
        ("id,a,b", "has no rows"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_probabilities(write("p.csv", text + "\n"), ["a", "b"])


def test_a_class_may_be_unused_but_not_missing(write):
    path = write("p.csv", "id,p_a,p_b,p_Unused\n1,.2,.2,.6\n")
    assert read_probabilities(path, ["a", "b"]).values.columns == ["a", "b", "Unused"]
    with pytest.raises(InputError, match="no probabilities for the class 'c'"):
        read_probabilities(path, ["a", "b", "c"])


def test_labels_that_share_a_column_are_refused(write):
    with pytest.raises(InputError, match="any of the labels 'a', 'A'"):
        read_probabilities(write("p.csv", "id,a,b\n1,.5,.5\n"), ["a", "A", "b"])
