import polars as pl
import pytest

import lineage
from tests.support import files_in

VOTES = "id,annotator,label"


@pytest.fixture
def sides(repo, commit):
    """sides(ours, theirs) commits these lines on main and on `other`, and leaves main in use."""
    commit("id,text,note,label", "1,one,x,pos", "2,two,y,pos", "3,three,z,", guideline="g1")
    repo.branch("other")

    def on_both(ours, theirs, our_options=(), their_options=()):
        commit(*ours, **dict(our_options))
        repo.switch("other")
        commit(*theirs, **dict(their_options))
        repo.switch("main")

    yield on_both
    assert repo.verify(deep=True).problems == ()


def cell(repo, id, column="label", version="HEAD"):
    return repo.read(version).filter(id=id)[column].item()


def test_a_branch_leaves_main_alone_and_merges_without_a_commit(repo, commit, cli):
    commit("id,text,label", "1,one,pos")
    cli.json("switch --create try", schema="branch")
    made = commit("id,label", "1,neg")
    cli("switch main")
    assert (cell(repo, "1"), cell(repo, "1", version="try")) == ("pos", "neg")
    assert repo.show("try").version == repo.show("try:v2").version == "try:v2"
    listed = cli.json("branch", schema="branches")
    assert [(b["name"], b["current"], b["ahead"]) for b in listed] == [
        ("main", True, 0),
        ("try", False, 1),
    ]
    assert lineage.open(repo.path, branch="try").log()[0].version == "v2"
    cli("branch try --delete", code=4)
    merged = cli.json("merge try")
    assert (merged["version"], merged["commit"], merged["fast_forward"]) == (
        "v2",
        made.commit,
        True,
    )
    assert cli.json("merge try")["version"] is None
    cli("branch try --delete")
    for bad in ("branch v3", "branch a/b", "branch main --delete"):
        cli(bad, code=2)
    cli("switch nope", code=1)


def test_votes_are_united_and_keep_their_annotators(repo, sides):
    sides([VOTES, "3,a,pos"], [VOTES, "3,b,neg", "3,c,neg"], their_options={"reason": "why"})
    merged = repo.merge("other")
    assert (merged.version, merged.counts.relabelled, merged.votes) == ("v4", 1, 2)
    assert [(v.version, v.parents) for v in repo.log()[:2]] == [
        ("v4", ("v2", "v3")),
        ("v3", ("v1",)),
    ]
    votes = [(e.version, e.annotator) for e in repo.blame("3").history if e.kind == "vote"]
    assert votes == [("v2", "a"), ("v3", "b"), ("v3", "c")]
    assert repo.sql("SELECT version, annotator FROM votes").rows() == votes
    assert repo.diff("v2", "v4").changes["annotator", "reason"].rows() == [("b, c", "why")]


def test_a_text_edit_a_relabel_and_new_rows_and_columns_all_survive(repo, sides):
    sides(["id,text", "1,uno", "4,four"], ["id,text,label,lang", "1,,neg,en", "5,five,pos,"])
    repo.merge("other")
    assert repo.read().rows() == [
        ("1", "uno", "x", "neg", "en"),
        ("2", "two", "y", "pos", None),
        ("3", "three", "z", None, None),
        ("4", "four", None, None, None),
        ("5", "five", None, "pos", None),
    ]
    assert repo.blame("1").labels[0].stale


@pytest.mark.parametrize("edits_first", [True, False])
@pytest.mark.parametrize(
    ("new_text", "old_text", "expected"),
    [
        ("bo,neg", "al,pos", ("neg", False, ("bo",))),
        (",neg", "al,pos", ("neg", False, ("lead",))),
        (",neg", ",neg", ("neg", False, ("lead",))),
        ("bo,neg", ",neu", ("neu", True, ("lead",))),
        (",", "al,neg", ("neg", True, ("al",))),
    ],
)
def test_a_later_label_of_the_old_text_does_not_hide_one_of_the_new(
    repo, commit, edits_first, new_text, old_text, expected
):
    commit("id,text,label", "1,one,pos")
    repo.branch("other")
    for branch, text, given in (("main", "uno", new_text), ("other", "", old_text)):
        repo.switch(branch)
        annotator, label = given.split(",")
        commit("id,text,label", f"1,{text},{label}", annotator=annotator or None, update_text=True)
    repo.switch("main" if edits_first else "other")
    repo.merge("other" if edits_first else "main")
    (state,) = repo.blame("1").labels
    assert (state.label, state.stale, state.annotators) == expected
    assert repo.verify(deep=True).ok


