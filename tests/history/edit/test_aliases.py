import pytest

import lineage

VOTES = "id,annotator,label"


def test_a_name_shows_in_the_past_too(repo, commit):
    commit(VOTES, "1,17,pos")
    commit(VOTES, "1,17,neg")
    assert repo.alias({"17": "it's ann"}).version is None
    assert repo.diff("v1", "v2", annotator="it's ann").changes["annotator"].to_list() == [
        "it's ann"
    ]
    assert {entry.annotator for entry in repo.blame("1").history} == {"it's ann"}
    for view in ("votes", "label_events", "row_status"):
        assert repo.sql(f"SELECT annotator FROM {view}", at="v1").item() == "it's ann"
    assert commit(VOTES, "1,it's ann,neg").version is None


def test_two_aliases_have_one_vote_and_old_versions_stand(repo, commit):
    first = commit(VOTES, "1,17,pos", "1,4,pos", "1,b,neg")
    assert repo.alias({"17": "a", "4": "a"}).counts.relabelled == 1
    assert repo.blame("1").labels[0].status == "tied"
    assert repo.sql("SELECT annotator FROM votes").rows() == [("a",), ("b",)]
    assert repo.read("v1")["label"].item() == "pos"
    assert repo.alias({"4": None}).dataset_hash == first.dataset_hash
    commit(VOTES, "1,a,neg")
    assert repo.read()["label"].item() == "neg"
    assert repo.verify(deep=True).ok


def test_chains_are_flattened_and_loops_refused(repo, commit):
    commit(VOTES, "1,17,pos")
    repo.alias({"17": "a"})
    assert "'a'" in repo.alias({"a": "b"}).warnings[0]
    assert repo.aliases() == {"17": "b", "a": "b"}
    with pytest.raises(lineage.UsageError):
        repo.alias({"b": "17"})


def test_command(cli, commit):
    commit(VOTES, "1,17,pos", "2,23,pos")
    cli.json("annotators alias 17 a --dry-run", schema="commit")
    assert cli.json("annotators alias", schema="aliases") == {}
    cli("annotators alias 17=a 23=b")
    cli("annotators alias --delete 23")
    assert cli.json("annotators alias", schema="aliases") == {"17": "a"}
    cli("annotators alias 17", code=2)
