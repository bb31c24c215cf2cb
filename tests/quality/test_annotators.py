import numpy as np
import polars as pl
import pytest
from pytest import approx

from lineage.errors import InputError, NotFoundError
from tests.quality.panels import panel, relabelled

HEADER = "id,annotator,label"
TRUTH, ROW = pl.col("truth"), pl.col("id").cast(int)


@pytest.fixture
def assess(repo):
    def assess(votes, **options):
        repo.commit(votes.drop("truth"))
        return {each.annotator: each for each in repo.annotators(**options).annotators}

    return assess


def flags(annotators):
    return {name: each.flag for name, each in annotators.items() if each.flag}


def test_each_kind_of_flag(assess):
    votes = relabelled(panel(0, 600, [0, 0, 0] + [0.8] * 7, 5), "ann1", pl.lit("0"))
    votes = relabelled(votes, "ann2", TRUTH.replace({"0": "1", "1": "2", "2": "0"}))
    found = assess(votes)
    assert flags(found) == {"ann0": "random", "ann1": "constant", "ann2": "contrary"}
    assert set(list(found)[:3]) == {"ann0", "ann1", "ann2"}
    assert found["ann0"].interval[1] < found["ann5"].interval[0]
    assert set().union(*found["ann1"].confusion.values()) == {"0"}


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.96, 0.04)])
def test_hundreds_of_honest_annotators_raise_no_alarm(assess, shares):
    knows = np.random.default_rng(1).uniform(0.45, 0.95, 300)
    found = assess(panel(1, 1200, knows, 3, shares, skew=1))
    assert min(each.votes for each in found.values()) < 3
    assert flags(found) == {}
    assert not any(each.lean.clear for each in found.values())


def test_of_two_who_disagree_only_gold_tells_who_is_at_fault(repo, assess):
    votes = panel(2, 400, [0, 0.9])
    assert flags(assess(votes)) == {}
    assert "cannot say who is at fault" in repo.annotators().notes[0]
    gold = votes.select("id", label="truth").unique().filter(ROW < 200)
    assert flags(assess(votes, gold=gold)) == {"ann0": "random"}


def test_an_expert_is_not_flagged_by_a_crowd_that_is_wrong_together(assess):
    votes = panel(3, 300, [0.95] * 4)
    expert = (ROW % 3).cast(pl.String)
    votes = relabelled(votes, "ann0", expert)
    assert flags(assess(votes)) == {"ann0": "random"}
    gold = votes.select("id", label=expert).unique().filter(ROW < 15)
    assert "ann0" not in flags(assess(votes, gold=gold))


def ratings(seed, rows, raters, a_row=None, spread=1.1):
    """Each of `raters` is (slope, shift): how they turn a row's worth into 1 to 5, with noise."""
    chance = np.random.default_rng(seed)
    who = np.argsort(chance.random((rows, len(raters))), axis=1)[:, :a_row]
    slope, shift = np.array(raters).T[:, who]
    worth = chance.normal(size=(rows, 1)) * np.reshape(spread, (-1, 1))
    said = 3 + slope * worth + shift + chance.normal(0, 0.6, who.shape)
    row, label = np.repeat(np.arange(rows), who.shape[1]), said.round().clip(1, 5).ravel()
    votes = pl.DataFrame({"id": row, "annotator": who.ravel(), "label": label})
    votes = votes.with_columns(truth=(3 + worth).round().clip(1, 5).ravel()[row])
    return votes.cast(int).cast(pl.String).with_columns(annotator="ann" + pl.col("annotator"))


@pytest.fixture
def scale(repo):
    repo.init(kind="ordinal", labels=["1", "2", "3", "4", "5"])


@pytest.mark.parametrize("declared", [True, False])
def test_on_a_scale_a_harsh_rater_is_biased_and_not_flagged(repo, cli, assess, request, declared):
    if declared:
        request.getfixturevalue("scale")
    found = assess(ratings(0, 900, [(0, 0), (0, 9), (-1, 0), (1, -1.5), *[(1, 0)] * 8], 5))
    assert flags(found) == {"ann0": "random", "ann1": "constant", "ann2": "contrary"}
    assert found["ann3"].bias.clear and found["ann3"].bias.steps < -1
    assert found["ann3"].ability > 0.6 and found["ann2"].ability < -0.6
    assert "'ann3' is biased" in cli("annotators -o report.html").output
    assert cli.json("annotators")["ordinal"]
    assert any("taken for a scale" in note for note in repo.annotators().notes) != declared


