import pytest

import lineage

VOTES = "id,annotator,label"
ROUND = (
    *("1,a,pos", "1,spam,neg", "1,spam2,neg"),
    *("2,a,pos", "2,b,neg", "2,spam,neg"),
    *("3,spam,neg", "4,a,pos"),
)


def labels(repo):
    return repo.read()["label"].to_list()


def test_flips_and_ties_are_shown_and_old_versions_stand(repo, commit, cli):
    first = commit(VOTES, *ROUND)
    command = "withdraw --annotator spam --annotator spam2 --reason random"
    planned = cli.json(f"{command} --dry-run")
    assert [planned[k] for k in ("withdrawn", "flipped", "tied", "unlabelled")] == [4, 1, 1, 1]
    assert cli(f"{command} -o -").stdout.split() == [
        "id,task,change,old,new",
        "1,label,flipped,neg,pos",
        "2,label,tied,neg,",
        "3,label,unlabelled,neg,",
    ]
    assert labels(repo) == ["pos", None, None, "pos"]
    assert repo.hash("v1").dataset_hash == first.dataset_hash
    assert set(repo.diff("v1", "v2").changes["reason"]) == {"random"}
    assert "withdraw (annotators" in cli("log").stdout
    assert repo.withdraw("spam", reason="again").version is None
    assert repo.verify(deep=True).ok


@pytest.mark.parametrize("time", ["", ",2025-01-01"])
@pytest.mark.parametrize("snapshot", [False, True])
def test_the_same_export_does_not_bring_them_back(repo, commit, time, snapshot):
    lines = [VOTES + (time and ",time"), *(line + time for line in ROUND)]
    commit(*lines)
    repo.withdraw(["spam", "spam2"], reason="random")
    again = commit(*lines, guideline="g2", snapshot=snapshot)
    assert again.version is None
    assert "4 withdrawn votes" in " ".join(again.notes)


def test_new_votes_count_with_a_warning(repo, commit):
    commit(VOTES, "1,17,neg")
    repo.alias({"17": "spam"})
    repo.withdraw("17", reason="random")
    assert "v2 withdrew" in commit(VOTES, "1,spam,neg", "2,17,neg").warnings[0]
    assert labels(repo) == [None, "neg"]


def test_the_warning_follows_a_withdrawal_that_is_undone_and_redone(repo, commit):
    commit(VOTES, "1,spam,neg")
    repo.withdraw("spam", reason="random")
    repo.revert()
    assert not commit(VOTES, "2,spam,neg").warnings
    repo.revert("v3")
    assert "v2 withdrew" in commit(VOTES, "3,spam,neg").warnings[0]


def test_only_undoing_the_withdrawal_restores_them(repo, commit):
    commit(VOTES, "1,a,pos")
    commit(VOTES, "1,spam,neg", "1,spam2,neg")
    repo.revert("v2")
    repo.revert("v3")
    repo.withdraw(["spam", "spam2"], reason="random")
    assert repo.revert("v3").version is None
    repo.revert("v5")
    assert labels(repo) == ["neg"]


def test_an_unknown_name_or_no_reason_is_refused(repo, commit):
    commit(VOTES, *ROUND)
    with pytest.raises(lineage.NotFoundError, match="'Spam'"):
        repo.withdraw("Spam", reason="random")
    with pytest.raises(lineage.UsageError):
        repo.withdraw("spam", reason=" ")
