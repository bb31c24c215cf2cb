import json
import random

import openpyxl
import polars as pl
import pytest

import lineage

VOTES, ROWS = "id,annotator,label", "id,text,label"


def labels(repo, at="HEAD"):
    return dict(repo.read(at)["id", "label"].rows())


def votes(repo):
    return repo.sql("SELECT id, annotator, label FROM votes ORDER BY ALL").rows()


def test_a_merge_of_classes_settles_a_tie_and_keeps_the_credit(repo, commit, cli):
    first = commit(VOTES, "1,a,sad", "1,b,angry", "2,a,sad", "2,b,glad")
    result = cli.json("remap sad=neg angry=neg --reason 'too alike'")
    assert (result["renamed"], result["settled"]) == (3, 1)
    story = repo.blame("1")
    assert (story.labels[0].label, story.labels[0].annotators) == ("neg", ("a", "b"))
    assert [(e.old, e.new, e.reason) for e in story.history if e.kind == "remap"] == [
        ("sad", "neg", "too alike"),
        ("angry", "neg", "too alike"),
    ]
    cli.json("blame 1")
    assert votes(repo)[:2] == [("1", "a", "neg"), ("1", "b", "neg")]
    assert repo.sql("SELECT label FROM votes WHERE id = '1'", at="v1")["label"].n_unique() == 2
    assert commit(VOTES, "1,a,sad", "1,b,Angry").version is None
    assert repo.revert().dataset_hash == first.dataset_hash
    assert votes(repo)[:2] == [("1", "a", "sad"), ("1", "b", "angry")]
    assert repo.verify(deep=True).ok
    formats = [json.loads(p.read_text())["format"] for p in sorted(repo.path.glob("manifests/*"))]
    assert formats[:2] == [1, 2]


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("set", '["a","b","c"]', '["b","c"]'),
        ("ranking", '["a","c","b"]', '["b","c"]'),
        ("spans", '[{"end":2,"label":"a","start":0}]', '[{"end":2,"label":"b","start":0}]'),
        ("ordinal", "a", "b"),
    ],
)
def test_every_kind_that_has_classes(repo, kind, before, after):
    def stored(at):
        return repo.sql("SELECT label FROM row_status", at=at)["label"].to_list()

    repo.init(kind=kind, labels=["a", "b", "c"])
    repo.commit(pl.DataFrame({"id": ["1"], "text": ["one"], "label": [before]}))
    repo.remap({"a": "b"})
    repo.commit(pl.DataFrame({"id": ["2"], "text": ["two"], "label": [before]}))
    assert (stored("v1"), stored("HEAD")) == ([before], [after, after])
    assert repo.init().labels == ("b", "c")
    repo.revert("v2")
    assert stored("HEAD") == [before, after]
    assert repo.init().labels == ("a", "b", "c")
    assert repo.verify(deep=True).ok


def test_a_revert_takes_later_labels_and_declarations_back_to_the_old_name(repo, commit):
    commit(ROWS, "1,one,neu")
    repo.remap({"neu": "neutral"})
    repo.init(labels=["neutral", "pos"])
    commit(ROWS, "2,two,neutral")
    repo.revert("v2")
    assert labels(repo) == {"1": "neu", "2": "neu"}
    assert repo.init().labels == ("neu", "pos")
    repo.revert()
    assert labels(repo) == {"1": "neutral", "2": "neutral"}
    assert repo.verify(deep=True).ok


@pytest.mark.parametrize("later", [{"b": "a"}, {"x": "b"}, {"b": "x"}, {"x": "y"}])
def test_a_revert_neither_merges_classes_nor_undoes_a_later_remap(repo, commit, later):
    commit(ROWS, "1,one,a", "2,two,b")
    repo.remap({"a": "x"})
    repo.remap(later)
    with pytest.raises(lineage.ConflictError, match="another remap"):
        repo.revert("v2")
    repo.revert("v3")
    repo.revert("v2")
    assert labels(repo) == {"1": "a", "2": "b"}


def test_merged_classes_are_parted_after_the_other_was_renamed(repo, commit):
    commit(ROWS, "1,one,a", "2,two,b")
    repo.remap({"a": "b"})
    repo.remap({"b": "y"})
    repo.revert("v2")
    assert labels(repo) == {"1": "a", "2": "y"}


def test_remaps_that_a_merge_has_joined_are_undone_on_either_side(repo, commit):
    commit(ROWS, "1,one,a", "2,two,b")
    repo.branch("side")
    ours = repo.remap({"b": "y"}).commit
    repo.switch("side")
    theirs = repo.remap({"a": "x"}).commit
    repo.switch("main")
    repo.merge("side")
    repo.branch("other")
    repo.revert(theirs)
    assert labels(repo) == {"1": "a", "2": "y"}
    repo.switch("other")
    repo.revert(ours)
    assert labels(repo) == {"1": "x", "2": "b"}
    repo.merge("main")
    assert labels(repo) == {"1": "a", "2": "b"}
    assert repo.verify(deep=True).ok


