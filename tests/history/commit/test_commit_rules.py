import polars as pl
import pytest

import lineage
from lineage import Counts
from lineage.formats.tables import spool
from lineage.store import parquet
from tests.support import files_in

START = ("id,text,label,split", "1,one,pos,train", "2,two,neg,train", "3,three,pos,test")


def events(repo):
    return repo.sql("SELECT count(*) FROM label_events").item()


def test_a_round_leaves_what_it_lacks(repo, commit):
    commit(*START)
    result = commit("id,label", "1,neg", "2,")
    assert result.counts == Counts(relabelled=1)
    assert repo.read().rows() == [
        ("1", "one", "neg", "train"),
        ("2", "two", "neg", "train"),
        ("3", "three", "pos", "test"),
    ]


def test_a_file_that_looks_whole_is_told_of_snapshot(commit):
    commit(*START)
    assert commit(*START[:3]).notes == (
        "Kept 1 row that the file lacks. If it is the whole dataset, --snapshot removes them.",
    )


def test_a_snapshot_makes_the_version_exactly_the_file(repo, commit):
    commit(*START)
    result = commit("id,text,label", "1,one,", "3,three,pos", "4,four,neu", snapshot=True)
    assert result.counts == Counts(added=1, removed=1, relabelled=1, attributes_edited=2)
    assert repo.read().rows() == [("1", "one", None), ("3", "three", "pos"), ("4", "four", "neu")]
    assert repo.hash("round.csv").versions == ("v2",)
    assert repo.read("v1").shape == (3, 4)


def test_a_snapshot_can_drop_a_task_and_change_a_role(repo, commit):
    commit(*START)
    with pytest.raises(lineage.InputError, match="only in a --snapshot"):
        commit("id,split", "1,test", label="split", task="split")
    commit("id,text,split", "1,one,test", label="split", task="split", snapshot=True)
    assert [(c.name, c.role) for c in repo.show().columns] == [("text", "text"), ("split", "label")]
    assert repo.revert().dataset_hash == repo.hash("v1").dataset_hash
    assert repo.read().equals(repo.read("v1"))
    assert repo.verify(deep=True).ok


def test_base_applies_only_what_the_file_changed(repo, commit):
    commit(*START)
    commit(
        "id,text,label,split", "1,one!,neg,dev", "2,two,neg,train", "4,four,pos,dev", snapshot=True
    )
    old_export = (START[0], START[1], "2,two,neu,train", START[3])
    with pytest.raises(lineage.ConflictError, match="--base v1"):
        commit(*old_export)
    for snapshot in (False, True):
        assert commit(*old_export, base="v1", snapshot=snapshot, dry_run=True).counts == Counts(
            relabelled=1
        )
    commit(START[0], "2,two,,train", base="v1", snapshot=True, prefer="file")
    assert repo.read().rows() == [("2", "two", None, "train"), ("4", "four", "pos", "dev")]


def test_nothing_new_makes_no_version_but_any_event_does(repo, commit):
    first = commit(*START, guideline="g1")
    again = commit(*START, guideline="g2")
    assert (again.version, again.dataset_hash, events(repo)) == (None, first.dataset_hash, 3)
    rechecked = commit(*START, guideline="g2", confirm=True)
    assert (rechecked.version, rechecked.dataset_hash) == ("v2", first.dataset_hash)
    assert rechecked.counts == repo.diff("v1").counts == Counts(confirmed=3)


def test_a_cumulative_export_keeps_old_votes_where_they_were(repo, commit):
    header, old = "id,annotator,label,labelled_at", "1,a,pos,2025-01-01T10:00:00Z"
    commit(header, old, guideline="g1")
    result = commit(header, "1,a,pos,2025-01-01 12:00+02:00", "2,a,neg,2025-02-01", guideline="g2")
    assert result.votes == 1
    assert repo.sql("SELECT id, guideline FROM votes").rows() == [("1", "g1"), ("2", "g2")]
    commit("id,label", "1,neu")
    assert commit(header, old).version is None


