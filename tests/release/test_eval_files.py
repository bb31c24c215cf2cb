"""Predictions as people save them, and the checks on their ids."""

import shutil

import polars as pl
import pytest

import lineage

approx = pytest.approx
VERSION = """id,text,spam,mood,grade,kind,split,fold
01,the first of the texts,1,pos,1,ham,train,0
02,another one entirely,0,neg,2,junk,train,1
03,something else again,1,pos,3,ham,train,0
04,number four in the file,0,neg,4,junk,train,1
05,five comes afterwards,1,pos,2,ham,test,
06,and six ends the lot,,,,,test,
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    (folder / "v1.csv").write_text(VERSION)
    tasks = ["spam", "mood", "grade", "kind"]
    lineage.open(folder, author="lead").commit(folder / "v1.csv", label=tasks)
    return folder


@pytest.fixture(autouse=True)
def store(built, tmp_path):
    shutil.copytree(built / ".lineage", tmp_path / ".lineage")


@pytest.fixture
def run(repo, write):
    """run("prediction", "1 0 1 1") scores a file with a line for each of 01, 02 and so on."""

    def run(header, cells, task="spam", ids=None, **options):
        ids = ids.split() if ids else [f"0{n}" for n in range(1, 7)]
        lines = [f"{id},{cell}" for id, cell in zip(ids, cells.split(), strict=False)]
        path = write("p.csv", "\n".join([f"id,{header}", *lines]))
        return repo.evaluate(path, task=task, resamples=0, **options)

    return run


@pytest.mark.parametrize(
    ("task", "header", "cells", "auc"),
    [
        ("spam", "label", "1.0 0.0 1.0 1.0", None),
        ("spam", "Prediction", "1.000e+00 0.000e+00 1.000e+00 1.000e+00", None),
        ("spam", "pred", "True False True True", None),
        ("spam", "my_model", "1 0 1 1", None),
        ("spam", "label,prediction", "1,1 0,0 1,1 0,1", None),
        ("spam", "label,bert_v2", "1,1 0,0 1,1 0,1", None),
        ("spam", "label,bert_v2", "1,1 0,0 1,1 1,0", None),
        ("mood", "mood,note,mine", "pos,a,POS neg,b,NEG pos,c,POS neg,d,POS", None),
        ("grade", "score,mine", "1,1 2,2 3,3 4,1", None),
        ("spam", "prediction", "0.9 0.1 0.6 0.7", 0.75),
        ("spam", "spam", '"0,9" "0,1" "0,6" "0,7"', 0.75),
        ("spam", "label,score", "1,0.9 0,0.1 1,0.6 0,0.7", 0.75),
        ("spam", "label,score", "1,0.9 0,0.1 1,0.6 1,0.7", 0.75),
        ("spam", "label,score", "1,0.9 0,0.9 1,0.6 1,0.7", 0.75),
        ("spam", "label,p_0,p_1", "1,.1,.9 0,.9,.1 1,.4,.6 0,.3,.7", 0.75),
        ("spam", "label,prob_0,prob_1", "1,.1,.9 0,.9,.1 1,.4,.6 0,.3,.7", 0.75),
        ("spam", "0", "0.9 0.1 0.6 0.7", 0.75),
        ("spam", "target,oof_pred", "1,0.9 0,0.1 1,0.6 0,0.7", 0.75),
        ("kind", "junk_score", "0.1 0.9 0.4 0.3", 0.75),
        ("mood", "label", "POS NEG POS POS", None),
        ("mood", "score", "90% 10% 60% 70%", 0.75),
        ("kind", "p_junk", "0.1 0.9 0.4 0.3", 0.75),
        ("kind", "junk,ham", ".1,.9 .9,.1 .4,.6 .3,.7", 0.75),
        ("grade", "score", "1 2 3 1", None),
        ("grade", "score", "0.2 2.4 2.5 3.4", None),
        ("grade", "score,prediction", "1,1 2,2 3,3 4,1", None),
        ("grade", "label,score", "1,0.9 2,0.4 3,0.5 1,0.3", None),
    ],
)
def test_each_way_of_saying_it_gets_three_of_four(run, task, header, cells, auc):
    result = run(header, cells, task)
    assert (result.ok, result.metrics["accuracy"], result.metrics.get("auc")) == (True, 0.75, auc)
    assert result.warnings == ()


@pytest.mark.parametrize(
    ("task", "header", "cells", "message"),
    [
        ("kind", "score", "0.9 0.1 0.6 0.7", "--positive"),
        ("grade", "score", "0.9 0.1 0.6 0.7", "--positive"),
        ("mood", "label", "1 0 1 1", "no prediction is a class"),
        ("spam", "label", "LABEL_1 LABEL_0", "no prediction is a class"),
        ("spam", "prediction", "0.9 nan 0.6 0.7", "line 3.*not a finite number"),
        ("spam", "label,score", "1,0.9 0,0.6 1,0.8 0,0.7", "Say which"),
        ("spam", "a,b", "1,1", "--label"),
        ("spam", "label,bert", "1,0.9 0,0.1 1,0.6 0,0.7", "equals the answers.*'bert'"),
        ("spam", "label,a,b", "1,1,0 0,0,0 1,1,1 0,1,1", "equals the answers.*'a', 'b'"),
        (
            "spam",
            "label," + "".join(f"note{n}x," for n in range(60)) + "a,b",
            " ".join(f"{n},{'word,' * 60}1,0.5" for n in "1010"),
            "equals the answers.* in 'a', 'b'\n",
        ),
        ("grade", "p_1,p_2", ".5,.5", "no probabilities for the classes '3', '4'"),
        ("spam", "p_0,p_1", ".5,.9", "sum to"),
        ("spam", "score", "", "no rows"),
        ("grade", "score", "2.5 1e300", "line 3.*beyond"),
    ],
)
def test_what_cannot_be_read_is_refused(run, task, header, cells, message):
    with pytest.raises(lineage.InputError, match=message):
        run(header, cells, task)


def test_a_file_without_a_mistake_is_doubted_however_short(run):
    result = run("label,note", "1,fine 0,hard")
    assert result.metrics["accuracy"] == 1
    assert "'label' a copy of the answers" in result.warnings[0]
    assert run("label,bert", "1,1 0,1", label="label").metrics["accuracy"] == 1


def test_a_copy_of_sets_is_passed_over(repo):
    sets = pl.DataFrame({"id": ["01", "02"], "label": [["a", "b"], ["b"]]})
    repo.commit(sets, task="tags")
    result = repo.evaluate(sets.with_columns(mine=pl.lit(["b"])), task="tags", resamples=0)
    assert result.metrics["accuracy"] == 0.5


def test_probabilities_may_lack_a_class_that_no_row_has(tmp_path):
    repo = lineage.open(tmp_path / "other" / ".lineage")
    repo.commit(pl.DataFrame({"id": ["a", "b"], "label": [0, 0]}))
    given = pl.DataFrame({"id": ["a", "b"], "p_0": [0.9, 0.2], "p_2": [0.1, 0.8]})
    assert repo.evaluate(given, resamples=0).metrics["accuracy"] == 0.5


def test_the_class_of_a_score_is_stated_and_can_be_set(run):
    usual, other = (run("score", ".9 .1 .6 .7", "mood", positive=name) for name in (None, "NEG"))
    assert (usual.positive, usual.metrics["auc"]) == ("pos", 0.75)
    assert (other.positive, other.metrics["auc"]) == ("neg", 0.25)
    assert "--positive" in other.warnings[0]
    with pytest.raises(lineage.UsageError, match="not a class"):
        run("score", ".9", positive="yes please")


@pytest.mark.parametrize(("no", "yes"), [("non-hateful", "hateful"), ("Not toxic", "toxic")])
def test_ranks_speak_for_the_class_that_the_other_denies(tmp_path, no, yes):
    repo, ids = lineage.open(tmp_path / "other" / ".lineage"), list(range(20))
    repo.commit(pl.DataFrame({"id": ids, "label": [no, yes] * 10}))
    result = repo.evaluate(pl.DataFrame({"id": ids, "prediction": ids}), resamples=0)
    assert (result.positive, result.metrics) == (yes, {"auc": 0.55})


def test_an_estimate_may_round_to_a_grade_that_no_row_has(run, commit):
    commit("id,grade", "03,2")
    table = run("prediction", "0.2 2.4 2.9 3.6", "grade").table
    assert table["prediction"].to_list() == ["1", "2", "3", "4"]


def test_a_grade_beyond_the_scale_is_not_rounded_to_a_right_one(run):
    assert run("score", "1 2 3 5", "grade").metrics["accuracy"] == 0.75


def test_logits_need_a_cutoff_for_accuracy(run):
    assert run("score", "3 -2 1 2").metrics == {"auc": 0.75}
    assert run("score", "3 -2 1 2", cutoff=0).metrics["accuracy"] == 0.75


def test_missing_extra_repeated_and_empty_ids(cli, write):
    write("p.csv", "id,prediction\n01,1\n01,1\n02,0\n02,1\n3,1\n04,\n05,0\n06,1\n")
    found = cli.json("eval p.csv --task spam --resamples 0", code=3)
    faults = [found["check"][k]["examples"] for k in ("missing", "extra", "repeated", "empty")]
    assert faults == [["03"], ["3"], ["01", "02"], ["04"]]
    assert (found["ok"], found["rows"], found["metrics"]["accuracy"]) == (False, 2, 0.5)
    assert "'3' is not the version's '03'" in found["warnings"][0]
    assert "1 id missing: '03'" in cli("eval p.csv --task spam --resamples 0", code=3).stdout


@pytest.mark.parametrize(
    ("ids", "where", "expected", "ok", "rows"),
    [
        ("01 02 03 04 05 06", None, "all rows", True, 5),
        ("01 02 03 04 05", None, "the labelled rows", True, 5),
        ("05 06", None, "the rows whose split is 'test'", True, 1),
        ("02 04", None, "the rows whose fold is '1'", True, 2),
        ("06", None, "the unlabelled rows", True, 0),
        ("01 02 03", None, "the rows whose split is 'train'", False, 3),
        ("x y", None, "all rows", False, 0),
        ("01 02 03", "grade < 2", "the rows that meet the condition", True, 1),
        ("01 02 03", "grade < 3", "the rows that meet the condition", False, 2),
    ],
)
def test_the_rows_expected(run, ids, where, expected, ok, rows):
    result = run("prediction", "1 1 1 1 1 1", ids=ids, where=where)
    assert (result.check.expected, result.ok, result.rows) == (expected, ok, rows)


def test_folds(run):
    result = run("fold,prediction", "0,1 1,0 0.0,1 1,1")
    assert [(f.name, f.metrics["accuracy"]) for f in result.folds] == [("0", 1), ("1", 0.5)]
    assert result.ok
    assert run("fold,prediction", "1,1 2,0 1,1 2,1").ok
    wrong = run("fold,prediction", "0,1 1,0 1,1 1,1")
    assert (wrong.ok, wrong.check.wrong_fold.examples) == (False, ("03",))
    assert run("kfold,prediction", "0,1 1,0 1,1 1,1").check == wrong.check


def test_a_second_file_must_cover_the_same_rows(run):
    result = run("label", "1 0 1 1", compare=pl.DataFrame({"id": ["02", "04"], "label": [0, 0]}))
    assert (result.ok, result.check.ok, result.comparison.check.missing.ids) == (False, True, 2)
    assert result.comparison.differences["accuracy"].difference == -0.5


def test_leaked_rows(repo, run, cli, write, commit):
    write("web.csv", "id,text\nw1,the first of the texts\nw2,something else again\n")
    assert run("label", "1 0 1 1").leaks is None
    repo.switch("side", create=True)
    commit("id,mood", "06,neg")
    cli("leak --against web.csv --task spam --record -o pairs.csv")
    repo.switch("main")
    for source in (None, "pairs.csv"):
        leaks = run("label", "1 0 1 1", leaks=source).leaks
        assert (leaks.leaked.rows, leaks.without_leaked.metrics["accuracy"]) == (2, 0.5)
    commit("id,text", "03,rewritten from scratch")
    result = run("label", "1 0 1 1")
    assert result.table.filter("leaked")["id"].to_list() == ["01"]
    assert result.leaks.unchecked_rows == 1
    assert run("label", "1 0 1 1", at="v1").leaks.leaked.rows == 2
    with pytest.raises(lineage.InputError, match="not a list of leaked rows"):
        run("label", "1 0 1 1", leaks="web.csv")


def test_spans_match_in_place_and_class(repo):
    ids = ["01", "02"]
    repo.commit(pl.DataFrame({"id": ids, "label": ['[[0,3,"A"],[4,9,"B"]]', "[]"]}), task="names")
    given = pl.DataFrame({"id": ids, "prediction": ['[[0,3,"a"],[4,8,"B"],[9,10,"B"]]', "[]"]})
    found = repo.evaluate(given, task="names", resamples=0).metrics
    assert found == approx({"accuracy": 0.5, "macro_f1": 0.5, "micro_f1": 0.4})


def test_labels_stored_in_two_spellings_are_one_class(run, commit):
    commit("id,spam", "03,1.0")
    assert run("label", "1 0 1 1").metrics["accuracy"] == 0.75


def test_a_version_without_labels_is_only_checked(tmp_path):
    repo = lineage.open(tmp_path / "bare" / ".lineage")
    repo.commit(pl.DataFrame({"id": ["a", "b"], "text": ["x", "y"]}))
    result = repo.evaluate(pl.DataFrame({"id": ["a"], "score": [0.3]}))
    assert (result.metrics, result.check.missing.examples) == ({}, ("b",))


def test_everything_at_once_is_printed_and_fits_the_schema(cli, write):
    write("a.csv", "id,fold,score\n01,0,.9\n02,1,.1\n03,0,.6\n04,1,.7\n")
    write("b.csv", "id,label\n01,1\n02,1\n03,0\n04,1\n")
    write("leaked.csv", "id\n01\n")
    words = "eval a.csv --task spam --by fold --compare b.csv --leaks leaked.csv --noise .1"
    words += " --resamples 20"
    found = cli.json(words)
    assert found["subgroups"][0]["undefined"]["subgroup_auc"] == "the subgroup has no negative rows"
    assert found["undefined"].keys() == {"bias_score"}
    printed = cli(f"{words} -o rows.csv").stdout
    assert "Scores speak for the class '1'" in printed
    assert "nan" not in printed.lower()
    assert pl.read_csv("rows.csv")["correct"].to_list() == [True, True, True, False]