def test_blame_gives_a_merged_edit_to_whoever_made_it(repo, commit, sides, write):
    commit("id,note", "1,ours")
    theirs = lineage.open(repo.path, author="bo", branch="other")
    theirs.commit(write("theirs.csv", "id,text\n1,eins\n4,four\n"))
    repo.merge("other")

    def story(id):
        entries = (e for e in repo.blame(id).history if e.column != "label")
        return [(e.version, e.kind, e.old, e.new, e.annotator) for e in entries]

    assert story("1") == [
        ("v1", "added", None, None, "lead"),
        ("v2", "attributes_edited", "x", "ours", "lead"),
        ("v3", "text_edited", "one", "eins", "bo"),
    ]
    assert story("4") == [("v3", "added", None, None, "bo")]


def test_blame_gives_a_merge_no_edit_for_a_row_that_left_the_other_side_and_came_back(repo, commit):
    commit("id,text", "1,one", "2,two")
    repo.branch("other")
    commit("id,text", "1,uno")
    repo.switch("other")
    commit("id,text", "2,two", snapshot=True)
    repo.revert()
    repo.switch("main")
    repo.merge("other")
    kinds = [entry.kind for entry in repo.blame("1").history]
    assert kinds == ["added", "text_edited", "removed", "added"]


def test_blame_tells_of_a_row_and_a_task_that_only_a_merged_branch_had(repo, commit, cli):
    commit("id,text,label", "1,one,pos")
    repo.branch("other")
    commit("id,text", "1,uno")
    repo.switch("other")
    commit("id,text,label", "2,two,sport", task="topic")
    repo.revert()
    repo.switch("main")
    repo.merge("other")
    told = cli("blame 2").stdout
    assert "Row 2 (removed)" in told
    assert "set topic: sport" in told


def test_blame_follows_a_row_that_came_back(repo, commit):
    commit("id,text,note", "1,one,x", "2,two,y")
    commit("id,text,note", "2,two,y", snapshot=True)
    repo.revert("HEAD")
    commit("id,text", "1,uno")
    story = [(e.kind, e.old, e.new) for e in repo.blame("1").history]
    assert story[2:] == [("added", None, None), ("text_edited", "one", "uno")]


def test_a_late_vote_on_a_text_that_only_the_merged_branch_had_is_stale(repo, commit, sides):
    sides(["id,note", "1,ours"], ["id,text", "3,drei"])
    repo.switch("other")
    commit("id,text", "3,trois")
    repo.switch("main")
    repo.merge("other")
    commit("id,text,annotator,label", "3,drei,a,pos")
    assert (cell(repo, "3", "text"), repo.blame("3").labels[0].stale) == ("trois", True)


def test_a_merged_version_can_still_be_read_compared_and_reverted(repo, sides):
    sides(["id,text,label", "1,uno,neg"], ["id,text,label", "1,eins,", "2,,neg", "4,four,"])
    repo.merge("other", prefer="ours")
    assert cell(repo, "1", "text", "v3") == "eins"
    assert repo.sql("SELECT text FROM dataset_at('v3') WHERE id = '1'").item() == "eins"
    assert repo.sql("SELECT text FROM dataset_at('v3~1') WHERE id = '1'").item() == "one"
    across = repo.diff("v2", "other").changes
    assert across["id", "change", "old", "new"].rows() == [
        ("1", "relabelled", "neg", "pos"),
        ("1", "text_edited", "uno", "eins"),
        ("2", "relabelled", "pos", "neg"),
        ("4", "added", None, None),
    ]
    assert repo.sql("FROM changes('v2', 'other:v2')").equals(across)
    assert repo.revert("v3").dataset_hash == repo.hash("v2").dataset_hash
    assert repo.revert(to="v3").dataset_hash == repo.hash("v3").dataset_hash