def test_untimed_votes_are_recorded_together_or_not_at_all(commit):
    votes = ("id,annotator,label", "1,a,pos", "1,b,pos", "2,a,neg")
    commit(*votes, guideline="g1")
    repeat = commit(*votes, guideline="g2")
    assert repeat.version is None
    assert "--confirm" in repeat.notes[0]
    assert commit(*votes[:2], "1,b,neg", votes[3], guideline="g2").votes == 2
    assert commit("id,annotator,label,guideline", "2,a,neg,g2").votes == 1
    assert commit(*votes[::3], confirm=True).votes == 1


def test_votes_keep_the_stored_text_unless_told(repo, commit):
    commit(*START)
    damaged = ("id,text,annotator,label", "1,0ne,a,neg")
    assert "'1'" in commit(*damaged).warnings[0]
    assert repo.read()["text"][0] == "one"
    assert commit(*damaged, update_text=True).counts.text_edited == 1


def test_one_text_of_a_pair_can_be_edited_alone(repo, commit):
    commit("id,premise,hypothesis,label", "1,p,h,yes")
    commit("id,hypothesis", "1,h2")
    assert repo.read().row(0) == ("1", "p", "h2", "yes")


def test_line_ends_inside_a_cell_are_kept_but_are_no_edit(repo, commit):
    commit("id,text,note", '1,"a\r\nb","c\r\nd"')
    assert commit("id,text,note", '1,"a\nb","c\nd"').version is None
    assert repo.read().row(0) == ("1", "a\r\nb", "c\r\nd")


def test_several_tasks_are_labelled_apart(repo, commit):
    commit("id,text,mood,topic", "1,t,pos,price", label=["mood", "topic"])
    commit("id,topic", "1,delivery", annotator="a")
    assert repo.sql("SELECT task, label, status FROM row_status").rows() == [
        ("mood", "pos", "set"),
        ("topic", "delivery", "voted"),
    ]
    assert repo.diff("v1", task="mood").counts == Counts()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (("id,label", "1,neg", "9,pos"), {}, r"line 3: the store has no row '9'"),
        (("id,label", "1,neg", "2,neg", "1,pos"), {}, r"'1' stands twice.*line 2.*line 4"),
        (("id,label", "1,neg", "2"), {}, "line 3"),
        (("id,label", '1,"neg'), {}, "cut off"),
        (("id,label", "1,neg"), {"label": "verdict"}, "no column 'verdict'"),
        (("id,label", "1,neg"), {"base": "v7"}, "no version 'v7'"),
        (("id,label", "1,neg"), {"guideline": " "}, "cannot name a guideline"),
    ],
)
def test_a_refused_commit_leaves_the_store_as_it_was(repo, commit, lines, options, message):
    commit(*START)
    before = files_in(repo.path)
    with pytest.raises(lineage.LineageError, match=message):
        commit(*lines, **options)
    assert files_in(repo.path) == before


def test_neither_a_dry_run_nor_a_refusal_makes_a_store(repo, commit):
    result = commit(*START, dry_run=True)
    assert (result.version, result.commit, result.rows) == ("v1", None, 3)
    with pytest.raises(lineage.InputError, match="no rows"):
        commit("id,text,label")
    assert not repo.path.exists()
    assert commit(*START).dataset_hash == result.dataset_hash


def test_columns_are_numbers_only_where_every_value_survives(repo, commit):
    commit("id,label,zeros,score,mixed,huge", "1,1,007,0.5,1,9223372036854775808", "2,,8,1.0,1.5,1")
    types = [pl.String, pl.Int64, pl.String, pl.Float64, pl.String, pl.String]
    assert repo.read().dtypes == repo.sql("FROM dataset").dtypes == types
    commit("id,label,zeros", "1,yes,7")
    assert repo.read().dtypes[1:3] == [pl.String, pl.Int64]
    assert repo.sql("FROM dataset_at('v1')").dtypes == types


