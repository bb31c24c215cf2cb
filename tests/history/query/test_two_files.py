"""Two files are compared as they are written, though a commit would forgive these differences."""

import polars as pl
import pytest

from lineage import Counts

HEADER = "id,text,label\n2,two,neg\n"


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("1,=one two,pos", "1,#NAME?,pos", Counts(text_edited=1)),
        ("1,-one,pos", "1,'-one,pos", Counts(text_edited=1)),
        ("1,one,pos", "1,one,POS", Counts(relabelled=1)),
        ("0041,one,pos", "41,one,pos", Counts(added=1, removed=1)),
    ],
)
def test_every_difference_is_shown(repo, write, old, new, counts):
    assert repo.diff(write("a.csv", HEADER + old), write("b.csv", HEADER + new)).counts == counts


def test_a_file_of_no_rows_lacks_them_all(repo, write):
    files = write("a.csv", "id,text,label"), write("b.csv", HEADER)
    assert repo.diff(*files).counts == Counts(added=1)


def test_files_without_ids_differ_by_a_space(repo, write):
    files = write("a.csv", "text,label\none,pos"), write("b.csv", "text,label\none ,pos")
    assert repo.diff(*files).counts == Counts(added=1, removed=1)


def test_a_file_without_ids_is_matched_to_one_with_them(repo, write):
    files = write("a.csv", HEADER), write("b.csv", "text,label\ntwo,pos")
    assert repo.diff(*files).counts == Counts(relabelled=1)


def test_what_a_store_has_erased_is_compared_too(repo, write):
    repo.commit(pl.DataFrame({"id": ["1", "2"], "text": ["one", "two"]}))
    repo.erase(["1"], reason="asked")
    files = write("a.csv", HEADER + "1,one,pos"), write("b.csv", HEADER + "1,one,neg")
    assert repo.diff(*files).counts == Counts(relabelled=1)