def test_a_class_that_is_only_declared(repo, commit):
    repo.init(labels=["pos", "odd"])
    commit(ROWS, "1,one,pos")
    assert repo.remap({"odd": "other"}).version == "v2"
    assert repo.init().labels == ("pos", "other")
    assert repo.revert().version == "v3"
    assert repo.init().labels == ("pos", "odd")


def test_files_from_before_a_swap_mean_the_classes_as_they_were(repo, commit, write):
    commit(ROWS, "1,one,a", "2,two,b", "3,three,a")
    repo.export("old.xlsx")
    repo.remap({"a": "b", "b": "a"})
    assert commit(ROWS, "1,one,a", "2,two,b", "3,three,a").version is None
    book = openpyxl.load_workbook("old.xlsx")
    book.active["C4"] = "b"
    book.save("old.xlsx")
    repo.commit("old.xlsx")
    assert labels(repo) == {"1": "b", "2": "a", "3": "a"}
    commit(ROWS, "4,four,a")
    assert labels(repo)["4"] == "a"
    assert repo.hash(write("v1.csv", f"{ROWS}\n1,one,a\n2,two,b\n3,three,a\n")).versions == ("v1",)


def test_an_old_export_undoes_no_later_correction(repo, commit):
    commit(ROWS, "1,one,a", "2,two,b", "3,three,a", "4,four,b")
    repo.export("old.xlsx")
    repo.remap({"a": "x"})
    repo.set("1", "b")
    assert repo.commit("old.xlsx").version is None
    with pytest.raises(lineage.ConflictError, match="would undo"):
        repo.commit(repo.read("v1"))


def test_a_sheet_that_was_out_during_a_swap(repo, commit):
    commit(ROWS, "1,one,a", "2,two,b", "3,three,")
    repo.assign("ann", "out", gold=0.5, format="csv")
    repo.remap({"a": "b", "b": "a"})
    sheet = pl.read_csv("out/ann.csv", infer_schema=False)
    right = pl.col("text").replace_strict({"one": "a", "two": "b", "three": "a"})
    sheet.with_columns(label=right).write_csv("out/ann.csv")
    repo.commit("out/ann.csv")
    assert labels(repo)["3"] == "b"
    repo.remap({"a": "x", "b": "y"})
    [score] = repo.batches()[0].sheets
    assert score.correct == score.gold > 0


def test_joined_labels_may_say_the_old_names(repo, commit):
    commit(ROWS, "1,one,a|b", "2,two,b", label_separator="|")
    repo.remap({"a": "x"})
    commit(ROWS, "3,three,a|b", "4,four,A")
    assert labels(repo) == {"1": '["b","x"]', "2": '["b"]', "3": '["b","x"]', "4": '["x"]'}


def test_chains_lead_to_the_last_name(repo, commit):
    commit(ROWS, "1,one,a", "2,two,c")
    repo.remap({"a": "b"})
    repo.remap({"b": "d", "c": "a"})
    commit(ROWS, "3,three,b", "4,four,c", "5,five,a")
    assert labels(repo) == {"1": "d", "2": "a", "3": "d", "4": "a", "5": "a"}


def test_a_consensus_and_gold_are_renamed(repo, commit, write):
    commit(VOTES, "1,a,x", "1,b,x", "1,c,y", "2,a,y", "2,b,y")
    repo.aggregate(method="majority", commit=True)
    repo.remap({"x": "z"})
    state = repo.blame("1").labels[0]
    assert (state.label, state.status) == ("z", "consensus")
    report = repo.annotators(gold=write("gold.csv", "id,label\n1,x\n2,y\n"))
    assert report == repo.annotators(gold=write("gold.csv", "id,label\n1,z\n2,y\n"))
    assert repo.verify(deep=True).ok


def test_a_consensus_ends_where_a_merge_joins_the_classes_of_its_votes(repo, commit):
    votes = {"1": "xxyyzzz", "2": "xzz", "3": "xxz"}
    commit(VOTES, *(f"{id},ann{n},{x}" for id in votes for n, x in enumerate(votes[id])))

    def states():
        return [(each.label, each.status) for id in votes for each in repo.blame(id).labels]

    repo.aggregate(method="majority", commit=True)
    drawn = states()
    merged = repo.remap({"x": "y"})
    assert states() == [("y", "voted"), ("z", "consensus"), ("y", "consensus")]
    assert "consensus on 1 row" in merged.notes[-1] and "aggregate --commit" in merged.notes[-1]
    repo.revert(merged.version)
    assert states() == drawn
    repo.remap({"x": "y"})
    repo.aggregate(method="majority", commit=True)
    repo.remap({"y": "w"})
    assert states() == [("w", "consensus"), ("z", "consensus"), ("w", "consensus")]
    assert repo.verify(deep=True).ok


