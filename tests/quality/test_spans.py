"""Votes on spans are weighed by token, and annotators of spans and sets are scored by F1."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

from benchmarks.span_crowds import SHAPES, crowd
from lineage.errors import InputError
from lineage.model.kinds.spans import spans_label
from lineage.quality.spans.chains import Chains
from lineage.quality.spans.weighing import WeighedSpans, spans_of
from lineage.reports.annotators import annotators_page

SPAN = ["id", "start", "end", "label"]
VOTE = ["id", "annotator", "label"]


def f1(found, truth):
    return 2 * found.join(truth, on=SPAN).height / (found.height + truth.height)


def store(repo, texts, votes):
    repo.init(kind="spans")
    if texts:
        repo.commit(pl.DataFrame({"id": list(texts), "text": list(texts.values())}))
    lines = [(id, name, spans_label(spans)) for id, name, spans in votes]
    repo.commit(pl.DataFrame(lines, VOTE, orient="row"))


def test_chains_agree_with_trying_every_path():
    rng, lengths = np.random.default_rng(0), [2, 4, 1, 3]
    evidence, transitions = rng.random((10, 3)), rng.dirichlet(np.ones(3), 3)
    firsts = np.cumsum([0, *lengths[:-1]])
    chains = Chains(np.isin(np.arange(10), firsts))
    posteriors, pairs, best = np.zeros((10, 3)), np.zeros((3, 3)), []
    for first, length in zip(firsts, lengths, strict=True):
        tokens = np.arange(first, first + length)
        paths = list(product(range(3), repeat=length))
        odds = np.array(
            [(transitions[(0, *p[:-1]), p] * evidence[tokens, p]).prod() for p in paths]
        )
        best += paths[odds.argmax()]
        for path, chance in zip(paths, odds / odds.sum(), strict=True):
            posteriors[tokens, path] += chance
            np.add.at(pairs, ((0, *path[:-1]), path), chance)
    seen = chains.smoothed(evidence, transitions)
    assert np.allclose(seen.posteriors, posteriors)
    assert np.allclose(seen.transitions, pairs)
    assert chains.likeliest(evidence, transitions).tolist() == best


@pytest.mark.parametrize("name", ["entities", "long spans", "nested", "no spaces", "inside words"])
def test_the_fit_beats_a_majority_and_its_probabilities_tell(name):
    shape = replace(SHAPES[name], rows=SHAPES[name].rows // 2)
    rows, votes = crowd(shape, seed=7)
    truth = spans_of(rows.select("id", "label"))
    model = WeighedSpans(votes, rows.select("id", "label").clear(), rows.select("id", "text"))
    found = model.likeliest()[0]
    majority = spans_of(votes).group_by(SPAN).len().filter(2 * pl.col("len") > shape.votes)
    assert f1(found, truth) > f1(majority, truth) + 0.08
    right, wrong = (found.join(truth, on=SPAN, how=how) for how in ("semi", "anti"))
    assert right["probability"].mean() > wrong["probability"].mean() + 0.05


@pytest.mark.parametrize("text", ["Zoë  😀 Müllerstraße in 東京都", "ab", None])
def test_what_everyone_gave_comes_back_exactly(text):
    """Nested, crossing, blank, inside a word, with a space, and beyond an edited text's end."""
    given = [(0, 3, "A"), (0, 3, "B"), (3, 5, "C"), (7, 13, "A"), (7, 20, "A"), (10, 25, "A")]
    label = spans_label([*given, (26, 2**30, "B")])
    votes = pl.DataFrame(list(product("123", "abc", [label])), VOTE, orient="row")
    texts = pl.DataFrame({"id": list("123"), "text": [text] * 3}, {"id": str, "text": str})
    found = WeighedSpans(votes, votes.select("id", "label").clear(), texts).likeliest()[0]
    assert spans_label(found.filter(id="2").select(SPAN[1:]).rows()) == label


def test_a_consensus_of_spans_is_written_and_committed(repo, cli):
    ann, bob, met = (0, 3, "PER"), (8, 11, "PER"), (4, 7, "LOC")
    answers = {"a": [ann, bob], "b": [ann, bob], "c": [ann, met]}
    texts = dict.fromkeys("123", "Ann met Bob")
    store(repo, texts, [(id, *answer) for id in texts for answer in answers.items()])
    repo.commit(pl.DataFrame({"id": ["3"], "label": [spans_label([ann])]}), adjudicate=True)
    result = repo.aggregate()
    assert result.spans["text"].to_list() == ["Ann", "Bob", "Ann", "Bob", "Ann"]
    first, second = json.loads(result.table["p_spans"][0])
    assert 1 >= first > second > 0.5
    assert result.labels["confidence"][0] <= second + 1e-4
    counted = repo.aggregate(method="majority")
    assert counted.table["p_spans"].to_list() == ["[1.0,0.6667]", "[1.0,0.6667]", "[1.0]"]
    assert "Spans: 5" in cli("aggregate --commit").stdout
    assert repo.verify(deep=True).ok
    assert repo.aggregate(where="id = '9'").rows == 0


