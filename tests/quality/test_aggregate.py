import polars as pl
import pytest

import lineage
from benchmarks.crowds import crowd
from lineage.errors import InputError, UsageError
from lineage.history.edit import consensus
from lineage.quality.aggregation import weighing
from tests.support import files_in

FITTED = ("auto", "dawid-skene", "glad", "minimax")
VOTES, _ = crowd(120, 8, 3, 4, spammers=0.3, seed=3)


@pytest.fixture
def vote(commit):
    """vote("ab. bba") commits two rows, the first of which ann2 skips."""

    def vote(rows, names=None):
        lines = (
            f"r{i},ann{j},{(names or {}).get(label, label)}"
            for i, row in enumerate(rows.split())
            for j, label in enumerate(row)
            if label != "."
        )
        return commit("id,annotator,label", *lines)

    return vote


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Only to be read."""
    store = lineage.open(tmp_path_factory.mktemp("crowd"), author="lead")
    store.commit(VOTES)
    return store


@pytest.mark.parametrize("method", ["majority", *FITTED])
def test_the_table_and_the_summary_agree(store, cli, method):
    summary = cli.json(f"aggregate --store {store.path} --method {method} -o out.csv")
    table = pl.read_csv("out.csv")
    posteriors = table.select("p_0", "p_1", "p_2").to_numpy()
    assert table.columns[:3] == ["id", "label", "confidence"]
    assert table["id"].to_list() == list(range(120))
    assert posteriors.sum(axis=1) == pytest.approx(1)
    assert posteriors.max(axis=1) == pytest.approx(table["confidence"].to_numpy())
    assert (table["label"] == pl.Series(posteriors.argmax(axis=1))).all()
    labelled = table.drop_nulls("label")
    assert summary["changed"] == (labelled["label"] != labelled["old_label"]).sum()
    assert summary["newly_labelled"] == labelled["old_label"].null_count()
    assert summary["unsure"] == (labelled["confidence"] < 0.9).sum()
    assert summary["tied"] == 120 - labelled.height
    assert (summary["tied"] > 0) == (method == "majority")


def test_neither_order_nor_spelling_matters(store, repo):
    names = {"0": "z", "1": "x", "2": "y"}
    respelled = VOTES.with_columns(
        pl.col("label").replace(names), pl.col("annotator").str.reverse()
    )
    repo.commit(respelled.sample(fraction=1, shuffle=True, seed=0))
    for method in FITTED:
        first, second = (each.aggregate(method=method).labels for each in (store, repo))
        assert first["label"].replace(names).equals(second["label"])
        assert first["confidence"].to_list() == pytest.approx(second["confidence"], abs=1e-3)


def test_an_exact_tie_gives_no_label(repo, vote):
    vote("ab " + "aa bb " * 10)
    sampled = [{"method": m, "bayesian": True, "draws": 200} for m in ("dawid-skene", "glad")]
    for how in [*({"method": method} for method in FITTED), *sampled]:
        result = repo.aggregate(**how)
        assert (result.undefined, result.tied) == (None, 1)
        assert result.labels["label"].to_list() == [None, *"ab" * 10]


def test_commit_makes_a_version_that_names_the_method(repo, cli, commit):
    repo.commit(VOTES)
    commit("id,label", "0,other", adjudicate=True)
    commit("id,label", "unvoted,0")
    before = files_in(repo.path)
    assert "Would commit v4" in cli("aggregate --commit --dry-run").stdout
    assert files_in(repo.path) == before

    expected = repo.aggregate(method="glad")
    made = cli.json("aggregate --method glad --commit -m weighed")
    assert (made["source"], made["version"], made["adjudicated"]) == ("v3", "v4", 1)
    assert made["committed"]["counts"]["relabelled"] == made["changed"] + made["newly_labelled"] > 0
    assert "method glad" in cli("log").stdout
    now = dict(repo.read().select("id", "label").rows())
    assert now == {"unvoted": "0", **dict(expected.labels.select("id", "label").rows())}
    assert now["0"] == "other"
    assert cli.json("aggregate --method glad --commit")["version"] is None
    assert "latest version" in cli("aggregate --commit --at v3", code=2).stderr
    assert repo.aggregate("v1").adjudicated == 0


def test_a_commit_in_parts_is_the_same_commit(repo, monkeypatch):
    repo.commit(VOTES)
    whole = repo.aggregate(commit=True, dry_run=True).committed
    monkeypatch.setattr(consensus, "_SMALLEST_PART", 1)
    parts = repo.aggregate(commit=True).committed
    assert (parts.dataset_hash, parts.counts) == (whole.dataset_hash, whole.counts)
    assert repo.read()["label"].dtype.is_integer()
    assert repo.verify(deep=True).ok
    assert repo.revert().dataset_hash == repo.hash("v1").dataset_hash


def test_minimax_keeps_a_dominant_class_whole(repo, real_data):
    repo.commit(pl.read_csv(real_data / "votes" / "convabuse.csv").filter(pl.col("id") < 600))
    result = repo.aggregate(method="minimax")
    assert result.classes == ("-3", "-2", "-1", "0", "1")
    assert result.changed + result.tied < 0.05 * result.rows
    assert "One class dominates" in result.notes[0]


def test_a_commit_that_loses_a_race_fits_again(repo, vote, commit, monkeypatch):
    vote("aab bbb aaa")
    write = weighing.commit_consensus

    def overtaken(*arguments):
        monkeypatch.setattr(weighing, "commit_consensus", write)
        commit("id,annotator,label", "r0,ann1,b")
        return write(*arguments)

    monkeypatch.setattr(weighing, "commit_consensus", overtaken)
    result = repo.aggregate(method="majority", commit=True)
    assert (result.source, result.version) == ("v2", "v3")
    assert repo.read()["label"].to_list() == ["b", "b", "a"]


@pytest.mark.parametrize("method", FITTED)
def test_adjudications_show_whom_to_trust(repo, vote, commit, method):
    vote("ab ba " * 15)
    commit("id,label", *(f"r{i},{'ba'[i % 2]}" for i in range(20)), adjudicate=True)
    labels = repo.aggregate(method=method).labels
    assert labels["label"].to_list() == [*"ba" * 15]
    assert labels["confidence"].head(20).to_list() == [1] * 20


def test_gold_rows_anchor_every_method_but_majority(repo, write):
    header = "INPUT:text\tOUTPUT:label\tGOLDEN:label\tASSIGNMENT:worker_id\tASSIGNMENT:task_id"
    lines = (
        f"text {i}\t{'ab'[(i + j) % 2]}\t{'ba'[i % 2] if i < 10 else ''}\tann{j}\t{i}"
        for i in range(14)
        for j in range(2)
    )
    repo.commit(write("pool.tsv", "\n".join([header, *lines]) + "\n"), format="toloka")
    result = repo.aggregate()
    assert (result.gold, result.labels["label"].to_list()) == (10, [*"ba" * 7])
    assert repo.aggregate(method="majority").tied == 14


@pytest.mark.parametrize(
    ("rows", "method", "reason", "labels"),
    [
        ("a b", "auto", "only one annotator", ["a", "b"]),
        ("aa aa", "glad", "one class", ["a", "a"]),
        ("a. .b", "dawid-skene", "two annotators", ["a", "b"]),
        ("aab bbb ab.", "minimax", "too few votes", ["a", "b", None]),
    ],
)
def test_votes_that_cannot_be_weighed_are_counted(repo, cli, vote, rows, method, reason, labels):
    vote(rows)
    result = repo.aggregate(method=method)
    assert (result.method, result.labels["label"].to_list()) == ("majority", labels)
    assert reason in cli(f"aggregate --method {method}").stdout


def test_no_votes(cli, commit):
    commit("id,label", "1,pos")
    result = cli.json("aggregate --bayesian --commit -o out.csv")
    assert (result["rows"], result["version"]) == (0, None)
    assert "no row has a vote" in result["undefined"]
    assert pl.read_csv("out.csv").is_empty()


def test_where_narrows_the_votes(store):
    result = store.aggregate(where="id::INT < 50")
    assert (result.rows, result.votes) == (50, 200)


def test_words_need_a_declared_scale(repo, vote):
    vote("aab bbb ccb aaa ccc " * 8, {"a": "low", "b": "mid", "c": "high"})
    with pytest.raises(InputError, match="Declare the whole scale"):
        repo.aggregate(method="minimax", ordinal=True)
    repo.init(kind="ordinal", labels=["low", "mid", "high"])
    result = repo.aggregate(method="minimax")
    assert (result.ordinal, result.classes) == (True, ("low", "mid", "high"))


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_far_votes_on_a_scale_meet_in_the_middle(repo, vote, method):
    repo.init(kind="ordinal", labels=["1", "2", "3", "4", "5"])
    vote("135 " + "111 112 212 222 233 333 433 444 544 555 " * 10)
    result = repo.aggregate(method=method)
    assert result.ordinal and result.notes == ()
    assert result.labels["label"][0] == "3"


def test_a_long_scale_gets_its_medians(repo, commit):
    repo.init(kind="ordinal")
    votes = (f"r{i:02},ann{j},{i + gap}" for i in range(30) for j, gap in enumerate((0, 2, 9)))
    commit("id,annotator,label", *votes)
    result = repo.aggregate()
    assert (result.method, result.undefined) == ("majority", "the scale has over 11 steps")
    assert result.labels["label"].cast(int).to_list() == list(range(2, 32))


def test_named_votes_are_weighed_beside_those_without_a_name(repo, commit):
    counts = [f"r{i},{2 - i % 2 * 2},{i % 2 * 2}" for i in range(60)]
    commit("id,neg,pos", *counts, "level,1,1", vote_counts=["neg", "pos"])
    alone = repo.aggregate()
    assert (alone.method, alone.tied, alone.changed) == ("majority", 1, 0)
    for name, says, last in (("sound", ("neg", "pos"), "pos"), ("careless", ("neg",) * 2, "neg")):
        commit(
            "id,label", *(f"r{i},{says[i % 2]}" for i in range(60)), f"level,{last}", annotator=name
        )
    result = repo.aggregate()
    assert (result.method, result.changed, result.tied) == ("auto", 0, 0)
    assert dict(result.labels.select("id", "label").rows())["level"] == "pos"
    assert [each.annotator for each in result.annotators] == ["careless", "sound"]


def test_numbers_are_weighed_only_as_steps_of_a_scale(repo, vote):
    repo.init(kind="number")
    vote("aab bbb ccb aaa ccc " * 8, {"a": "2", "b": "9", "c": "10"})
    with pytest.raises(UsageError, match="means"):
        repo.aggregate()
    result = repo.aggregate(method="minimax", ordinal=True, commit=True)
    assert result.classes == ("2", "9", "10")
    assert repo.read()["label"].head(5).to_list() == [2, 9, 10, 2, 10]


def test_sets_are_weighed_by_member_and_spans_by_token(repo):
    span = '[{"end":2,"label":"X","start":0}]'
    votes = {"id": [*"111222"], "annotator": ["ann1", "ann2", "ann3"] * 2}
    tags = ['["a","b"]', '["b","a"]', '["a"]', "[]", "[]", "[]"]
    frame = pl.DataFrame({**votes, "tags": tags, "names": [span, span, *["[]"] * 4]})
    repo.commit(frame, label=["tags", "names"])
    assert repo.aggregate(task="tags").labels["label"].to_list() == ['["a","b"]', "[]"]
    spans = repo.aggregate(task="names")
    assert (spans.method, spans.table["label"].to_list()) == ("auto", [span, "[]"])
    assert spans.table.columns == [*spans.labels.columns, "p_spans"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--bayesian --method auto", "no Bayesian form"),
        ("--draws 500", "Add --bayesian"),
        ("--bayesian --chains 1", "2 or more"),
        ("--bayesian --seed -1", "0 or more"),
        ("-m why", "Add --commit"),
    ],
)
def test_options_that_make_no_sense(cli, arguments, said):
    assert said in cli(f"aggregate {arguments}", code=2).stderr


def test_too_many_draws_are_refused(store):
    with pytest.raises(InputError, match="Lower --draws"):
        store.aggregate(bayesian=True, draws=10**9)


def test_carcinoma(repo, cli, real_data):
    repo.commit(real_data / "votes" / "carcinoma.csv")
    best = cli.json("aggregate --method dawid-skene")
    assert best["log_likelihood"] == pytest.approx(-317.2568, abs=1e-4)

    sampled = cli.json("aggregate --bayesian")
    confusion = {each["annotator"]: each["confusion"] for each in sampled["annotators"]}
    means = [*(confusion[name]["2"]["2"] for name in "CDF"), confusion["B"]["1"]["1"]]
    assert means == pytest.approx([0.72, 0.51, 0.41, 0.68], abs=0.011)
    assert sampled["sampling"]["r_hat"] < 1.01 and sampled["sampling"]["ess"] > 400
    for each in sampled["sampling"]["parameters"][2:]:
        mean = confusion[each["annotator"]][each["true"]][each["said"]]
        assert each["interval"][0] < each["mean"] == mean < each["interval"][1]

    able = repo.aggregate(method="glad", bayesian=True, draws=1000)
    ranked = [each.annotator for each in sorted(able.annotators, key=lambda each: each.ability)]
    assert (set(ranked[:2]), ranked[-1]) == ({"D", "F"}, "G")
    assert able.sampling.r_hat < 1.01