def test_ability_and_bias_on_a_scale_are_the_plain_figures(repo, scale, assess):
    votes = ratings(1, 200, [(1, 0.5), (1, 0), (0.8, -0.5)])
    found = assess(votes)["ann0"]
    wide = votes.pivot("annotator", index="id", values="label").cast(int)
    own, others = wide["ann0"], (wide["ann1"] + wide["ann2"]) / 2
    assert found.ability == approx(np.corrcoef(own, others)[0, 1])
    assert found.bias.steps == approx((own - others).mean())
    assert found.consensus.correct == ((own - others).abs() <= 0.5).sum()
    assert repo.annotators().table["bias"].max() == found.bias.steps


def test_one_reversed_scale_does_not_spoil_two_colleagues(scale, assess):
    found = assess(ratings(2, 200, [(-1, 0), (1, 0), (1, 0)]))
    assert flags(found) == {"ann0": "contrary"}
    assert found["ann1"].ability > 0.6


def test_of_two_raters_only_gold_tells_who_is_at_fault(repo, scale, assess):
    votes = ratings(3, 300, [(0, 0), (1, 0)])
    assert flags(assess(votes)) == {}
    assert "cannot say who is at fault" in repo.annotators().notes[0]
    gold = votes.select("id", label="truth").unique().filter(ROW < 150)
    assert flags(assess(votes, gold=gold)) == {"ann0": "random"}


def test_honest_raters_raise_no_alarm(scale, assess):
    chance = np.random.default_rng(4)
    raters = np.column_stack([chance.uniform(0.6, 1.3, 200), chance.normal(0, 0.6, 200)])
    assert flags(assess(ratings(4, 2500, raters, 2))) == {}


def test_a_batch_of_rows_that_are_all_alike_is_no_guessing(scale, assess):
    votes = ratings(5, 1000, [(1, 0)] * 4, spread=np.repeat([0, 1.2], 500))
    assert flags(assess(votes.filter((pl.col("annotator") != "ann0") | (ROW < 500)))) == {}


def test_real_ratings(repo, scale, real_data):
    repo.commit(real_data / "judges" / "summeval.people.csv")
    repo.commit(real_data / "judges" / "summeval.models.csv", annotator_kind="model")
    found = {each.annotator: each for each in repo.annotators().annotators}
    assert flags(found) == {"mistral-v03": "random"}
    assert [name for name, each in found.items() if each.kind == "model"][-1] == "gpt-4o"
    assert found["gemini_flash"].bias.clear


def test_nobody_is_scored_against_their_own_vote(assess):
    votes = panel(4, 200, [0.5, 0.5])
    agreed = votes.group_by("id").agg(pl.n_unique("label") == 1)["label"].mean()
    alone = panel(5, 50, [1]).with_columns(id="alone" + pl.col("id"))
    for each in assess(pl.concat([votes, alone])).values():
        assert each.consensus.rows <= 200
        assert each.consensus.accuracy == approx(agreed, abs=0.1)


def test_a_lean_within_a_group_is_the_leaners_alone(assess):
    votes = panel(6, 400, [0.85] * 3).with_columns(dialect=pl.when(ROW < 120).then(pl.lit("x")))
    found = assess(relabelled(votes, "ann0", pl.lit("2"), ROW < 70), by="dialect")
    (lean,) = found["ann0"].group_leans
    assert (lean.group, lean.label, lean.rows) == ("x", "2", 120)
    others = votes.filter(ROW < 120, pl.col("annotator") != "ann0")
    assert lean.others == approx((others["label"] == "2").mean())
    assert abs(lean.elsewhere) < 0.05 and found["ann0"].lean.clear
    assert not any(found[name].group_leans or found[name].lean.clear for name in ("ann1", "ann2"))


def test_a_batch_of_one_class_is_no_lean(assess):
    votes = panel(7, 400, [0.9] * 4).filter((pl.col("annotator") != "ann0") | (TRUTH == "1"))
    found = assess(votes)["ann0"]
    assert (found.flag, found.lean.clear) == (None, False)


def test_a_model_is_compared_with_people_and_does_not_judge_them(cli, repo):
    votes = panel(8, 300, [0.9] * 3)
    repo.commit(votes.drop("truth"))
    before = cli.json("annotators")["annotators"]
    guesses = votes.select("id", label=TRUTH.replace({"2": "0"})).unique()
    repo.commit(guesses, annotator="model-a", annotator_kind="model")
    found = cli.json("annotators")
    first, second, missed = found["models"][0]["classes"]
    assert missed["recall"] == 0 and missed["precision"] is None and missed["interval"][1] < -0.5
    assert missed["people"] == approx(repo.agreement().classes[2].agreement)
    assert first["precision"] < 0.7 < second["precision"]
    leans = {each["annotator"]: each["lean"] for each in found["annotators"]}
    assert [leans[each["annotator"]] for each in before] == [each["lean"] for each in before]
    assert "'model-a' finds less of '2'" in cli("annotators").stdout