def test_conflicts_exit_4_and_go_to_a_sheet_that_settles_them(repo, sides, cli):
    sides(
        ["id,note,label", "1,ours,neg", "2,,neg"],
        ["id,note,label", "1,theirs,neu", "2,,neu"],
        their_options={"adjudicate": True, "annotator": "ann2"},
    )
    before = files_in(repo.path)
    assert len(cli.json("merge other", code=4, schema="conflicts")["conflicts"]) == 3
    sheet = pl.read_csv("conflicts.csv", infer_schema=False)
    assert sheet.row(0)[:7] == ("1", "label", "pos", "neg", "neu", "lead", "ann2")
    sheet.with_columns(keep=pl.Series(["Ours ", "theirs", None])).write_csv("half.csv")
    assert "1 conflict" in cli("merge other --settle half.csv -o rest.xlsx", code=4).stderr
    sheet.with_columns(keep=pl.lit("our")).write_csv("typo.csv")
    assert "line 2" in cli("merge other --settle typo.csv", code=1).stderr
    assert files_in(repo.path) == before

    assert cli.json("merge other --settle half.csv --theirs")["conflicts"] == 3
    assert repo.read()["note", "label"].rows()[:2] == [("theirs", "neg"), ("y", "neu")]
    assert [repo.blame(id).labels[0].annotators for id in "12"] == [("lead",), ("ann2",)]


@pytest.mark.parametrize(("prefer", "label"), [("ours", None), ("theirs", "neg")])
def test_a_removal_against_a_decision_is_a_conflict_but_not_against_votes(
    repo, sides, prefer, label
):
    sides(["id,text,note", "3,three,z"], ["id,annotator,label", "1,a,neg"], {"snapshot": True})
    lineage.open(repo.path, branch="other").commit(pl.DataFrame({"id": ["2"], "label": ["neg"]}))
    with pytest.raises(lineage.MergeConflictError) as raised:
        repo.merge("other")
    assert raised.value.conflicts["id", "ours", "theirs"].rows() == [("2", "removed", "kept")]
    repo.merge("other", prefer=prefer)
    assert repo.sql("SELECT id, label FROM row_status WHERE id != '3'").rows() == [
        ("2", label)
    ] * bool(label)


def test_opposite_settlements_conflict_again_instead_of_cancelling(repo, sides):
    sides(["id,note,label", "1,a,neg"], ["id,note,label", "1,b,neu"])
    lineage.open(repo.path, branch="other").merge("main", prefer="ours")
    repo.merge("other~1", prefer="ours")
    with pytest.raises(lineage.MergeConflictError, match="2 conflicts"):
        repo.merge("other")
    repo.merge("other", prefer="theirs")
    assert repo.read().row(0) == ("1", "one", "b", "neu")


def test_the_guideline_used_later_wins_whichever_way_it_is_merged(repo, sides):
    sides([VOTES, "3,a,pos", "3,b,pos"], [VOTES, "3,c,neg"], {"guideline": "x"}, {"guideline": "b"})
    other = lineage.open(repo.path, branch="other")
    assert other.merge("main").dataset_hash == repo.merge("other~1").dataset_hash
    assert cell(repo, "3") == "neg"
    first_uses = [(each.name, each.first_version) for each in other.guidelines()]
    assert first_uses == [("g1", "v1"), ("x", "v3"), ("b", "v2")]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("into", ["main", "other"])
def test_votes_never_replace_a_correction_that_they_had_not_seen(repo, sides, order, into):
    sides(*(["id,label", "1,neg"], [VOTES, "1,a,neu"])[::order])
    correction = repo.log(at="main" if order == 1 else "other")[0].commit
    merged = lineage.open(repo.path, branch=into)
    [warning] = merged.merge("other" if into == "main" else "main").warnings
    assert "correction replaces the other's votes: '1'" in warning
    assert cell(merged, "1") == "neg"
    merged.revert(correction)
    assert cell(merged, "1") == "neu"
    assert merged.verify(deep=True).ok


def test_withdrawals_aliases_locks_and_erasures_hold_across_branches(repo, sides, commit):
    sides(["id,note", "2,test"], [VOTES, "3,17,pos", "3,a,pos", "3,b,neg", "2,spam,neg", "1,a,neg"])
    other = lineage.open(repo.path, branch="other")
    repo.alias({"17": "a"})
    assert other.withdraw("spam", reason="random").tied == 1
    repo.lock("x", column="note")
    with pytest.raises(lineage.LockedError):
        repo.merge("other")
    assert repo.erase("1", reason="asked", override_lock="asked").versions[-1] == "other:v3"
    assert "1" not in other.read()["id"] and other.hash(other.read()).versions
    repo.merge("other")
    assert commit(VOTES, "2,spam,neg").version is None
    assert repo.read()["id", "label"].rows() == [("2", "pos"), ("3", None)]


