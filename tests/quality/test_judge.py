import json
import math
import random
from collections import Counter, defaultdict
from itertools import combinations

import polars as pl
import pytest
from pytest import approx
from scipy.stats import spearmanr, ttest_1samp
from statsmodels.stats.multitest import multipletests

from lineage.errors import NotFoundError, UsageError


def spans(label):
    return {tuple(each) for each in json.loads(label)}


def f1(a, b):
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1


def jaccard(a, b):
    return len(a & b) / len(a | b) if a or b else 1


def same_order(a, b):
    a, b = json.loads(a), json.loads(b)
    pairs = list(combinations(set(a) & set(b), 2))
    alike = sum((a.index(x) < a.index(y)) == (b.index(x) < b.index(y)) for x, y in pairs)
    return alike / len(pairs) if pairs else 0.5


def token_f1(a, b):
    a, b = Counter(a.split()), Counter(b.split())
    return 2 * (a & b).total() / (a + b).total()


def mean_of(nearness):
    return lambda label, others: sum(nearness(label, each) for each in others) / len(others)


def minus_rmse(label, others):
    return -math.sqrt(sum((float(label) - float(each)) ** 2 for each in others) / len(others))


KINDS = {
    "class": (["a", "b", "c"], mean_of(str.__eq__)),
    "ordinal": (["1", "2", "3", "5"], minus_rmse),
    "number": (["0.1", "0.2", "0.3", "0.7"], minus_rmse),
    "set": (
        ["[]", '["a"]', '["a","b"]', '["b","c"]'],
        mean_of(lambda a, b: jaccard(set(json.loads(a)), set(json.loads(b)))),
    ),
    "spans": (
        ["[]", '[[0,3,"A"]]', '[[0,3,"A"],[4,7,"B"]]', '[[0,3,"B"],[4,7,"B"]]'],
        mean_of(lambda a, b: f1(spans(a), spans(b))),
    ),
    "ranking": (
        ['["a","b","c"]', '["b","a","c"]', '["c","b","a"]', '["c","a"]', '["d","b"]'],
        mean_of(same_order),
    ),
    "text": (["red fox", "red red fox", "old red fox den", "hen"], mean_of(token_f1)),
}


def crowd(seed, labels, skills, rows=90, present=0.75):
    draw, votes = random.Random(seed), []
    for row in range(rows):
        truth = draw.choice(labels)
        for name, skill in skills.items():
            if draw.random() < present:
                votes.append(
                    (f"r{row}", name, truth if draw.random() < skill else draw.choice(labels))
                )
    return pl.DataFrame(votes, schema=["id", "annotator", "label"], orient="row")


def load(repo, votes, **columns):
    votes = votes.with_columns(text=pl.format("one two {}", "id"), **columns)
    is_model = pl.col("annotator").str.starts_with("m")
    repo.commit(votes.filter(~is_model))
    repo.commit(votes.filter(is_model), annotator_kind="model")


def by_the_paper(votes, model, score, epsilon):
    rows = defaultdict(dict)
    for id, annotator, label in votes.iter_rows():
        rows[id][annotator] = label
    p_values, advantages = [], []
    for person in sorted({name for row in rows.values() for name in row if name[0] == "p"}):
        pairs = []
        for row in rows.values():
            others = [label for name, label in row.items() if name[0] == "p" and name != person]
            if others and person in row and model in row:
                pairs.append([round(score(row[each], others), 9) for each in (person, model)])
        if len(pairs) >= 30:
            differences = [(own >= its) - (its >= own) for own, its in pairs]
            p_values.append(ttest_1samp(differences, epsilon, alternative="less").pvalue)
            advantages.append(sum(its >= own for own, its in pairs) / len(pairs))
    won = multipletests(p_values, 0.05, "fdr_by")[0]
    return p_values, won.mean(), sum(advantages) / len(advantages)


