import polars as pl
import pytest

from lineage.errors import InputError
from lineage.formats.columns.known import Known
from lineage.formats.predictions.probabilities import read_probabilities
from lineage.formats.writers import write_rows

CLEAN = pl.DataFrame({"id": ["007", "b"], "neg": [0.25, 1.0], "Very good": [0.75, 0.0]})
CLASSES = ["neg", "Very good"]


def as_frame(read):
    return read.values.insert_column(0, read.ids)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_every_format_reads_alike(suffix):
    write_rows([CLEAN], f"p.{suffix}")
    assert as_frame(read_probabilities(f"p.{suffix}", CLASSES, {})).equals(CLEAN)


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
    known = Known(column_names={"id": [("essay",)]})
    assert as_frame(read_probabilities(write("p.csv", text), CLASSES, {}, known)).equals(CLEAN)


@pytest.mark.parametrize(
    ("header", "classes", "found"),
    [
        ("p_0.0,p_1.0", ["1", "0"], {"1": 0.6, "0": 0.4}),
        ("p_id,p_en", ["id", "en"], {"id": 0.4, "en": 0.6}),
        ("a,p_a", ["a", "p_a"], {"a": 0.4, "p_a": 0.6}),
        ("p_a,p_Unused", ["a"], {"a": 0.4, "Unused": 0.6}),
    ],
)
def test_columns_find_their_classes(write, header, classes, found):
    path = write("p.csv", f"id,{header}\n1,0.4,0.6\n")
    assert read_probabilities(path, classes, {}).values.row(0, named=True) == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\n1,.5,.5\n2,1,0\n1,.5,.5", "line 4: the id '1' is also in line 2"),
        ("id,a,b\n1,.5,.5\n2,x,1", "line 3: 'a' is 'x', which is not a finite number"),
        ("id,a,b\n1,NaN,1", "line 2: 'a' is 'NaN'"),
        ("id,a,b\n1,,1", "line 2: 'a' is empty"),
        ("id,a,b\n1,-0.2,1.2", "between 0 and 1"),
        ("id,a,b,c\n1,.3,.3,.4", r"(?s)sum to 0.6, not 1.*named like 'c'"),
        ("id,a,c\n1,.5,.5", "no probabilities for the class 'b'"),
        ("a,b\n.5,.5", "no id column"),
        ("id,a,b\n,.5,.5", "line 2: the id is empty"),
        ("id,a,b", "has no rows"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_probabilities(write("p.csv", text + "\n"), ["a", "b"], {})


def test_labels_that_share_a_column_are_refused(write):
    with pytest.raises(InputError, match="any of the labels 'a', 'A'"):
        read_probabilities(write("p.csv", "id,a,b\n1,.5,.5\n"), ["a", "A", "b"], {})