def test_a_misspelt_keyword_is_not_ignored(commit):
    with pytest.raises(TypeError, match="snapshott"):
        commit(*START, snapshott=True)


def test_more_text_than_memory_should_hold(repo, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 500_000)
    monkeypatch.setattr(parquet, "PART_BYTES", 500_000)
    number = pl.int_range(80_000).cast(pl.String)
    rows = pl.select(id=number, text="text " + number, label=pl.lit("pos"), note="n" + number)
    repo.commit(rows.head(70_000))
    edited = rows.tail(79_000).with_columns(pl.col("text").str.replace("77$", "!"))
    result = repo.commit(edited.sample(fraction=1, shuffle=True, seed=0), snapshot=True)
    assert result.counts == Counts(added=10_000, removed=1000, text_edited=690)
    assert repo.read().sort("id").equals(edited.sort("id"))
    assert len(list(repo.path.glob("texts/*"))) > 2
    assert repo.verify(deep=True).ok


def test_base_never_drops_the_votes_of_a_file_that_names_its_voters(repo, commit):
    commit(*START)
    commit("id,annotator,label", "1,a,pos", "1,b,pos", "1,c,neg", base="v1")
    assert repo.sql("SELECT label, votes FROM row_status").row(0) == ("pos", 3)
    edited_export = commit("id,label", "2,neg", "3,neg", annotator="a", base="v1")
    assert edited_export.votes == 1
    assert "1 label equal to v1's" in edited_export.notes[0]


@pytest.mark.parametrize("text", ["", "two"])
def test_a_cumulative_export_leaves_a_removed_row_removed(repo, commit, text):
    header = "id,text,annotator,label,time"
    commit(header, "1,one,a,pos,2025-01-01", "2,two,a,neg,2025-01-01")
    commit("id,text,label", "1,one,pos", snapshot=True)
    result = commit(header, f"2,{text},a,neg,2025-01-01", "1,one,b,pos,2025-02-01")
    assert (result.rows, result.votes) == (1, 1)


def test_an_export_hashes_to_its_version_after_columns_and_labels_change(repo, commit):
    commit("id,text_a,text_b,label", "1,p,h,yes")
    repo.export("v1.csv")
    commit("id,text_a,label", "1,p,yes", snapshot=True)
    assert repo.hash("v1.csv").versions == ("v1",)
    repo.init(labels=["entails", "contradicts"])
    assert repo.hash("v1.csv").versions == ("v1",)
    commit("id,text_a,label", "2,q,entails")
    repo.export("v3.csv")
    assert repo.hash("v3.csv").versions == ("v3",)


def test_the_second_of_a_pair_is_a_text_when_it_comes_later(repo, commit):
    commit("id,text_a,text_b,label", "1,p,h,yes")
    commit("id,text_a,label", "1,p,yes", snapshot=True)
    commit("id,text_a,text_b,label", "1,p,h,yes")
    assert repo.hash("v3").versions == ("v1", "v3")


def test_a_spans_quoted_words_never_become_part_of_a_class(commit):
    span = '"[{""start"":0,""end"":3,""label"":""PER"",""text"":""Ann""}]"'
    with pytest.raises(lineage.InputError, match="'none' is not a list of spans"):
        commit("id,text,label", f"1,Ann left,{span}", "2,it rained,none")


def test_a_write_from_an_outdated_view_of_its_rows_is_refused(repo, commit, cli):
    commit("id,label", "1,pos", "2,pos")
    commit("id,annotator,label", "1,a,pos")
    assert commit("id,label", "2,neg", unchanged_since="v1").version == "v3"
    with pytest.raises(lineage.OutdatedError) as raised:
        commit("id,label", "1,neg", "3,neg", unchanged_since="v1")
    assert raised.value.ids == ("1",)
    cli("commit round.csv --unchanged-since v2 --snapshot", code=4)
    assert len(repo.log()) == 3