@pytest.mark.parametrize("kind", KINDS)
def test_the_test_is_the_papers(repo, kind):
    labels, score = KINDS[kind]
    skills = {"p1": 0.8, "p2": 0.6, "p3": 0.7, "p4": 0.4, "m1": 0.9, "m2": 0.65, "m3": 0.1}
    votes = crowd(1, labels, skills)
    repo.init(kind=kind)
    load(repo, votes)
    found = repo.judge(epsilon=0.15).models
    for each in found:
        p_values, winning_rate, advantage = by_the_paper(votes, each.annotator, score, 0.15)
        assert [match.p_value for match in each.people] == approx(p_values)
        assert (each.winning_rate, each.advantage) == approx((winning_rate, advantage))
        assert each.verdict == ("passes" if winning_rate >= 0.5 else "fails")
        for at in each.by_epsilon:
            assert at.winning_rate == by_the_paper(votes, each.annotator, score, at.epsilon)[1]
    assert (found[0].verdict, found[-1].verdict) == ("passes", "fails")

    constant, own = found[0].constant, votes.filter(annotator=found[0].annotator)
    tried = [
        by_the_paper(
            pl.concat([votes, own.with_columns(annotator=pl.lit("k"), label=pl.lit(label))]),
            *("k", score, 0.15),
        )[1:]
        for label in labels
    ]
    assert (constant.winning_rate, constant.advantage) == approx(max(tried))


@pytest.mark.parametrize("name", ["wax", "mtbench", "cebab_stars"])
def test_the_published_results(cli, real_data, name):
    folder = real_data / "judges"
    answers = pl.read_csv(folder / "answers.csv").filter(set=name)
    if answers["score"][0] == "neg_rmse":
        cli("init --kind ordinal")
    cli(["commit", folder / f"{name}.people.csv"])
    cli(["commit", folder / f"{name}.models.csv", "--annotator-kind", "model"])
    cli(f"judge --epsilon {answers['epsilon'][0]} -o found.csv")
    found = pl.read_csv("found.csv").join(answers, left_on="annotator", right_on="model")
    assert found.height == 6
    assert found["winning_rate"].to_list() == (found["won_right"] / found["annotators"]).to_list()
    assert found["advantage"].to_list() == approx(
        found["advantage_probability"].to_list(), abs=1e-6
    )


def test_too_few_people_or_rows_cannot_tell_and_say_what_it_takes(repo, cli):
    votes = crowd(0, "ab", {"p1": 0.9, "p2": 0.9, "p3": 0.9, "m1": 0.9}, rows=30, present=1)
    is_late = pl.col("id").str.slice(1).cast(int) >= 22
    load(repo, votes.filter(pl.col("annotator") != "p3"))
    (found,) = cli.json("judge")["models"]
    assert (found["verdict"], found["more_people"], found["more_rows"]) == ("cannot tell", 1, 30)
    assert found["winning_rate"] is None
    assert found["overall"]["rows"] == 30

    repo.commit(votes.filter(~is_late, annotator="p3"))
    assert "it needs 8 more rows." in repo.judge().models[0].sentence
    repo.commit(votes.filter(is_late, annotator="p3"))
    assert cli.json("judge")["models"][0]["winning_rate"] is not None


def test_a_model_that_only_gives_the_commonest_class_does_not_pass(repo):
    skills = {"p1": 0.9, "p2": 0.9, "p3": 0.9, "m1": 1.0}
    votes = crowd(0, "a" * 39 + "b", skills, rows=400, present=1)
    lazy = votes.filter(annotator="m1").with_columns(annotator=pl.lit("m2"), label=pl.lit("a"))
    load(repo, pl.concat([votes, lazy]))
    good, constant = repo.judge().models
    assert (good.annotator, good.verdict, good.constant.winning_rate) == ("m1", "passes", 1)
    assert (constant.winning_rate, constant.verdict) == (1, "cannot tell")
    assert "constant answer passes too" in constant.sentence


def test_errors_by_class_and_subgroup(repo):
    votes = crowd(0, "abc", dict.fromkeys(["p1", "p2", "p3", "m1"], 1.0), present=1)
    is_odd = pl.col("id").str.slice(1).cast(int) % 2 == 1
    errs = (pl.col("annotator") == "m1") & (pl.col("label") == "c") & is_odd
    people = votes.filter(annotator="p1")
    load(
        repo,
        votes.with_columns(label=pl.when(errs).then(pl.lit("a")).otherwise("label")),
        odd=is_odd,
    )
    (found,) = repo.judge(by="odd").models
    worst, wrong = found.classes[0], people.filter(is_odd, label="c").height
    assert (worst.name, worst.instead, worst.people) == ("c", "a", 1)
    assert worst.model == approx(1 - wrong / people.filter(label="c").height)
    assert worst.interval[0] < worst.difference < worst.interval[1] < 0
    assert [(each.name, each.rows) for each in found.subgroups] == [("true", 45), ("false", 45)]
    assert [each.model for each in found.subgroups] == approx([1 - wrong / 45, 1])


