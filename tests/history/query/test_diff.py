import random
from datetime import UTC, datetime

import pytest

import lineage
from lineage import Counts
from lineage.history.sql import changes
from lineage.history.sql.layout import Line
from tests.support import files_in


@pytest.fixture
def history(repo, commit):
    commit("id,text,label,topic", "1,one,pos,x", "2,two,pos,x", "10,ten,pos,x", guideline="g1")
    commit("id,label,reason", "1,neg,oops", "2,neu,mixed", annotator="a", guideline="g2")
    commit("id,label,reason", "1,pos,", "2,neg,sarcasm", annotator="b", guideline="g3")
    commit("id,text,topic", "10,TEN,y", "4,four,", reason="tidy")
    return repo


def test_changes_are_net_and_credited_to_the_last(history):
    diff = history.diff("v1", "v4")
    assert diff.counts == Counts(
        added=1, relabelled=1, text_edited=1, attributes_edited=1, reverted=1
    )
    assert diff.changes.rows() == [
        ("2", "relabelled", "label", "pos", "neg", "b", "g3", "sarcasm", "v3"),
        ("4", "added", None, None, None, "lead", None, "tidy", "v4"),
        ("10", "attributes_edited", "topic", "x", "y", "lead", None, "tidy", "v4"),
        ("10", "text_edited", "text", "ten", "TEN", "lead", None, "tidy", "v4"),
    ]
    assert [(group.name, group.rows) for group in diff.by_guideline] == [(None, 2), ("g3", 1)]
    assert [(t.old, t.new, t.rows) for t in diff.transitions] == [("pos", "neg", 1)]


def test_backwards_is_the_mirror(history):
    diff = history.diff("v4", "v1")
    assert (diff.counts.added, diff.counts.removed) == (0, 1)
    assert diff.changes["old", "new"].rows() == history.diff("v1").changes["new", "old"].rows()


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"guideline": "g2"}, ["2"]),
        ({"annotator": "a"}, ["2"]),
        ({"annotator": "a", "guideline": "g3"}, []),
        ({"annotator": ["lead", "b"]}, ["2", "4", "10", "10"]),
        ({"ids": ["4", "1", "it's"]}, ["4"]),
    ],
)
def test_filters_match_any_change_in_the_range(history, filters, ids):
    assert history.diff("v1", **filters).changes["id"].to_list() == ids


def test_a_row_that_comes_with_its_votes_is_credited_to_their_annotators(repo, commit):
    commit("id,text,label", "1,one,pos")
    commit("id,text,annotator,label", "2,two,a,neg", "2,two,b,neg")
    commit("id,text", "3,three")
    added = repo.diff("v1", "v3").changes["id", "new", "annotator", "version"].rows()
    assert added == [("2", "neg", "a, b", "v2"), ("3", None, "lead", "v3")]
    for name, ids in (("a", ["2"]), ("b", ["2"]), ("lead", ["2", "3"])):
        assert repo.diff("v1", "v3", annotator=name).changes["id"].to_list() == ids


@pytest.mark.parametrize("tasks", [["label"], ["label", "mood"]])
def test_the_diff_of_one_commit_is_what_netting_gives(repo, commit, monkeypatch, tasks):
    rng = random.Random(len(tasks))
    for n in range(8):
        lines = (
            ",".join([str(id), f"text {id}", *rng.choices(["pos", "neg", ""], k=len(tasks))])
            for id in rng.sample(range(12), 9)
        )
        way = [{"snapshot": True}, {"annotator": f"a{n}"}, {"adjudicate": True, "confirm": True}]
        options = {"guideline": f"g{n}", "base": "HEAD" if n else None, **way[n % 3]}
        commit(",".join(["id,text", *tasks]), *lines, label=tasks, **options)

    def diffs():
        found = (
            repo.diff(f"v{n}", f"v{n + 1}", **filters)
            for n in range(1, 8)
            for filters in ({}, {"annotator": f"a{n}"}, {"task": tasks[-1]})
        )
        return [(each, each.head(None), each.confirmations()) for each in found]

    quick, netted = diffs(), []

    def net(commits, place, task):
        netted.append(place)
        ends = Line(place - 1, place - 1), Line(place, place)
        return changes.differences(commits, *ends, task, edits=False)

    monkeypatch.setattr(changes, "of_one_commit", net)
    assert diffs() == quick
    assert set(netted) == set(range(2, 9))
    for kind in ("added", "removed", "relabelled", "confirmed"):
        assert any(getattr(diff.counts, kind) for diff, *_ in quick)


