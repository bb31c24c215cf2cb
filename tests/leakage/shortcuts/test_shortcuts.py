from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from lineage import InputError, UsageError
from lineage.leakage.shortcuts import shortcuts
from lineage.leakage.shortcuts.features import Feature
from lineage.leakage.shortcuts.rows import LabelledRows
from lineage.leakage.shortcuts.statistics import GroupingScorer, Target, accuracy, holm
from lineage.model.columns import Task

ROWS = 400


def dataset(rows=ROWS, **columns):
    """Rows in which nothing tells the label, but for `columns`."""
    random = np.random.default_rng(7)
    plain = {
        "id": [f"r{n}" for n in random.permutation(rows)],
        "text": ["x" * n for n in random.integers(1, 200, rows)],
        "label": random.choice(["a", "b"], rows),
        "source": random.choice(["web", "mail", "app"], rows),
    }
    return pl.DataFrame(plain | columns)


def found(report):
    """One dataset in twenty has a false alarm, as it should, but that explains next to nothing."""
    return [each.feature for each in report.shortcuts if each.explained > 0.05]


def noisy(truth, flipped=0.15):
    return np.where(
        np.asarray(truth) ^ (np.random.default_rng(11).random(len(truth)) < flipped), "a", "b"
    )


@pytest.mark.parametrize(("groups", "classes"), [(3, 2), (40, 30), (10, 0)])
def test_the_score_is_that_of_leaving_each_row_out(groups, classes):
    random = np.random.default_rng(0)
    group = random.integers(groups, size=90)
    values = (
        (group + random.integers(2, size=90)) % classes if classes else group + random.random(90)
    )
    vectors = np.eye(classes)[values] if classes else values[:, None]
    mean = vectors.mean(axis=0)

    def error(imaginary):
        total = 0
        for row in range(90):
            others = vectors[(group == group[row]) & (np.arange(90) != row)]
            guess = (others.sum(axis=0) + imaginary * mean) / (len(others) + imaginary)
            total += ((vectors[row] - guess) ** 2).sum()
        return total

    expected = 1 - min(map(error, (1, 8, 64))) / ((vectors - mean) ** 2).sum()
    scorer = GroupingScorer([group], Target(values, classes))
    assert scorer.explained(np.tile(scorer.labels, (2, 1)))[0] == pytest.approx([expected] * 2)


def test_accuracy_never_sees_the_row_it_guesses():
    labels, random = np.arange(1000) % 4 // 3, np.random.default_rng(0)
    assert accuracy(np.arange(1000), Target(labels, 2), random) == 0.75
    assert accuracy(np.arange(1000) % 4, Target(labels, 2), random) == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("labels", ["balanced", "rare", "numbers"])
def test_noise_seldom_raises_an_alarm(labels):
    """Uncorrected, five features would raise one in about 18 of 80 datasets."""
    random, alarms = np.random.default_rng(0), 0
    for _ in range(80):
        values = {
            "balanced": random.integers(3, size=48),
            "rare": random.permutation(48) < 3,
            "numbers": random.standard_cauchy(48),
        }[labels]
        features = [
            Feature(f"f{size}", "category", pl.Series(random.integers(size, size=48)))
            for size in (2, 4, 12, 30, 1000)
        ]
        task = Task(kind="number" if labels == "numbers" else "class")
        rows = LabelledRows("noise", None, task, pl.Series(values).cast(pl.String), features)
        alarms += bool(shortcuts.find_shortcuts(rows).shortcuts)
    assert alarms <= 8


def test_plain_rows_have_no_shortcut(repo):
    report = repo.shortcuts(dataset())
    assert report.shortcuts == ()
    assert sorted(report.table["feature"]) == ["file order", "id order", "source", "text length"]


def test_ids_are_ordered_as_people_count(repo):
    numbers = dataset()["id"].str.slice(1).cast(int)
    report = repo.shortcuts(dataset(label=np.where(numbers < 200, "a", "b")))
    assert found(report) == ["id order"]
    assert report.shortcuts[0].accuracy == 1