TIMED = "id,annotator,label,time"


def test_one_export_committed_on_both_sides_counts_once(repo, sides, commit):
    export = [TIMED, "3,a,neg,2025-01-01", "3,b,neg,2025-01-01", "2,spam,neg,2025-01-01"]
    commit(*export, guideline="g1")
    repo.withdraw("spam", reason="random")
    newer = "3,c,pos,2025-02-01"
    other = lineage.open(repo.path, branch="other")
    for filler in "abc":  # so that its copies come later in the order of events
        other.commit(pl.DataFrame({"id": ["1"], "note": [filler]}))
    sides([TIMED, newer], [*export, newer], {"guideline": "g2"}, {"guideline": "g2"})
    repo.merge("other")
    assert repo.read()["label"].to_list() == ["pos", "pos", "pos"]
    assert repo.sql("SELECT annotator, guideline FROM votes").rows() == [
        ("a", "g1"),
        ("b", "g1"),
        ("c", "g2"),
    ]


def test_what_a_merge_brought_in_is_not_called_reverted(repo, sides):
    sides(["id,label", "1,neg"], ["id,label", "2,neg"])
    repo.merge("other")
    assert repo.diff("v3", "v4").counts == lineage.Counts(relabelled=1)


def test_reverting_a_merged_removal_brings_the_label_back(repo, sides, commit):
    commit("id,text,note,label", "2,two,y,pos", "3,three,z,", snapshot=True)
    other = lineage.open(repo.path, branch="other")
    for annotator in "ab":
        other.commit(pl.DataFrame({"id": ["1"], "label": ["neg"]}), annotator=annotator)
    repo.merge("other")
    repo.revert("v2")
    assert cell(repo, "1") == "neg"


def test_a_task_that_both_sides_started_is_one_task(repo, sides):
    sides(["id,Topic", "1,a"], ["id,topic", "2,b"], {"task": "Topic"}, {"task": "topic"})
    repo.merge("other")
    assert repo.read()["Topic"].to_list() == ["a", "b", None]


def test_a_declaration_does_not_misread_another_branchs_labels(repo, sides):
    sides(
        ["id,note", "1,q"],
        ["id,annotator,label,score", "3,a,unsure,high"],
        (),
        {"label": ["label", "score"]},
    )
    repo.init("score", kind="number")
    repo.init(abstain="unsure")
    assert repo.stats("other", task="score").version == "other:v2"
    other = lineage.open(repo.path, branch="other")
    other.commit(pl.DataFrame({"id": ["3"], "note": ["edited"]}))
    assert other.read().row(2)[-2:] == (None, "high")
    repo.merge("other")
    assert repo.read().row(2)[-2:] == (None, "high")


def test_a_leak_on_a_branch_removes_no_other_text_from_main(repo, sides):
    sides(["id,text", "1,innocent"], ["id,text", "1,leaked text"])
    report = repo.leak("other", against=pl.DataFrame({"text": ["leaked text"]}))
    assert repo.remove_leaked(report).version is None


def cross(repo, prefer=(None, None)):
    """Each of main and `other` merges what the other was. Returns `other`."""
    other, main = lineage.open(repo.path, branch="other"), repo.show().commit
    repo.merge("other", prefer=prefer[0])
    other.merge(main, prefer=prefer[1])
    return other


def test_after_merges_both_ways_a_change_on_one_side_is_no_conflict(repo, sides, commit):
    sides(["id,text,note", "1,uno,a", "4,four,"], ["id,text,note", "1,,a", "2,dos,", "3,,c"])
    other = cross(repo)
    commit("id,text,note,label", "1,eins,a,pos", "2,zwei,y,pos", "3,three,d,", snapshot=True)
    assert other.merge("main").dataset_hash == repo.hash().dataset_hash