def test_a_row_that_comes_back_with_another_text_was_edited(repo, commit):
    commit("id,text", "1,one", "2,two")
    commit("id,text", "2,two", snapshot=True)
    commit("id,text", "1,uno")
    assert repo.diff("v1", "v3").counts == Counts(text_edited=1)


def test_where_looks_at_both_versions(history):
    for where, ids in (("topic = 'x'", {"2", "10"}), ("text = 'four'", {"4"})):
        assert set(history.diff("v1", where=where).changes["id"]) == ids
    assert history.diff("v1", ids=2).lines == 1
    assert "No change matches" in history.diff("v1", annotator="nobody").warnings[0]


def test_a_preview_takes_the_options_of_its_commit(history, write):
    file = write("next.csv", "id,text,label\n1,0ne,neu\n")
    for options in ({"annotator": "b", "guideline": "g4"}, {"adjudicate": True}):
        expected = history.commit(file, dry_run=True, **options).counts
        assert history.diff(file, **options).counts == expected == Counts(relabelled=1)


def test_an_unknown_guideline_is_an_error_and_not_an_empty_diff(history):
    with pytest.raises(lineage.NotFoundError, match="g9"):
        history.diff("v1", guideline="g9")


def test_each_cell_is_credited_to_its_own_last_edit(repo, commit):
    commit("id,text,a,b", "1,t,1,1")
    commit("id,a", "1,2", reason="first")
    commit("id,b", "1,2", reason="second")
    assert repo.diff("v1").changes["column", "reason"].rows() == [("a", "first"), ("b", "second")]


def test_when_is_the_labelled_time_if_the_file_gave_one(repo, commit):
    commit("id,label", "1,pos")
    commit("id,annotator,label,time", "1,a,neg,2025-03-04 05:06")
    assert repo.diff("v1").head()[0].time == datetime(2025, 3, 4, 5, 6, tzinfo=UTC)


def test_a_file_shows_what_committing_it_would_change(history, write):
    file = write("next.csv", "id,text,label\n1,one,neu\n5,five,pos\n")
    before = files_in(history.path)
    for snapshot in (False, True):
        diff = history.diff(file, snapshot=snapshot)
        assert diff.counts == history.commit(file, snapshot=snapshot, dry_run=True).counts
        assert diff.changes["version"].null_count() == diff.lines
    assert history.diff(file, "v2").changes["id", "old", "new"].row(0) == ("1", "neu", "neg")
    assert history.diff(history.read()).counts == Counts()  # row 10 stays stale
    assert files_in(history.path) == before


def test_two_files_are_compared_whole_without_a_store(repo, write):
    old = write("a.csv", "id,text,label\n1,one,pos\n2,two,neg\n")
    new = write("b.jsonl", '{"id": 1, "text": "one", "label": "neg"}\n')
    assert repo.diff(old, new).counts == Counts(removed=1, relabelled=1)
    assert not repo.path.exists()


def test_a_name_that_is_both_version_and_file_is_refused(history, write):
    write("v1", "id,label\n1,neg\n")
    with pytest.raises(lineage.UsageError, match="both"):
        history.diff("v1")


def test_sick_corrections(repo, real_data):
    repo.commit(real_data / "versions/sick_v1.csv", guideline="g1")
    repo.commit(real_data / "versions/sick_v2.csv", guideline="g2")
    diff = repo.diff("v1", "v2")
    assert (diff.counts.relabelled, diff.counts.text_edited) == (486, 65)
    assert [(group.name, group.counts.relabelled) for group in diff.by_guideline] == [("g2", 486)]
    assert repo.sql("""
        SELECT "column", guideline, count(*) FROM changes('v1', 'v2')
        WHERE change != 'attributes_edited' GROUP BY ALL ORDER BY 1""").rows() == [
        ("label", "g2", 486),
        ("text_a", "g2", 34),
        ("text_b", "g2", 33),
    ]