def test_people_who_never_differed_may_still_be_behind(repo):
    load(repo, crowd(0, "ab", {"p1": 1, "p2": 1, "m1": 1}, rows=20, present=1))
    low, high = repo.judge().models[0].overall.interval
    assert -low == high == approx(1.96 * math.sqrt(2) / 20, abs=1e-4)


def test_a_harsh_model_on_a_scale(repo, cli):
    votes = crowd(2, "2345", {"p1": 0.7, "p2": 0.7, "p3": 0.7, "m1": 1.0}, present=1)
    is_model, score = pl.col("annotator") == "m1", pl.col("label").cast(int)
    votes = votes.with_columns(label=score - is_model)
    load(repo, votes)
    assert "--ordinal" in cli("judge").stdout
    report = repo.judge(ordinal=True)
    means = votes.group_by("id").agg(
        its=score.filter(is_model).first(), mean=score.filter(~is_model).mean()
    )
    scale = report.models[0].scale
    assert report.measure == "rmse"
    assert scale.bias == approx((means["its"] - means["mean"]).mean())
    assert scale.spearman == approx(spearmanr(means["its"], means["mean"]).statistic)
    assert cli.json("judge --ordinal")["models"][0]["picks_first"] is None


def test_a_model_that_picks_the_first_or_the_longer_answer(repo, cli):
    rows = pl.DataFrame({"id": range(40)}).with_columns(
        prompt=pl.format("question {}", "id"),
        short=pl.format("yes {}", "id"),
        long=pl.format("a long answer to {}", "id"),
    )

    def shown(long_first):
        first, second = ("long", "short"), ("short", "long")
        a, b = (pl.when(long_first).then(x).otherwise(y) for x, y in (first, second))
        return rows.select("id", "prompt", response_a=a, response_b=b)

    repo.init(kind="preference")
    repo.commit(shown(pl.col("id") < 0).with_columns(winner=pl.lit("a")), annotator="p1")
    mixed, picks_long = shown(pl.col("id") < 10), pl.when(pl.col("id") < 10).then(pl.lit("a"))
    model = {"annotator_kind": "model"}
    repo.commit(mixed.with_columns(winner=pl.lit("a")), annotator="first", **model)
    repo.commit(
        mixed.with_columns(winner=picks_long.otherwise(pl.lit("b"))), annotator="long", **model
    )
    found = {each["annotator"]: each for each in cli.json("judge")["models"]}
    picks = {k: (v["picks_first"]["model"], v["picks_longer"]["model"]) for k, v in found.items()}
    assert picks == {"first": (1, 0.25), "long": (0.25, 1)}
    assert (found["long"]["picks_first"]["people"], found["long"]["picks_longer"]["people"]) == (
        0.75,
        0,
    )
    assert "picks the longer" in cli("judge").stdout


def test_annotators_of_no_stated_kind_can_be_named(repo, cli):
    repo.commit(crowd(0, "abc", {"p1": 0.7, "p2": 0.7, "p3": 0.7, "m1": 1.0}, present=1))
    assert "No model has voted" in cli("judge").stdout
    report = cli.json("judge m1")
    assert (report["people"], report["models"][0]["verdict"]) == (3, "passes")
    with pytest.raises(NotFoundError, match="'m2' has no vote"):
        repo.judge(annotators="m2")
    with pytest.raises(UsageError, match="epsilon"):
        repo.judge(epsilon=10)


def test_the_datasheet_says_which_labels_are_a_models_and_what_the_test_found(repo, cli):
    votes = crowd(0, "abc", {"p1": 0.7, "p2": 0.7, "p3": 0.7, "m1": 1.0}, present=1)
    load(repo, votes.filter((pl.col("annotator") == "m1") | (pl.col("id").str.len_chars() == 3)))
    (model,) = cli.json("card")["tasks"][0]["model_annotators"]
    assert (model["name"], model["labels"], model["verdict"]) == ("m1", 10, "passes")
    assert "| m1 | 10 | 1 | m1 can label in place of people" in cli("card").stdout


def test_a_vote_off_the_scale_does_not_stop_the_datasheet(repo):
    votes = crowd(0, "123", {"p1": 0.7, "p2": 0.7, "m1": 1.0}, rows=5, present=1)
    repo.init(kind="ordinal")
    load(repo, pl.concat([votes, pl.DataFrame({"id": "x", "annotator": "p1", "label": "n/a"})]))
    (task,) = repo.card().tasks
    (model,) = task.model_annotators
    assert (model.verdict, task.agreement.level) == ("cannot tell", "nominal")
    assert model.sentence.endswith("declares no order for 'n/a'.")