@pytest.mark.parametrize(
    "truth", [np.arange(ROWS) < 150, np.arange(ROWS) % 2 == 0, np.arange(ROWS) // 16 % 2 == 0]
)
def test_file_order(repo, truth):
    assert found(repo.shortcuts(dataset(label=noisy(truth)))) == ["file order"]


def test_a_length_that_is_neither_short_nor_long(repo):
    truth = dataset()["text"].str.len_chars().is_between(50, 150)
    assert found(repo.shortcuts(dataset(label=noisy(truth)))) == ["text length"]


def test_the_hour_of_a_time(repo):
    hours = np.random.default_rng(2).integers(24 * 365, size=ROWS)
    times = [str(datetime(2024, 1, 1) + timedelta(hours=int(hour))) for hour in hours]
    report = repo.shortcuts(dataset(posted=times, label=noisy(hours % 24 < 9)))
    assert [(each.feature, each.kind) for each in report.shortcuts] == [("posted", "time")]


def test_a_missing_value_that_marks_a_rare_class(repo):
    rare = np.random.default_rng(3).permutation(ROWS) < 8
    score = pl.Series([None if gone else n * 37 % 101 for n, gone in enumerate(rare)])
    assert found(repo.shortcuts(dataset(score=score, label=np.where(rare, "a", "b")))) == ["score"]


@pytest.mark.parametrize("shuffled_rows", [20_000, 320])
def test_an_attribute_of_many_values(repo, monkeypatch, shuffled_rows):
    monkeypatch.setattr(shortcuts, "_MOST_SHUFFLED_ROWS", shuffled_rows)
    random = np.random.default_rng(4)
    users = random.permutation(3000) // 2
    columns = {
        "author_key": [f"u{n}" for n in users],
        "url": [f"/{n}" for n in random.permutation(3000)],
    }
    rows = dataset(3000, **columns, label=noisy((random.random(1500) < 0.5)[users], 0.05))
    assert found(repo.shortcuts(rows)) == ["author_key"]


def test_a_sample_does_not_blame_an_attribute_for_the_order(repo, monkeypatch):
    monkeypatch.setattr(shortcuts, "_MOST_SHUFFLED_ROWS", 320)
    report = repo.shortcuts(dataset(3000, label=np.arange(3000) // 1500))
    assert [each.feature for each in report.shortcuts] == ["file order"]


def test_numbers_with_an_outlier(repo):
    scores = (dataset()["source"] == "web").to_numpy() + np.random.default_rng(5).random(ROWS)
    report = repo.shortcuts(dataset(label=np.append(scores[:-1], 1e9)))
    assert (report.labels_as, found(report)) == ("numbers", ["source"])
    assert report.shortcuts[0].accuracy is report.baseline_accuracy is None


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (dataset(5), "at least 16"),
        (dataset(0), "at least 16"),
        (dataset(label=["a"] * ROWS), "same label"),
        (dataset(label=[f"c{n}" for n in range(ROWS)]), "no two rows"),
        (dataset(label=['[{"start": 0, "end": 1, "label": "X"}]'] * ROWS), "spans"),
    ],
)
def test_undefined_says_why(repo, rows, reason):
    report = repo.shortcuts(rows)
    assert reason in report.undefined
    assert report.predictors == ()


def test_a_constant_attribute_is_undefined(repo):
    last = repo.shortcuts(dataset(source=["web"] * ROWS)).predictors[-1]
    assert (last.feature, last.p_value, last.undefined) == (
        "source",
        None,
        "it is the same in every row",
    )


@pytest.mark.parametrize("where", [None, "source <> 'web' AND size > 9"])
def test_a_version_and_its_file_agree(repo, where):
    labels = pl.Series(noisy(np.arange(ROWS) < 150)).scatter([3, 4], None)
    rows = dataset(label=labels, size=np.arange(ROWS) * 7 % 50)
    repo.commit(rows)
    of_version, of_file = repo.shortcuts(where=where), repo.shortcuts(rows, where=where)
    chosen = rows if where is None else rows.filter(pl.col("source") != "web", pl.col("size") > 9)
    assert of_version.rows == of_file.rows == chosen["label"].count()
    assert of_version.predictors == of_file.predictors


def test_the_time_of_labelling(repo):
    days = np.random.default_rng(6).integers(300, size=ROWS)
    times = [str(datetime(2024, 1, 1) + timedelta(days=int(day))) for day in days]
    rows = dataset(label=noisy(days < 100), labelled_at=times)
    assert found(repo.shortcuts(rows)) == ["labelled time"]
    repo.commit(rows, annotator="rina")
    assert found(repo.shortcuts()) == ["labelled time"]


def test_one_of_several_tasks(repo):
    repo.commit(
        dataset(mood=noisy(np.arange(ROWS) < 150)).rename({"label": "topic"}),
        label=["mood", "topic"],
    )
    assert (found(repo.shortcuts(task="mood")), found(repo.shortcuts(task="topic"))) == (
        ["file order"],
        [],
    )
    with pytest.raises(UsageError, match="--task"):
        repo.shortcuts()


def test_votes_are_not_rows(repo, write):
    with pytest.raises(InputError, match="line 3: the id '1' repeats"):
        repo.shortcuts(write("votes.csv", "id,annotator,label\n1,a,x\n1,b,x\n"))


def test_an_annotator_who_gives_the_label_away(repo):
    rows = dataset()
    rows = rows.with_columns(annotator=rows["label"].replace({"a": "ann1", "b": "ann2"}))
    repo.commit(rows)
    assert found(repo.shortcuts(rows)) == found(repo.shortcuts()) == ["annotator"]
