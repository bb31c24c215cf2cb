"""Each label rule, as a case whose answer can be read off docs/labels.md."""

import random
from fractions import Fraction

import polars as pl
import pytest

import lineage

VOTES = "id,annotator,label"


@pytest.fixture
def state(repo):
    return lambda id="1": repo.sql(f"SELECT label, status FROM row_status WHERE id = '{id}'").row(0)


def is_stale(repo):
    return repo.blame("1").labels[0].stale


def test_plurality_is_credited_to_those_who_gave_it(repo, commit, state):
    commit(VOTES, "1,c,pos", "1,b,neg", "1,a,pos")
    assert state() == ("pos", "voted")
    assert repo.sql("SELECT annotator, votes, agreeing FROM row_status").row(0) == ("a, c", 3, 2)


def test_a_set_is_credited_to_the_author_and_ends_earlier_votes(repo, commit, state):
    commit(VOTES, "1,a,pos", "1,b,pos")
    commit("id,label", "1,neg")
    assert repo.blame("1").labels[0].annotators == ("lead",)
    commit(VOTES, "1,c,neu")
    assert state() == ("neu", "voted")


def test_two_old_votes_do_not_outvote_a_new_guideline(commit, state):
    commit(VOTES, "1,a,pos", "1,b,pos", guideline="zeta")
    commit(VOTES, "1,c,neg", guideline="alpha")
    assert state() == ("neg", "voted")
    late = commit(VOTES, "1,d,pos", "1,e,pos", guideline="zeta")
    assert state() == ("neg", "voted")
    assert "2 votes will not count" in late.warnings[0]


def test_one_stray_vote_does_not_erase_three(commit, state):
    commit(VOTES, "1,a,pos", "1,b,pos", "1,c,pos", guideline="g1")
    commit(VOTES, "1,d,neg")
    assert state() == ("pos", "voted")


@pytest.mark.parametrize("order", [1, -1])
def test_guidelines_new_in_one_file_rank_whatever_the_row_order(repo, commit, state, order):
    commit(VOTES + ",guideline", *["1,a,pos,g10", "1,b,neg,g9", "1,c,neg,g9"][::order])
    assert state() == ("pos", "voted")
    assert [guideline.name for guideline in repo.guidelines()] == ["g9", "g10"]


def test_an_annotators_latest_goes_by_time_then_position(commit, state):
    commit(VOTES + ",time", "1,a,neg,2025-02-01", "1,a,pos,2025-01-01", "2,a,neg,", "2,a,pos,")
    assert (state("1")[0], state("2")[0]) == ("neg", "pos")


def test_a_model_counts_only_where_no_person_has_labelled(commit, state):
    commit("id,label", "1,pos", "2,", "3,")
    commit("id,label", "1,neg", "2,neg", "3,neg", annotator="bot", annotator_kind="model")
    commit(VOTES, "3,a,pos", "2,bot,neu")
    assert [state(id) for id in "123"] == [("pos", "set"), ("neu", "voted"), ("pos", "voted")]


def test_an_abstention_is_stored_and_never_counted(repo, commit, state):
    repo.init(labels=["pos", "neg"], abstain="unsure")
    commit(VOTES, "1,a,Unsure", "1,b,unsure", "1,c,pos", "2,a,unsure", guideline="g1")
    commit(VOTES, "1,d,unsure", guideline="g2")
    assert [state("1"), state("2")] == [("pos", "voted"), (None, "unlabelled")]
    assert repo.sql("SELECT count(*) FROM votes WHERE label = 'unsure'").item() == 4


def test_a_tie_leaves_no_label_in_one_commit_or_in_two(repo, commit, state):
    commit(VOTES, "1,a,pos", "1,b,neg", "2,a,pos")
    commit(VOTES, "2,b,neg")
    assert [state("1"), state("2")] == [(None, "tied"), (None, "tied")]
    assert repo.diff("v1").changes["id", "old", "new", "annotator"].rows() == [
        ("2", "pos", None, "a, b")
    ]


def test_an_adjudication_holds_until_another_or_a_snapshot(commit, state):
    commit("id,text,label", "1,t,pos")
    commit("id,label", "1,pos", adjudicate=True)
    assert state() == ("pos", "adjudicated")
    commit(VOTES, "1,a,neg", "1,b,neg")
    assert state() == ("pos", "contested")
    assert commit("id,label", "1,neu").version == "v4"
    assert commit("id,label", "1,neu").version is None
    assert state() == ("pos", "contested")
    commit("id,label", "1,neg", adjudicate=True)
    assert state() == ("neg", "adjudicated")
    commit("id,text,label", "1,t,neu", snapshot=True)
    assert state() == ("neu", "set")


