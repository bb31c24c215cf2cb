"""Figures are of the rows that they are said to be of."""

import polars as pl
import pytest

from lineage.errors import InputError

ROWS = pl.DataFrame(
    {
        "id": ["01", "2", "3", "4", "5"],
        "text": list("abcde"),
        "label": ["pos", "neg", "pos", "neg", None],
        "fold": [0, 0, 1, 1, 0],
        "split": ["test", "test", "dev", "train", "train"],
    }
)
# Right in all of fold 0, and in half of fold 1.
GUESSES = ROWS.head(4).select("id", prediction=pl.Series(["pos", "neg", "neg", "neg"]))


@pytest.fixture
def scored(repo):
    repo.commit(ROWS)
    return lambda where=None: repo.evaluate(GUESSES, where=where, resamples=0)


def test_an_evaluation_of_other_rows_is_refused(repo, scored):
    for where in (None, "fold = 1"):
        with pytest.raises(InputError, match="not the model's 2 labelled test rows"):
            repo.add_model("m", test_where="fold = 0", metrics=scored(where))
    assert repo.models() == []
    model = repo.add_model("m", test_where="fold = 1", metrics=[scored("fold = 1"), {"loss": 2}])
    assert (model.metrics["accuracy"], model.metrics["loss"]) == (0.5, 2)


def test_a_fold_takes_its_own_figures(scored, cli, write):
    GUESSES.with_columns(ROWS["fold"].head(4)).reverse().write_csv("oof.csv")
    write("eval.json", cli("eval oof.csv --json").stdout)
    for fold, accuracy in enumerate([1, 0.5]):
        model = cli.json(f"model add m{fold} --test-where 'fold = {fold}' --metrics eval.json")
        assert model["metrics"]["accuracy"] == accuracy
    assert (
        "--test-where" in cli("model add m --test-where \"id = '2'\" --metrics eval.json", 1).stderr
    )


def test_the_split_that_was_scored_gives_the_test_rows(repo, scored):
    model = repo.add_model("m", metrics=scored("split = 'dev'"))
    assert (model.train_rows, model.test_rows, model.metrics["accuracy"]) == (2, 1, 0)


def test_an_evaluation_of_other_labels_is_refused(repo, scored):
    evaluation = scored("split = 'test'")
    repo.commit(pl.DataFrame({"id": ["4"], "label": ["pos"]}))
    assert repo.add_model("m", metrics=evaluation).metrics["accuracy"] == 1
    repo.commit(pl.DataFrame({"id": ["2"], "label": ["pos"]}))
    with pytest.raises(InputError, match="add it --at v1"):
        repo.add_model("n", metrics=evaluation)
    assert repo.add_model("n", metrics=evaluation, at="v1").version == "v1"


def test_an_evaluation_of_another_task_is_refused(repo):
    repo.commit(ROWS.with_columns(topic="label"), label=["label", "topic"])
    evaluation = repo.evaluate(GUESSES, task="label", where="split = 'test'", resamples=0)
    with pytest.raises(InputError, match="is of the task 'label'"):
        repo.add_model("m", task="topic", metrics=evaluation)


def test_leaked_rows_do_not_count_as_clean_for_their_spelling(repo, scored):
    with pytest.raises(InputError, match="'1' is not the version's '01'"):
        repo.evaluate(GUESSES, leaks=pl.DataFrame({"id": [1]}))


def test_class_numbers_are_not_scored_as_grades(repo):
    repo.commit(pl.DataFrame({"id": list("abc"), "text": list("abc"), "label": [1, 2, 3]}))
    guesses = pl.DataFrame({"id": list("abc"), "prediction": [0, 1, 2]})
    with pytest.raises(InputError, match="counts the classes from 0"):
        repo.evaluate(guesses, label="prediction")
    with pytest.raises(InputError, match="counts the classes from 0"):
        repo.evaluate(guesses)
    repo.init(labels=list("0123"))
    assert repo.evaluate(guesses, resamples=0).metrics["accuracy"] == 0


def test_a_row_counts_once_however_many_spans_it_has(repo, write):
    first = '{"id": 1, "text": "a b c", "label": [[0, 1, "X"], [2, 3, "X"], [4, 5, "Y"]]}\n'
    repo.commit(write("a.jsonl", first + '{"id": 2, "text": "d", "label": [[0, 1, "Y"]]}\n'))
    for classes in (repo.stats().classes, repo.card().tasks[0].classes):
        assert [(c.label, c.rows, c.share) for c in classes] == [("X", 1, 0.5), ("Y", 2, 1)]


def test_declared_classes_stay_apart(repo):
    repo.init(labels=["MB", "Mb"])
    rows = pl.DataFrame({"id": list("abcd"), "text": list("abcd"), "label": ["MB"] * 3 + ["Mb"]})
    repo.commit(rows)
    guesses = rows.select("id", prediction=pl.lit("MB"))
    assert repo.evaluate(guesses, resamples=0).metrics["accuracy"] == 0.75
    repo.export("out.csv", weights=True)
    assert pl.read_csv("out.csv")["weight"][3] == 2