def test_split_rows_are_the_hardest(cli, repo):
    repo.commit(panel(9, 80, [0.8] * 5).drop("truth").slice(4))
    cli("annotators --difficulty rows.csv -o who.csv")
    rows = pl.read_csv("rows.csv")
    assert rows["agreeing"][0] <= 3 and rows["agreeing"][-2] == 5
    assert rows.row(-1) == (0, 1, 1, None)
    assert pl.read_csv("who.csv")["votes"].sum() == 396


@pytest.fixture
def voted(commit):
    commit("id,text", "007,one", "2,two", "3,three")
    commit(HEADER, "007,ann1,pos", "007,ann2,neg", "2,ann1,neg", "2,ann2,neg", "3,ann1,pos")


def scores(report):
    return {a.annotator: a.gold and (a.gold.correct, a.gold.rows) for a in report.annotators}


def test_gold_from_files_and_columns(repo, write, commit, voted):
    right = {"ann1": (2, 2), "ann2": (1, 2)}
    report = repo.annotators(
        gold=write("g.csv", "\ufeffID;Gold\r\n007; POS\r\n2;neg\r\n2;neg\r\n9;neg\r\n3;\r\n")
    )
    assert scores(report) == right
    assert "1 id that v2 lacks: '9'" in report.warnings[0] and "repeats '2'" in report.warnings[1]
    assert scores(repo.annotators(gold=write("t.csv", "text,label\none,pos\ntwo,neg\n"))) == right
    commit("id,answer", "007,pos", "2,neg", attribute="answer")
    assert scores(repo.annotators(gold="answer")) == right
    commit("id,label", "007,pos", "2,neg", task="key")
    assert scores(repo.annotators(gold="key")) == right
    with pytest.raises(NotFoundError, match="no file 'gold"):
        repo.annotators(gold="gold.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n2,neg\n3,positive\n", "line 3: no vote has the gold label 'positive'"),
        ("id,label\n2,neg\n2,pos\n", "'2' has two gold labels: 'neg' at .*line 2, and 'pos' .*3"),
        ("id,label\n7,neg\n", "no row of .* is in the store"),
        ("id,label,gold\n2,neg,pos\n", "several columns"),
        ("id,verdict\n2,neg\n", "Name one with --label"),
        ("id,label\n2,\n", "no gold labels"),
    ],
)
def test_bad_gold(repo, write, voted, content, message):
    with pytest.raises(InputError, match=message):
        repo.annotators(gold=write("g.csv", content))


def test_decisions_are_gold_on_request_but_not_for_the_decider(repo, commit, voted):
    commit("id,label", "007,pos", adjudicate=True, annotator="ann1")
    assert repo.annotators().gold_rows == 0
    assert scores(repo.annotators(adjudicated=True)) == {"ann1": None, "ann2": (0, 1)}


def test_real_crowd(repo, real_data):
    votes, gold = (real_data / f"crowd/rte{part}.csv" for part in ("", ".gold"))
    repo.commit(votes)
    marked = pl.read_csv(votes).join(pl.read_csv(gold), on="id").cast({"annotator": pl.String})
    accuracy = dict(
        marked.group_by("annotator").agg((pl.col("label") == pl.col("label_right")).mean()).rows()
    )
    found = repo.annotators(gold=gold).annotators
    assert {each.annotator: each.gold.accuracy for each in found} == approx(accuracy)
    flagged = [accuracy[each.annotator] for each in repo.annotators().annotators if each.flag]
    assert len(flagged) >= 3 and max(flagged) < 0.55


def test_real_abilities(repo, real_data):
    repo.commit(real_data / "votes/carcinoma.csv")
    ranked = sorted(repo.annotators().annotators, key=lambda each: each.ability)
    assert {each.annotator for each in ranked[:2]} == {"D", "F"} and ranked[-1].annotator == "G"


def test_a_tools_control_rows_are_gold(repo, real_data):
    repo.commit(real_data / "exports/toloka.tsv")
    report = repo.annotators()
    assert (report.gold_rows, report.votes, len(report.annotators)) == (30, 750, 24)
