"""Sheets that come back late, twice, or from somebody else."""

from pathlib import Path

import pytest

import lineage
from lineage.errors import ConflictError
from tests.quality.test_assign import LABELS, fill, labels, text_of, wrong


@pytest.fixture
def project(repo, commit):
    repo.init(labels=LABELS)
    commit("id,text", *(f"r{n},{text_of(n)}" for n in range(40)))
    commit("id,label", *(f"r{n},{LABELS[n % 3]}" for n in range(30, 40)), adjudicate=True)
    return repo


@pytest.mark.parametrize("his", ["his.xlsx", "other/hers.xlsx"])
def test_a_copy_that_differs_in_one_answer_overwrites_nothing(project, his):
    project.assign("ann1", "b")
    Path("other").mkdir()
    project.commit(fill("b/ann1.xlsx", to="hers.xlsx"))
    with pytest.raises(ConflictError, match="1 of the 30"):
        project.commit(fill("hers.xlsx", wrong, his, slice(1)))
    assert project.commit(his, annotator="ann1").votes == 1


def test_the_same_file_may_correct_a_few_answers_unless_it_lacks_the_rest(project):
    project.assign("ann1", "b")
    project.commit(fill("b/ann1.xlsx", to="hers.xlsx"))
    assert project.commit(fill("hers.xlsx", wrong, only=slice(2))).votes == 2
    with pytest.raises(ConflictError, match="1 of the 30"):
        project.commit(fill("b/ann1.xlsx", wrong, "hers.xlsx", slice(5, 6)))


def test_the_summary_scores_whoever_filled_in_the_sheet(project):
    project.assign("ann1", "b", gold=0.1)
    project.commit(fill("b/ann1.xlsx", to="hers.xlsx"))
    result = project.commit(fill("b/ann1.xlsx", wrong), annotator="ann2")
    sheets = [
        (s.annotator, s.returned, s.blank, s.gold, s.correct) for s in result.batches[0].sheets
    ]
    assert sheets == [("ann1", 33, 0, 3, 3), ("ann2", 33, 0, 3, 0)]


def test_one_file_is_not_silently_credited_to_two_people(project):
    project.assign("ann1", "b")
    project.commit(fill("b/ann1.xlsx"), annotator="ann2")
    with pytest.raises(ConflictError, match="last committed as ann2's"):
        project.commit("b/ann1.xlsx")
    assert project.commit("b/ann1.xlsx", annotator="ann2").version is None
    assert "lineage revert v3" in project.commit("b/ann1.xlsx", annotator="ann3").notes[0]


@pytest.mark.parametrize("how", ["in turn", "at once", "merged"])
def test_a_late_batch_does_not_make_its_guideline_the_newest(project, how):
    project.assign("ann1", "old", guideline="first")
    project.close_batch("old")
    project.assign("ann2", "new", guideline="better")
    old, new = fill("old/ann1.xlsx", wrong), fill("new/ann2.xlsx")
    if how == "at once":
        project.commit(new, old)
    elif how == "in turn":
        project.commit(new)
        assert "30 votes will not count" in project.commit(old).warnings[0]
    else:
        project.branch("late")
        project.commit(new)
        lineage.open(project.path, branch="late").commit(old)
        project.merge("late")
    assert [guideline.name for guideline in project.guidelines()] == ["first", "better"]
    assert labels(project) == {f"r{n}": LABELS[n % 3] for n in range(40)}
    assert project.assign("ann3", where="true", dry_run=True).guideline == "better"
    assert project.verify(deep=True).ok


def test_a_guideline_added_while_the_pilot_is_out_is_the_next_to_go_out(project, write):
    project.add_guideline("g1", write("g1.md", "One"))
    project.assign("ann1", "pilot", pilot=5)
    project.add_guideline("g2", write("g2.md", "Two"))
    project.commit(fill("pilot/ann1.xlsx"))
    assert project.assign("ann1").guideline == "g2"


def test_a_remark_without_an_answer_is_shown(project):
    project.assign("ann1", "b")
    fill("b/ann1.xlsx", only=slice(5))
    sheet = fill("b/ann1.xlsx", lambda _: "Which parcel?", only=slice(4, 6), column="reason")
    (warning,) = project.commit(sheet).warnings
    assert "row 7" in warning and warning.count("Which parcel?") == 1


def test_a_condition_may_name_a_task_that_has_no_labels_yet(repo, commit):
    repo.init("topic", labels=["late", "lost"])
    commit("id,text", "1,Where is it?", "2,Still waiting")
    assert repo.assign("ann1", where="topic IS NULL").rows == 2
    assert repo.read(where="topic = 'late' OR id = '1'").rows() == [("1", "Where is it?", None)]
    assert repo.set(None, "late", where="topic IS NULL").counts.relabelled == 2
