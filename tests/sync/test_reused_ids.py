"""An erasure takes edits of its row, and never another row that was given the same id."""

import polars as pl
import pytest

import lineage
from tests.support import files_in
from tests.sync.test_folder import holds

UNRELATED = "lovely shoes, quick delivery"


def add(repo, id, text):
    return repo.commit(pl.DataFrame({"id": [id], "text": [text]}))


def settled(team):
    first, second, shared = team
    for repo in (second, first, second):
        repo.pull()
        repo.push()
    for store in (first.path, second.path, shared):
        assert not holds(store, "Hidden lane")
        assert lineage.open(store).verify(deep=True).ok
    assert first.hash().dataset_hash == second.hash().dataset_hash
    return dict(first.read()["id", "text"].rows())


@pytest.mark.parametrize("was_shared", [False, True])
@pytest.mark.parametrize("pushed_first", ["erasure", "text"])
def test_a_pull_stops_and_the_way_out_keeps_the_row(team, tmp_path, was_shared, pushed_first):
    first, second, _ = team
    add(first, "9", "Hidden lane 12")
    if was_shared:
        first.push()
        second.pull()
    add(second, "9", UNRELATED)
    first.erase("9", reason="asked")
    early, late = (first, second) if pushed_first == "erasure" else (second, first)
    early.push()
    before = files_in(tmp_path)
    with pytest.raises(lineage.ConflictError, match="lineage pull"):
        late.push()
    for dry_run in (True, False):
        with pytest.raises(lineage.ConflictError, match="`lineage erase 9 --reason"):
            late.pull(dry_run=dry_run)
    assert files_in(tmp_path) == before

    add(second, "10", second.blame("9").cells["text"])
    second.erase("9", reason="erased on another clone")
    rows = settled(team)
    assert (rows.get("9"), rows["10"]) == (None, UNRELATED)


@pytest.mark.parametrize("pushed_first", ["erasure", "text"])
@pytest.mark.parametrize(
    ("was_shared", "texts"),
    [
        (True, ["Hidden lane 21"]),
        (True, ["My address is Hidden lane 12, and please ring twice"]),
        (False, ["Hidden lane 12"]),
        (False, ["Hidden lane 12", "Hidden lane 12b"]),
    ],
)
def test_copies_and_edits_of_the_row_go_without_a_question(team, pushed_first, was_shared, texts):
    first, second, _ = team
    add(first, "9", "Hidden lane 12")
    if was_shared:
        first.push()
        second.pull()
    for text in texts:
        add(second, "9", text)
    first.erase("9", reason="asked")
    (first if pushed_first == "erasure" else second).push()
    assert "9" not in settled(team)


def test_a_later_commit_does_not_drop_a_new_row_that_has_an_erased_id(team, commit):
    repo = team[0]
    repo.erase("2", reason="asked")
    for others in ([], ["4,four"], ["1,one", "4,four"]):
        with pytest.raises(lineage.InputError, match="give it a new id"):
            commit("id,text", "2,lovely shoes", *others)
    assert commit("id,text", "2,Secret street", "4,four").counts.added == 1
    assert commit("id,text,label", "2,Secret stret,neg", "1,one,neg").counts.relabelled == 1
    assert not holds(repo.path, "Secret str")