def test_a_consensus_on_sets_ends_though_the_votes_still_differ(repo):
    repo.init(kind="set")
    sets = ['["a", "x"]', '["b", "y"]', '["c"]', '["a", "b", "c"]', '["a"]']
    repo.commit(pl.DataFrame({"id": "1", "text": "one", "annotator": [*"pqrst"], "label": sets}))
    repo.aggregate(method="majority", commit=True)
    assert repo.blame("1").labels[0].status == "consensus"
    repo.remap({"x": "y"})
    assert repo.blame("1").labels[0].status == "voted"


def test_predictions_may_still_say_the_old_names(repo, commit):
    commit(ROWS, "1,one,sad", "2,two,angry", "3,three,glad", "4,four,calm")
    repo.remap({"sad": "neg", "angry": "neg"})
    ids = ["1", "2", "3", "4"]
    said = pl.DataFrame({"id": ids, "prediction": ["angry", "sad", "glad", "calm"]})
    chances = pl.DataFrame(
        {
            "id": ids,
            "p_sad": [0.3, 0.3, 0, 0],
            "p_angry": [0.3, 0.3, 0, 0],
            "p_glad": [0.4, 0.4, 1, 0],
            "p_calm": [0.0, 0, 0, 1],
        }
    )
    for table in (said, chances):
        assert repo.evaluate(table).metrics["accuracy"] == 1
    assert repo.audit(chances).suspects.is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nope=a", "has no class 'nope'"),
        ("pos=NEG", "but for its spelling"),
        ("pos=skip", "abstains"),
        ("pos", "is not OLD=NEW"),
        ("pos=a pos=b", "two new names"),
    ],
)
def test_refusals(repo, commit, cli, arguments, message):
    repo.init(abstain="skip")
    commit(ROWS, "1,one,pos", "2,two,neg")
    assert message in cli(f"remap {arguments}", code=1 if "nope" in arguments else 2).stderr
    assert len(repo.log()) == 1


def test_a_row_that_one_side_removed_does_not_conflict_with_a_remap(repo, commit):
    commit(ROWS, "1,one,a", "2,two,a")
    repo.branch("other")
    lineage.open(branch="other").rm("1")
    repo.remap({"a": "b"})
    repo.merge("other")
    assert labels(repo) == {"2": "b"}


def test_two_sides_that_remap_one_class_end_with_one_name(repo, commit):
    commit(ROWS, "1,one,a", "2,two,x")
    repo.branch("other")
    other = lineage.open(branch="other")
    for side, name in ((repo, "b"), (other, "c")):
        side.remap({"a": name})
        side.commit(pl.DataFrame({"id": [name], "text": [name], "label": [name]}))
    assert "It is 'b' now" in repo.merge("other").warnings[0]
    assert labels(repo) == {"1": "b", "2": "x", "b": "b", "c": "b"}
    assert repo.verify(deep=True).ok


@pytest.mark.parametrize("seed", range(3))
def test_it_gives_what_files_with_the_new_names_would_have(seed):
    """One branch remaps midway. The other never hears of it before the merge."""
    rng = random.Random(seed)
    names = [{"a": "b", "b": "a"}, {"a": "b"}, {"a": "b", "b": "c", "c": "d"}][seed]
    ids = list("123456")

    def lines(column):
        chosen = rng.sample(ids, 3)
        return pl.DataFrame({"id": chosen, "label": rng.choices("abc", k=3)} | column)

    start = pl.DataFrame({"id": ids, "text": ids, "label": list("abcabc")})
    rounds = [lines({"annotator": f"ann{n}"} if n % 3 else {}) for n in range(1, 9)]
    stores = []
    for folder in ("remapped", "renamed"):
        main, other = lineage.open(folder), lineage.open(folder, branch="other")

        def commit(side, table, is_late=False, folder=folder):
            is_new = is_late or folder == "renamed"
            side.commit(table.with_columns(pl.col("label").replace(names if is_new else {})))

        for table in (start, *rounds[:2]):
            commit(main, table)
        main.branch("other")
        for table in rounds[2:5]:
            commit(other, table)
        if folder == "remapped":
            main.remap(names)
        else:  # a version's number orders its events in a merge
            main.commit(pl.DataFrame({"id": ["1"], "note": ["x"]}))
        for table in rounds[5:]:
            commit(main, table, is_late=True)
        side = (main, other)[seed % 2]
        side.merge(("other", "main")[seed % 2], prefer="ours")
        assert side.verify(deep=True).ok
        stores.append((labels(side), votes(side)))
    assert stores[0] == stores[1]
