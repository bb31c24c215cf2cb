import json

import polars as pl
import pytest
from pytest import approx

import lineage
from lineage.errors import InputError, NotFoundError
from lineage.model.columns import Task
from lineage.quality.agreement import pairs
from lineage.quality.agreement.figures import Panel
from lineage.quality.agreement.groups import compared
from lineage.quality.agreement.scale import scale_of
from tests.quality.panels import panel

HEADER = "id,annotator,label"


@pytest.mark.parametrize(
    ("lines", "reason", "raw"),
    [
        (["id,label", "1,pos"], "there are no votes", None),
        ([HEADER, "1,ann1,pos", "2,ann1,neg"], "only 'ann1' has voted", None),
        ([HEADER, "1,ann1,pos", "2,ann2,neg"], "no row has votes from two", None),
        ([HEADER, "1,ann1,1", "1,ann2,1", "2,ann1,2"], "got only '1'", 1),
    ],
)
def test_what_is_undefined_says_why(cli, commit, lines, reason, raw):
    commit(*lines)
    found = cli.json("agreement --by guideline")
    assert (found["raw"], found["fleiss"], found["alpha"]) == (raw, None, None)
    assert reason in found["undefined"]["alpha"]
    assert reason in cli("agreement -o a.html").stdout
    people = cli.json("annotators --difficulty rows.csv -o b.html")
    assert raw or reason in people["undefined"]


def test_only_latest_answers_count(repo, commit):
    repo.init(abstain="unsure")
    commit(HEADER, "1,ann1,a", "1,ann2,b", "2,ann1,b", "2,ann2,b", "3,ann1,a", "3,ann2,b")
    commit(HEADER, "1,ann2,a", "3,ann2,unsure")
    report = repo.agreement()
    assert (report.rows, report.raw, report.fleiss) == (2, 1, 1)
    assert report.intervals["alpha"][0] < 0, "two rows prove nothing"
    assert repo.agreement("v1").raw == approx(1 / 3)
    assert repo.agreement("v1", where="id = '2'").raw == 1


def test_models_count_only_until_people_overlap(repo, commit):
    commit(HEADER, "1,model-a,a", "1,model-b,b", "2,model-a,b", annotator_kind="model")
    commit(HEADER, "1,ann1,a", "2,ann1,b")
    assert (repo.agreement().voters, repo.agreement().annotators) == ("all", 3)
    commit(HEADER, "1,ann2,a", "2,ann2,b")
    report = repo.agreement()
    assert (report.voters, report.raw, len(report.pairs)) == ("people", 1, 6)


def test_words_need_a_declared_order(repo, commit):
    commit(
        HEADER, "1,ann1,low", "1,ann2,mid", "2,ann1,high", "2,ann2,high", "3,ann1,low", "3,ann2,low"
    )
    with pytest.raises(InputError, match="lineage init --kind ordinal"):
        repo.agreement(ordinal=True)
    repo.init(kind="ordinal", labels=["low", "mid", "high"])
    assert repo.agreement().pairs[0].linear == approx(2 / 3)


@pytest.mark.parametrize(
    "labels",
    [
        "1 star,2 stars,10 stars",
        "level-1,level-2,level-10",
        "at -1,at 0,at +8",
        "1 - poor,2,10. fine",
    ],
)
def test_numbered_labels_stand_at_their_numbers(labels):
    scale = scale_of(Task(), pl.Series(labels.split(",")), ordinal=True)
    assert scale.labels.to_list() == labels.split(",")
    assert scale.steps == approx([0, 1 / 9, 1])


@pytest.mark.parametrize("labels", ["1 week,2 days", "1-month,2-day", "1k,2M", "a1,A1", "1,n/a"])
def test_other_numbers_in_labels_give_no_order(labels):
    with pytest.raises(InputError, match="declares no order"):
        scale_of(Task(), pl.Series(labels.split(",")), ordinal=True)


def test_spans_get_f1_and_no_kappa(repo):
    first, second = ({"start": n, "end": n + 2, "label": name} for n, name in ((0, "A"), (3, "B")))
    labels = [json.dumps(each) for each in ([first, second], [first], [], [])]
    votes = {"id": list("1122"), "annotator": ["ann1", "ann2"] * 2, "label": labels}
    repo.commit(pl.DataFrame(votes))
    report = repo.agreement()
    assert (report.raw, report.span_f1, report.alpha) == (0.5, approx(2 / 3), None)
    assert [(each.label, each.agreement) for each in report.classes] == [("A", 1), ("B", 0)]
    assert "spans task" in repo.annotators().undefined


def test_a_dominant_class_is_remarked_on(repo):
    repo.commit(panel(0, 300, [0.5] * 3, shares=(0.95, 0.05)).drop("truth"))
    assert "one class dominates: '0'" in repo.agreement().notes[0]


def test_did_the_new_guideline_help(cli, repo):
    repo.commit(panel(0, 300, [0.6] * 3).drop("truth"), guideline="old")
    repo.commit(panel(0, 150, [0.9] * 3).drop("truth"), guideline="new", confirm=True)
    old, new = cli.json("agreement --by guideline")["groups"]
    assert (old["value"], old["alpha"]) == ("old", approx(repo.agreement("v1").alpha))
    assert (new["difference"]["against"], new["difference"]["verdict"]) == ("old", "higher")
    assert new["difference"]["interval"][0] < 0.9**2 - 0.6**2 < new["difference"]["interval"][1]
    assert new["on_shared_rows"]["rows"] == 150
    assert "alpha is higher than that of 'old'" in cli("agreement --by guideline").stdout


def test_by_attribute(repo):
    votes = panel(0, 90, [0.8] * 3).drop("truth")
    repo.commit(votes.with_columns(Lang=pl.when(pl.col("id").cast(int) < 60).then(pl.lit("en"))))
    none, english = repo.agreement(by="lang").groups
    assert (none.value, none.difference.against, english.difference) == (None, "en", None)
    assert english.alpha == approx(repo.agreement(where="lang = 'en'").alpha)
    with pytest.raises(NotFoundError, match="'guideline', 'Lang'"):
        repo.agreement(by="language")


def test_intervals_cover_and_equal_groups_rarely_differ():
    covered = differed = 0
    for seed in range(60):
        votes = panel(seed, 120, [0.8] * 3).with_columns(group=pl.col("id").cast(int) % 2)
        whole = Panel(votes.cast({"group": pl.String}), Task(), None)
        low, high = whole.alpha.interval()
        covered += low < 0.8**2 < high
        assert high - low < 0.25
        differed += compared(whole, ["0", "1"], True)[1].difference.verdict != "unclear"
    assert covered >= 53 and differed <= 7


def test_past_the_limit_the_largest_pairs_are_listed(repo, monkeypatch):
    repo.commit(panel(0, 100, [0.8] * 8, 3, skew=1).drop("truth"))
    whole = repo.agreement()
    monkeypatch.setattr(pairs, "_MOST_PAIRS", 3)
    cut = repo.agreement()
    assert (cut.pairs, cut.alpha) == (whole.pairs[:3], whole.alpha)
    assert "Only the 3 pairs" in cut.notes[-1]


def test_row_order_changes_nothing():
    votes = panel(0, 60, [0.8, 0.5, 0.7, 0.6], 3).drop("truth")
    one, other = lineage.open("one"), lineage.open("other")
    one.commit(votes)
    other.commit(votes.sample(fraction=1, shuffle=True, seed=1))
    assert one.agreement(ordinal=True) == other.agreement(ordinal=True)
    assert one.annotators() == other.annotators()
    assert one.annotators().difficulty.equals(other.annotators().difficulty)
