import re
import shlex

import pytest

import lineage

VOTES = "id,annotator,label"


def test_a_file_read_with_other_ids_may_not_double_the_dataset(commit):
    lines = ("Ticket,text", "T1,card lost", "T2,atm fee", "T5,no pin", "T6,late", "T7,refund")
    assert "known by its text" in " ".join(commit(*lines).notes)
    with pytest.raises(lineage.InputError, match="under other ids"):
        commit(*lines, id="Ticket")
    assert commit(*lines, id="Ticket", confirm=True, dry_run=True).counts.added == 5
    replaced = commit(*lines, id="Ticket", snapshot=True)
    assert "under other ids" not in " ".join(replaced.warnings)
    assert not commit("id,text", "T3,card lost", "T4,new", "T8,newer").warnings


def test_a_name_in_another_spelling_is_the_stored_one(repo, commit):
    commit(f"{VOTES},guideline", "1,ann1,atm_fee,g1", "1,ann2,atm_fee,g1")
    commit(f"{VOTES},guideline", "1,Ann1,card,G1", "1,ann3,atm fee,G1")
    votes = repo.sql("SELECT annotator, label, guideline FROM votes ORDER BY 1").rows()
    assert votes == [("ann1", "card", "g1"), ("ann2", "atm_fee", "g1"), ("ann3", "atm_fee", "g1")]


def test_an_option_takes_the_stored_spelling_too(repo, commit):
    commit(VOTES, "1,a,x", guideline="g1")
    commit("id,label", "1,x", annotator="b", guideline="G1")
    assert repo.sql("SELECT votes, guideline FROM row_status").row(0) == (2, "g1")


def test_two_spellings_that_vote_on_one_row_may_be_two_annotators(commit):
    with pytest.raises(lineage.InputError, match="'Kx', 'kX' differ only in spelling"):
        commit(VOTES, "1,Kx,a", "1,kX,b")


def test_a_sign_is_no_spelling(repo, commit):
    labels = ["-1", "1", "A-", "A", "A--", "x -1", "x 1", "01"]
    commit("id,label", *(f"{id},{label}" for id, label in enumerate(labels)))
    assert repo.read()["label"].to_list() == labels


@pytest.mark.parametrize("abstain", ["skip", "[skip]"])
def test_an_abstention_is_not_read_as_a_set(repo, commit, abstain):
    repo.init(kind="set", abstain=abstain)
    commit(VOTES, "1,ann1,fee", f"2,ann1,{abstain}")
    commit(VOTES, "2,ann2,Fee")
    assert repo.read()["label"].to_list() == ['["fee"]'] * 2


def test_the_advice_to_rename_annotators_survives_a_shell(repo, commit):
    lines = (VOTES, "1,first $rater,a", "1,second rater,b")
    with pytest.raises(lineage.UsageError) as raised:
        commit(*lines, annotator="x")
    (advice,) = shlex.split(re.findall(r"--annotator (.*)\.$", raised.value.hint)[0])
    commit(*lines, annotator=advice.replace("NAME", "a", 1).replace("NAME", "b"))
    assert repo.sql("SELECT annotator FROM votes ORDER BY 1").rows() == [("a",), ("b",)]


def test_the_advice_on_a_missing_vote_names_classes_that_have_commas(commit):
    with pytest.raises(lineage.InputError, match="mark for a missing label") as raised:
        commit("id,a,b", '1,"food, drink",NA', "2,rent,rent", vote_columns=["a", "b"])
    command = shlex.split(raised.value.hint.split("`")[1])
    assert command == ["lineage", "init", "--labels", '["food, drink", "rent"]']