def test_a_label_is_stale_until_the_new_text_is_labelled(repo, commit, state):
    commit("id,text,annotator,label", "1,old,a,pos", "1,old,b,pos")
    commit("id,text", "1,new")
    assert (state(), is_stale(repo)) == (("pos", "voted"), True)
    commit(VOTES, "1,c,neg")
    assert (state(), is_stale(repo)) == (("neg", "voted"), False)


def test_a_first_text_does_not_make_a_label_stale(repo, commit):
    commit(VOTES, "1,a,pos")
    commit("id,text", "1,at last")
    assert not is_stale(repo)


def test_sets_are_compared_as_sets_and_an_empty_one_is_a_label(repo, commit):
    commit(VOTES, '1,a,"[""x"", ""y""]"', '1,b,"[""y"",""x""]"', "1,c,[]", "2,a,[]")
    assert repo.read()["label"].to_list() == ['["x","y"]', "[]"]


def test_number_tasks_take_the_exact_mean(repo):
    rng = random.Random(0)
    values = [
        "0.1",
        "0.2",
        "1",
        "-0.5",
        "1e-3",
        "0.16666666666666666",
        "0.0000000000005",
        "99999999.25",
    ]
    votes = [
        (str(id), f"a{n}", rng.choice(values))
        for id in range(300)
        for n in range(rng.randint(1, 7))
    ]
    repo.init(kind="number")
    repo.commit(pl.DataFrame(votes, ["id", "annotator", "label"], orient="row"))
    for id, label in repo.sql("SELECT id, label FROM row_status").rows():
        own = [Fraction(value) for each, _, value in votes if each == id]
        assert Fraction(label) == round(sum(own) / len(own), 12)


def test_declared_labels_take_their_spelling_and_refuse_others(repo, commit):
    repo.init(labels=["Positive", "1"])
    commit("id,label", "1,POSITIVE", "2,1.0")
    assert repo.read()["label"].to_list() == ["Positive", "1"]
    with pytest.raises(lineage.InputError, match=r"line 3: 'postive' .* nearest is 'Positive'"):
        commit("id,label", "1,1", "2,postive")


def test_a_declaration_cannot_change_what_stored_labels_mean(repo, commit):
    commit("id,label", "1,unsure")
    for change in ({"kind": "number"}, {"abstain": "unsure"}):
        with pytest.raises(lineage.ConflictError):
            repo.init(**change)
    assert repo.init(kind="ordinal", labels=["no", "unsure", "yes"]).kind == "ordinal"


def test_late_votes_on_the_old_text_count_only_while_that_is_the_labelled_one(repo, commit, state):
    commit("id,text,annotator,label", "1,good,a,neu")
    commit("id,text", "1,not good")
    commit("id,text,annotator,label", "1,good,b,pos", "1,good,c,pos")
    assert (state(), is_stale(repo)) == (("pos", "voted"), True)
    commit(VOTES, "1,a,neg")
    commit("id,text,annotator,label", "1,good,d,pos", "1,good,e,pos")
    assert (state(), is_stale(repo)) == (("neg", "voted"), False)


def test_a_typo_fixed_in_an_export_keeps_the_votes(repo, commit, state):
    commit("id,text,annotator,label", "1,goood,a,pos", "1,goood,b,pos")
    fixed = ("id,text,label", "1,good,pos")
    commit(*fixed, guideline="g2")
    assert (state(), is_stale(repo)) == (("pos", "voted"), True)
    assert commit(*fixed).version is None
    commit("id,label", "1,pos")
    assert (state(), is_stale(repo)) == (("pos", "set"), False)


def test_votes_cast_before_a_correction(commit, state):
    commit("id,label", "1,neg", "2,neg", "3,neg")
    commit("id,label,labelled_at", "1,pos,2025-06-01", "2,pos,")
    result = commit(VOTES + ",time", *(f"{id},a,neu,2025-01-01" for id in "123"))
    assert [state(id)[0] for id in "123"] == ["pos", "pos", "neu"]
    assert "will not overturn it: '2'" in result.notes[0]


def test_a_mistaken_kind_of_annotator_can_be_corrected(commit, state):
    commit("id,label", "1,pos")
    commit(VOTES, "1,a,neg", annotator_kind="model")
    commit(VOTES, "1,a,neg", annotator_kind="person")
    assert state() == ("neg", "voted")


def test_a_declaration_cannot_respell_a_label_in_use(repo, commit):
    commit("id,label", "1,pos")
    with pytest.raises(lineage.ConflictError, match="spells the label 'POS' as 'pos'"):
        repo.init(labels=["POS", "neg"])