def test_the_word_before_a_span_settles_its_type(repo):
    cues = {"in": "LOC", "by": "PER"}
    texts = {f"{cue}{n}": f"{cue} {cue[0]}{n:02} today" for cue in cues for n in range(20)}
    # The two voters differ on the first row of each cue.
    votes = [
        (id, name, [(3, 6, kind if id[2:] == "0" else cues[id[:2]])])
        for id in texts
        for name, kind in (("a", "LOC"), ("b", "PER"))
    ]
    store(repo, texts, votes)
    spans = repo.aggregate().spans.filter(pl.col("id").is_in(["by0", "in0"]))
    assert spans["label"].to_list() == ["PER", "LOC"]
    assert spans["probability"].min() > 0.6


def test_an_empty_row_is_surer_the_more_people_saw_it(repo):
    texts = dict.fromkeys("1234", "so Ann met a friend today")
    marked = [(id, name, [(3, 6, "PER")]) for id in "12" for name in "abc"]
    store(repo, texts, [*marked, ("3", "a", []), *(("4", name, []) for name in "abc")])
    alone, together = repo.aggregate().labels["confidence"][2:]
    assert alone < together < 1


def test_spans_beyond_a_limit_are_counted_but_not_fitted(repo, monkeypatch):
    store(repo, {"1": "Ann met Bob"}, [("1", name, [(0, 3, "PER")]) for name in "ab"])
    repo.commit(pl.DataFrame([("1", "c", "[]")], VOTE, orient="row"))
    for limit in ("MOST_CELLS", "_MOST_TYPES"):
        monkeypatch.setattr(f"lineage.quality.spans.tagging.{limit}", 0)
        with pytest.raises(InputError, match="too many to fit") as refusal:
            repo.aggregate()
        assert "--method majority" in refusal.value.hint
    assert repo.aggregate(method="majority").spans["text"].to_list() == ["Ann"]
    assert repo.annotators().table.row(0, named=True)["recall"] == 0


def test_spans_on_two_texts_are_weighed_apart(repo):
    spans = [{"start": 0, "end": 3, "label": "X", "on": on} for on in ("premise", "hypothesis")]
    repo.commit(pl.DataFrame({"id": ["1"], "premise": ["one two"], "hypothesis": ["six ten"]}))
    given = [json.dumps(each) for each in (spans, spans, spans[:1])]
    repo.commit(pl.DataFrame({"id": "1", "annotator": list("abc"), "label": given}))
    assert repo.aggregate().spans["text"].to_list() == ["six", "one"]
    disputed = repo.review().sheet["review_disputed"].item()
    assert disputed.startswith('"six" X') and disputed.endswith(": 2 of 3")


def test_annotators_of_spans_are_ranked_by_f1(repo, cli):
    rows, votes = crowd(replace(SHAPES["entities"], rows=200))
    repo.commit(rows.select("id", "text"))
    repo.commit(votes)
    truth = spans_of(rows.select("id", "label"))
    report = repo.annotators(gold=rows.select("id", "label"))
    for each in report.annotators:
        own = votes.filter(annotator=each.annotator)
        expected = f1(spans_of(own), truth.join(own, on="id", how="semi"))
        assert each.gold_marking.overall.f1 == pytest.approx(expected)
        assert each.consensus_marking.overall.f1 == pytest.approx(expected, abs=0.1)
    assert report.table["f1"].is_sorted()
    ordered, _ = annotators_page(report).split("Precision, recall and F1")
    assert f"{report.annotators[0].marking.overall.f1:.1%}" in ordered
    assert json.loads(cli("annotators --json").stdout)["annotators"][0]["annotator"] == "w0"


def test_members_of_sets_are_scored_against_the_others(repo, commit):
    repo.init(kind="set")
    commit("id,annotator,label", "1,a,x|y", "1,b,x|z", "1,c,x|z", "2,a,y", "2,b,y", "3,d,x")
    scores = repo.annotators().table.select("annotator", "precision", "recall", "recall_z")
    # The others are level on y and z for b and c, and nobody shares a row with d.
    assert scores.rows() == [
        ("a", 2 / 3, 2 / 3, 0),
        ("b", 1, 1, None),
        ("c", 1, 1, None),
        ("d", None, None, None),
    ]
