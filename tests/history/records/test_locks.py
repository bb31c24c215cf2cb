import pytest

import lineage
from tests.support import files_in


@pytest.fixture(autouse=True)
def locked(commit, cli):
    commit("id,text,split,annotator,label", "1,one,train,a,pos", "2,two,test,a,pos")
    cli.json("lock test -m published")


@pytest.mark.parametrize(
    "lines",
    [
        ["id,label", "2,neg"],
        ["id,text", "2,edited"],
        ["id,split", "2,train"],
        ["id,split", "1,test"],
        ["id,text,split", "3,three,test"],
        ["id,note", "2,x"],
    ],
)
def test_a_change_of_its_rows_exits_3_unless_overridden(repo, cli, write, lines):
    write("next.csv", "\n".join(lines))
    before = files_in(repo.path)
    assert "--override-lock" in cli("commit next.csv", code=3).stderr
    cli("commit next.csv --dry-run", code=3)
    assert files_in(repo.path) == before
    cli("commit next.csv --override-lock typo")
    assert repo.log()[0].lock_override == "typo"


def test_every_writer_is_held_to_it(repo, commit):
    for write in (
        lambda: commit("id,text,split", "1,one,train", snapshot=True),
        lambda: repo.revert("v1"),
        lambda: repo.withdraw("a", reason="random"),
        lambda: repo.erase("2", reason="on request"),
    ):
        with pytest.raises(lineage.LockedError):
            write()


def test_other_rows_and_agreeing_votes_pass(repo, commit):
    commit("id,annotator,label", "1,a,neg", "2,b,pos", override_lock="not needed")
    assert repo.log()[0].lock_override is None


def test_listing_and_unlocking(commit, cli):
    assert [each["value"] for each in cli.json("lock", schema="locks")] == ["test"]
    assert "'train'" in cli("lock tset", code=1).stderr
    cli("lock test --delete")
    assert commit("id,label", "2,neg").version == "v2"
    cli("lock test --delete", code=1)