def test_a_label_that_both_settled_alike_is_no_conflict_again(repo, sides, commit):
    sides(["id,label", "1,neg"], ["id,label", "1,neu"])
    other = cross(repo, prefer=("ours", "theirs"))
    commit("id,label", "1,pos")
    assert other.merge("main").conflicts == 0 and cell(other, "1") == "pos"


def test_a_row_that_one_side_added_and_removed_keeps_the_others_votes(repo, sides, commit):
    commit("id,text,annotator,label", "4,four,a,neg")
    other = lineage.open(repo.path, branch="other")
    other.commit(pl.DataFrame({"id": ["4"], "text": ["four"], "label": ["pos"]}))
    other.commit(other.read().head(3), snapshot=True)
    repo.merge("other")
    assert cell(repo, "4") == "neg"


def test_a_withdrawal_outlasts_the_other_sides_revert_and_its_own_undoing(repo, sides, commit):
    commit(TIMED, "3,spam,neg,2025-01-01")
    other = lineage.open(repo.path, branch="other")
    other.merge("main")
    repo.withdraw("spam", reason="random")
    other.revert(), other.revert()
    repo.merge("other")
    assert cell(repo, "3") is None
    repo.revert(to="v2")
    assert cell(repo, "3") == "neg"
    repo.revert()
    assert commit(TIMED, "3,spam,neg,2025-01-01").version is None


@pytest.mark.parametrize(("reverts", "label"), [(0, None), (1, "neg")])
def test_a_revert_holds_against_a_later_one_that_was_undone(repo, sides, commit, reverts, label):
    commit(VOTES, "3,a,neg")
    for _ in range(reverts):
        repo.revert()
    other = lineage.open(repo.path, branch="other")
    other.merge("main")
    repo.revert(), other.revert(), other.revert()
    repo.merge("other")
    assert cell(repo, "3") == label


def test_a_withdrawal_holds_though_only_one_side_has_counted_with_an_alias(repo, sides, commit):
    vote = [TIMED, "3,17,neg,2025-01-01"]
    commit(*vote)
    repo.withdraw("17", reason="random")
    repo.alias({"17": "a"})
    sides([VOTES], vote)
    repo.merge("other")
    assert cell(repo, "3") is None


def test_a_snapshot_that_abstains_conflicts_with_the_other_sides_label(repo, sides):
    repo.init(abstain="unsure")
    snapshot = ["id,text,note,label", "1,one,x,pos", "2,two,y,pos", "3,three,z,unsure"]
    sides(["id,label", "3,neg"], snapshot, (), {"snapshot": True})
    assert repo.merge("other", prefer="ours").conflicts == 1 and cell(repo, "3") == "neg"


def test_reverting_a_merge_counts_votes_in_the_old_order_of_guidelines(repo, sides, commit):
    other = lineage.open(repo.path, branch="other")
    other.commit(pl.DataFrame({"id": ["2"], "label": ["neg"]}), guideline="x")
    commit(VOTES, "3,a,pos", guideline="y")
    commit(VOTES, "3,b,neg", guideline="x")
    repo.merge("other")
    assert cell(repo, "3") == "pos"
    assert repo.revert().dataset_hash == repo.hash("v3").dataset_hash


def test_a_vote_keeps_its_kind_of_annotator_with_a_warning(repo, sides, commit):
    sides([VOTES, "3,bot,neg"], [VOTES, "1,bot,neg"], {"annotator_kind": "model"})
    assert "other's 1 vote will still count as a person's" in repo.merge("other").warnings[0]
    assert cell(repo, "1") == "neg"
    repo.revert("v3")
    commit(VOTES, "1,bot,neg")
    assert cell(repo, "1") == "pos"


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        ("class", "B"),
        ("set", '["a", "B"]'),
        ("spans", '[{"start": 0, "end": 1, "label": "B"}]'),
    ],
)
def test_labels_outside_the_declared_ones_draw_a_warning(repo, sides, kind, label):
    other = lineage.open(repo.path, branch="other")
    for cell in (label.replace("B", "undone"), label):
        other.commit(pl.DataFrame({"id": ["1"], "topic": [cell]}), task="topic")
    other.revert("v2")
    repo.init("topic", kind=kind, labels=["a", "b"])
    assert "'topic' does not declare 'B', which" in repo.merge("other").warnings[0]
